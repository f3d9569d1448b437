"""Permutation importance for classes, on all out-of-bag rows at once, as sets of bits.

The rows that a subtree would classify rightly are those of its left child that go left, and those
of its right child that go right. A subtree has one such set with nothing permuted, and one for each
feature that it uses. So no step depends on a row's path, and no branch is mispredicted for it.
The counts are exactly those of the walks in `permutation.py`.
"""

from typing import NamedTuple

import numpy as np

from vimstab.forest.kernels.cells import column_of, copy_by_row, pick_rows, rank_at
from vimstab.forest.kernels.simd.instructions import (
    bit_length,
    count_ones,
    either,
    lowest_one,
    signed,
)
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.transposing import FEWEST_ROWS, ROW_BYTES, row_length
from vimstab.forest.kernels.simd.vectors import Vector, convert, full, load, mask_bits, store
from vimstab.forest.kernels.tally import Tally
from vimstab.forest.kernels.workspace import (
    CUT,
    GINI,
    LEFT,
    LEVELS,
    RIGHT,
    SLOT,
    SPLIT_FIELDS,
    Data,
    Tree,
    Walks,
    aligned,
    most_slots,
)
from vimstab.jit import inlined

#: A subtree's slots are the bits of one word, and a split's levels those of a lane.
_MOST_SLOTS, _MOST_LEVELS = 64, 31
#: Beyond this many rows a walk's steps are fewer than the words of the sets.
_MOST_ROWS = 1 << 14
_MOST_WORDS = 1 << 21
#: Whole columns are transposed if they have no more than this many rows for each out-of-bag one.
_MOST_COPIED = 6


class RowSets(NamedTuple):
    """Scratch for one tree. A set has a bit for each out-of-bag row, in whole vectors."""

    #: By slot, each row's rank, and then those of two rows' worth of donors.
    ranks: Pointer
    #: Per slot, where the ranks of its rows' donors start in `ranks`.
    donated: Pointer
    #: For `cells.copy_by_row`. None if the codes are packed.
    by_row: Pointer
    #: By split, the rows that go right, and then those whose donors would.
    sides: Pointer
    #: A frame for a leaf of each class, then a stack of frames for subtrees. A frame has the rows
    #: classified rightly, each binary digit of the rows' predictions, then a set for each slot.
    frames: Pointer
    #: The length of `sides`, and of `frames`; 0 if this route is closed.
    room: int
    #: Per frame on the stack, a bit for each slot that its subtree uses.
    slots_used: Pointer


