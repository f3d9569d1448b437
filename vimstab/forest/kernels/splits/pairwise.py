"""Small nodes: try each row's value as the cut, with no sort and no branch on the data.

A vector holds eight rows of four candidates, or sixteen of two. Each of the node's rows is compared
with all 32 at once, and counted to the left of those that it does not exceed.
"""

import numpy as np

from vimstab.forest.kernels.cells import group_columns, rank_at
from vimstab.forest.kernels.criteria import one_plane_scores
from vimstab.forest.kernels.criteria.gini import add_plane, many_class_scores, two_class_terms
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.vectors import (
    Vector,
    convert,
    fold_largest,
    full,
    load,
    store,
    tile,
    where,
)
from vimstab.forest.kernels.workspace import GROUP, Data, Search, row_of
from vimstab.jit import inlined

LANES = 32


@inlined
def row_width(count: int) -> int:
    """The lanes that a row takes, in a group of so many candidates."""
    return GROUP if count > 2 else 2


@inlined
def score_pairwise(
    data: Data, search: Search, node: Node, features: Pointer, width: int, buffer: int
) -> None:
    """Fill a buffer for the group of candidates, and `group_scores` with each one's best."""
    # Compiled apart for each width, so that no inner loop tests it.
    if width == 2:
        _score_rows(data, search, node, features, 2, buffer)
    else:
        _score_rows(data, search, node, features, GROUP, buffer)


@inlined
def _score_rows(
    data: Data, search: Search, node: Node, features: Pointer, width: int, buffer: int
) -> None:
    ranks = advanced(search.cuts, buffer)
    first, second, third, fourth = group_columns(data, features)
    for at in range(node.size):
        row, cell = row_of(node.items[at]), width * at
        ranks[cell], ranks[cell + 1] = rank_at(first, row), rank_at(second, row)
        if width == GROUP:
            ranks[cell + 2], ranks[cell + 3] = rank_at(third, row), rank_at(fourth, row)
    best = full(LANES, -1.0)
    # Lanes past the last row hold stale ranks. Any rank is a cut that some row gives too.
    for cell in range(0, width * node.size, LANES):
        cuts = load(ranks, cell, LANES)
        if node.n_classes == 2:
            scores = _two_classes(search, node, ranks, width, cuts)
        elif node.n_classes:
            scores = _many_classes(search, node, ranks, width, cuts)
        else:
            scores = _one_plane(search, node, ranks, width, cuts)
        store(search.scores, buffer + cell, scores)
        best = where(scores > best, scores, best)
    store(search.group_scores, 0, fold_largest(best, GROUP))
    if width == 2:
        store(search.group_scores, 0, fold_largest(best, 2))


@inlined
def _row_ranks(ranks: Pointer, width: int, at: int) -> Vector:
    """A row's rank in each lane's candidate."""
    if width == 2:
        return tile(load(ranks, 2 * at, 2), LANES)
    return tile(load(ranks, GROUP * at, GROUP), LANES)


@inlined
def _count_left(
    search: Search, ranks: Pointer, width: int, cuts: Vector, start: int, end: int
) -> tuple[Vector, Vector]:
    counts = full(LANES, np.int16(0))
    for at in range(start, end):
        goes_left = cuts >= _row_ranks(ranks, width, at)
        # AVX2 spreads four bytes over a vector as it loads them, but not two.
        amounts = tile(load(search.narrow, 2 * at, 2), LANES)
        counts = where(goes_left, counts + amounts, counts)
    return counts & 0xFF, counts >> 8 & 0xFF


@inlined
def _two_classes(search: Search, node: Node, ranks: Pointer, width: int, cuts: Vector) -> Vector:
    first, second = _count_left(search, ranks, width, cuts, 0, node.size)
    contrast, sizes = two_class_terms(node, first, second)
    wide = convert(contrast, np.int32)
    return convert(wide * wide, np.float64) / convert(sizes, np.float64)


@inlined
def _many_classes(search: Search, node: Node, ranks: Pointer, width: int, cuts: Vector) -> Vector:
    zero = full(LANES, np.int16(0))
    moments = (zero, zero, zero)
    for plane in range(node.n_planes):
        start, end = search.class_ends[2 * plane], search.class_ends[2 * plane + 2]
        first, second = _count_left(search, ranks, width, cuts, start, end)
        moments = add_plane(search, plane, moments, first, second)
    size, squares, cross = moments
    return many_class_scores(node, _unsigned(size), _unsigned(squares), _unsigned(cross))


@inlined
def _unsigned(counts: Vector) -> Vector:
    return convert(counts, np.int32) & 0xFFFF


@inlined
def _one_plane(search: Search, node: Node, ranks: Pointer, width: int, cuts: Vector) -> Vector:
    """Any criterion, in 64 bits. Classes have the faster forms above, in 16."""
    left = full(LANES, 0)
    for at in range(node.size):
        goes_left = cuts >= _row_ranks(ranks, width, at)
        left = where(goes_left, left + search.wide[at], left)
    return one_plane_scores(node, left)
