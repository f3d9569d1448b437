import numpy as np
import pytest
from scipy.stats import rankdata

from tests.studies.making import feature, row, signal_data, study, warnings
from vimstab import stability
from vimstab.datasets.simulations import BinaryModel, simulate
from vimstab.studies.summaries.feature_table import score_matrix


def contrast(result, measure="mda", index="kuncheva"):
    return next(each for each in result.contrasts if (each.measure, each.index) == (measure, index))


def test_a_sweep_reads_off_the_forests_that_a_smaller_study_grows():
    dataset = signal_data()
    sweep = study(dataset, "ntree_sweep", runs=3, values=[40, 10])
    for ntree in 10, 40:
        alone = study(dataset, "intrinsic", ntree, runs=3)
        assert row(sweep.result, "intrinsic", ntree=ntree) == row(
            alone.result, "intrinsic", ntree=ntree
        )
    assert sweep.features["score"].equals(alone.features["score"])


def test_sizes_are_compared_between_different_runs():
    sweep = study(signal_data(), "ntree_sweep", runs=3, values=[10, 40])
    small, large = (
        score_matrix([each for each in sweep.scores if each.scores.n_trees == ntree], "mda")
        for ntree in (10, 40)
    )
    pairs = [stability([small[run], large[(run + 1) % 3]]).kuncheva.mean for run in range(3)]
    between = row(sweep.result, "ntree")
    assert (between.mean, between.n_pairs) == (pytest.approx(np.mean(pairs)), 1)
    assert sweep.pairs.filter(source="ntree").select("a", "b").unique().rows() == [(10, 40)]


def test_the_pooled_intrinsic_row_averages_the_settings():
    result = study(signal_data(features=16), "mtry_sweep", runs=4).result
    each = [row(result, "intrinsic", mtry=mtry).mean for mtry in (1, 2, 4, 6)]
    pooled, between = row(result, "intrinsic"), row(result, "mtry")
    assert (pooled.mean, pooled.n_pairs, between.n_pairs) == (pytest.approx(np.mean(each)), 6, 6)
    side_by_side = contrast(result)
    assert side_by_side.boxes == (pooled.box, between.box)
    assert side_by_side.difference == pooled.mean - between.mean


def test_sources_that_are_the_same_are_seldom_said_to_differ():
    dataset = signal_data((10, 10), features=20)
    fields = {"values": [99, 100], "measures": ["mda"], "select_k": []}
    verdicts = [
        contrast(study(dataset, "ntree_sweep", seed=seed, **fields).result).differ
        for seed in range(40)
    ]
    assert sum(verdicts) <= 4


def test_a_rare_class_is_named_and_folds_still_work():
    dataset = signal_data((30, 2), classes=["control", "case"])
    summary = study(dataset, "data_perturbation", runs=2)
    assert "'case' has 2 samples" in warnings(summary)["rare_class"]
    assert row(summary.result, "data").n_pairs == 45
    assert feature(summary, "f00", "mdg")["score"] > 0


def test_a_subsample_study_gives_each_features_full_rank_and_its_spread():
    summary = study(signal_data(), "subsample", subsamples=9)
    scores = score_matrix(summary.scores, "mdg")
    ranks = rankdata(-scores, axis=1)
    found, rest = feature(summary, "f05", "mdg"), ranks[1:, 5]
    assert (found["score"], found["rank"]) == (scores[0, 5], ranks[0, 5])
    assert (found["rank_min"], found["rank_median"], found["rank_max"]) == tuple(
        np.percentile(rest, [0, 50, 100])
    )
    assert found["top_10_frequency"] == pytest.approx(np.mean(rest <= 10))
    shared = ((ranks[1:] <= 5) & (ranks[0] <= 5)).sum(axis=1)
    assert row(summary.result, "reference", "mdg", "overlap", k=5).mean == pytest.approx(
        shared.mean() / 5
    )
    nogueira = row(summary.result, "data", "mdg", "nogueira", k=5)
    assert (nogueira.ci, nogueira.n_pairs) == (stability(scores[1:]).nogueira[5].ci, 36)


def test_replicates_keep_each_draws_summary_only():
    dataset = simulate(BinaryModel(seed=1, cases=100, controls=100, odds_ratios=[20], nulls=7))
    summary = study(dataset, "replicates", replicates=3, subsamples=4)
    result = summary.result
    assert not summary.scores
    assert [draw.first["mda"] for draw in result.draws] == ["X1"] * 3
    assert feature(summary, "X1")["first_rank_share"] == 1
    assert max(result.chi2_p_values["X1"]) < 1e-9
    assert len({tuple(draw) for draw in zip(*result.chi2_p_values.values(), strict=True)}) == 3
    each = [row(result, "data", replicate=number).mean for number in (1, 2, 3)]
    assert row(result, "data").mean == pytest.approx(np.mean(each))
    assert (
        summary.pairs.filter(source="data", measure="mda", index="kuncheva")["value"].to_list()
        == each
    )
