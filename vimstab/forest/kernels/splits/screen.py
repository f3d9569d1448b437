"""Many candidates: score 16 at once in single precision, and pass on only those that could win.

A lane is a candidate, so a sweep over the ranks needs no sums across lanes. The rough scores have
a known error, and every candidate within it of the best is then scored exactly. So the screen
changes no split.
"""

import numpy as np

from vimstab.forest.kernels.cells import Column, group_columns, rank_at
from vimstab.forest.kernels.criteria import plane_rows
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.simd.halves import dot_halves
from vimstab.forest.kernels.simd.instructions import bit_length, lowest_one, signed
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.vectors import (
    Vector,
    convert,
    first_lane,
    fold_largest,
    full,
    load,
    mask_bits,
    store,
    where,
)
from vimstab.forest.kernels.splits.candidates import draw_candidates
from vimstab.forest.kernels.workspace import (
    GINI,
    GROUP,
    SCREEN_LANES,
    SCREEN_WEIGHT,
    Data,
    Search,
    row_of,
    weight_of,
)
from vimstab.jit import inlined

#: Well above what a few roundings to 24 bits can lose.
_FLOAT_ERROR = 1e-5


@inlined
def suits_screen(data: Data, node: Node) -> bool:
    """Compares the cycles that the screen and the exact routes take, beyond reading each cell."""
    if data.screened_span == 0 or node.weight > SCREEN_WEIGHT:
        return False
    planes = node.n_planes if node.n_classes > 2 else 1
    batches = (data.mtry + SCREEN_LANES - 1) // SCREEN_LANES
    screen = batches * (60 + data.screened_span * (1 + 2 * planes)) + 8 * node.size
    pairs = node.size * (node.size + 16 * planes) // (16 if node.n_classes else 8)
    exact = 20 + min(pairs, min(data.mean_span, 4 * node.size) * planes)
    exact += node.size if data.mean_span < 8 else 0
    return screen + 2 * (exact + node.size) < data.mtry * exact


@inlined
def set_rough_amounts(data: Data, search: Search, node: Node) -> float:
    """Set what each row adds to a table. Returns a rough score over an exact one.

    With two classes or regression, that is the row's draws in the low bits, and above them its
    share of the contrast between the sides. Shares are rounded so as to add up to exactly 0.
    """
    if node.n_classes > 2:
        for at in range(node.size):
            search.rough_amounts[at] = search.wide[at] & 0xFFFF | search.wide[at] >> 16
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
def screen_candidates(
    data: Data, search: Search, node: Node, key: int, progress: tuple[int, int, int], scale: float
) -> tuple[int, int, int]:
    """Screen until the candidates run out, or one may reach the ceiling. List those that pass.

    `progress` has the candidates screened and drawn, and the lines to fetch. Returns the first
    two anew, and the length of the `shortlist`.
    """
    first, drawn, n_lines = progress
    taken, top, enough = first, -1.0, _least_rival(node, node.ceiling * scale)
    while taken < data.mtry and top < enough:
        count = min(SCREEN_LANES, data.mtry - taken)
        drawn = draw_candidates(data, search, key, drawn, taken + count + data.lookahead, n_lines)
        features = advanced(search.candidates, taken)
        span = _count(data, search, node, features, count)
        scores = (
            _many_classes(search, node, span)
            if node.n_classes > 2
            else _contrasts(search, node, span)
        )
        store(search.rough_scores, taken, scores)
        if data.has_levels:
            for member in range(count):
                if data.spans[features[member]] < 0:
                    search.rough_scores[taken + member] = -1
            scores = load(search.rough_scores, taken, SCREEN_LANES)
        top = max(top, first_lane(fold_largest(scores, 1)))
        taken += count
    bar, listed = _least_rival(node, max(top, 0.0)), 0
    for start in range(first, taken, SCREEN_LANES):
        passed = mask_bits(load(search.rough_scores, start, SCREEN_LANES) >= bar)
        for member in range(SCREEN_LANES if data.has_levels else 0):
            passed |= signed(data.spans[search.candidates[start + member]] < 0) << member
        passed &= (1 << min(taken - start, SCREEN_LANES)) - 1
        while passed:
            search.shortlist[listed] = search.candidates[start + lowest_one(passed)]
            passed, listed = passed & passed - 1, listed + 1
    return taken, drawn, listed


