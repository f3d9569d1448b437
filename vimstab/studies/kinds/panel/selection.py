"""Which features a panel takes, and how many."""

from collections.abc import Sequence

import numpy as np

from vimstab.agreement.prediction import Performance
from vimstab.datasets.adjustment.covariates import centred_basis, residuals
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.ranks import centred_ranks

_SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500)
#: A feature is passed over if the covariates leave less than this share of the label's variance
#: that it explained.
_LEAST_LEFT = 0.25
#: So many are looked at for each place in the largest panel.
_CANDIDATES_PER_PLACE = 10


def panel_sizes(largest: int) -> list[int]:
    return [*(size for size in _SIZES if size < largest), largest]


def best_features(
    dataset: Dataset, score: np.ndarray, count: int, rows: np.ndarray, basis: np.ndarray
) -> list[int]:
    """The best by `score`, but last come those that on `rows` only stand in for a covariate."""
    best = np.argsort(-score, kind="stable")[: _CANDIDATES_PER_PLACE * count]
    if len(basis):
        ranks = centred_ranks(dataset.columns, best, rows)
        labels, own = dataset.outcome.take(rows).scores(), centred_basis(basis[:, rows])
        before = _explained(ranks, labels)
        after = _explained(residuals(ranks, own), residuals(labels, own))
        best = best[np.argsort((after - _LEAST_LEFT * before).round(9) < 0, kind="stable")]
    return best[:count].tolist()


def _explained(ranks: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's squared multiple correlation with the labels."""
    squares = np.maximum((ranks**2).sum(axis=1), 1e-6)
    return ((ranks @ centred_basis(labels).T) ** 2).sum(axis=1) / squares


def smallest_adequate(curve: Sequence[Performance]) -> int:
    """The place of the first size within one standard error of the best (Breiman et al. 1984)."""
    values = np.array([point.value for point in curve], np.float64)
    if np.isnan(values).all():
        return 0
    best = int(np.nanargmax(values))
    low, high = curve[best].ci or (0.0, 0.0)
    return int(np.argmax(values >= values[best] - (high - low) / (2 * 1.96)))
