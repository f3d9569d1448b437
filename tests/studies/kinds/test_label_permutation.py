import numpy as np

from tests.studies.genes import feature_row, genes, study
from vimstab.agreement.significance.bias_causes import likely_causes
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.simulations import BinaryModel, SnpModel, simulate
from vimstab.studies.findings.flags import flagged

QUICK = {"runs": 5, "measures": ["mda", "mdg"], "forest": {"ntree": 40}}


def test_a_perfect_feature_has_a_p_value_above_zero_with_the_resolution_stated():
    X, y = genes(p=10, real=0)
    X[:, 0], X[:, 1] = X[:, 0] + 20 * y, 3.0
    summary = study((X, y), "label_permutation")
    perfect, constant = feature_row(summary, "x0"), feature_row(summary, "x1")
    assert perfect["p_value"] == summary.result.significance.p_value_resolution == 1 / 101
    assert 0 < perfect["q_value"] <= 0.05
    assert perfect["flags"] == ["significant"]
    assert (constant["p_value"], constant["q_value"], constant["flags"]) == (1, 1, [])


def test_real_and_shuffled_scores_come_from_equally_many_trees():
    summary = study(genes(p=20), "label_permutation", shuffles=19, **QUICK)
    assert {readoff.scores.n_trees for readoff in summary.scores} == {40}
    real, *shuffled = (summary.scores[at].scores.measure("mdg")[9] for at in (0, *range(5, 24)))
    row = feature_row(summary, "x9", "mdg")
    assert row["tested_score"] == real
    assert row["p_value"] == (1 + sum(score >= real for score in shuffled)) / 20


def test_mdgs_favourite_among_null_snps_is_flagged_as_standing_alone():
    dataset = simulate(SnpModel(seed=1, odds_ratio=1))
    summary = study(dataset, "label_permutation", shuffles=40, **QUICK)
    favourite = summary.features.filter(measure="mdg").row(0, named=True)
    assert favourite["flags"] == ["stable_but_spurious"]
    assert "uncorrelated" in favourite["likely_causes"]


def test_the_binary_simulations_strong_predictors_are_found_and_none_is_condemned():
    summary = study(simulate(BinaryModel(seed=1)), "label_permutation", **QUICK)
    for measure in ("mda", "mdg"):
        found = flagged(summary.features.filter(measure=measure), "significant")
        assert {"X1", "X2", "X3"} <= set(found["feature"]) <= {"X1", "X2", "X3", "X4", "X5"}
    assert flagged(summary.features, "stable_but_spurious").is_empty()


def test_causes_tell_many_levels_from_common_categories():
    rng = np.random.default_rng(0)
    X = (rng.random((400, 20)) < 0.1).astype(float)
    X[:, 0], X[:, 1] = rng.normal(size=400), rng.random(400) < 0.5
    dataset = dataset_from_arrays(X, np.arange(400) % 2)
    assert likely_causes(dataset, np.arange(2)) == [["many_levels"], ["high_frequency"]]


def test_more_shuffles_than_one_batch_are_all_counted_and_not_all_kept():
    summary = study(genes(p=10, real=1, effect=4), "label_permutation", shuffles=230, **QUICK)
    assert feature_row(summary, "x0")["p_value"] == 1 / 231
    assert len(summary.scores) == 5 + 100
