"""Each feature's chance of being in a ranking's top k, were ties broken at random."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vimstab.datasets.encoding import block_slices
from vimstab.jit import kernel
from vimstab.pauses import with_pauses


def sorted_top(scores: np.ndarray, depth: int) -> np.ndarray:
    """Rising scores that include the best `depth`, and all that tie with those."""
    # A sort of the positive scores alone is several times quicker when most are 0.
    positive = scores[np.flatnonzero(scores > 0)]
    return np.sort(positive if len(positive) >= depth else scores)


class Shortlists:
    """The top k of each row of a score matrix, for each k of `sizes`."""

    def __init__(self, matrix: np.ndarray, sizes: Sequence[int]) -> None:
        self.matrix = np.asarray(matrix, np.float64)
        self.sizes = sizes
        depths = np.minimum(np.array(sizes, np.int64), matrix.shape[1])
        #: Rows × sizes: the score at each list's end, and the chance of a feature that has it.
        self._cuts, self._chances = np.empty((2, len(matrix), len(sizes)))
        deepest = depths.max(initial=0)
        for row, scores in with_pauses(enumerate(self.matrix)):
            rising = sorted_top(scores, deepest)
            self._cuts[row] = cuts = rising[-depths]
            first, past = rising.searchsorted(cuts), rising.searchsorted(cuts, "right")
            self._chances[row] = (depths - len(rising) + past) / (past - first)

    def membership(self, features: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Sizes × rows × features."""
        scores, cuts = self.matrix[:, features], self._cuts.T[..., None]
        return (scores > cuts) + (scores == cuts) * self._chances.T[..., None]

    def totals(self) -> np.ndarray:
        """Sizes × features: the sum of `membership` over the rows."""
        totals = np.zeros((self._cuts.shape[1], self.matrix.shape[1]))
        for rows in block_slices(*self.matrix.shape):
            scores = np.ascontiguousarray(self.matrix[rows])
            _add_memberships(scores, self._cuts[rows], self._chances[rows], totals)
        return totals

    @cached_property
    def frequencies(self) -> np.ndarray:
        return self.totals() / len(self.matrix)


def top_membership(matrix: np.ndarray, k: int) -> np.ndarray:
    return Shortlists(matrix, [k]).membership()[0]


def top_frequency(matrix: np.ndarray, k: int) -> np.ndarray:
    return Shortlists(matrix, [k]).frequencies[0]


@kernel
def _add_memberships(
    scores: np.ndarray, cuts: np.ndarray, chances: np.ndarray, totals: np.ndarray
) -> None:
    for row in range(len(scores)):
        for size in range(len(totals)):
            own, total, cut, chance = scores[row], totals[size], cuts[row, size], chances[row, size]
            for feature in range(len(own)):
                total[feature] += (own[feature] > cut) + (own[feature] == cut) * chance
