import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.metrics import r2_score, roc_auc_score

from vimstab.agreement.prediction import balanced_accuracy, performance
from vimstab.datasets.outcome import outcome_of


def two_classes(y, score, subjects=None):
    return performance(outcome_of(y, ("a", "b")), np.column_stack([-score, score]), subjects)


def test_auc_and_r_squared_are_scikit_learns():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    votes = rng.integers(1, 5, (90, 3)) + 2 * np.eye(3)[y]
    votes /= votes.sum(axis=1, keepdims=True)
    found = performance(outcome_of(y, tuple("abc")), votes).value
    assert found == pytest.approx(roc_auc_score(y, votes, multi_class="ovr"))
    guess = y + rng.normal(size=90)
    assert performance(outcome_of(y, ()), guess).value == pytest.approx(r2_score(y, guess))


@pytest.mark.parametrize(("cases", "shift"), [(30, 0), (30, 1.5), (6, 1)])
def test_the_aucs_interval_covers_the_truth(cases, shift):
    rng, y = np.random.default_rng(0), (np.arange(60) < cases).astype(int)
    intervals = [two_classes(y, shift * y + rng.normal(size=60)).ci for _ in range(400)]
    assert 0.92 <= np.mean([low <= ndtr(shift / 2**0.5) <= high for low, high in intervals]) < 0.99


def test_replicates_do_not_narrow_the_interval():
    y, score = np.arange(20) % 2, np.random.default_rng(0).normal(size=20)
    rows = np.repeat(np.arange(20), 4)
    assert two_classes(y[rows], score[rows], rows).ci == pytest.approx(two_classes(y, score).ci)


def test_a_rare_class_is_recalled_though_it_never_has_most_votes():
    y = (np.arange(50) < 5).astype(int)
    assert balanced_accuracy(y, np.column_stack([0.95 - 0.3 * y, 0.05 + 0.3 * y])) == 1
