import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.studies.genes import genes, index_row, study
from vimstab import stability
from vimstab.agreement.forecast.curves import forecast, size_reaching
from vimstab.agreement.forecast.posterior import _whittaker, posterior
from vimstab.agreement.forecast.simulation import _add_indices, _update_top
from vimstab.agreement.forecast.true_scores import Pilot
from vimstab.agreement.indices import INDICES
from vimstab.datasets.arrays import dataset_from_arrays


@given(st.integers(2, 40), st.integers(2, 40), st.integers(0, 99))
def test_simulated_forests_are_compared_by_the_same_indices_as_real_ones(p, top_k, seed):
    scores = np.random.default_rng(seed).normal(size=(2, p))
    depth = min(top_k, p)
    tops, places = np.tile(np.arange(depth), (2, 1)), np.empty((2, p), np.int64)
    for row in range(2):
        _update_top(scores[row], tops[row], places[row])
    found = np.zeros(4)
    _add_indices(scores, places, tops, 0, 1, p, found)
    expected = stability(scores, top_k)
    assert found == pytest.approx([getattr(expected, index).mean for index in INDICES], abs=1e-9)


@given(st.integers(4, 30), st.integers(0, 99))
def test_the_banded_solver_agrees_with_a_dense_one(size, seed):
    weights, right = np.random.default_rng(seed).random((2, size)) + 0.1
    third = np.diff(np.eye(size), 3, axis=0)
    expected = np.linalg.solve(np.diag(weights) + third.T @ third, right)
    assert _whittaker(weights, right, np.array([1.0, -3, 3, -1])) == pytest.approx(expected)


def test_draws_from_the_posterior_have_the_true_spread_and_not_the_observed_one():
    rng = np.random.default_rng(0)
    means = rng.laplace(scale=0.5**0.5, size=5000) + rng.normal(size=5000)
    fitted = posterior(
        means, np.zeros(1), np.ones(1), np.ones(5000), (means.min(), means.max()), 30
    )
    assert fitted.draw(np.arange(5000), rng).std() == pytest.approx(1, abs=0.08)


def sparse_forest(rate, ntree, rng):
    uses = rng.binomial(ntree, rate)
    total = uses + np.sqrt(uses) * rng.normal(size=len(uses))
    squares = total**2 / np.maximum(uses, 1) + rng.gamma(np.maximum(uses - 1, 0) / 2, 2)
    return Pilot(total / ntree, squares / ntree - (total / ntree) ** 2, uses, ntree)


def test_most_of_a_pilots_luck_among_near_equal_features_is_taken_out():
    rng = np.random.default_rng(0)
    rate = rng.lognormal(-6.7, 0.7, 5000)
    true = stability([sparse_forest(rate, 20_000, rng).mean for _ in range(20)]).kuncheva.mean
    pilot = sparse_forest(rate, 2000, rng)
    naive = stability(rng.normal(pilot.mean, np.sqrt(pilot.variance / 20_000), (20, 5000)))
    band = forecast(pilot, [20_000], 100, dataset_from_arrays(*genes(p=5000)))["kuncheva"]
    assert abs(band.mean[0] - true) < (naive.kuncheva.mean - true) / 2


