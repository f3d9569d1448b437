"""The screen by pairs, for small nodes of classes: each row's rank is a cut, as in `pairwise.py`.

Ranks and counts are bytes, so a vector holds four rows of 16 candidates. A node's cost does not
depend on how many ranks the rest of the data has, which is what a sweep of tables spends most on.
"""

import numpy as np

from vimstab.forest.kernels.cells import copy_by_row
from vimstab.forest.kernels.criteria.gini import add_plane, two_class_contrast
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.simd.instructions import either
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.vectors import (
    Vector,
    convert,
    full,
    load,
    pieces,
    store,
    tile,
    where,
)
from vimstab.forest.kernels.splits.screen.fractions import (
    Fraction,
    best_of,
    many_class_fraction,
    over_sizes,
)
from vimstab.forest.kernels.workspace import SCREEN_LANES, Data, Search, row_of, weight_of
from vimstab.jit import inlined, not_inlined

_LANES = 4 * SCREEN_LANES


@inlined
def commonest_class(search: Search, node: Node) -> tuple[int, int]:
    """Where the class with most rows starts and ends. An empty range if it has no more than half.

    A best cut lies between rows of different classes (Fayyad and Irani 1992). So it is enough to
    try the cuts on either side of each row outside this range.
    """
    start = end = 0
    for label in range(node.n_classes):
        low, high = search.class_ends[label], search.class_ends[label + 1]
        most = 2 * (high - low) > node.size
        start, end = either(most, low, start), either(most, high, end)
    return start, end


@inlined
def count_cuts(node: Node, commonest: tuple[int, int]) -> int:
    return min(node.size, 2 * (node.size - commonest[1] + commonest[0]))


@inlined
def set_byte_draws(search: Search, node: Node) -> None:
    for at in range(node.size):
        draws = full(SCREEN_LANES, np.uint8(weight_of(node.items[at])))
        store(search.byte_draws, at * SCREEN_LANES, draws)


@inlined
def score_by_pairs(
    data: Data,
    search: Search,
    node: Node,
    features: Pointer,
    commonest: tuple[int, int],
    by_row: Pointer,
) -> Vector:
    """`by_row` is `search.ranks_by_row`. If that is None, nothing more is compiled."""
    if by_row is None:
        return full(SCREEN_LANES, np.float32(-1))
    _list_ranks(data, search, node, features, by_row)
    cuts, n_cuts = search.byte_ranks, count_cuts(node, commonest)
    if n_cuts < node.size:
        cuts = advanced(search.byte_ranks, (node.size + 3 & -4) * SCREEN_LANES)
        for cut in range(n_cuts >> 1):
            at = either(cut < commonest[0], cut, cut + commonest[1] - commonest[0])
            ranks = load(search.byte_ranks, at * SCREEN_LANES, SCREEN_LANES)
            store(cuts, 2 * cut * SCREEN_LANES, ranks)
            store(cuts, (2 * cut + 1) * SCREEN_LANES, ranks - 1)
    if node.n_classes == 2:
        return _two_classes(search, node, cuts, n_cuts)
    return _many_classes(search, node, cuts, n_cuts)


@inlined
def _list_ranks(data: Data, search: Search, node: Node, features: Pointer, by_row: Pointer) -> None:
    """Transposing whole columns is quicker than picking out the node's cells one at a time."""
    copy_by_row(data, features, by_row)
    for at in range(node.size):
        ranks = load(by_row, row_of(node.items[at]) * SCREEN_LANES, SCREEN_LANES)
        # Signed, since AVX2 compares no other bytes in one step.
        store(search.byte_ranks, at * SCREEN_LANES, convert(ranks ^ 0x80, np.int8))


@inlined
def _count_above(search: Search, cuts: Vector, label: int) -> Vector:
    """The draws of one of the node's classes on the right. A score is the same from either side."""
    counts = zero = full(_LANES, np.uint8(0))
    for at in range(search.class_ends[label], search.class_ends[label + 1]):
        ranks = tile(load(search.byte_ranks, at * SCREEN_LANES, SCREEN_LANES), _LANES)
        draws = tile(load(search.byte_draws, at * SCREEN_LANES, SCREEN_LANES), _LANES)
        counts = counts + where(ranks > cuts, draws, zero)
    return convert(counts, np.int16)


@not_inlined
def _two_classes(search: Search, node: Node, listed: Pointer, n_cuts: int) -> Vector:
    best = full(SCREEN_LANES, np.float32(-1))
    # Lanes past the last cut hold stale ranks. Any rank is a cut that some row gives too.
    for cell in range(0, n_cuts * SCREEN_LANES, _LANES):
        cuts = load(listed, cell, _LANES)
        first, second = _count_above(search, cuts, 0), _count_above(search, cuts, 1)
        contrasts = pieces(two_class_contrast(node, first, second), SCREEN_LANES)
        sizes = pieces(first + second, SCREEN_LANES)
        best = best_of(best, _two(node, contrasts[0], sizes[0]), _two(node, contrasts[1], sizes[1]))
        best = best_of(best, _two(node, contrasts[2], sizes[2]), _two(node, contrasts[3], sizes[3]))
    return best


@inlined
def _two(node: Node, contrasts: Vector, sizes: Vector) -> Fraction:
    contrast, size = convert(contrasts, np.float32), _unsigned(sizes)
    return over_sizes(contrast * contrast, size, node.weight - size)


@not_inlined
def _many_classes(search: Search, node: Node, listed: Pointer, n_cuts: int) -> Vector:
    best, zero = full(SCREEN_LANES, np.float32(-1)), full(_LANES, np.int16(0))
    for cell in range(0, n_cuts * SCREEN_LANES, _LANES):
        cuts, moments = load(listed, cell, _LANES), (zero, zero, zero)
        for plane in range(node.n_planes):
            first = _count_above(search, cuts, 2 * plane)
            second = _count_above(search, cuts, 2 * plane + 1)
            moments = add_plane(search, plane, moments, first, second)
        size, squares, cross = moments
        parts = (
            pieces(squares, SCREEN_LANES),
            pieces(node.total - cross - cross + squares, SCREEN_LANES),
            pieces(size, SCREEN_LANES),
        )
        best = best_of(best, _many(node, parts, 0), _many(node, parts, 1))
        best = best_of(best, _many(node, parts, 2), _many(node, parts, 3))
    return best


@inlined
def _many(node: Node, parts: tuple[tuple[Vector, ...], ...], row: int) -> Fraction:
    squares, other_squares, size = (
        _unsigned(parts[0][row]),
        _unsigned(parts[1][row]),
        _unsigned(parts[2][row]),
    )
    return many_class_fraction(squares, other_squares, size, node.weight - size)


@inlined
def _unsigned(counts: Vector) -> Vector:
    return convert(convert(counts, np.int32) & 0xFFFF, np.float32)
