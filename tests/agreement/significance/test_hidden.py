import numpy as np

from tests.studies.cohorts import cohort
from vimstab.agreement.significance.hidden import with_hidden_shifts
from vimstab.agreement.significance.rank_tests import rank_tests
from vimstab.false_discoveries import benjamini_hochberg


def found_before_and_after(cells, y):
    dataset = cohort(cells, y, "")
    first = rank_tests(dataset, 1, pairs=False)
    both = first, with_hidden_shifts(dataset, first, 1)
    return [np.flatnonzero(benjamini_hochberg(own.p_shift) <= 0.01).tolist() for own in both]


def test_a_weak_cause_is_found_behind_a_strong_one():
    cells = np.random.default_rng(0).normal(size=(1_000, 150))
    assert found_before_and_after(cells, 4 * cells[0] + cells[1]) == [[0], [0, 1]]


def test_features_that_share_only_a_markers_noise_are_not_found():
    rng = np.random.default_rng(0)
    cells, y = rng.normal(size=(200, 150)), rng.normal(size=150)
    cells[1:11] += 2 * cells[0]
    cells[0] += 2 * y
    assert found_before_and_after(cells, y) == [[0], [0]]


def test_a_label_that_one_feature_explains_wholly_leaves_nothing_to_find():
    cells = np.random.default_rng(0).normal(size=(20, 60))
    cells[0] = np.arange(60) % 3
    before, after = found_before_and_after(cells, cells[0])
    assert after == before
