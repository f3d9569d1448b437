"""Where a feature of each rank in this cohort would rank in a new one of the same size."""

from typing import NamedTuple

import numpy as np

from vimstab.agreement.replication.fit import Fit
from vimstab.agreement.replication.model import passing

_DRAWS_USED = 50
#: Each tail of the 95% interval.
_TAIL = 0.025


class NewRanks(NamedTuple):
    #: Of being in the new cohort's top k.
    chance: np.ndarray
    low: np.ndarray
    high: np.ndarray


def new_ranks(fitted: Fit, ranks: np.ndarray, k: int) -> NewRanks:
    """For features with these `ranks`, by Bayes' rule within each draw of the effects."""
    p = len(ranks)
    spaced = np.append(np.geomspace(1, p, 60), np.linspace(1, p, 41))
    grid = np.union1d(np.rint(spaced), [k])
    strengths = np.exp(fitted.log_strength_at(np.ones(1))[:, 0])
    used = slice(None, None, len(strengths) // _DRAWS_USED)
    draws = zip(strengths[used], *(part[used] for part in fitted.effects), strict=True)
    within = np.mean(
        [_within(strength * sizes, counts, grid) for strength, sizes, counts in draws], axis=0
    )

    def quantile(share: float) -> np.ndarray:
        return np.interp(ranks, grid, [np.interp(share, row, grid) for row in within])

    chance = np.interp(ranks, grid, within[:, np.searchsorted(grid, k)])
    # Rounded first, so that a last bit of exp on another processor cannot show.
    low, high = quantile(_TAIL).round(3), quantile(1 - _TAIL).round(3)
    return NewRanks(chance.round(4), np.floor(low), np.ceil(high))


def _within(means: np.ndarray, counts: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Ranks here × ranks there: the chance of doing at least that well there."""
    cuts = np.linspace(means.max() + 6, 0, 300)
    above = (counts * passing(means, cuts[:, None])).sum(axis=1)
    seen, needed = (np.interp(places, above, cuts)[:, None] for places in (grid - 0.5, grid))
    weights = counts * (np.exp(-((seen - means) ** 2) / 2) + np.exp(-((seen + means) ** 2) / 2))
    weights += np.finfo(float).tiny
    weights /= weights.sum(axis=1, keepdims=True)
    return np.einsum("hb,tb->ht", weights, passing(means, needed))
