"""P-values from a pooled null, beyond the largest draw as well as within it."""

import numpy as np
from scipy.special import chdtrc

from vimstab.jit import kernel

#: Bins to a unit of a statistic's square root.
BINS_PER_UNIT = 200
_LAST_BIN = 37 * BINS_PER_UNIT


def histogram(statistics: np.ndarray) -> np.ndarray:
    return _histogram(statistics.astype(np.float32, copy=False).ravel())


@kernel
def _histogram(statistics: np.ndarray) -> np.ndarray:
    counts = np.zeros(_LAST_BIN + 1, np.int64)
    # In runs, so that the roots are taken a vector at a time and stay in the cache.
    for start in range(0, len(statistics), 2048):
        for at in _binned(statistics[start : start + 2048]):
            counts[at] += 1
    return counts


@kernel
def _binned(statistics: np.ndarray) -> np.ndarray:
    bins = np.empty(len(statistics), np.uint32)
    for at in range(len(bins)):
        root = np.sqrt(statistics[at]) * np.float32(BINS_PER_UNIT)
        bins[at] = np.int32(min(root, np.float32(_LAST_BIN)))
    return bins


def pooled_p_values(statistics: np.ndarray, counts: np.ndarray, degrees: int) -> np.ndarray:
    """Against the `histogram` of draws that are near χ². Its last part is fitted, not counted."""
    total = counts.sum()
    at_least = np.cumsum(counts[::-1])[::-1]
    # One bin lower, since rounding can part two statistics that are equal.
    bins = np.maximum(_binned(statistics.astype(np.float32)), 1) - 1
    start = int((at_least >= min(np.sqrt(total) / 2, total)).sum()) - 1
    surprise = -np.log(chdtrc(degrees, (np.arange(len(counts)) / BINS_PER_UNIT) ** 2) + 1e-305)
    excess = surprise - surprise[start]
    # On this scale a χ² tail is exponential with mean 1, and a permutation's falls off faster.
    scale = max((counts * excess)[start:].sum() / at_least[start], 0.25)
    fitted = at_least[start] * np.exp(-np.maximum(excess[bins], 0) / scale)
    # Few samples give few distinct draws, whose counts a smooth tail must not undercut.
    surely = np.maximum(np.sqrt(at_least[bins]) - 1, 0) ** 2
    p = np.where(bins <= start, at_least[bins], np.maximum(fitted, surely)) / total
    return significant_digits(np.maximum(p, 1e-300))


def significant_digits(values: np.ndarray) -> np.ndarray:
    """Rounded to 14 bits, so that the last bit of exp or log on another processor cannot show."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.rint(fractions * 2**14) / 2**14, exponents)
