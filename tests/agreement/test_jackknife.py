import numpy as np
import pytest
from scipy import stats

from vimstab import stability
from vimstab.agreement.jackknife import average_pairs, leave_one_out
from vimstab.agreement.pairing import against_first, between_settings, within_settings


def noisy_runs(rng, runs):
    return rng.normal(np.linspace(0, 5, 40), 1, (runs, 40))


def test_the_interval_comes_from_leaving_out_each_run():
    scores = noisy_runs(np.random.default_rng(1), 6)
    found = stability(scores).kuncheva
    without = np.array([stability(np.delete(scores, run, 0)).kuncheva.mean for run in range(6)])
    error = np.sqrt(5 / 6 * ((without - without.mean()) ** 2).sum())
    assert found.ci == pytest.approx(stats.t.interval(0.95, 5, found.mean, error))
    assert (found.n_pairs, found.variance) == (15, pytest.approx(np.var(found.values, ddof=1)))


def test_an_interval_stays_within_the_range_of_its_index():
    assert stability([[1, 2, 3], [1, 2, 3], [3, 2, 1]]).jaccard.ci == (0, 1)


def test_two_runs_have_no_interval_and_no_variance():
    found = stability([[1, 2, 3], [1, 3, 2]]).jaccard
    assert (found.ci, found.variance, found.n_pairs) == (None, None, 1)


def test_the_interval_covers_the_true_mean_at_least_nine_times_in_ten():
    rng = np.random.default_rng(2)
    studies = [stability(noisy_runs(rng, 10), select_k=[]).kuncheva for _ in range(300)]
    truth = np.mean([study.mean for study in studies])
    assert np.mean([study.ci[0] <= truth <= study.ci[1] for study in studies]) >= 0.9


def test_against_a_fixed_ranking_the_interval_is_students():
    values = np.array([0.1, 0.4, 0.2, 0.7, 0.5])
    found = average_pairs(values, against_first(5), (0, 1))
    assert found.ci == pytest.approx(stats.t.interval(0.95, 4, values.mean(), stats.sem(values)))


def test_settings_are_never_compared_within_one_run():
    pairing = between_settings([50, 100, 200], runs=4)
    assert pairing.labels.T.tolist() == [[50, 100], [50, 200], [100, 200]]
    assert (pairing.left % 4 != pairing.right % 4).all()
    assert (pairing.left // 4 != pairing.right // 4).all()


def test_a_point_averages_the_settings_where_it_is_defined():
    pairing = within_settings(2, runs=3, leave_out="setting")
    values = np.array([1, 3, np.nan, 5, np.nan, np.nan])
    found = average_pairs(values, pairing, (0, 9))
    assert (found.mean, found.n_pairs) == (3.5, 2)
    assert leave_one_out(values, pairing).tolist() == [4, 1]
