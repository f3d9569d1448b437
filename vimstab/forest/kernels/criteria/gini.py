"""Gini impurity, for classes.

A plane holds two of the node's classes in the halves of one word, so one addition counts either.
"""

import numpy as np

from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.random import next_below
from vimstab.forest.kernels.simd.halves import as_halves, join_halves, split_halves
from vimstab.forest.kernels.simd.instructions import lowest_one
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.vectors import (
    Vector,
    convert,
    full,
    load,
    mask_bits,
    running_sum,
    store,
    where,
)
from vimstab.forest.kernels.workspace import GINI, WEIGHT_BITS, Search, class_of
from vimstab.jit import inlined


@inlined
def describe(search: Search, items: Pointer, size: int) -> Node:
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
    n_planes = (present + 1) >> 1
    return Node(GINI, items, size, weight, present, n_planes, squares, 0, 1, ceiling, totals[0])


@inlined
def _set_amounts(search: Search, items: Pointer, at: int, classes_before: int) -> int:
    """Set what 16 rows add to their planes; return a bit for each that is its class's last."""
    tags, following = split_halves(load(items, at, 16))[1], split_halves(load(items, at + 1, 16))[1]
    continues = tags >> WEIGHT_BITS == following >> WEIGHT_BITS
    draws, zero = tags & (1 << WEIGHT_BITS) - 1, full(16, np.int32(0))
    # One running sum counts draws in its low half, and ends of classes in its high half.
    amounts = where(continues, draws, draws | 1 << 16)
    running = running_sum(amounts)
    classes = (running - amounts >> 16) + classes_before
    upper_half = classes & 1 == 1
    first, second = where(upper_half, zero, draws), where(upper_half, draws, zero)
    store(search.planes, at, classes >> 1)
    store(search.wide, at, join_halves(first, second))
    store(search.narrow, 2 * at, as_halves((first + second * (1 << 8)) * 0x10001))
    store(search.running_draws, 0, running & 0xFFFF)
    return mask_bits(continues) ^ 0xFFFF


@inlined
def prediction(search: Search, node: Node) -> float:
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
    """The fall in weighted Gini impurity."""
    if node.n_classes > 2:
        return max(score - node.total / node.weight, 0.0)
    return score * 2 / node.weight


@inlined
def level_mean(counts: Pointer) -> float:
    """The second class's share."""
    return (counts[0] >> 32) / ((counts[0] >> 32) + (counts[0] & 0xFFFFFFFF))


@inlined
def two_class_contrast(node: Node, first: Vector, second: Vector) -> Vector:
    return first * (node.weight - node.first_class) - second * node.first_class


@inlined
def two_class_terms(node: Node, first: Vector, second: Vector) -> tuple[Vector, Vector]:
    """The score is the first of these, squared, over the second."""
    size = first + second
    return two_class_contrast(node, first, second), size * (node.weight - size)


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
def _halves(counts: Vector) -> tuple[Vector, Vector]:
    """Through 32 bits, since AVX2 converts wider lanes one at a time."""
    first, second = split_halves(counts)
    return convert(first, np.float64), convert(second, np.float64)


@inlined
def one_plane_scores(node: Node, left: Vector) -> Vector:
    first, second = _halves(left)
    contrast, sizes = two_class_terms(node, first, second)
    return contrast * contrast / sizes


@inlined
def scores_of_left(search: Search, node: Node) -> Vector:
    moments = (full(8, 0.0), full(8, 0.0), full(8, 0.0))
    for plane in range(node.n_planes):
        first, second = _halves(load(search.left, 8 * plane, 8))
        moments = add_plane(search, plane, moments, first, second)
    return many_class_scores(node, moments[0], moments[1], moments[2])
