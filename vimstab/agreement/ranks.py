"""Each feature's rank, and how it varies between rankings."""

from collections.abc import Sequence

import numpy as np

from vimstab.jit import kernel


def mid_ranks(matrix: np.ndarray) -> np.ndarray:
    """Ranks within each row, 1 for the highest score. Ties share their mean rank."""
    # Halves are exact in float32 up to 8 million, and it sorts twice as fast.
    ranks = np.empty(matrix.shape, np.float32 if matrix.shape[1] < 2**23 else np.float64)
    for vector, row in zip(np.ascontiguousarray(matrix, np.float64), ranks, strict=True):
        scored = np.flatnonzero(vector != 0)
        _fill_ranks(vector, scored[np.argsort(-vector[scored])], row)
    return ranks


@kernel
def _fill_ranks(scores: np.ndarray, order: np.ndarray, ranks: np.ndarray) -> None:
    """`order` lists the features that do not score 0, the best first."""
    zeros = len(scores) - len(order)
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


def top_membership(matrix: np.ndarray, k: int) -> np.ndarray:
    """Each feature's chance of being in its row's top k, were ties broken at random."""
    k = min(k, matrix.shape[1])
    cut = np.sort(matrix, axis=1)[:, -k, None]
    above, tied = matrix > cut, matrix == cut
    return above + tied * ((k - above.sum(axis=1)) / tied.sum(axis=1))[:, None]


def top_frequencies(ranks: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """Sizes × features: the mean of `top_membership` over the rows, from their `mid_ranks`."""
    totals = np.zeros((len(sizes), ranks.shape[1]))
    _add_memberships(ranks, np.array(sizes, np.int64), totals)
    return totals / len(ranks)


@kernel
def _add_memberships(ranks: np.ndarray, sizes: np.ndarray, totals: np.ndarray) -> None:
    # A tie's mean rank, doubled, is a whole number that no other tie has.
    tie_size = np.empty(2 * ranks.shape[1] + 1, np.int32)
    deepest = sizes.max() if len(sizes) else 0
    for row in ranks:
        tie_size[:] = 0
        for rank in row:
            tie_size[int(2 * rank)] += 1
        for feature in range(len(row)):
            tied = tie_size[int(2 * row[feature])]
            higher = (int(2 * row[feature]) - tied - 1) // 2
            if higher < deepest:
                for size in range(len(sizes)):
                    totals[size, feature] += min(max(sizes[size] - higher, 0) / tied, 1.0)


def rank_spread(ranks: np.ndarray) -> dict[str, np.ndarray]:
    """Each column's median, its range, and the range that holds 95% of it."""
    rising = np.array(ranks.T, order="C")
    rising.sort(axis=1)
    last = len(ranks) - 1
    tail = int(0.025 * len(ranks))
    places = {"min": 0, "max": last, "low": tail, "high": last - tail}
    median = (rising[:, last // 2].astype(np.float64) + rising[:, (last + 1) // 2]) / 2
    return {"rank_median": median} | {
        f"rank_{name}": rising[:, place].astype(np.float64) for name, place in places.items()
    }
