import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import stats

from vimstab.datasets.linkage import class_p_values, r_squared
from vimstab.datasets.simulations import BinaryModel, SnpModel, model_of, simulate, simulated_csv


def frame(dataset):
    return pl.read_csv(simulated_csv(dataset))


def odds_ratio(exposed, dataset):
    cases, controls = exposed[dataset.y == 0].mean(), exposed[dataset.y == 1].mean()
    return cases / (1 - cases) / (controls / (1 - controls))


def test_binary_signals_have_their_odds_ratios_in_the_sample_itself():
    dataset = simulate(BinaryModel(seed=1))
    cells = frame(dataset)
    assert cells.columns == [*(f"X{number}" for number in range(1, 46)), "class"]
    assert dataset.class_counts == {"case": 1000, "control": 1000}
    ratios = [odds_ratio(cells[f"X{number}"].to_numpy(), dataset) for number in range(1, 6)]
    assert ratios == pytest.approx([3, 2.5, 2, 1.5, 1.25], rel=0.005)
    assert dataset.simulation["truth"]["causal"] == ["X1", "X2", "X3", "X4", "X5"]


def test_nulls_take_their_frequencies_in_consecutive_blocks():
    model = BinaryModel(seed=1, frequency=0.05, null_frequencies=[0.5, 0.1, 0.01, 0.001])
    means = frame(simulate(model)).drop("class").mean().row(0)
    assert means == pytest.approx([0.05] * 5 + np.repeat(model.null_frequencies, 10).tolist())


def test_a_single_predictor_makes_a_file_too():
    assert frame(simulate(BinaryModel(seed=1, odds_ratios=[], nulls=1))).shape == (2000, 2)


@pytest.mark.parametrize("seed", range(4))
def test_snps_have_the_linkage_that_nicodemus_describes(seed):
    dataset = simulate(SnpModel(seed=seed))
    truth, at = dataset.simulation["truth"], dataset.features.index
    r2 = r_squared(dataset, np.arange(199))
    np.fill_diagonal(r2, 0)
    block, isolated = [at(name) for name in truth["block"]], at(truth["isolated"])
    assert len({name.split("_")[0] for name in dataset.features}) == 5
    assert len(block) == 26
    assert (r2 + np.eye(199))[np.ix_(block, block)].min() >= 0.88
    assert 0.01 < r2[isolated].max() <= 0.21
    assert np.delete(r2.max(axis=1), isolated).min() > 0.8
    assert frame(dataset)[truth["isolated"]].mean() / 2 == pytest.approx(0.41, abs=0.03)


def test_the_causal_snp_is_recessive():
    dataset = simulate(SnpModel(seed=1, cases=50_000, controls=50_000, snps=40))
    genotype = frame(dataset)[dataset.simulation["truth"]["causal"][0]].to_numpy()
    assert odds_ratio(genotype == 2, dataset) == pytest.approx(2, rel=0.07)
    one_copy = [np.mean(genotype[(dataset.y == y) & (genotype < 2)]) for y in (0, 1)]
    assert one_copy[0] == pytest.approx(one_copy[1], abs=0.01)


def test_under_the_null_fresh_draws_have_uniform_p_values():
    model = SnpModel(seed=1, odds_ratio=1, cases=200, controls=200, snps=8, genes=1, causal_block=3)
    assert simulate(model).simulation["truth"]["causal"] == []
    p_values = np.array([class_p_values(simulate(model, draw)) for draw in range(1000)])
    assert min(stats.kstest(column, "uniform").pvalue for column in p_values.T) > 0.001


@pytest.mark.parametrize("model", [BinaryModel(), SnpModel(cases=50, controls=50)])
def test_the_stored_model_gives_the_same_data_again_or_new_people(model):
    first = simulate(model)
    again, other = simulate(model_of(first)), simulate(model_of(first), draw=1)
    assert simulated_csv(again) == simulated_csv(first) != simulated_csv(other)
    assert other.simulation == first.simulation


@settings(max_examples=40)
@given(st.integers(1, 8), st.integers(1, 30), st.integers(0, 60), st.integers(3, 20))
def test_any_layout_has_the_snps_asked_for(genes, causal_block, spare, max_block):
    snps = max(causal_block + 1 + 2 * genes + spare, 5)
    layout = {"genes": genes, "causal_block": causal_block, "max_block": max_block}
    dataset = simulate(SnpModel(seed=1, cases=20, controls=20, snps=snps, **layout))
    assert dataset.n_features == snps
    assert len(dataset.simulation["truth"]["block"]) == causal_block


@pytest.mark.parametrize(
    ("fields", "cause"), [({"snps": 30}, "at least 37"), ({"snps": 100_000}, "limit")]
)
def test_a_model_that_cannot_be_drawn_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        SnpModel(**fields)
