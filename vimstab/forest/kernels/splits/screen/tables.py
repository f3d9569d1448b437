"""The screen by tables: count the rows by rank and candidate, then sweep the ranks."""

import numpy as np

from vimstab.forest.kernels.cells import Column, group_columns, rank_at
from vimstab.forest.kernels.criteria import plane_rows
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.simd.halves import dot_halves
from vimstab.forest.kernels.simd.instructions import bit_length, signed
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.vectors import Vector, convert, full, load, store
from vimstab.forest.kernels.splits.screen.fractions import (
    Fraction,
    best_of,
    many_class_fraction,
    over_sizes,
)
from vimstab.forest.kernels.workspace import (
    GINI,
    GROUP,
    SCREEN_LANES,
    Data,
    Search,
    row_of,
    weight_of,
)
from vimstab.jit import inlined, not_inlined


@inlined
def set_rough_amounts(data: Data, search: Search, node: Node) -> float:
    """Set what each row adds to a table. Returns a rough score over an exact one.

    With two classes or regression, that is the row's draws in the low bits, and above them its
    share of the contrast between the sides. Shares are rounded so as to add up to exactly 0.
    """
    if node.n_classes > 2:
        for at in range(node.size):
            search.rough_amounts[at] = search.wide[at] & 0xFFFF | search.wide[at] >> 16
        for plane in range(node.n_planes):
            totals = advanced(search.class_totals, 2 * plane)
            search.rough_totals[plane] = -2 * totals[0] & 0xFFFF | -2 * totals[1] << 16
        return 1.0
    draw_bits = bit_length(node.weight)
    if node.criterion == GINI and draw_bits <= 10:
        return _set_whole_contrasts(search, node, draw_bits)
    magnitude = 0.0
    for at in range(node.size):
        magnitude += abs(_contrast(data, search, node, at))
    # Half of the magnitude is positive, so no side's sum passes 2³⁰.
    scale = (1 << (31 - draw_bits)) / magnitude
    running, before = 0.0, 0
    for at in range(node.size):
        running += _contrast(data, search, node, at)
        rounded = signed(np.rint(running * scale))
        search.rough_amounts[at] = (rounded - before << draw_bits) + weight_of(node.items[at])
        before = rounded
    return scale * scale


@inlined
def _set_whole_contrasts(search: Search, node: Node, draw_bits: int) -> float:
    """Two classes' contrasts are whole numbers, and these are small enough to need no rounding."""
    shift = 32 - 2 * draw_bits
    first, second = (search.class_totals[1] << shift) + 1, 1 - (search.class_totals[0] << shift)
    for at in range(0, node.size, SCREEN_LANES):
        draws = load(search.wide, at, SCREEN_LANES)
        amounts = convert(draws, np.int32) * first + convert(draws >> 32, np.int32) * second
        store(search.rough_amounts, at, amounts)
    return float(1 << 2 * (shift - draw_bits))


@inlined
def _contrast(data: Data, search: Search, node: Node, at: int) -> float:
    if node.criterion == GINI:
        centred = search.class_totals[1] if at < search.class_ends[1] else -search.class_totals[0]
    else:
        centred = node.weight * data.response[row_of(node.items[at])] - node.total
    return float(centred) * weight_of(node.items[at])


@inlined
def score_by_tables(
    data: Data, search: Search, node: Node, features: Pointer, count: int
) -> Vector:
    span = _count(data, search, node, features, count)
    if node.n_classes > 2:
        return _many_classes(search, node, span)
    return _contrasts(search, node, span)


@inlined
def _count(data: Data, search: Search, node: Node, features: Pointer, count: int) -> int:
    """Count the rows by plane, rank and candidate; return the ranks in a plane."""
    span = 0
    for member in range(count):
        span = max(span, abs(data.spans[features[member]]))
    span = (span + 3) & -4
    for member in range(0, count, 2 * GROUP):
        first = group_columns(data, advanced(features, member))
        second = group_columns(data, advanced(features, member + GROUP))
        for plane in range(node.n_planes if node.n_classes else 1):
            start, end, _ = plane_rows(search, node, plane)
            table = advanced(search.rough_tables, plane * span * SCREEN_LANES + member)
            if member + GROUP < count:
                items, amounts = advanced(node.items, start), advanced(search.rough_amounts, start)
                _add_rows(table, first + second, items, amounts, end - start)
            else:
                for at in range(start, end):
                    _add_row(table, first, row_of(node.items[at]), search.rough_amounts[at])
    return span


