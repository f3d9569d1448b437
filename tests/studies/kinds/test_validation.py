import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.studies.cohorts import TASKS, batch_only, cohort, draw, sample, study
from vimstab import InputError, read, run_study
from vimstab.studies.digest import digest
from vimstab.studies.kinds.validation.joining import _shares_below
from vimstab.studies.kinds.validation.matching import match_names

REAL = {"f000", "f001", "f002"}


def validate(first, second=None, **fields):
    return study(first, "validation", second, **{"k": 6} | fields)


def row(summary, feature):
    return summary.features.filter(feature=feature).row(0, named=True)


@pytest.mark.parametrize("task", TASKS)
def test_real_features_replicate_on_another_scale_whatever_the_label(task):
    cells, label = draw(seed=1, task=task)
    summary = validate(sample(task=task), cohort(100 * np.exp(cells), **label), ntree=1_000)
    found = summary.result.validation
    assert set(found.replicated) == REAL
    assert set(found.replicated + found.failed) == set(summary.features["feature"][:6])
    assert found.overlap >= 0.5
    assert found.value > 0.7
    assert found.beats_chance
    best = row(summary, "f000")
    assert best["direction"] == best["validation_direction"]
    assert best["validation_effect"] == pytest.approx(best["effect"], abs=0.2)


@pytest.mark.parametrize("task", TASKS)
def test_a_feature_that_turns_round_fails(task):
    summary = validate(sample(task=task), sample(seed=1, effects=(2, 2, -2), task=task))
    turned = row(summary, "f002")
    assert turned["finding"] == "failed"
    assert turned["validation_q_value"] < 0.05
    assert turned["effect"] * turned["validation_effect"] < 0


def test_a_change_of_spread_replicates_as_one():
    def spread(seed):
        cells, label = draw(n=150, effects=(), seed=seed)
        cells[0] *= 1 + 4 * label["y"]
        return cohort(cells, **label)

    found = row(validate(spread(0), spread(1)), "f000")
    assert (found["finding"], found["direction"]) == ("replicated", "not a shift")


def test_features_are_matched_by_name_and_the_absent_ones_named():
    cells, label = draw(seed=1)
    names = ["other", *(f"F{number:03}" for number in range(1, 60))]
    summary = validate(sample(), cohort(cells[::-1], names=names[::-1], **label))
    found = summary.result.validation
    assert (found.absent, found.n_matched) == (["f000"], 59)
    assert set(found.replicated) == {"f001", "f002"}
    assert row(summary, "f000")["finding"] == "absent"
    assert "f000" in " ".join(summary.result.sentences)
    assert not summary.result.warnings


def test_a_name_that_could_be_either_of_two_matches_neither():
    assert match_names(["a-b", "HLA-A", "x", "X"], ["X", "hla.a", "a.b", "A_B"]).tolist() == [
        -1,
        1,
        -1,
        0,
    ]


def test_levels_and_classes_are_matched_by_their_text():
    def with_category(seed, levels, classes):
        cells, label = draw(seed=seed, effects=(), task="three classes")
        y = label["y"] % len(classes)
        marks = np.array(
            [levels.index("high" if classes[at].lower() == "c" else "low") for at in y]
        )
        cells[0] = np.where(np.arange(80) < 8, np.arange(80) % len(levels), marks)
        return cohort(cells, y, classes, levels={0: levels})

    first = with_category(0, ("high", "low", "mid"), "abc")
    found = validate(first, with_category(1, ("absent", "high", "low"), "BC"), ntree=300)
    assert found.result.validation.replicated == ["f000"]
    assert found.result.validation.auc > 0.85


@pytest.mark.parametrize("discrete", [False, True])
def test_a_batch_in_both_cohorts_is_no_replication(discrete):
    drawn = [batch_only(seed, discrete=discrete) for seed in (0, 1)]
    ignored = validate(*(cohort(cells, y) for cells, y, _ in drawn)).result.validation
    assert len(ignored.replicated) == 6
    known = (cohort(cells, y, covariates={"batch": batch}) for cells, y, batch in drawn)
    found = validate(*known).result.validation
    assert found.replicated == []
    assert not found.beats_chance


