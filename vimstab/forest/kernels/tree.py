"""Grow one tree, depth first, into arrays that the next tree will reuse."""

from vimstab.forest.kernels.cells import column_of, rank_at
from vimstab.forest.kernels.criteria import counted_size, describe_node, gain_of, prediction
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.random import next_below, next_word
from vimstab.forest.kernels.simd.instructions import either, signed
from vimstab.forest.kernels.simd.pointers import Pointer, advanced, prefetch
from vimstab.forest.kernels.splits.levels import subsets_holding
from vimstab.forest.kernels.splits.search import (
    ORDERED_LEVELS,
    SUBSETS,
    Split,
    best_split,
    choose_cut,
    subset_key,
)
from vimstab.forest.kernels.workspace import (
    CUT,
    FEATURE,
    GINI,
    LEFT,
    LEVELS,
    RIGHT,
    SLOT,
    SPLIT_FIELDS,
    Data,
    Search,
    Tree,
    class_of,
    row_of,
    weight_of,
)
from vimstab.jit import inlined

_NO_CUT = (1 << 31) - 1


@inlined
def grow_tree(data: Data, search: Search, tree: Tree, bag_size: int) -> tuple[int, int]:
    """Grow on the bag in `tree.items`; return the number of splits and of features used."""
    items, stack = tree.items, tree.open_nodes
    n_splits = n_leaves = n_slots = n_open = 0
    level_start = 1
    start, end, link = 0, bag_size, LEFT
    while True:
        label = class_of(items[start])
        value = float(label)
        if data.criterion != GINI or label != class_of(items[end - 1]):
            node = describe_node(data, search, advanced(items, start), end - start)
            # As in R, the root is tried whatever its size.
            if node.ceiling and (counted_size(node) > data.nodesize or n_splits == 0):
                key = next_word(search.stream)
                split = best_split(data, search, node, key)
                if split.score >= 0:
                    n_splits += 1
                    tree.splits[link] = position = SPLIT_FIELDS * n_splits
                    record = advanced(tree.splits, position)
                    n_slots = _credit(tree, record, split, gain_of(node, split.score), n_slots)
                    if split.form < ORDERED_LEVELS:
                        cut = choose_cut(search, split, key)
                        record[CUT], record[LEVELS] = cut, 0
                        n_left, tree.ranks_above[n_splits] = _split_at_cut(
                            data, node, split.feature, cut
                        )
                    else:
                        record[CUT], record[LEVELS] = _NO_CUT, level_start
                        sides = advanced(tree.right_levels, level_start)
                        n_left = _split_levels(data, search, sides, node, split, key)
                        level_start += (63 - data.spans[split.feature]) >> 6
                    stack[n_open], stack[n_open + 1] = start, start + n_left
                    stack[n_open + 2] = position + LEFT
                    n_open += 3
                    start, end = _place_right(tree, start + n_left, end)
                    link = position + RIGHT
                    continue
            value = prediction(data, search, node)
        tree.leaf_values[n_leaves] = value
        tree.splits[link] = ~n_leaves
        n_leaves += 1
        if n_open == 0:
            break
        n_open -= 3
        start, end, link = stack[n_open], stack[n_open + 1], stack[n_open + 2]
    for slot in range(n_slots):
        tree.slot_of[tree.slot_features[slot]] = -1
    return n_splits, n_slots


@inlined
def _credit(tree: Tree, record: Pointer, split: Split, gain: float, n_slots: int) -> int:
    """Credit the gain to the feature's slot; return how many slots there are now."""
    tree.slot_gains[n_slots] = 0.0
    is_new = tree.slot_of[split.feature] < 0
    slot = either(is_new, n_slots, tree.slot_of[split.feature])
    tree.slot_of[split.feature], tree.slot_features[slot] = slot, split.feature
    tree.slot_gains[slot] += gain
    record[SLOT], record[FEATURE] = slot, split.feature
    return n_slots + is_new


# Partitions keep the rows in order. The left child stays in place, and the right is written
# past the node's end, where nothing is in use because right children are grown first.


@inlined
def _place_right(tree: Tree, left_end: int, end: int) -> tuple[int, int]:
    size = end - left_end
    if end + size <= tree.item_room:
        return end, end + size
    for at in range(size):
        tree.items[left_end + at] = tree.items[end + at]
    return left_end, end


