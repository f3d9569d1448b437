import numpy as np
import pytest

from tests.studies.cohorts import cohort, draw
from vimstab.datasets.adjustment.replicates import grouped_by_likeness


@pytest.mark.parametrize("each", [2, 4])
@pytest.mark.parametrize("features", [50, 1_000])
def test_replicates_are_found(each, features):
    rng, subjects = np.random.default_rng(0), np.arange(48) // each
    cells = rng.normal(size=(features, 48)) + 2 * rng.normal(size=(features, 48))[:, subjects]
    assert np.array_equal(grouped_by_likeness(cohort(cells, subjects % 2)), subjects)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("n", [10, 80])
def test_neither_noise_nor_a_class_that_stands_apart_is_a_subject(n, seed):
    for effects in ([], [4] * 100):
        cells, label = draw(n=n, p=200, effects=effects, seed=seed)
        assert grouped_by_likeness(cohort(cells, **label)) is None


def test_one_sample_entered_twice_is_kept_with_its_copy():
    cells, label = draw(p=200)
    cells[:, 2] = cells[:, 0]
    assert grouped_by_likeness(cohort(cells, **label)).tolist() == [0, 1, 0, *range(2, 79)]
