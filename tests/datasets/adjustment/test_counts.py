import numpy as np
import pytest

from tests.studies.cohorts import cohort
from vimstab import InputError
from vimstab.datasets.adjustment.counts import DEPTH, normalised

Y = np.arange(40) % 2


def counts(level):
    rng = np.random.default_rng(0)
    return rng.poisson(np.exp(rng.normal(level, 2, (200, 1)) + rng.normal(0, 0.5, 40)))


def cells(dataset):
    return dataset.columns.decode(np.arange(dataset.n_features))


def test_deep_counts_are_scaled_by_median_ratios():
    raw = counts(5)
    scaled = normalised(cohort(raw, Y), "auto")
    logs = np.log(raw[raw.all(axis=1)])
    factors = np.exp(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0))
    assert scaled.design.normalised == "median_ratio"
    assert cells(scaled) == pytest.approx(raw / factors * np.median(factors), rel=1e-5)


def test_counts_that_are_mostly_zero_are_scaled_by_totals_and_depth_is_a_covariate():
    raw = counts(-2)
    scaled = normalised(cohort(raw, Y), "auto")
    (depth,) = scaled.design.adjusted_for
    assert (scaled.design.normalised, depth.name) == ("total", DEPTH)
    assert cells(scaled).sum(axis=0) == pytest.approx(np.median(raw.sum(axis=0)))
    assert 10**depth.values == pytest.approx(raw.sum(axis=0), rel=1e-5)


@pytest.mark.parametrize(
    "others",
    [counts(0) % 3, np.log1p(counts(5)), counts(5)[:10], counts(5) - 1, counts(5) % 100],
    ids=["genotypes", "logarithms", "few features", "negative", "one scale"],
)
def test_what_is_not_a_table_of_counts_is_left_alone(others):
    dataset = cohort(others, Y)
    assert normalised(dataset, "auto") is dataset


@pytest.mark.parametrize(
    ("how", "raw", "cause"),
    [("total", -counts(1), "negative"), ("median_ratio", np.eye(40), "total")],
)
def test_a_scaling_that_cannot_work_is_refused(how, raw, cause):
    with pytest.raises(InputError, match=cause):
        normalised(cohort(raw, Y), how)
