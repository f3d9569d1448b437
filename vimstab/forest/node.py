"""A node's rows and totals, and the score of cutting it.

Counts travel in planes. In classification a plane holds two of the node's classes in the halves
of one word, so one addition counts either. Regression has a plane of responses and one of draws,
which is folded into the low bits of the first in all but the largest nodes.
Sums are whole numbers, so equal splits get exactly equal scores by every route.
"""

from typing import Any, NamedTuple

import numpy as np

from vimstab.forest.draws import next_below
from vimstab.forest.lanes import Vector, convert, full, load, mask_bits, running_sum, store, where
from vimstab.forest.machine import Pointer, advanced, lowest_one
from vimstab.forest.workspace import Data, Search, class_of, row_of, weight_of
from vimstab.jit import inlined

#: A bag's sum of responses has about 53 bits, which leaves these for the draws.
_DRAW_BITS = 11


class Node(NamedTuple):
    items: Pointer
    size: int
    weight: int
    #: The classes present; 0 in regression.
    n_classes: int
    n_planes: int
    #: The sum of squared class totals, or of responses.
    total: int
    #: No split can score higher; 0 if there is nothing to gain.
    ceiling: float


@inlined
def describe_node(data: Data, search: Search, items: Pointer, size: int) -> Node:
    if data.n_classes == 0:
        return _describe_responses(data, search, items, size)
    totals, ends = search.class_totals, search.class_ends
    weight = before = present = squares = largest = 0
    for at in range(0, size, 16):
        last_lanes = _set_amounts(search, items, at, present)
        if size - at <= 16:
            final = 1 << (size - at - 1)
            last_lanes = last_lanes & (final - 1) | final
        while last_lanes:
            lane = lowest_one(last_lanes)
            last_lanes &= last_lanes - 1
            count = before + search.running_draws[lane] - weight
            totals[present], ends[present + 1] = count, at + lane + 1
            present += 1
            weight += count
            squares += count * count
            largest = max(largest, count)
        before += search.running_draws[15]
    totals[present], ends[present + 1] = 0, size
    # Breiman 1996: no split beats the one that sets the largest class apart.
    most, rest = float(largest), float(weight - largest)
    if present <= 2:
        ceiling = most * rest
    else:
        ceiling = (most * most * rest + (squares - most * most) * most) / (most * rest)
    return Node(items, size, weight, present, (present + 1) >> 1, squares, ceiling)


@inlined
def _set_amounts(search: Search, items: Pointer, at: int, classes_before: int) -> int:
    """Set what 16 rows add to their planes; return a bit for each that is its class's last."""
    rows = load(items, at, 16)
    continues = class_of(rows) == class_of(load(items, at + 1, 16))
    closes = where(continues, full(16, np.int32(0)), full(16, np.int32(1)))
    upper_half = ((running_sum(closes) - closes + classes_before) & 1) == 1
    wide = weight_of(rows)
    narrow = convert(wide, np.int16)
    store(search.wide, at, where(upper_half, wide * (1 << 32), wide))
    store(search.narrow, at, where(upper_half, narrow * (1 << 8), narrow))
    store(search.running_draws, 0, running_sum(convert(wide, np.int32)))
    return mask_bits(continues) ^ 0xFFFF


@inlined
def _describe_responses(data: Data, search: Search, items: Pointer, size: int) -> Node:
    weight = total = magnitude = differences = 0
    first = data.response[row_of(items[0])]
    for at in range(size):
        draws, response = weight_of(items[at]), data.response[row_of(items[at])]
        search.wide[at] = (draws * response << _DRAW_BITS) + draws
        weight += draws
        total += draws * response
        magnitude += abs(draws * response)
        differences |= response ^ first
    n_planes = 2 if weight >> _DRAW_BITS or magnitude >> (63 - _DRAW_BITS) else 1
    if n_planes == 2:
        for at in range(size):
            search.wide[at] = draws = weight_of(items[at])
            search.wide[size + at] = draws * data.response[row_of(items[at])]
    return Node(items, size, weight, 0, n_planes, total, np.inf if differences else 0.0)