def new_row_sets(data: Data, n_rows: int, wanted: bool) -> RowSets:
    fits = data.criterion == GINI and n_rows <= _MOST_ROWS and -data.spans.min() <= _MOST_LEVELS
    n_rows *= bool(wanted and fits)
    slots, words = min(most_slots(data, n_rows), _MOST_SLOTS), -(-n_rows // 512) * 8
    room = min((n_rows + data.n_classes) * (slots + 16) * words, _MOST_WORDS)
    cell = data.codes.dtype.type if data.packing is None else np.uint8
    copied = min(data.n_rows, _MOST_COPIED * n_rows) * ROW_BYTES // data.codes.itemsize
    return RowSets(
        ranks=np.zeros(3 * (slots + ROW_BYTES) * n_rows + 64, cell),
        donated=np.empty(slots, np.int64),
        by_row=aligned(copied, cell, np.empty) if data.packing is None else None,
        sides=aligned(room, np.int64, np.empty),
        frames=aligned(room, np.int64, np.empty),
        room=room,
        slots_used=np.empty(n_rows + 1, np.int64),
    )


@inlined
def _sizes(data: Data, n_slots: int, n_rows: int) -> tuple[int, int, int]:
    """The words of a set, the sets of a frame before its slots', and the words of a frame."""
    words, fixed = (n_rows + 511) >> 9 << 3, 1 + bit_length(data.n_classes - 1)
    return words, fixed, (fixed + n_slots) * words


@inlined
def suits_row_sets(data: Data, sets: RowSets, shape: tuple[int, int, int]) -> bool:
    n_splits, n_slots, n_rows = shape
    if sets.room == 0 or n_splits == 0 or n_slots > _MOST_SLOTS:
        return False
    return (n_splits + data.n_classes) * _sizes(data, n_slots, n_rows)[2] <= sets.room


@inlined
def score_row_sets(
    data: Data, tree: Tree, walks: Walks, sets: RowSets, shape: tuple[int, int, int], columns: int
) -> None:
    """Set `loss_rises` (`columns` for each slot). `class_sizes` and `ranks` must be set."""
    n_splits, n_slots, n_rows = shape
    words, fixed, frame = _sizes(data, n_slots, n_rows)
    _find_sides(tree, sets, shape, words)
    _fill_leaves(data, walks, sets, words, fixed, frame)
    depth = 0
    # Right children were grown first, so in reverse a split finds its right child on top.
    for split in range(n_splits, 0, -1):
        record = advanced(tree.splits, SPLIT_FIELDS * split)
        right, right_slots, depth = _pop(data, tree, sets, record[RIGHT], depth, frame)
        left, left_slots, depth = _pop(data, tree, sets, record[LEFT], depth, frame)
        target = advanced(sets.frames, (data.n_classes + depth) * frame)
        sides = advanced(sets.sides, 2 * (split - 1) * words)
        sets.slots_used[depth] = slots = left_slots | right_slots | 1 << record[SLOT]
        while slots:
            slot = lowest_one(slots)
            slots &= slots - 1
            own = (fixed + slot) * words
            _join(
                advanced(target, own),
                advanced(left, own * (left_slots >> slot & 1)),
                advanced(right, own * (right_slots >> slot & 1)),
                advanced(sides, words * (slot == record[SLOT])),
                words,
            )
        # These come last, since `target` may be a child's frame.
        for at in range(0, fixed * words, words):
            _join(advanced(target, at), advanced(left, at), advanced(right, at), sides, words)
        depth += 1
    root, start = advanced(sets.frames, data.n_classes * frame), 0
    for label in range(data.n_classes):
        members, end = advanced(sets.frames, label * frame), start + walks.class_sizes[label]
        for word in range(start >> 6, (end + 63) >> 6):
            rightly = count_ones(root[word] & members[word])
            for slot in range(n_slots):
                still = count_ones(root[(fixed + slot) * words + word] & members[word])
                walks.loss_rises[slot * columns + label * (columns > 1)] += rightly - still
        start = end


@inlined
def list_ranks(
    data: Data,
    tree: Tree,
    walks: Walks,
    sets: RowSets,
    shape: tuple[int, int, int],
    rotated: bool,
    by_row: Pointer,
) -> None:
    """`rotated` says that the donors are those of `draw_donors`. `by_row` is that of `sets`."""
    _, n_slots, n_rows = shape
    stride = 3 * n_rows
    suits = rotated and n_rows >= FEWEST_ROWS and data.n_rows <= min(n_slots, _MOST_COPIED) * n_rows
    if by_row is not None and suits:
        for slot in range(0, n_slots, row_length(by_row)):
            copy_by_row(data, advanced(tree.slot_features, slot), by_row)
            ranks = advanced(sets.ranks, slot * stride)
            pick_rows(by_row, walks.rows, n_rows, ranks, stride)
            pick_rows(by_row, walks.donors, 2 * n_rows, advanced(ranks, n_rows), stride)
        for slot in range(n_slots):
            sets.donated[slot] = slot * stride + n_rows + walks.donor_starts[slot]
        return
    for slot in range(n_slots):
        column, ranks = (
            column_of(data, tree.slot_features[slot]),
            advanced(sets.ranks, slot * stride),
        )
        donors = advanced(walks.donors, walks.donor_starts[slot])
        for at in range(n_rows):
            own, donated = rank_at(column, walks.rows[at]), rank_at(column, donors[at])
            ranks[at], ranks[n_rows + at] = own, donated
        sets.donated[slot] = slot * stride + n_rows


@inlined
def _find_sides(tree: Tree, sets: RowSets, shape: tuple[int, int, int], words: int) -> None:
    n_splits, _, n_rows = shape
    for split in range(n_splits):
        record = advanced(tree.splits, SPLIT_FIELDS * (split + 1))
        own = advanced(sets.ranks, 3 * record[SLOT] * n_rows)
        donated = advanced(sets.ranks, sets.donated[record[SLOT]])
        sides, cut = advanced(sets.sides, 2 * split * words), record[CUT]
        if record[LEVELS]:
            levels = full(64, np.int32(tree.right_levels[record[LEVELS]]))
            for word in range((n_rows + 63) >> 6):
                sides[word] = _among(load(own, 64 * word, 64), levels)
                sides[words + word] = _among(load(donated, 64 * word, 64), levels)
        else:
            for word in range((n_rows + 63) >> 6):
                sides[word] = mask_bits(load(own, 64 * word, 64) > cut)
                sides[words + word] = mask_bits(load(donated, 64 * word, 64) > cut)


@inlined
def _among(ranks: Vector, levels: Vector) -> int:
    return mask_bits(levels >> (convert(ranks, np.int32) & _MOST_LEVELS) & 1 == 1)


@inlined
def _fill_leaves(
    data: Data, walks: Walks, sets: RowSets, words: int, fixed: int, frame: int
) -> None:
    """Out-of-bag rows come in order of class, so a class's are a run of bits."""
    start = 0
    for label in range(data.n_classes):
        leaf, end = advanced(sets.frames, label * frame), start + walks.class_sizes[label]
        for word in range(words):
            leaf[word] = _bits_below(end - 64 * word) & ~_bits_below(start - 64 * word)
        for digit in range(1, fixed):
            for word in range(0, words, 8):
                store(leaf, digit * words + word, full(8, -(label >> (digit - 1) & 1)))
        start = end


@inlined
def _bits_below(count: int) -> int:
    return either(count >= 64, -1, (1 << (max(count, 0) & 63)) - 1)


@inlined
def _pop(
    data: Data, tree: Tree, sets: RowSets, child: int, depth: int, frame: int
) -> tuple[Pointer, int, int]:
    """A child's frame and slots, and the depth of the stack without it."""
    is_split = child > 0
    depth -= is_split
    label = signed(tree.leaf_values[either(is_split, 0, ~child)])
    frames = advanced(sets.frames, either(is_split, data.n_classes + depth, label) * frame)
    return frames, either(is_split, sets.slots_used[depth], 0), depth


@inlined
def _join(target: Pointer, left: Pointer, right: Pointer, goes_right: Pointer, words: int) -> None:
    for word in range(0, words, 8):
        lefts = load(left, word, 8)
        store(target, word, lefts ^ (lefts ^ load(right, word, 8)) & load(goes_right, word, 8))


@inlined
def tally_set_votes(
    data: Data, walks: Walks, sets: RowSets, tally: Tally, shape: tuple[int, int, int]
) -> None:
    _, n_slots, n_rows = shape
    words, fixed, frame = _sizes(data, n_slots, n_rows)
    root = advanced(sets.frames, data.n_classes * frame)
    for at in range(n_rows):
        label = 0
        for digit in range(fixed - 1, 0, -1):
            label = 2 * label + (root[digit * words + (at >> 6)] >> (at & 63) & 1)
        tally.votes[walks.rows[at] * tally.vote_width + 1 + label] += 1
