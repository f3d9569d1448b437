"""Small seeded versions of the firmest claims of Wang 2016 and Nicodemus 2011."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from tests.studies.making import feature, row, signal_data, study
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.read import read_dataset
from vimstab.datasets.simulations import BinaryModel, SnpModel, simulate

BOTH = ["mda", "mdg"]


@pytest.fixture(scope="module")
def wide():
    return signal_data((20, 20), features=500)


@pytest.mark.parametrize("measure", BOTH)
def test_stability_rises_with_trees_and_stays_short_of_one(wide, measure):
    sizes = [50, 500, 5000]
    result = study(wide, "ntree_sweep", runs=5, values=sizes, measures=[measure]).result
    kuncheva, mard = (
        [row(result, "intrinsic", measure, index, ntree=ntree).mean for ntree in sizes]
        for index in ("kuncheva", "mard")
    )
    assert kuncheva[0] < kuncheva[1] < kuncheva[2] < 0.95
    assert mard[0] > mard[1] > mard[2] > 0


def test_leaving_out_samples_unsettles_a_ranking_more_than_chance_does(wide):
    result = study(wide, "data_perturbation", 2000, folds=5, runs=3, measures=BOTH).result
    for contrast in result.contrasts:
        assert contrast.differ
        assert (contrast.difference < 0) == (contrast.index == "mard")


def test_gene_data_is_least_stable_and_its_class_of_two_survives_folds(shared):
    glass, tumours = (
        read_dataset(shared / "data" / f"{name}.csv.gz", ReadOptions(label="class")).dataset
        for name in ("glass", "9_tumors")
    )
    narrow, genes = (
        row(study(dataset, "data_perturbation", 100, runs=2, measures=["mda"]).result, "intrinsic")
        for dataset in (glass, tumours)
    )
    assert genes.mean < 0.3 < 0.7 < narrow.mean


def test_among_null_predictors_mdg_follows_frequency_and_mda_does_not():
    frequencies = [0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.01, 0.001]
    dataset = simulate(BinaryModel(seed=1, null_frequencies=frequencies))
    summary = study(dataset, "subsample", 100, subsamples=4, measures=BOTH)
    mda, mdg = (
        spearmanr(
            np.repeat(frequencies, 5),
            [-feature(summary, f"X{number}", measure)["rank_median"] for number in range(6, 46)],
        ).statistic
        for measure in BOTH
    )
    assert mdg > 0.9
    assert abs(mda) < 0.4


def test_under_the_null_mdg_puts_the_isolated_snp_first_and_mda_does_not():
    dataset = simulate(SnpModel(seed=1, odds_ratio=1))
    summary = study(dataset, "replicates", 60, replicates=5, subsamples=2, measures=BOTH)
    isolated = dataset.simulation["truth"]["isolated"]
    assert feature(summary, isolated, "mdg")["first_rank_share"] > 0.5
    assert feature(summary, isolated, "mda")["first_rank_share"] < 0.15


def test_inside_a_block_mda_ranks_the_causal_snp_higher_than_mdg_does():
    dataset = simulate(SnpModel(seed=1))
    summary = study(dataset, "subsample", 200, subsamples=6, measures=BOTH)
    (causal,) = dataset.simulation["truth"]["causal"]
    mda, mdg = (feature(summary, causal, measure)["rank_median"] for measure in BOTH)
    assert 2 * mda < mdg
