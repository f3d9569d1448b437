"""Each feature's rank, and how it varies between rankings."""

import numpy as np

from vimstab.datasets.encoding import block_slices
from vimstab.jit import kernel
from vimstab.pauses import with_pauses


def mid_ranks(matrix: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
    """Ranks within each row, 1 for the highest score. Ties share their mean rank.

    If only some `columns` are wanted, all others must score 0.
    """
    count = matrix.shape[1]
    # Halves are exact in float32 up to 8 million, and it sorts twice as fast.
    dtype = np.float32 if count < 2**23 else np.float64
    ranks = np.empty((len(matrix), count if columns is None else len(columns)), dtype)
    for scores, row in with_pauses(zip(matrix, ranks, strict=True)):
        vector = np.ascontiguousarray(scores if columns is None else scores[columns], np.float64)
        scored = np.flatnonzero(vector != 0)
        _fill_ranks(vector, scored[np.argsort(-vector[scored])], count - len(scored), row)
    return ranks


@kernel
def _fill_ranks(scores: np.ndarray, order: np.ndarray, zeros: int, ranks: np.ndarray) -> None:
    """`order` lists the features that do not score 0, the best first."""
    positive = 0
    while positive < len(order) and scores[order[positive]] > 0:
        positive += 1
    ranks[:] = positive + (zeros + 1) / 2
    start = 0
    while start < len(order):
        stop = start + 1
        while stop < len(order) and scores[order[stop]] == scores[order[start]]:
            stop += 1
        for place in range(start, stop):
            ranks[order[place]] = (start + stop + 1) / 2 + (zeros if start >= positive else 0)
        start = stop


def order_statistics(matrix: np.ndarray, places: list[int]) -> np.ndarray:
    """Places × columns: what each column has at those places, once it is sorted."""
    found = np.empty((len(places), matrix.shape[1]))
    for block in block_slices(matrix.shape[1], len(matrix)):
        rising = np.array(matrix[:, block].T, order="C")
        rising.sort(axis=1)
        found[:, block] = rising[:, places].T
    return found


def central_places(count: int) -> list[int]:
    """The first and last of the sorted values that hold 95% of them."""
    tail = int(0.025 * count)
    return [tail, count - 1 - tail]


def rank_spread(ranks: np.ndarray) -> dict[str, np.ndarray]:
    """Each column's median, its range, and the range that holds 95% of it."""
    count = len(ranks)
    places = [(count - 1) // 2, count // 2, 0, count - 1, *central_places(count)]
    below, above, *ends = order_statistics(ranks, places)
    names = "rank_min", "rank_max", "rank_low", "rank_high"
    return {"rank_median": (below + above) / 2, **dict(zip(names, ends, strict=True))}
