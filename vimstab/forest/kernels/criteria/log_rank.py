"""The log-rank statistic in its linear form (Sverdrup, Yang and LeBlanc 2025), for survival.

A row expects as many events as the node's Nelson-Aalen hazard at its time. A cut scores
U² (1/E₁ + 1/E₂), where the E are the events that its sides expect and U is the left's excess.
Draws, events and expected events share one plane, or two in the largest nodes.
Rows come in the order of their time codes; see `survival.py`.
"""

import numpy as np

from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.simd.instructions import bit_length, signed
from vimstab.forest.kernels.simd.pointers import Pointer
from vimstab.forest.kernels.simd.vectors import Vector, load, low_bits_as_floats, where
from vimstab.forest.kernels.workspace import LOG_RANK, Data, Search, row_of, weight_of
from vimstab.jit import inlined

#: The fewest draws that a child may have, as in ranger. A large `nodesize` raises it.
LEAST_CHILD = 3
_BITS = 11
_MASK = (1 << _BITS) - 1


@inlined
def describe(data: Data, search: Search, items: Pointer, size: int) -> Node:
    weight = 0
    for at in range(size):
        weight += weight_of(items[at])
    n_planes = 2 if weight >> _BITS else 1
    # Hazards are whole numbers, with as many bits as their sum has room for.
    one = 1 << ((52 if n_planes == 2 else 63 - 2 * _BITS) - bit_length(weight))
    start = hazard = expected = n_events = 0
    at_risk = weight
    while start < size:
        code, end, tied = _tied_rows(data, items, start, size)
        is_event = 1 - (code & 1)
        hazard += is_event * signed(one * tied / at_risk)
        for at in range(start, end):
            draws = weight_of(items[at])
            if n_planes == 1:
                search.wide[at] = draws * (1 + (is_event << _BITS) + (hazard << 2 * _BITS))
            else:
                search.wide[at] = draws * (1 + (is_event << 32))
                search.wide[size + at] = draws * hazard
        expected += tied * hazard
        n_events += tied * is_event
        start, at_risk = end, at_risk - tied
    differ = data.response[row_of(items[0])] != data.response[row_of(items[size - 1])]
    ceiling = np.inf if differ and n_events and weight >= 2 * LEAST_CHILD else 0.0
    least = max(min(data.nodesize, weight) >> 1, LEAST_CHILD)
    return Node(LOG_RANK, items, size, weight, 0, n_planes, expected, n_events, least, ceiling, 0)


@inlined
def _tied_rows(data: Data, items: Pointer, start: int, size: int) -> tuple[int, int, int]:
    """A row's time code, and the end and the draws of the run of rows that share it."""
    code, end, draws = data.response[row_of(items[start])], start + 1, weight_of(items[start])
    while end < size and data.response[row_of(items[end])] == code:
        draws += weight_of(items[end])
        end += 1
    return code, end, draws


@inlined
def _scores(node: Node, draws: Vector, events: Vector, expected: Vector) -> Vector:
    observed, left = low_bits_as_floats(events), low_bits_as_floats(expected)
    right = node.total - left
    contrast = observed * right - (node.n_events - observed) * left
    allowed = (draws >= node.least_child) & (node.weight - draws >= node.least_child)
    return where(allowed, contrast * contrast / (left * right), left * np.nan)


@inlined
def one_plane_scores(node: Node, left: Vector) -> Vector:
    # The mask changes nothing, but spares AVX2 a shift that keeps the sign, which it lacks.
    expected = left >> 2 * _BITS & (1 << 64 - 2 * _BITS) - 1
    return _scores(node, left & _MASK, left >> _BITS & _MASK, expected)


@inlined
def scores_of_left(search: Search, node: Node) -> Vector:
    counts = load(search.left, 0, 8)
    return _scores(node, counts & 0xFFFFFFFF, counts >> 32, load(search.left, 8, 8))


@inlined
def level_mean(node: Node, counts: Pointer, stride: int) -> float:
    """Events over those expected. A level that expects none has none."""
    if node.n_planes == 1:
        return (counts[0] >> _BITS & _MASK) / max(counts[0] >> 2 * _BITS, 1)
    return (counts[0] >> 32) / max(counts[stride], 1)


@inlined
def prediction(data: Data, node: Node) -> float:
    """The leaf's risk: its cumulative hazard, summed over all the forest's event times."""
    start, at_risk, risk = 0, node.weight, 0.0
    while start < node.size:
        code, start, tied = _tied_rows(data, node.items, start, node.size)
        risk += (1 - (code & 1)) * tied * (data.n_event_times + 1 - (code >> 1)) / at_risk
        at_risk -= tied
    return risk
