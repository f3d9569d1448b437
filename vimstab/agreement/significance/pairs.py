"""Pairs of features that say nothing alone and much together. Trees seldom meet them by chance."""

import numpy as np

from vimstab.agreement.significance.partial_correlation import PartialCorrelation
from vimstab.datasets.adjustment.centring import covariate_basis
from vimstab.datasets.adjustment.covariates import residuals
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.ranks import centred_ranks
from vimstab.pauses import with_pauses

ALONE = -1

#: Past so many multiplications, or products to look through, pairs are left to the forest.
_MOST_WORK, _MOST_PRODUCTS = 1e11, 6e8
#: With fewer cases no pair could stand out among all that are tried.
_FEWEST_CASES = 30
#: Ranks and labels are rounded to whole numbers of about this size, so their sums are exact.
_RANK_SIZE, _LARGEST_LABEL = 8, 15
#: A feature this correlated with its partner's own best partner only stands in for that one.
_STAND_IN = 0.3


def pair_ranks(dataset: Dataset, features: np.ndarray) -> np.ndarray:
    """Ranks less the covariates' fit, with a mean square of 1."""
    ranks = residuals(centred_ranks(dataset.columns, features), covariate_basis(dataset))
    return ranks / np.maximum(np.sqrt((ranks * ranks).mean(axis=1, keepdims=True)), 1e-6)


def best_partners(
    dataset: Dataset, features: np.ndarray, correlation: PartialCorrelation
) -> np.ndarray:
    """For every feature, the one of `features` whose product with it follows the label best."""
    partners = np.full(dataset.n_features, ALONE)
    cases, n = correlation.shuffler.cases, dataset.n_samples
    labels = correlation.observed[:, 0, correlation.shuffler.order.argsort()]
    labels = (labels / np.bincount(cases.of_sample))[:, cases.of_sample]
    products = len(labels) * len(features) ** 2
    too_many = products > _MOST_PRODUCTS or products * n > _MOST_WORK
    if too_many or cases.count < _FEWEST_CASES or len(features) < 2 or not labels.any():
        return partners
    dtype = np.float32 if n * _LARGEST_LABEL * (_RANK_SIZE + 1) ** 2 < 2**24 else np.float64
    ranks = np.rint(pair_ranks(dataset, features) * _RANK_SIZE).astype(dtype)
    labels = np.rint(labels * _LARGEST_LABEL / np.abs(labels).max()).astype(dtype)
    best = np.empty(len(features), np.int64)
    for start in with_pauses(range(0, len(features), 128)):
        own = np.arange(start, min(start + 128, len(features)))
        squares = np.zeros((len(own), len(features)), dtype)
        for label in labels:
            sums = (ranks[own] * label) @ ranks.T
            squares += np.square(sums, out=sums)
        squares[own - start, own] = -1
        best[own] = squares.argmax(axis=1)
    rival = best[best]
    likeness = np.abs((ranks * ranks[rival]).sum(axis=1)) / (n * _RANK_SIZE**2)
    own_right = (rival == np.arange(len(features))) | (likeness < _STAND_IN)
    partners[features[own_right]] = features[best[own_right]]
    return partners
