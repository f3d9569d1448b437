"""Bins for conditional permutation: two rows share one if a feature's splits never part them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from vimstab.forest.kernels.cells import column_of, rank_at
from vimstab.forest.kernels.simd.instructions import either
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.sorting import shell_sort
from vimstab.forest.kernels.tree import side_of
from vimstab.forest.kernels.workspace import (
    CUT,
    LEVELS,
    SLOT,
    SPLIT_FIELDS,
    Data,
    Tree,
    Walks,
    most_slots,
)
from vimstab.jit import inlined

TABLED_DEGREES = 1024
#: Features with no more bins are crossed by counting bits, 64 rows at a time.
FEW_BINS = 16


class Conditioning(NamedTuple):
    """Scratch for finding the cells within which each feature is permuted."""

    #: By slot and out-of-bag row, the row's bin among that feature's cuts.
    bins: Pointer
    #: By slot and bin, its rows.
    bin_sizes: Pointer
    #: Per slot, its occupied bins.
    n_bins: Pointer
    #: By slot and slot, whether their bins are associated.
    associated: Pointer
    #: Per row, its cell: its bins of all the associated features together.
    cells: Pointer
    #: By slot and bin, for slots of few bins, a bit for each row that it holds.
    members: Pointer
    #: Per slot, its latest split; and per split, the one before it on the same feature, or 0.
    last_split: Pointer
    earlier_split: Pointer
    #: One feature's cuts, sorted; or per level, its class of levels that no split has parted.
    cuts: Pointer
    #: For numbering classes or bins as they are met.
    numbers: Pointer
    #: The rows, cell by cell.
    order: Pointer
    #: The same, shuffled within each cell.
    shuffled: Pointer
    #: Per cell, where it starts in `order`.
    starts: Pointer
    #: Per bin, a count. All zero between uses.
    counts: Pointer
    #: The χ² statistic that has p = 0.05, by degrees of freedom.
    critical: Pointer


@cache
def _critical_values() -> np.ndarray:
    from scipy.special import chdtri

    return chdtri(np.arange(TABLED_DEGREES), 0.05)


def new_conditioning(data: Data, n_rows: int, wanted: bool) -> Conditioning:
    slots, rows = (most_slots(data, n_rows), n_rows + 2) if wanted else (0, 0)
    most_cuts = max(rows, -int(data.spans.min())) if wanted else 0
    return Conditioning(
        bins=np.empty(slots * rows, np.int32),
        bin_sizes=np.empty(slots * rows, np.int32),
        n_bins=np.empty(slots, np.int64),
        associated=np.empty(slots * slots, np.uint8),
        cells=np.empty(rows, np.int32),
        members=np.empty(slots * FEW_BINS * (rows // 64 + 1), np.int64),
        last_split=np.empty(slots, np.int32),
        earlier_split=np.empty(rows, np.int32),
        cuts=np.empty(most_cuts, np.int32),
        numbers=np.empty(2 * most_cuts, np.int32),
        order=np.empty(rows, np.int32),
        shuffled=np.empty(rows, np.int32),
        starts=np.empty(rows, np.int32),
        counts=np.zeros(rows, np.int32),
        critical=_critical_values() if wanted else np.empty(0),
    )


@inlined
def bin_at_cuts(
    data: Data, tree: Tree, walks: Walks, scratch: Conditioning, shape: tuple[int, int, int]
) -> None:
    """Fill `bins`, `bin_sizes`, `n_bins` and `members`."""
    n_splits, n_slots, n_rows = shape
    for slot in range(n_slots):
        scratch.last_split[slot] = 0
    for split in range(1, n_splits + 1):
        slot = tree.splits[SPLIT_FIELDS * split + SLOT]
        scratch.earlier_split[split], scratch.last_split[slot] = scratch.last_split[slot], split
    for slot in range(n_slots):
        feature, bins = tree.slot_features[slot], advanced(scratch.bins, slot * n_rows)
        column, span = column_of(data, feature), data.spans[feature]
        count = (
            _class_levels(tree, scratch, slot, -span)
            if span < 0
            else _sort_cuts(tree, scratch, slot)
        )
        for at in range(n_rows):
            rank = rank_at(column, walks.rows[at])
            bins[at] = scratch.cuts[rank] if span < 0 else _cuts_below(scratch.cuts, count, rank)
        scratch.n_bins[slot] = _renumber(bins, n_rows, scratch.numbers, count + 1)
        _count_bins(scratch, slot, n_rows)


@inlined
def _sort_cuts(tree: Tree, scratch: Conditioning, slot: int) -> int:
    count, split = 0, scratch.last_split[slot]
    while split:
        scratch.cuts[count] = tree.splits[SPLIT_FIELDS * split + CUT]
        count, split = count + 1, scratch.earlier_split[split]
    shell_sort(scratch.cuts, scratch.numbers, count)
    return count


@inlined
def _cuts_below(cuts: Pointer, count: int, rank: int) -> int:
    low = 0
    while count > 1:
        half = count >> 1
        low = either(cuts[low + half] < rank, low + half, low)
        count -= half
    return low + (cuts[low] < rank)


@inlined
def _class_levels(tree: Tree, scratch: Conditioning, slot: int, n_levels: int) -> int:
    for level in range(n_levels):
        scratch.cuts[level] = 0
    count, split = 1, scratch.last_split[slot]
    while split:
        sides = advanced(tree.right_levels, tree.splits[SPLIT_FIELDS * split + LEVELS])
        for level in range(n_levels):
            scratch.cuts[level] = 2 * scratch.cuts[level] + side_of(sides, level)
        count = _renumber(scratch.cuts, n_levels, scratch.numbers, 2 * count)
        split = scratch.earlier_split[split]
    return count


@inlined
def _renumber(labels: Pointer, count: int, numbers: Pointer, bound: int) -> int:
    """Number labels below `bound` in the order met; return how many differ."""
    for label in range(bound):
        numbers[label] = -1
    met = 0
    for at in range(count):
        is_new = numbers[labels[at]] < 0
        numbers[labels[at]] = either(is_new, met, numbers[labels[at]])
        labels[at] = numbers[labels[at]]
        met += is_new
    return met


@inlined
def members_of(scratch: Conditioning, slot: int, number: int, n_rows: int) -> Pointer:
    return advanced(scratch.members, (slot * FEW_BINS + number) * ((n_rows + 63) >> 6))


@inlined
def _count_bins(scratch: Conditioning, slot: int, n_rows: int) -> None:
    bins, sizes = advanced(scratch.bins, slot * n_rows), advanced(scratch.bin_sizes, slot * n_rows)
    for number in range(scratch.n_bins[slot]):
        sizes[number] = 0
    for at in range(n_rows):
        sizes[bins[at]] += 1
    if scratch.n_bins[slot] <= FEW_BINS:
        members, n_words = members_of(scratch, slot, 0, n_rows), (n_rows + 63) >> 6
        for word in range(scratch.n_bins[slot] * n_words):
            members[word] = 0
        for at in range(n_rows):
            members[bins[at] * n_words + (at >> 6)] |= 1 << (at & 63)