@inlined
def draws_and_total(folded: Any) -> tuple[Any, Any]:
    """The two sums in one word of regression, or in each lane of a vector."""
    return folded & (1 << _DRAW_BITS) - 1, folded >> _DRAW_BITS


@inlined
def plane_rows(search: Search, node: Node, plane: int) -> tuple[int, int, Pointer]:
    """The range of the node's rows that count in a plane, and what each adds."""
    if node.n_classes == 0:
        return 0, node.size, advanced(search.wide, plane * node.size)
    return search.class_ends[2 * plane], search.class_ends[2 * plane + 2], search.wide


@inlined
def prediction(search: Search, node: Node) -> float:
    if node.n_classes == 0:
        return node.total / node.weight
    winner = ties = most = 0
    for label in range(node.n_classes):
        count = search.class_totals[label]
        if count > most:
            most, winner, ties = count, label, 1
        elif count == most:
            ties += 1
            if next_below(search.stream, ties) == 0:
                winner = label
    return float(class_of(node.items[search.class_ends[winner]]))


@inlined
def gain_of(node: Node, score: float) -> float:
    """The fall in weighted Gini impurity, or in the residual sum of squares."""
    if node.n_classes > 2:
        return max(score - node.total / node.weight, 0.0)
    return score * (2 if node.n_classes else 1) / node.weight


# Each lane is one cut. A cut with an empty side scores 0/0, and NaN never wins a comparison.


@inlined
def two_class_terms(
    search: Search, node: Node, first: Vector, second: Vector
) -> tuple[Vector, Vector]:
    """The score is the first of these, squared, over the second."""
    contrast = first * search.class_totals[1] - second * search.class_totals[0]
    size = first + second
    return contrast, size * (node.weight - size)


@inlined
def regression_scores(node: Node, draws: Vector, responses: Vector) -> Vector:
    size, total = convert(draws, np.float64), convert(responses, np.float64)
    contrast = total * (node.weight - size) - (node.total - total) * size
    return contrast * contrast / (size * (node.weight - size))


@inlined
def add_plane(
    search: Search, plane: int, moments: tuple[Vector, ...], first: Vector, second: Vector
) -> tuple[Vector, ...]:
    """Add two classes to the left side's size, squared counts, and counts times totals."""
    size, squares, cross = moments
    totals = advanced(search.class_totals, 2 * plane)
    return (
        size + first + second,
        squares + first * first + second * second,
        cross + first * totals[0] + second * totals[1],
    )


@inlined
def many_class_scores(node: Node, size: Vector, squares: Vector, cross: Vector) -> Vector:
    """Σ left² / left size + Σ right² / right size, over one denominator."""
    right_size, right_squares = node.weight - size, node.total - cross - cross + squares
    numerator = squares * right_size + right_squares * size
    return convert(numerator, np.float64) / convert(size * right_size, np.float64)


@inlined
def halves(counts: Vector) -> tuple[Vector, Vector]:
    return convert(counts & 0xFFFFFFFF, np.float64), convert(counts >> 32, np.float64)


@inlined
def one_plane_scores(search: Search, node: Node, left: Vector) -> Vector:
    if node.n_classes == 0:
        draws, responses = draws_and_total(left)
        return regression_scores(node, draws, responses)
    first, second = halves(left)
    contrast, sizes = two_class_terms(search, node, first, second)
    return contrast * contrast / sizes


@inlined
def scores_of_left(search: Search, node: Node) -> Vector:
    """Score eight cuts of several planes, whose left sides are in `search.left`."""
    if node.n_classes == 0:
        return regression_scores(node, load(search.left, 0, 8), load(search.left, 8, 8))
    moments = (full(8, 0.0), full(8, 0.0), full(8, 0.0))
    for plane in range(node.n_planes):
        first, second = halves(load(search.left, 8 * plane, 8))
        moments = add_plane(search, plane, moments, first, second)
    return many_class_scores(node, moments[0], moments[1], moments[2])