@inlined
def _split_at_cut(data: Data, node: Node, feature: int, cut: int) -> tuple[int, int]:
    """Returns the rows on the left, and the least rank on the right."""
    column, items = column_of(data, feature), node.items
    n_left, above = 0, _NO_CUT
    for at in range(node.size):
        item = items[at]
        rank = rank_at(column, row_of(item))
        goes_left = rank <= cut
        items[n_left] = items[node.size + at - n_left] = item
        n_left += goes_left
        above = min(above, either(goes_left, _NO_CUT, rank))
    return n_left, above


@inlined
def move_cuts_to_midpoints(data: Data, tree: Tree, n_splits: int) -> None:
    """Only rows outside the bag need this. Done together, the waits for `values` overlap."""
    for split in range(1, n_splits + 1):
        record = advanced(tree.splits, SPLIT_FIELDS * split)
        values = advanced(data.values, data.offsets[record[FEATURE]])
        below, above = signed(record[CUT]), signed(tree.ranks_above[split])
        prefetch(values, 8 * below)
        prefetch(values, 4 * (below + above))
        prefetch(values, 8 * above)
    for split in range(1, n_splits + 1):
        record = advanced(tree.splits, SPLIT_FIELDS * split)
        if record[LEVELS] == 0:
            values = advanced(data.values, data.offsets[record[FEATURE]])
            record[CUT] = _rank_of_midpoint(
                values, signed(record[CUT]), signed(tree.ranks_above[split])
            )


@inlined
def _rank_of_midpoint(values: Pointer, below: int, above: int) -> int:
    """The last rank that goes left, so that other rows can be sent down by rank alone."""
    midpoint = values[below] / 2 + values[above] / 2
    width = above - below
    while width > 1:
        half = width >> 1
        below = either(values[below + half] <= midpoint, below + half, below)
        width -= half
    return below


@inlined
def _split_levels(
    data: Data, search: Search, sides: Pointer, node: Node, split: Split, key: int
) -> int:
    """Set a bit in `sides` for each level that goes right, and partition the node."""
    position = choose_cut(search, split, key)
    levels, n_levels = advanced(search.cuts, split.buffer), -data.spans[split.feature]
    for word in range((n_levels + 63) >> 6):
        sides[word] = 0
    for at in range(split.span):
        level, right = signed(levels[at]), signed(at > position)
        if split.form == SUBSETS:
            holding = subsets_holding(at, split.span, position >> 3, subset_key(key, split.feature))
            right = holding >> (position & 7) & 1
        sides[level >> 6] |= right << (level & 63)
    column, items = column_of(data, split.feature), node.items
    n_left = right_weight = 0
    for at in range(node.size):
        item = items[at]
        right = side_of(sides, rank_at(column, row_of(item)))
        items[n_left] = items[node.size + at - n_left] = item
        n_left += 1 - right
        right_weight += right * weight_of(item)
    if split.span < n_levels:
        _send_absent_levels(search, sides, split, n_levels, right_weight, node.weight)
    return n_left


@inlined
def _send_absent_levels(
    search: Search, sides: Pointer, split: Split, n_levels: int, right_weight: int, weight: int
) -> None:
    seen = search.bitmap
    for at in range(split.span):
        level = signed(search.cuts[split.buffer + at])
        seen[level >> 6] |= 1 << (level & 63)
    for level in range(n_levels):
        right = signed(next_below(search.stream, weight) < right_weight)
        sides[level >> 6] |= right << (level & 63) & ~seen[level >> 6]
    for word in range((n_levels + 63) >> 6):
        seen[word] = 0


@inlined
def side_of(sides: Pointer, bit: int) -> int:
    return sides[bit >> 6] >> (bit & 63) & 1


@inlined
def goes_right(data: Data, tree: Tree, record: Pointer, row: int) -> int:
    rank = rank_at(column_of(data, record[FEATURE]), row)
    right = signed(rank > record[CUT])
    if data.has_levels:
        sides = advanced(tree.right_levels, record[LEVELS])
        right |= side_of(sides, either(record[LEVELS] > 0, rank, 0))
    return right