@inlined
def _least_rival(node: Node, score: float) -> float:
    """The lowest rough score of a candidate that may be as good as one with this rough score.

    A side's contrast is off by less than its rows, and by less than the other side's, so the root
    of a rough score is off by less than 1.
    """
    if node.n_classes > 2:
        return score * (1 - _FLOAT_ERROR)
    root = max(np.sqrt(score) * (1 - _FLOAT_ERROR) - 2, 0.0)
    return root * root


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
                # Few-valued features add to one place again and again: eight chains hide the wait.
                for at in range(start, end):
                    row, amount = row_of(node.items[at]), search.rough_amounts[at]
                    _add_row(table, first, row, amount)
                    _add_row(advanced(table, GROUP), second, row, amount)
            else:
                for at in range(start, end):
                    _add_row(table, first, row_of(node.items[at]), search.rough_amounts[at])
    return span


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


@inlined
def _contrasts(search: Search, node: Node, span: int) -> Vector:
    left, best = full(SCREEN_LANES, np.int32(0)), full(SCREEN_LANES, np.float32(-1))
    draw_bits = bit_length(node.weight)
    for rank in range(span):
        left = left + _take(search.rough_tables, rank)
        size = convert(left & (1 << draw_bits) - 1, np.float32)
        contrast = convert(left >> draw_bits, np.float32)
        scores = contrast * contrast / (size * (node.weight - size))
        best = where(scores > best, scores, best)
    return best


@inlined
def _many_classes(search: Search, node: Node, span: int) -> Vector:
    """Four ranks at a time, so that each plane's running counts are seldom stored."""
    zero, best = full(SCREEN_LANES, np.int32(0)), full(SCREEN_LANES, np.float32(-1))
    for plane in range(node.n_planes):
        store(search.rough_left, plane * SCREEN_LANES, zero)
    for rank in range(0, span, 4):
        one = two = three = four = (zero, zero, zero)
        for plane in range(node.n_planes):
            table = advanced(search.rough_tables, (plane * span + rank) * SCREEN_LANES)
            totals = zero + (
                search.class_totals[2 * plane] | search.class_totals[2 * plane + 1] << 16
            )
            left = load(search.rough_left, plane * SCREEN_LANES, SCREEN_LANES)
            left, one = _add_rank(left + _take(table, 0), totals, one)
            left, two = _add_rank(left + _take(table, 1), totals, two)
            left, three = _add_rank(left + _take(table, 2), totals, three)
            left, four = _add_rank(left + _take(table, 3), totals, four)
            store(search.rough_left, plane * SCREEN_LANES, left)
        best = _better(
            node, four, _better(node, three, _better(node, two, _better(node, one, best)))
        )
    return best


@inlined
def _add_rank(
    left: Vector, totals: Vector, moments: tuple[Vector, ...]
) -> tuple[Vector, tuple[Vector, ...]]:
    """As `gini.add_plane`, with a plane's two classes in the halves of each lane."""
    sizes, squares, cross = moments
    return left, (sizes + left, squares + dot_halves(left, left), cross + dot_halves(left, totals))


@inlined
def _better(node: Node, moments: tuple[Vector, ...], best: Vector) -> Vector:
    sizes, squares, cross = moments
    size = convert((sizes & 0xFFFF) + (sizes >> 16), np.float32)
    right_size = node.weight - size
    right_squares = convert(node.total - cross - cross + squares, np.float32)
    numerator = convert(squares, np.float32) * right_size + right_squares * size
    scores = numerator / (size * right_size)
    return where(scores > best, scores, best)
