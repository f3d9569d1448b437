import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from tests.studies.genes import feature_row, genes, study
from vimstab.agreement.significance.bias_causes import likely_causes
from vimstab.agreement.significance.p_values import benjamini_hochberg, pooled_p_values, q_values
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.simulations import BinaryModel, SnpModel, simulate
from vimstab.studies.designs.shuffles import flagged, shuffle_labels

QUICK = {"runs": 5, "measures": ["mda", "mdg"], "forest": {"ntree": 40}}


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_q_values_are_those_of_benjamini_and_hochberg(p):
    assert benjamini_hochberg(np.array(p)) == pytest.approx(false_discovery_control(p))


def test_pooled_p_values_are_calibrated_for_sparse_and_for_favoured_features_alike():
    rng = np.random.default_rng(0)
    rate = np.repeat([0.05, 1, 200], [150, 45, 5])
    draws = rng.gamma(rng.poisson(rate, (200, 101, 200)))
    small = np.array([pooled_p_values(scores[0], scores[1:]) <= 0.05 for scores in draws])
    assert all(small[:, rate == level].mean() < 0.07 for level in (0.05, 1, 200))
    assert np.mean([(q_values(scores[0], scores[1:]) <= 0.05).any() for scores in draws]) < 0.08


def test_one_real_feature_among_thousands_is_found_with_a_hundred_shuffles():
    scores = np.random.default_rng(0).normal(size=(101, 3000))
    scores[0, 7] = 9
    assert np.flatnonzero(q_values(scores[0], scores[1:]) <= 0.05).tolist() == [7]


def test_a_perfect_feature_has_a_p_value_above_zero_with_the_resolution_stated():
    X, y = genes(p=10, real=0)
    X[:, 0], X[:, 1] = y, 3.0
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


def test_groups_with_one_label_each_swap_labels_whole():
    groups = np.random.default_rng(0).permutation(60) // 3
    dataset = dataset_from_arrays(genes()[0], groups % 2, groups=groups)
    labels = shuffle_labels(dataset, np.random.default_rng(1)).values
    assert all(np.ptp(labels[groups == group]) == 0 for group in range(20))
    assert labels.sum() == 30
    assert (labels != dataset.y).any()


def test_labels_that_vary_within_groups_stay_in_their_group():
    X, y = genes()
    groups = np.arange(60) % 11
    labels = shuffle_labels(
        dataset_from_arrays(X, y, groups=groups), np.random.default_rng(1)
    ).values
    assert np.array_equal(np.bincount(groups, labels), np.bincount(groups, y))
    assert (labels != y).any()