@not_inlined
def _add_rows(
    table: Pointer, columns: tuple[Column, ...], items: Pointer, amounts: Pointer, size: int
) -> None:
    """Few-valued features add to one place again and again: eight chains hide the wait."""
    for at in range(size):
        row, amount = row_of(items[at]), amounts[at]
        _add_row(table, columns[:4], row, amount)
        _add_row(advanced(table, GROUP), columns[4:], row, amount)


@inlined
def _add_row(table: Pointer, columns: tuple[Column, ...], row: int, amount: int) -> None:
    first, second = rank_at(columns[0], row), rank_at(columns[1], row)
    third, fourth = rank_at(columns[2], row), rank_at(columns[3], row)
    table[first * SCREEN_LANES] += amount
    table[second * SCREEN_LANES + 1] += amount
    table[third * SCREEN_LANES + 2] += amount
    table[fourth * SCREEN_LANES + 3] += amount


@inlined
def _take(table: Pointer, rank: int) -> Vector:
    counts = load(table, rank * SCREEN_LANES, SCREEN_LANES)
    store(table, rank * SCREEN_LANES, full(SCREEN_LANES, np.int32(0)))
    return counts


@not_inlined
def _contrasts(search: Search, node: Node, span: int) -> Vector:
    left, best = full(SCREEN_LANES, np.int32(0)), full(SCREEN_LANES, np.float32(-1))
    for rank in range(0, span, 2):
        earlier = left + _take(search.rough_tables, rank)
        left = earlier + _take(search.rough_tables, rank + 1)
        best = best_of(best, _contrast_score(node, earlier), _contrast_score(node, left))
    return best


@inlined
def _contrast_score(node: Node, left: Vector) -> Fraction:
    draw_bits = bit_length(node.weight)
    size = convert(left & (1 << draw_bits) - 1, np.float32)
    contrast = convert(left >> draw_bits, np.float32)
    return over_sizes(contrast * contrast, size, node.weight - size)


@not_inlined
def _many_classes(search: Search, node: Node, span: int) -> Vector:
    """Four ranks at a time, so that each plane's running counts are seldom stored."""
    zero, best = full(SCREEN_LANES, np.int32(0)), full(SCREEN_LANES, np.float32(-1))
    for plane in range(node.n_planes):
        store(search.rough_left, plane * SCREEN_LANES, zero)
    for rank in range(0, span, 4):
        one = two = three = four = (zero, zero, zero + node.total)
        for plane in range(node.n_planes):
            table = advanced(search.rough_tables, (plane * span + rank) * SCREEN_LANES)
            totals = zero + search.rough_totals[plane]
            left = load(search.rough_left, plane * SCREEN_LANES, SCREEN_LANES)
            left, one = _add_rank(left + _take(table, 0), totals, one)
            left, two = _add_rank(left + _take(table, 1), totals, two)
            left, three = _add_rank(left + _take(table, 2), totals, three)
            left, four = _add_rank(left + _take(table, 3), totals, four)
            store(search.rough_left, plane * SCREEN_LANES, left)
        best = best_of(best, _many_class_score(node, one), _many_class_score(node, two))
        best = best_of(best, _many_class_score(node, three), _many_class_score(node, four))
    return best


@inlined
def _add_rank(
    left: Vector, totals: Vector, moments: tuple[Vector, ...]
) -> tuple[Vector, tuple[Vector, ...]]:
    """As `gini.add_plane`, with a plane's two classes in the halves of each lane.

    The last moment ends as the right side's squared counts less the left side's.
    """
    sizes, squares, gaps = moments
    return left, (sizes + left, squares + dot_halves(left, left), gaps + dot_halves(left, totals))


@inlined
def _many_class_score(node: Node, moments: tuple[Vector, ...]) -> Fraction:
    sizes, squares, gaps = moments
    size = convert((sizes & 0xFFFF) + (sizes >> 16), np.float32)
    return many_class_fraction(
        convert(squares, np.float32), convert(squares + gaps, np.float32), size, node.weight - size
    )
