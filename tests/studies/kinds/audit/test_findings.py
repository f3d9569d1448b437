import numpy as np
import polars as pl
import pytest

from tests.studies.cohorts import cohort, draw, sample, study
from vimstab.studies.digest import digest

QUICK = {"ntree": 200, "subsamples": 5}


@pytest.fixture(scope="module")
def varied():
    cells, label = draw(n=120, effects=[2, -2])
    y = label["y"]
    cells[2] *= 1 + 5 * y
    cells[3, (y == 1) & (np.arange(120) < 80)] = np.nan
    cells[4] = np.where(np.arange(120) % 4 == 1, 2, np.arange(120) // 4 % 2)
    return study(cohort(cells, **label, levels={4: ("AA", "AG", "GG")}), "audit", **QUICK)


def test_each_feature_says_how_it_differs(varied):
    rows = varied.features.filter(measure=varied.result.verdict.measure).sort("feature")[:5]
    assert sorted(varied.result.verdict.significant) == rows["feature"].to_list()
    assert rows["direction"].to_list() == [
        "higher in b",
        "higher in a",
        "not a shift",
        "missing more in b",
        "more GG in b",
    ]
    assert rows["effect"][[0, 1, 3, 4]].to_list() == pytest.approx([0.84, 0.84, 0.67, 0.5], abs=0.1)


def test_the_verdict_and_every_measures_rows_tell_one_story(varied):
    verdict, features = varied.result.verdict, varied.features
    told = features.unique(["feature", "finding", "direction", "q_value"], maintain_order=True)
    assert (len(told), set(told["measure"])) == (60, {verdict.measure})
    for finding in ("trusted", "borderline", "unconfirmed"):
        assert told.filter(finding=finding)["feature"].to_list() == getattr(verdict, finding)
    assert told.filter(pl.col("q_value") <= 0.05)["feature"].to_list() == verdict.significant


def test_weak_features_are_found_behind_strong_ones():
    dataset = sample(n=100, p=300, effects=[6] * 30 + [1] * 10)
    found = study(dataset, "audit", shuffles=20, **QUICK).result.verdict.significant
    assert set(dataset.features[:40]) <= set(found)
    assert len(found) <= 44


def test_five_samples_a_side_can_show_a_large_effect():
    verdict = study(sample(n=10, p=200, effects=[8] * 10), "audit", **QUICK).result.verdict
    assert len({f"f00{number}" for number in range(10)} & set(verdict.significant)) >= 8


def test_rare_cases_are_judged_by_auc_and_balanced_mda():
    y = (np.arange(300) < 15).astype(int)
    cells = np.random.default_rng(0).normal(size=(20, 300))
    cells[:3] += 1.3 * y
    verdict = study(cohort(cells, y), "audit", shuffles=20, **QUICK).result.verdict
    assert (verdict.predicts, verdict.measure) == (True, "mda_balanced")
    assert verdict.prediction.auc_ci[0] > 0.5


def test_seeds_agree_on_the_lists():
    dataset = sample(p=300, effects=np.linspace(2, 0.5, 30))
    one, other = (study(dataset, "audit", ntree=400, seed=seed).result.verdict for seed in (1, 2))
    for name in ("trusted", "significant"):
        own, others = set(getattr(one, name)), set(getattr(other, name))
        assert len(own & others) >= 0.9 * len(own | others) > 5
        assert own ^ others <= {*one.borderline, *other.borderline}


def test_more_shuffles_keep_no_more_scores_and_threads_change_nothing():
    few, many, threaded = (
        study(sample(p=20), "audit", n_jobs=n_jobs, ntree=20, subsamples=3, shuffles=shuffles)
        for shuffles, n_jobs in ((20, 1), (250, 1), (250, 2))
    )
    assert many.result.significance.shuffles == 250
    assert len(many.scores) == len(few.scores)
    assert digest(many) == digest(threaded)


def test_survival_ranks_real_features_above_those_that_single_out_an_early_death():
    dataset = sample(n=120, p=500, effects=[0.5] * 10, task="survival")

    def real_in_top_ten(**forest):
        summary = study(dataset, "audit", shuffles=20, subsamples=5, forest={"ntree": 200} | forest)
        return len(set(summary.features["feature"][:10]) & set(dataset.features[:10]))

    assert real_in_top_ten() > real_in_top_ten(nodesize=3) > 0
