import numpy as np
import pytest

from tests.studies.cohorts import batch_only, cohort
from vimstab.datasets.adjustment import adjusted


def centred(cells, y, batch):
    dataset = adjusted(cohort(cells, y, covariates={"batch": batch}))
    return dataset.columns.decode(np.arange(len(cells)))


def test_batches_get_one_mean_whatever_the_labels_and_gaps_stay_gaps():
    cells, y, batch = batch_only(0)
    cells[-1, :20] = np.nan
    found = centred(cells, y, batch)
    means = [np.nanmean(found[:, batch == one], axis=1) for one in (0, 1)]
    assert means[0] == pytest.approx(means[1], abs=1e-5)
    assert np.array_equal(np.isnan(found), np.isnan(cells))
    assert np.array_equal(found, centred(cells, y[::-1], batch), equal_nan=True)


def test_few_valued_and_mostly_zero_features_are_left_alone():
    cells, y, batch = batch_only(0)
    cells[0], cells[1] = cells[0].round(), np.maximum(cells[1], 0)
    assert np.array_equal(centred(cells, y, batch)[:2], cells[:2])


def test_a_large_shift_leaves_no_trace_of_the_batch_in_a_features_shape():
    batch = np.arange(60) % 2
    cells = np.exp(np.random.default_rng(0).normal(size=(3, 60)) + 10 * batch)
    found = centred(cells, np.arange(60) // 30, batch)
    assert np.sort(found[:, batch == 0]) == pytest.approx(np.sort(found[:, batch == 1]))


def test_rounded_measurements_are_centred_too():
    cells, y, batch = batch_only(0)
    found = centred(cells.round(1), y, batch)
    first, second = (found[:, batch == one].mean(axis=1) for one in (0, 1))
    assert first == pytest.approx(second, abs=1e-5)
