"""The residual sum of squares, for regression.

There is a plane of responses and one of draws, which is folded into the low bits of the first in
all but the largest nodes.
"""

from typing import Any

import numpy as np

from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.simd.pointers import Pointer
from vimstab.forest.kernels.simd.vectors import Vector, convert, first_lane, full, load
from vimstab.forest.kernels.sorting import shell_sort
from vimstab.forest.kernels.workspace import VARIANCE, Data, Search, row_of, weight_of
from vimstab.jit import inlined

#: A bag's sum of responses has about 53 bits, which leaves these for the draws.
_DRAW_BITS = 11


@inlined
def describe(data: Data, search: Search, items: Pointer, size: int) -> Node:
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
    ceiling = np.inf if differences else 0.0
    node = Node(VARIANCE, items, size, weight, 0, n_planes, total, 0, 1, ceiling, 0)
    if differences and n_planes == 1 and weight > data.nodesize and size <= min(data.mtry >> 2, 16):
        ceiling = _ceiling(data, search, node)
        return Node(VARIANCE, items, size, weight, 0, 1, total, 0, 1, ceiling, 0)
    return node


@inlined
def _ceiling(data: Data, search: Search, node: Node) -> float:
    """The best cut of the rows sorted by response. Among few rows, some candidate soon finds it."""
    responses, amounts = search.keys, search.left
    for at in range(node.size):
        responses[at], amounts[at] = data.response[row_of(node.items[at])], search.wide[at]
    shell_sort(responses, amounts, node.size)
    left, best = 0, 0.0
    for at in range(node.size - 1):
        left += amounts[at]
        best = max(best, first_lane(one_plane_scores(node, full(1, left))))
    return best


@inlined
def _draws_and_total(folded: Any) -> tuple[Any, Any]:
    """The two sums in one word of regression, or in each lane of a vector."""
    return folded & (1 << _DRAW_BITS) - 1, folded >> _DRAW_BITS


@inlined
def _scores(node: Node, draws: Vector, responses: Vector) -> Vector:
    size, total = convert(draws, np.float64), convert(responses, np.float64)
    contrast = total * (node.weight - size) - (node.total - total) * size
    return contrast * contrast / (size * (node.weight - size))


@inlined
def one_plane_scores(node: Node, left: Vector) -> Vector:
    draws, responses = _draws_and_total(left)
    return _scores(node, draws, responses)


@inlined
def scores_of_left(search: Search, node: Node) -> Vector:
    return _scores(node, load(search.left, 0, 8), load(search.left, 8, 8))


@inlined
def level_mean(node: Node, counts: Pointer, stride: int) -> float:
    if node.n_planes == 1:
        draws, total = _draws_and_total(counts[0])
        return total / draws
    return counts[stride] / counts[0]
