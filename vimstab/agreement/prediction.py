"""How well predictions match the label, with an interval that counts subjects and not samples."""

from typing import Literal, NamedTuple

import numpy as np

from vimstab.agreement.jackknife import Interval
from vimstab.agreement.ranks import mid_ranks
from vimstab.datasets.outcome import Classes, Outcome, Survival
from vimstab.forest import concordance

Metric = Literal["auc", "r_squared", "concordance"]

_Z = 1.96
_GRID = np.linspace(0, 1, 2001)


class Performance(NamedTuple):
    metric: Metric
    #: None if no two samples with a prediction can be compared.
    value: float | None
    #: 95%.
    ci: Interval | None

    @property
    def chance(self) -> float:
        return 0.0 if self.metric == "r_squared" else 0.5


def performance(
    outcome: Outcome, predictions: np.ndarray, subjects: np.ndarray | None = None
) -> Performance:
    """`predictions` has a row for each sample, NaN if it has none: each class's share of the
    votes, a predicted number, or a risk."""
    predictions = predictions.reshape(len(predictions), -1)
    rows = np.flatnonzero(~np.isnan(predictions).any(axis=1))
    outcome, predictions = outcome.take(rows), predictions[rows]
    subjects = rows if subjects is None else subjects[rows]
    if isinstance(outcome, Classes):
        return Performance("auc", *_auc(outcome.values, predictions, subjects))
    if isinstance(outcome, Survival):
        return Performance("concordance", *_concordance(outcome, predictions[:, 0], subjects))
    return Performance("r_squared", *_r_squared(outcome.values, predictions[:, 0], subjects))


def balanced_accuracy(labels: np.ndarray, votes: np.ndarray) -> float | None:
    """The mean of the classes' recalls. Votes are weighed against each class's usual share."""
    rows = ~np.isnan(votes).any(axis=1)
    labels, votes = labels[rows], votes[rows]
    if not len(labels):
        return None
    weighed = votes / np.maximum(votes.mean(axis=0), 1e-12)
    winners = weighed == weighed.max(axis=1, keepdims=True)
    hits = winners[np.arange(len(labels)), labels] / winners.sum(axis=1)
    return float(np.mean([hits[labels == label].mean() for label in np.unique(labels)]))


def _auc(
    labels: np.ndarray, votes: np.ndarray, subjects: np.ndarray
) -> tuple[float | None, Interval | None]:
    """The mean over classes of each against the rest."""
    present = np.unique(labels)
    if len(present) < 2:
        return None, None
    areas, variance = [], np.zeros(len(_GRID))
    for label, ranks in zip(present, mid_ranks(-votes.T[present]), strict=True):
        own = labels == label
        inside, outside = int(own.sum()), int((~own).sum())
        areas.append((ranks[own].sum(dtype=np.float64) / inside - (inside + 1) / 2) / outside)
        variance += _variance(len(np.unique(subjects[own])), len(np.unique(subjects[~own])))
    # Each pair of samples counts toward two classes' areas.
    return _with_interval(float(np.mean(areas)), 2 * variance / len(present) ** 2)


def _concordance(
    outcome: Survival, risks: np.ndarray, subjects: np.ndarray
) -> tuple[float | None, Interval | None]:
    value = float(concordance(outcome.values, outcome.events, risks))
    if np.isnan(value):
        return None, None
    events = len(np.unique(subjects[outcome.events]))
    return _with_interval(value, _variance(events, len(np.unique(subjects))))


def _variance(first: int, second: int) -> np.ndarray:
    """Of an AUC between so many subjects, at each true value on the grid (Newcombe 2006)."""
    others = (first + second) / 2 - 1
    shape = (1 - _GRID) / (2 - _GRID) + _GRID / (1 + _GRID)
    return _GRID * (1 - _GRID) * (1 + others * shape) / (first * second)


def _with_interval(value: float, variance: np.ndarray) -> tuple[float, Interval]:
    """A score interval, which keeps a width even where the estimate is 1."""
    inside = np.append(_GRID[(_GRID - value) ** 2 <= _Z**2 * variance].round(4), value)
    return value, (float(inside.min()), float(inside.max()))


def _r_squared(
    truth: np.ndarray, predicted: np.ndarray, subjects: np.ndarray
) -> tuple[float | None, Interval | None]:
    if len(truth) < 2 or np.ptp(truth) == 0:
        return None, None
    subjects, unit = np.unique(subjects, return_inverse=True)[1], np.ptp(truth)
    errors = np.bincount(subjects, ((truth - predicted) / unit) ** 2)
    spreads = np.bincount(subjects, ((truth - truth.mean()) / unit) ** 2)
    unexplained = float(errors.sum() / spreads.sum())
    # The delta method, on the logarithm of the share unexplained.
    error = np.sqrt(((errors / (errors.sum() or 1) - spreads / spreads.sum()) ** 2).sum())
    low, high = (1 - unexplained * np.exp([_Z * error, -_Z * error])).round(4).tolist()
    return 1 - unexplained, (min(low, 1 - unexplained), max(high, 1 - unexplained))
