import numpy as np
import pytest
from scipy import stats

from vimstab.agreement.significance.forest_test import forest_p_values, highest
from vimstab.agreement.significance.tails import histogram, pooled_p_values


@pytest.mark.parametrize("degrees", [1, 4])
def test_a_pooled_null_gives_p_values_beyond_its_largest_draw(degrees):
    counts = histogram(np.random.default_rng(0).chisquare(degrees, 1_000_000))
    truth = np.array([0.5, 0.01, 1e-4, 1e-6, 1e-8])
    found = pooled_p_values(stats.chi2.isf(truth, degrees), counts, degrees)
    assert np.log(found) == pytest.approx(np.log(truth), rel=0.05)


def test_a_forests_tail_is_fitted_and_its_bounds_narrow_with_more_shuffles():
    observed, widths = np.linspace(0, 12, 1_000), []
    for shuffles in (40, 640):
        null = np.random.default_rng(0).exponential(size=(shuffles, 1_000))
        beaten = (null >= observed).sum(axis=0)
        p, low, high = forest_p_values(observed, highest(null), shuffles, beaten)[:, -1]
        assert low < np.exp(-12) < high
        assert low < p < high
        widths.append(high / low)
    assert widths[1] < widths[0] / 2


def test_a_feature_that_its_own_shuffles_match_is_not_saved_by_the_pool():
    null = np.random.default_rng(0).exponential(size=(40, 1_000))
    null[:, 0] += 20
    observed = np.full(1_000, 20.5)
    assert forest_p_values(observed, highest(null), 40, (null >= observed).sum(axis=0))[0, 0] > 0.3
