"""Larger nodes: count the rows into a table by rank, then score every boundary in one sweep."""

from vimstab.forest.kernels.cells import Column, group_columns, rank_at
from vimstab.forest.kernels.criteria import one_plane_scores, plane_rows, scores_of_left
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.simd.instructions import count_ones
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.vectors import (
    first_lane,
    fold_largest,
    full,
    last_everywhere,
    load,
    running_sum,
    store,
    where,
)
from vimstab.forest.kernels.workspace import GINI, LOCAL_RANKS_TWICE, Data, Search, row_of
from vimstab.jit import inlined


@inlined
def padded(span: int) -> int:
    """A plane of a table is a whole number of vectors."""
    return (span + 7) & -8


@inlined
def count_group(
    data: Data, search: Search, node: Node, features: Pointer, count: int, stride: int
) -> None:
    """Fill a table for each of two to four candidates. Their chains of additions overlap."""
    columns = group_columns(data, features)
    # Compiled apart for each count, so that no inner loop tests it.
    if count == 2:
        _count_columns(search, node, columns, 2, stride)
    elif count == 3:
        _count_columns(search, node, columns, 3, stride)
    else:
        _count_columns(search, node, columns, 4, stride)


@inlined
def _count_columns(
    search: Search, node: Node, columns: tuple[Column, ...], count: int, stride: int
) -> None:
    apart = stride * node.n_planes
    for plane in range(node.n_planes):
        start, end, amounts = plane_rows(search, node, plane)
        table = advanced(search.tables, plane * stride)
        for at in range(start, end):
            row, amount = row_of(node.items[at]), amounts[at]
            first, second = rank_at(columns[0], row), rank_at(columns[1], row)
            third, fourth = rank_at(columns[2], row), rank_at(columns[3], row)
            table[first] += amount
            advanced(table, apart)[second] += amount
            if count > 2:
                advanced(table, 2 * apart)[third] += amount
            if count > 3:
                advanced(table, 3 * apart)[fourth] += amount


@inlined
def count_by_rank(search: Search, node: Node, column: Column, stride: int) -> None:
    if node.n_classes > 2:
        # One loop for all planes, since the end of each loop is mispredicted.
        for at in range(node.size):
            rank = rank_at(column, row_of(node.items[at]))
            search.tables[search.planes[at] * stride + rank] += search.wide[at]
        return
    for plane in range(node.n_planes):
        start, end, amounts = plane_rows(search, node, plane)
        table = advanced(search.tables, plane * stride)
        for at in range(start, end):
            table[rank_at(column, row_of(node.items[at]))] += amounts[at]


@inlined
def count_by_local_rank(search: Search, node: Node, column: Column, span: int, buffer: int) -> int:
    """For ranks that are mostly absent from the node: number those present, and count by that.

    Returns how many there are, and leaves their true ranks in the buffer's cuts.
    """
    for at in range(node.size):
        search.keys[at] = rank_at(column, row_of(node.items[at]))
    # In tall data even the bitmap is mostly empty, so its words are renumbered first.
    if span > 256 * node.size:
        search.routes_run[LOCAL_RANKS_TWICE] = 1
        span = _close_gaps(search, node.size, span, 6)
    span = _close_gaps(search, node.size, span, 0)
    cuts = advanced(search.cuts, buffer)
    for plane in range(node.n_planes):
        start, end, amounts = plane_rows(search, node, plane)
        table = advanced(search.tables, plane * padded(span))
        for at in range(start, end):
            key = search.keys[at]
            table[key] += amounts[at]
            cuts[key] = rank_at(column, row_of(node.items[at]))
    return span


@inlined
def _close_gaps(search: Search, size: int, span: int, shift: int) -> int:
    """Replace the keys' bits above `shift` by their rank among the keys; return the new span."""
    keys, bitmap = search.keys, search.bitmap
    for at in range(size):
        high = keys[at] >> shift
        bitmap[high >> 6] |= 1 << (high & 63)
    n_words = ((span - 1) >> shift >> 6) + 1
    present = 0
    for word in range(n_words):
        search.ones_before[word] = present
        present += count_ones(bitmap[word])
    for at in range(size):
        high = keys[at] >> shift
        below = bitmap[high >> 6] & ((1 << (high & 63)) - 1)
        rank = search.ones_before[high >> 6] + count_ones(below)
        keys[at] += (rank - high) << shift
    for word in range(n_words):
        bitmap[word] = 0
    return present << shift


@inlined
def score_boundaries(
    search: Search, node: Node, table: Pointer, span: int, stride: int, buffer: int
) -> float:
    """Score the cut after each entry into the buffer, clear the table, and return the best."""
    scores = advanced(search.scores, buffer)
    if node.n_planes > 1:
        return _sweep_planes(search, node, table, span, stride, scores)
    if node.criterion == GINI:
        # Compiled apart, so that its loop tests no criterion.
        return _sweep_one_plane(node, table, span, scores)
    return _sweep_one_plane(node, table, span, scores)


@inlined
def _sweep_one_plane(node: Node, table: Pointer, span: int, out: Pointer) -> float:
    best = absent = full(8, -1.0)
    before = zero = full(8, 0)
    for at in range(0, span, 8):
        counts = load(table, at, 8)
        store(table, at, zero)
        added = running_sum(counts)
        scores = where(counts == 0, absent, one_plane_scores(node, before + added))
        before = before + last_everywhere(added)
        store(out, at, scores)
        best = where(scores > best, scores, best)
    return first_lane(fold_largest(best, 1))


@inlined
def _sweep_planes(
    search: Search, node: Node, table: Pointer, span: int, stride: int, out: Pointer
) -> float:
    best = absent = full(8, -1.0)
    for at in range(0, span, 8):
        seen = zero = full(8, 0)
        for plane in range(node.n_planes):
            counts = load(table, plane * stride + at, 8)
            store(table, plane * stride + at, zero)
            seen = seen | counts
            left = running_sum(counts) + (search.left[8 * plane + 7] if at else 0)
            store(search.left, 8 * plane, left)
        scores = where(seen == 0, absent, scores_of_left(search, node))
        store(out, at, scores)
        best = where(scores > best, scores, best)
    return first_lane(fold_largest(best, 1))