@pytest.mark.parametrize("p", [25, 1500])
def test_larger_forests_land_within_the_forecasts_interval(p):
    data = genes(p=p, real=p // 5, effect=1.0)
    pilots = [study(data, "intrinsic", seed=seed, runs=4).result for seed in (1, 3, 4)]
    later = study(data, "intrinsic", seed=2, runs=20, forest={"ntree": 5000}).result
    for measure in ("mda", "mda_scaled", "mdg"):
        expected = index_row(later.stability, measure).mean
        found = [index_row(pilot.forecast, measure, ntree=5000) for pilot in pilots]
        assert all(row.ci[0] <= expected <= row.ci[1] for row in found)
        assert np.mean([abs(row.mean - expected) for row in found]) < 0.04


def test_forecasts_rise_over_the_larger_sizes_of_the_grid_and_repeat_exactly():
    result = study(genes(), "intrinsic").result
    rows = [row for row in result.forecast if (row.measure, row.index) == ("mdg", "jaccard")]
    assert [row.ntree for row in rows] == [1000, 2000, 5000, 10_000, 20_000, 50_000]
    assert sorted(row.mean for row in rows) == [row.mean for row in rows]
    assert all(row.ci[0] < row.mean < row.ci[1] for row in rows)
    assert study(genes(), "intrinsic", n_jobs=2).result == result


def test_trees_needed_lie_where_the_forecast_crosses_the_target():
    result = study(genes(), "intrinsic", target=0.8).result
    need = index_row(result.trees_needed)
    rows = [row for row in result.forecast if (row.measure, row.index) == ("mda", "kuncheva")]
    assert all((row.mean >= 0.8) == (row.ntree >= need.ntree) for row in rows)
    assert need.ci[0] < need.ntree < need.ci[1]
    assert index_row(result.trees_needed, index="mard").target == 0.2


@pytest.mark.parametrize("ntree", [3000, 6000])
def test_scaled_mda_is_forecast_as_well_from_a_large_pilot(ntree):
    data, fields = genes(p=600, real=60, effect=0.8), {"measures": ["mda_scaled"]}
    pilot = study(data, "intrinsic", forest={"ntree": ntree}, **fields).result
    later = study(data, "intrinsic", seed=2, forest={"ntree": 10_000}, **fields).result
    found = index_row(pilot.forecast, "mda_scaled", ntree=10_000).mean
    assert found >= index_row(pilot.stability, "mda_scaled").mean
    assert found == pytest.approx(index_row(later.stability, "mda_scaled").mean, abs=0.02)


def test_a_forest_that_is_larger_than_needed_gives_the_real_need():
    data, fields = genes(p=100, real=30, effect=1.0), {"target": 0.7, "measures": ["mdg"]}
    result = study(data, "intrinsic", forest={"ntree": 5000}, **fields).result
    need = index_row(result.trees_needed, "mdg")
    assert need.ci[0] <= need.ntree <= need.ci[1] < 2000
    at_need = study(data, "intrinsic", seed=2, forest={"ntree": need.ntree}, **fields).result
    assert index_row(at_need.stability, "mdg").mean == pytest.approx(0.7, abs=0.04)
    assert {row.setting["ntree"] for row in result.stability} == {5000}


def test_mda_per_use_is_forecast_once_most_features_were_used_a_few_times():
    data, fields = genes(p=1000, real=50, effect=1.0), {"measures": ["mda_per_use"]}
    pilot = study(data, "intrinsic", **fields).result
    later = study(data, "intrinsic", seed=2, forest={"ntree": 5000}, **fields).result
    found = index_row(pilot.forecast, "mda_per_use", ntree=5000)
    assert found.ci[0] <= index_row(later.stability, "mda_per_use").mean <= found.ci[1]
    assert found.ci[1] - found.ci[0] < 0.25


def test_ties_put_the_target_out_of_reach():
    X, y = genes(p=2, real=1)
    result = study((np.repeat(X, 30, axis=1), y), "intrinsic").result
    need = index_row(result.trees_needed, "mdg")
    assert (need.reachable, need.ntree) == (False, None)


def test_air_is_not_promised_the_agreement_that_its_shadows_deny_it():
    data = genes(p=40)
    pilot = study(data, "intrinsic", measures=["air"]).result
    later = study(data, "intrinsic", seed=2, measures=["air"], forest={"ntree": 10_000}).result
    found = index_row(pilot.forecast, "air", ntree=10_000)
    assert found.ci[0] <= index_row(later.stability, "air").mean <= found.ci[1] < 0.85


def test_mda_per_use_of_rarely_used_features_gets_no_forecast_and_no_false_verdict():
    result = study(genes(p=3000), "intrinsic", runs=2, measures=["mda_per_use"]).result
    assert {row.mean for row in result.forecast} == {None}
    assert result.trees_needed == []


@pytest.mark.parametrize(
    ("values", "size"), [([0.9, 0.95], 100), ([0.8, 1.0], 1000), ([0.95, 0.8], None)]
)
def test_a_size_is_interpolated_on_the_log_scale(values, size):
    assert size_reaching([100, 10_000], np.array(values), 0.9) == pytest.approx(size)
