"""Weak links to a numeric label, which show once the strongest features are allowed for."""

from dataclasses import replace

import numpy as np

from vimstab.agreement.significance.combining import LEVEL
from vimstab.agreement.significance.rank_tests import RankTests, rank_tests
from vimstab.datasets.adjustment.centring import covariate_basis
from vimstab.datasets.adjustment.covariates import centred_basis, model_columns, residuals
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.design import Covariate
from vimstab.datasets.outcome import Numbers
from vimstab.datasets.ranks import centred_ranks
from vimstab.false_discoveries import benjamini_hochberg

#: Of the shifts' share of the level, this much goes to the second look.
_SHARE = 0.12
#: A curve is fitted for one feature in so many samples, chosen among so many of the best.
_SAMPLES_PER_FEATURE, _MOST_FITTED, _CANDIDATES = 20, 10, 200
#: A feature joins the fit if its χ² against what is left reaches this.
_LEAST_GAIN = 12
#: The second look is taken only if the fit leaves less than this share of the label's variance.
_MOST_LEFT = 0.7
#: If over this share of the features pass anew, and over a few, what is left is their shared noise.
_MOST_NEW, _FEW = 0.025, 20


def with_hidden_shifts(dataset: Dataset, tests: RankTests, key: int) -> RankTests:
    """Test again, against what the strong features leave of the label.

    A feature that shares only their noise would pass too, so it must also follow the label by
    itself, tested among only those that pass. Classes gain little from this, and a subject's one
    label must not be split, so those are left alone.
    """
    if dataset.outcome.task != "regression" or dataset.design.subjects is not None:
        return tests
    label = residuals(centred_basis(dataset.y[None]), covariate_basis(dataset))[0]
    left = _unexplained(dataset, label, tests.p_shift)
    if left @ left >= _MOST_LEFT * (label @ label):
        return tests
    second = rank_tests(replace(dataset, outcome=Numbers(left.round(9))), key, pairs=False)
    passing = np.flatnonzero(benjamini_hochberg(second.p_shift) <= LEVEL * _SHARE)
    new = (tests.p_shift[passing] * dataset.n_features > LEVEL).sum()
    if new > max(_MOST_NEW * dataset.n_features, _FEW):
        return tests
    leans = tests.effect[passing] * np.sign(second.effect[passing]) > 0
    alone = np.where(leans, tests.p_shift[passing] / 2, 1)
    hidden = passing[benjamini_hochberg(alone) <= LEVEL]
    p_shift = np.minimum(tests.p_shift / (1 - _SHARE), 1)
    p_shift[hidden] = np.minimum(p_shift[hidden], second.p_shift[hidden] / _SHARE)
    return tests._replace(p_shift=p_shift)


def _unexplained(dataset: Dataset, label: np.ndarray, p_values: np.ndarray) -> np.ndarray:
    """The label less a curve in each of the surest features, which are added one at a time."""
    n, best = dataset.n_samples, np.argsort(p_values, kind="stable")[:_CANDIDATES]
    ranks = _unit_ranks(dataset, best[p_values[best] * dataset.n_features <= LEVEL])
    terms, left = [covariate_basis(dataset)], label
    for _ in range(min(n // _SAMPLES_PER_FEATURE, _MOST_FITTED, len(ranks))):
        gains = (n * (ranks @ left) ** 2).round(9)
        if gains.max() <= _LEAST_GAIN * (left @ left):
            break
        terms.append(model_columns([Covariate("", "asked", ranks[gains.argmax()])], n, n))
        left = residuals(label, centred_basis(np.vstack(terms)))
    return left


def _unit_ranks(dataset: Dataset, features: np.ndarray) -> np.ndarray:
    ranks = centred_ranks(dataset.columns, features)
    return ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1)
