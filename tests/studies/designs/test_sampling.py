import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.studies.making import signal_data, table
from vimstab.studies.designs.sampling import Sampler

class_sizes = st.lists(st.integers(1, 30), min_size=2, max_size=6)
keys = st.integers(0, 2**64 - 1)


@given(class_sizes, st.integers(2, 10), keys)
def test_folds_share_out_every_class_as_evenly_as_can_be(sizes, folds, key):
    dataset = signal_data(sizes, features=3)
    fold = Sampler(dataset).folds(folds, key)
    assert np.ptp(np.bincount(fold, minlength=folds)) <= 1
    for label in range(len(sizes)):
        assert np.ptp(np.bincount(fold[dataset.y == label], minlength=folds)) <= 1


@given(class_sizes, st.floats(0.1, 0.95), keys)
def test_a_subsample_keeps_every_class_in_proportion(sizes, fraction, key):
    dataset = signal_data(sizes, features=3)
    counts = np.bincount(dataset.y[Sampler(dataset).subsample(fraction, key)], minlength=len(sizes))
    share = round(fraction * sum(sizes)) / sum(sizes)
    assert counts.min() >= 1
    assert (abs(counts - share * np.array(sizes)) <= 1).all()


def test_subsamples_have_one_size_and_favour_no_row():
    sampler = Sampler(signal_data((31, 17, 2), features=3))
    draws = [sampler.subsample(0.9, key) for key in range(2000)]
    assert {len(rows) for rows in draws} == {45}
    assert abs(np.bincount(np.concatenate(draws)) / 2000 - 0.9).max() < 0.03


@given(keys)
def test_a_subjects_samples_stay_together(key):
    groups = np.random.default_rng(key).integers(15, size=60)
    sampler = Sampler(signal_data(features=3, groups=groups))
    kept = np.isin(np.arange(60), sampler.subsample(0.7, key))
    for side in kept, sampler.folds(4, key):
        assert len(set(zip(groups, side, strict=True))) == len(set(groups))


def test_regression_folds_each_span_the_range_of_the_label():
    y = np.random.default_rng(0).permutation(100)
    fold = Sampler(table([y], y, classes="")).folds(10, key=1)
    assert all(sorted(y[fold == number] // 10) == list(range(10)) for number in range(10))