def test_each_cohort_is_left_out_in_turn_and_one_too_small_is_named():
    cells, label = draw(n=186)
    site = np.arange(186) // 60
    cells[2] -= 2 * label["y"] * (site != 0)
    data = cohort(cells + 10 * site, covariates={"Site": site}, **label)
    summary = validate(data, cohort="site")
    found = summary.result.validation
    assert [(one.name, one.n_discovery, one.n_validation) for one in found.cohorts] == [
        (name, 126, 60) for name in "012"
    ]
    assert set(found.replicated) == {"f000", "f001"}
    assert found.auc == pytest.approx(np.mean([one.auc for one in found.cohorts]), abs=1e-3)
    assert found.auc > 0.9
    assert "'3' needs at least 10 samples" in summary.result.warnings[0].message
    assert digest(summary) == digest(validate(data, cohort="site", n_jobs=2))


def test_a_subject_who_is_in_two_cohorts_never_predicts_themself():
    cells, label = draw(n=120)
    subjects = np.where(np.arange(120) < 70, np.arange(120) % 60, np.arange(120) - 10)
    data = cohort(cells, covariates={"site": np.arange(120) // 60}, groups=subjects, **label)
    found = validate(data, cohort="site").result.validation
    assert [one.n_discovery for one in found.cohorts] == [50, 50]


def overlapping():
    (cells, label), (others, _) = draw(), draw(seed=1)
    return cohort(np.hstack([cells[:, :10], others[:, 10:]]), **label)


@pytest.mark.parametrize(
    ("second", "fields", "cause"),
    [
        (None, {}, "either a second dataset"),
        (sample(seed=1), {"cohort": "site"}, "not both"),
        (None, {"cohort": "site"}, "'site', which is not a covariate"),
        (sample(seed=1, n=8), {}, "validation dataset needs at least 10 samples"),
        (sample(seed=1, task="regression"), {}, "classification and .* regression"),
        (sample(seed=1, task="three classes"), {}, "classes that the first lacks: 'c'"),
        (
            cohort(draw(p=3)[0], np.arange(80) % 2, names=["x", "y", "z"]),
            {},
            "0 features in common",
        ),
        (sample(), {}, "shares 80 samples"),
        (overlapping(), {}, "shares 10 samples"),
    ],
)
def test_what_cannot_validate_is_refused_with_the_reason(second, fields, cause):
    with pytest.raises(InputError, match=cause):
        validate(sample(), second, **fields)


@given(st.lists(st.sampled_from([0, 1, 2.5, 7, np.nan]), min_size=1, max_size=12))
def test_a_cells_rank_is_the_share_of_smaller_ones(cells):
    seen = [cell for cell in cells if cell == cell]
    expected = [
        sum(other < cell for other in seen) / max(len(seen) - 1, 1) if cell == cell else np.nan
        for cell in cells
    ]
    shares, distinct = _shares_below(np.array([cells], float))
    assert shares[0] == pytest.approx(expected, nan_ok=True)
    assert distinct[0] == len(set(seen))


@pytest.mark.filterwarnings("ignore:Not ranked")
def test_markers_of_colorectal_cancer_replicate_across_five_cohorts(shared):
    data = read(shared / "cohorts" / "crc_5cohorts.csv.gz", label="class")
    spec = {
        "kind": "validation",
        "cohort": "cohort",
        "seed": 1,
        "runs": 2,
        "forest": {"ntree": 300},
    }
    found = run_study(data, spec)["validation"]
    assert len(found["cohorts"]) == 5
    assert found["auc"] > 0.7
    assert any("Parvimonas" in name for name in found["replicated"])
