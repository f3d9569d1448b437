import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.studies.cohorts import cohort
from vimstab.agreement.significance.shuffling import Shuffler

SUBJECTS = np.arange(48) // 4


def shuffles(y, count=30, **design):
    dataset = cohort(np.arange(len(y))[None], y, **design)
    shuffler, rng = Shuffler(dataset, 6), np.random.default_rng(0)
    return np.array([dataset.y[shuffler.donors(rng)] for _ in range(count)])


def test_subjects_with_one_label_trade_it_whole():
    y = SUBJECTS % 2
    by_subject = shuffles(y, groups=SUBJECTS).reshape(-1, 12, 4)
    assert (np.ptp(by_subject, axis=2) == 0).all()
    assert (by_subject[:, :, 0].sum(axis=1) == 6).all()
    assert np.ptp(by_subject[:, :, 0], axis=0).all()


def test_paired_labels_move_within_their_subject():
    by_pair = shuffles(np.arange(48) % 2, groups=np.arange(48) // 2).reshape(-1, 24, 2)
    assert (by_pair.sum(axis=2) == 1).all()
    assert np.ptp(by_pair, axis=0).all()


def test_one_subject_with_two_labels_does_not_stop_the_others_trading():
    y = SUBJECTS % 2
    y[0] = 1
    by_subject = shuffles(y, groups=SUBJECTS).reshape(-1, 12, 4)
    assert (np.ptp(by_subject[:, 0], axis=1) == 1).all()
    assert (np.ptp(by_subject[:, 1:], axis=2) == 0).all()
    assert np.ptp(by_subject[:, 1:, 0], axis=0).all()


@settings(max_examples=20)
@given(seed=st.integers(0, 1000), batches=st.integers(2, 5))
def test_a_batch_keeps_its_share_of_each_label(seed, batches):
    batch = np.arange(120) % batches
    y = (np.random.default_rng(seed).random(120) < np.where(batch, 0.15, 0.85)).astype(int)
    for shuffled in shuffles(y, 3, covariates={"batch": batch}):
        assert np.array_equal(np.bincount(batch, shuffled), np.bincount(batch, y))
        assert not np.array_equal(shuffled, y)


def test_a_measured_covariate_keeps_its_link_to_the_label():
    y = np.arange(200) % 2
    age = 1.5 * y + np.random.default_rng(0).normal(size=200)
    links = [np.corrcoef(one, age)[0, 1] for one in shuffles(y, covariates={"age": age})]
    assert np.mean(links) == pytest.approx(np.corrcoef(y, age)[0, 1], abs=0.02)


@pytest.mark.parametrize(("swapped", "inseparable"), [(0, True), (1, True), (12, False)])
def test_a_batch_that_is_nearly_the_label_is_inseparable(swapped, inseparable):
    y = np.arange(60) % 2
    batch = y ^ (np.arange(60) < swapped)
    dataset = cohort(np.arange(60)[None], y, covariates={"batch": batch})
    assert Shuffler(dataset, 6).links[0].inseparable == inseparable
