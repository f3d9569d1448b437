"""Splits of a categorical feature, from its table of counts by level."""

from vimstab.forest.kernels.criteria import level_mean, scores_of_left
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.random import word_at
from vimstab.forest.kernels.simd.instructions import signed
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.vectors import (
    byte_mask,
    first_lane,
    fold_largest,
    full,
    store,
    where,
)
from vimstab.forest.kernels.sorting import shell_sort
from vimstab.forest.kernels.workspace import RANDOM_SUBSETS, Search
from vimstab.jit import inlined

MOST_LEVELS_FOR_EVERY_SUBSET = 10


@inlined
def keep_present(
    search: Search, node: Node, table: Pointer, span: int, stride: int, buffer: int
) -> int:
    """Move the levels that the node has to the table's front, and list them in the buffer."""
    present = 0
    for level in range(span):
        seen = 0
        for plane in range(node.n_planes):
            count = table[plane * stride + level]
            table[plane * stride + level] = 0
            table[plane * stride + present] = count
            seen |= count
        search.cuts[buffer + present] = level
        present += seen != 0
    return present


@inlined
def order_by_response(
    search: Search, node: Node, table: Pointer, present: int, stride: int, buffer: int
) -> None:
    """Move the table to `ordered_table`, and sort the buffer's levels with it.

    But for three classes or more, the best subset is then a run from the start (Fisher 1958).
    """
    means, order, levels = (
        advanced(search.scores, buffer),
        search.keys,
        advanced(search.cuts, buffer),
    )
    for at in range(present):
        means[at] = level_mean(node, advanced(table, at), stride)
        order[at] = signed(levels[at]) << 32 | at
    shell_sort(means, order, present)
    for at in range(present):
        levels[at] = order[at] >> 32
        for plane in range(node.n_planes):
            source = plane * stride + (order[at] & 0xFFFFFFFF)
            search.ordered_table[plane * stride + at] = table[source]
            table[source] = 0


@inlined
def count_subsets(present: int) -> int:
    if present > MOST_LEVELS_FOR_EVERY_SUBSET:
        return RANDOM_SUBSETS
    return 1 << (present - 1)


@inlined
def subsets_holding(level: int, present: int, batch: int, key: int) -> int:
    """Which of the eight subsets of a batch hold the node's nth level, as the low bits.

    With few levels, subset s holds level n if bit n of s is set.
    """
    if present > MOST_LEVELS_FOR_EVERY_SUBSET:
        return word_at(key, level * RANDOM_SUBSETS + batch)
    if level < 3:
        return 0xF0CCAA >> 8 * level
    return -(batch >> (level - 3) & 1)


@inlined
def score_subsets(
    search: Search, node: Node, table: Pointer, present: int, stride: int, buffer: int, key: int
) -> float:
    """Score subsets of the levels into the buffer, clear the table, and return the best."""
    best = full(8, -1.0)
    for first in range(0, count_subsets(present), 8):
        for plane in range(node.n_planes):
            left = full(8, 0)
            for level in range(present):
                held = byte_mask(subsets_holding(level, present, first >> 3, key))
                left = where(held, left + table[plane * stride + level], left)
            store(search.left, 8 * plane, left)
        scores = scores_of_left(search, node)
        store(search.scores, buffer + first, scores)
        best = where(scores > best, scores, best)
    for plane in range(node.n_planes):
        for level in range(0, present, 8):
            store(table, plane * stride + level, full(8, 0))
    return first_lane(fold_largest(best, 1))
