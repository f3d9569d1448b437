import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from tests.studies.genes import feature_row, genes, study
from vimstab.agreement.blocks import block_frequencies
from vimstab.agreement.feature_correlation import first_twins, squared_correlations, thinned_ranks
from vimstab.agreement.shortlists import Shortlists
from vimstab.datasets.arrays import dataset_from_arrays


@given(st.integers(2, 50), st.integers(0, 99))
def test_correlations_are_spearmans(levels, seed):
    X = np.random.default_rng(seed).integers(levels, size=(40, 4))
    ranks = thinned_ranks(dataset_from_arrays(X, np.arange(40) % 2).columns, np.arange(4))
    assert squared_correlations(ranks, ranks) == pytest.approx(spearmanr(X).statistic ** 2)


def test_exact_twins_are_those_that_order_the_samples_alike_in_either_direction():
    X, y = genes(p=5, real=0)
    X[:, 2], X[:, 3], X[1:, 4] = np.exp(X[:, 1]), -X[:, 0], X[1:, 0]
    assert first_twins(dataset_from_arrays(X, y), np.arange(5)).tolist() == [0, 1, 1, 0, 4]


def test_twins_that_trade_places_are_steady_as_a_block():
    X, y = genes(p=20, real=1)
    X[:, 1] = -X[:, 0]
    X[:3, 1] = np.nan
    summary = study((X, y), "intrinsic", runs=40, select_k=[1], forest={"ntree": 30})
    twins = [feature_row(summary, name) for name in ("x0", "x1")]
    assert all(twin["top_1_frequency"] < 1 for twin in twins)
    assert [(twin["block_size"], twin["block_top_1_frequency"]) for twin in twins] == [(2, 1)] * 2
    assert twins[0]["block"] == twins[1]["block"] == min(twins, key=lambda t: t["rank"])["feature"]
    assert feature_row(summary, "x5")["block"] is None


def test_a_chain_of_neighbours_does_not_become_one_block():
    a, b = np.random.default_rng(0).normal(size=(2, 500))
    X = np.column_stack([a * np.cos(angle) + b * np.sin(angle) for angle in (0, 0.45, 0.9)])
    matrix = np.array([[3.0, 2, 1], [2, 3, 1], [3, 1, 2], [2, 1, 3]])
    columns = block_frequencies(dataset_from_arrays(X, np.arange(500) % 2), Shortlists(matrix, [1]))
    assert columns["block"].to_list() == ["x0", "x0", None]
    assert columns["block_top_1_frequency"].tolist() == [0.75, 0.75, 0.25]
