"""A feature's score against the highest scores that any feature gets under shuffled labels."""

import numpy as np

from vimstab.agreement.shortlists import sorted_top
from vimstab.agreement.significance.tails import significant_digits
from vimstab.datasets.encoding import block_slices

#: So many of the highest shuffled scores are kept, however many shuffles there are.
_KEPT = 4_000
#: The tail is fitted to so many scores for each shuffle, and to at most this share of all.
_FITTED_PER_SHUFFLE, _FITTED_SHARE = 2, 0.2


def highest(scores: np.ndarray) -> np.ndarray:
    """Those worth keeping, rising."""
    scores = scores.ravel()
    tops = [sorted_top(scores[block], _KEPT)[-_KEPT:] for block in block_slices(len(scores), 1)]
    return np.sort(np.concatenate(tops))[-_KEPT:]


def forest_p_values(
    observed: np.ndarray, tail: np.ndarray, shuffles: int, beaten: np.ndarray
) -> np.ndarray:
    """Three rows: the p-values, and the least and the most that more shuffles might make them.

    `tail` is the `highest` of all shuffles' scores. `beaten` counts each feature's own shuffles
    that scored as high as it did.
    """
    total = shuffles * len(observed)
    count = int(min(_FITTED_PER_SHUFFLE * shuffles, _FITTED_SHARE * total, len(tail) - 1))
    start = tail[-1 - count]
    if count < 4 or tail[-1] <= max(start, 0):
        return np.tile((1 + beaten) / (1 + shuffles), (3, 1))
    scale = (tail[-count:] - start).mean()
    higher = len(tail) - np.searchsorted(tail, observed)
    counted = np.where(higher < len(tail), (higher + 1) / (total + 1), 1.0)
    doubt = 1 + 1.5 / np.sqrt(count)
    excess = np.maximum(observed - start, 0) / (scale * np.array([[1], [1 / doubt], [doubt]]))
    # An exponential tail, averaged over what its scale could be given so few scores.
    fitted = count / total * (1 + excess / count) ** -count
    p = np.where(observed > max(start, 0), fitted, np.where(observed > 0, counted, 1.0))
    # Pooling may refine a feature's own p-value, but not overrule more than one unlucky shuffle.
    return significant_digits(np.clip(p, np.maximum((beaten - 1) / (shuffles + 1), 1e-300), 1))
