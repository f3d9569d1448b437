"""The overlap by cohort size, with its intervals, and the size that a target needs."""

from typing import NamedTuple

import numpy as np

from vimstab.agreement.jackknife import Interval
from vimstab.agreement.replication.fit import Fit, angle

#: The sizes, as multiples of the cohort's own, among which a need is looked for.
_SEARCHED = np.exp2(np.arange(-4, 6.01, 0.125))
#: A need is named only if it is at most so many cohorts, and this likely to be right within
#: a factor of two.
_FARTHEST, _CONFIDENCE = 16, 0.85


class Need(NamedTuple):
    """In multiples of the cohort's size. None is out of sight."""

    estimate: float | None
    low: float | None
    high: float | None


def one_cohort_interval(overlap: float, error: float, k: int) -> Interval:
    """Holds the share that two real lists have in common, 95% of the time.

    `error` is that of the expected `overlap`, as an `angle`. A list's own luck comes on top.
    """
    margin = 1.96 * np.sqrt(error**2 + 1 / (4 * k))
    ends = np.clip(angle(np.array(overlap)) + np.array([-margin, margin]), 0, np.pi / 2)
    low, high = (np.rint(k * np.sin(ends) ** 2) / k).round(4).tolist()
    return min(low, overlap), max(high, overlap)


def forecast_overlap(fitted: Fit, multiple: float, k: int) -> tuple[float, Interval]:
    """Between two cohorts that each have `multiple` times the samples."""
    draws = fitted.overlap_at(np.array([multiple]))
    # Rounded, so that a last bit of exp or log on another processor cannot show.
    overlap = round(float(draws.mean()), 3)
    return overlap, one_cohort_interval(overlap, float(angle(draws).std()), k)


def size_needed(fitted: Fit, target: float) -> Need:
    curves = fitted.overlap_at(_SEARCHED)
    reached = curves >= target
    needs = np.where(reached.any(axis=1), _SEARCHED[reached.argmax(axis=1)], np.inf)
    low, high = np.quantile(needs, [0.025, 0.975], method="nearest")
    # Where the mean curve crosses, so that the need and the curve that is shown agree.
    passing = _SEARCHED[curves.mean(axis=0) >= target]
    in_sight = (
        len(passing) > 0
        and passing[0] <= _FARTHEST
        and np.mean((needs >= passing[0] / 2) & (needs <= passing[0] * 2)) >= _CONFIDENCE
    )
    return Need(
        float(passing[0]) if in_sight else None,
        float(min(low, _SEARCHED[-1])),
        float(high) if high <= _SEARCHED[-1] else None,
    )
