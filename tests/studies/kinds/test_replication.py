from itertools import combinations

import numpy as np
import pytest

from tests.studies.cohorts import TASKS, batch_only, cohort, draw, sample, study
from vimstab import InputError
from vimstab.agreement.replication import model
from vimstab.agreement.replication.curve import forecast_overlap, size_needed
from vimstab.agreement.replication.fit import Measured, depths_for, fit
from vimstab.forest import resolve_params
from vimstab.studies.digest import digest
from vimstab.studies.kinds.replication.parts import plan_parts


def simulated_overlap(effects, depth, rng):
    seen = np.abs(effects + rng.normal(size=(40, len(effects))))
    tops = [set(np.argsort(-row)[:depth]) for row in seen]
    return np.mean([len(a & b) for a, b in combinations(tops, 2)]) / depth


@pytest.mark.parametrize("step", [12, 20, 26, 34])
def test_the_models_overlap_is_that_of_simulated_cohorts(step):
    sizes, counts = np.array([1, 0.7, 0.4, 0]), np.array([10, 20, 70, 900])
    depths = np.array([20, 80])
    found = model.expected_overlaps(model.Effects(sizes[None], counts[None] * 1.0), depths)[0, step]
    effects = np.exp(model.LOG_STRENGTHS[step]) * sizes.repeat(counts)
    rng = np.random.default_rng(0)
    assert found == pytest.approx([simulated_overlap(effects, at, rng) for at in depths], abs=0.03)


def test_overlaps_at_small_sizes_foretell_a_larger_and_the_size_that_a_target_needs():
    effects, rng = np.append(np.linspace(6, 2, 25), np.zeros(975)), np.random.default_rng(0)
    depths = depths_for(20, 1000)

    def overlap(multiple, depth=20):
        return simulated_overlap(effects * multiple**0.5, depth, rng)

    sizes = [Measured(at, np.array([overlap(at, d) for d in depths]), 24) for at in (0.5, 0.25)]
    fitted = fit(sizes, depths, 20, 1000)
    assert forecast_overlap(fitted, 1, 20)[0] == pytest.approx(overlap(1), abs=0.08)
    need = size_needed(fitted, 0.6).estimate
    assert overlap(need / 2) < 0.6 < overlap(need * 2)


def top(summary, k):
    return set(summary.features["feature"][:k])


def test_a_new_cohort_gives_the_overlap_and_the_ranks_that_were_forecast():
    shape = {"n": 100, "p": 300, "effects": np.linspace(1.3, 0.3, 30)}
    summary = study(sample(**shape), "replication", ntree=300, splits=8)
    others = [
        study(sample(seed=seed, **shape), "intrinsic", ntree=600, measures=["mdg"])
        for seed in range(1, 7)
    ]
    found, rows = summary.result.replication, summary.features.head(20)
    shares = [len(top(summary, 20) & top(other, 20)) / 20 for other in others]
    assert found.overlap == pytest.approx(np.mean(shares), abs=0.1)
    assert found.ci[0] <= np.median(shares) <= found.ci[1]
    assert rows["replication_chance"].mean() == pytest.approx(found.overlap, abs=0.03)
    assert summary.features["replication_chance"].sum() == pytest.approx(20, abs=1)
    there = np.array(
        [rows.join(o.features, on="feature", maintain_order="left")["rank_right"] for o in others]
    )
    inside = (rows["new_rank_low"].to_numpy() <= there) & (
        there <= rows["new_rank_high"].to_numpy()
    )
    assert inside.mean() >= 0.9
    assert [(row.n, row.measured) for row in found.curve[2:5]] == [
        (33, True),
        (50, True),
        (100, False),
    ]
    assert f"about {round(20 * found.overlap)} of these 20" in summary.result.sentences[0]


def test_noise_is_not_expected_back_and_no_number_of_samples_is_promised():
    result = study(sample(p=400, effects=()), "replication", splits=8).result
    assert result.replication.overlap < 0.15
    assert result.replication.samples_needed is None
    assert "out of sight" in result.sentences[1]


@pytest.mark.parametrize("task", TASKS)
def test_clear_features_are_expected_back_whatever_the_label(task):
    data = sample(n=120, effects=[2] * 5, task=task)
    found = study(data, "replication", k=5, splits=4, ntree=600).result.replication
    assert found.overlap > 0.85
    assert found.samples_needed_ci[1] < 120


def test_a_batch_is_not_promised_to_replicate():
    cells, y, batch = batch_only(0, p=200)
    ignored, adjusted = (
        study(cohort(cells, y, covariates=own), "replication", k=10, splits=4).result.replication
        for own in (None, {"batch": batch})
    )
    assert ignored.overlap > 0.6
    assert adjusted.overlap < 0.25


def test_parts_share_no_sample_and_no_subject():
    cells, label = draw(n=96)
    subjects = np.arange(96) % 48
    data = cohort(cells, groups=subjects, **label)
    group = plan_parts(data, resolve_params(data), 10, 1)["split in 4"]
    parts = [group.forest(number).training().rows for number in range(0, 8, 2)]
    assert sorted(np.concatenate(parts)) == list(range(96))
    assert sum(len(set(subjects[rows])) for rows in parts) == 48


def test_threads_change_no_number():
    one, two = (study(sample(), "replication", n_jobs=jobs, splits=2) for jobs in (1, 2))
    assert digest(one) == digest(two)


@pytest.mark.parametrize(
    ("y", "fields", "cause"),
    [
        (np.arange(12) % 2, {}, "at least 16 samples, and there are 12"),
        (np.arange(40) < 3, {}, "at least 4 samples in each of two classes.* has 3"),
        (np.arange(40) % 2, {"k": 60}, "k is 60"),
    ],
)
def test_too_few_samples_or_features_are_refused_with_the_reason(y, fields, cause):
    with pytest.raises(InputError, match=cause):
        study(cohort(draw(n=len(y))[0], y), "replication", **fields)
