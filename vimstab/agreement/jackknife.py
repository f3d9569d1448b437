"""Means over pairs. Pairs share runs, so intervals come from leaving out one run at a time."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import stdtrit

from vimstab.agreement.pairing import Pairing

Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Agreement:
    """One index over all pairs. Whatever is undefined is None."""

    mean: float | None
    variance: float | None
    ci: Interval | None
    n_pairs: int
    #: Each point's value, NaN where undefined.
    values: np.ndarray = field(repr=False)


def average_pairs(comparisons: np.ndarray, pairing: Pairing, limits: Interval) -> Agreement:
    """Summarise an index that lies within `limits`, from its value in each comparison."""
    values = _points(comparisons, pairing)
    defined = values[~np.isnan(values)]
    if not len(defined):
        return Agreement(None, None, None, 0, values)
    mean = float(defined.mean())
    variance = float(defined.var(ddof=1)) if len(defined) > 1 else None
    ci = jackknife_interval(mean, leave_one_out(comparisons, pairing))
    if ci:
        ci = min(max(ci[0], limits[0]), mean), max(min(ci[1], limits[1]), mean)
    return Agreement(mean, variance, ci, len(defined), values)


def _points(comparisons: np.ndarray, pairing: Pairing) -> np.ndarray:
    grid = comparisons.reshape(pairing.labels.shape[1], -1)
    if grid.shape[1] == 1:
        return comparisons
    with np.errstate(invalid="ignore"):
        return np.nansum(grid, axis=1) / (~np.isnan(grid)).sum(axis=1)


def leave_one_out(comparisons: np.ndarray, pairing: Pairing) -> np.ndarray:
    """The mean of the comparisons without each unit in turn; NaN where none is left."""
    first, second = pairing.units
    n_units = int(pairing.units.max()) + 1

    def without_each(amounts: np.ndarray) -> np.ndarray:
        in_first = np.bincount(first, amounts, n_units)
        return amounts.sum() - in_first - np.bincount(second, amounts * (first != second), n_units)

    defined = ~np.isnan(comparisons)
    counts = without_each(defined)
    return without_each(np.where(defined, comparisons, 0)) / np.where(counts, counts, np.nan)


def jackknife_interval(estimate: float, left_out: np.ndarray) -> Interval | None:
    """A 95% interval by Student's t, from the estimate's values without each unit in turn."""
    n = len(left_out)
    if n < 3 or np.isnan(left_out).any():
        return None
    half = float(stdtrit(n - 1, 0.975) * np.sqrt((n - 1) * left_out.var()))
    return estimate - half, estimate + half
