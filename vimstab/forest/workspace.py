"""The arrays that kernels read and reuse. A tree allocates nothing and inherits nothing."""

from typing import NamedTuple

import numpy as np

from vimstab.forest.machine import Pointer
from vimstab.jit import inlined

#: Candidates are scored this many at a time.
GROUP = 4
#: The largest node, in distinct rows and in draws, that is split by comparing pairs of rows.
PAIRWISE_ROWS, PAIRWISE_WEIGHT = 128, 255
PAIRWISE_BANK = GROUP * PAIRWISE_ROWS
RANDOM_SUBSETS = 512
#: Out-of-bag rows go down a tree this many at a time.
BATCH = 256
_PADDING = 64


class Data(NamedTuple):
    codes: Pointer
    values: Pointer
    offsets: Pointer
    #: Per feature, its number of distinct values; negated if they are unordered levels.
    spans: Pointer
    #: Per row of `codes`, its class, or its response as a whole number.
    response: Pointer
    stride: int
    n_features: int
    #: 0 for regression.
    n_classes: int
    has_levels: bool
    mtry: int
    nodesize: int


class Search(NamedTuple):
    """Scratch for the search of one node."""

    stream: Pointer
    deck: Pointer
    dealt: Pointer
    candidates: Pointer
    #: What each of the node's rows adds to a count, in 16 and in 64 bits; see `node.py`.
    narrow: Pointer
    wide: Pointer
    running_draws: Pointer
    class_ends: Pointer
    class_totals: Pointer
    #: Counts by plane and rank. All zero between candidates.
    tables: Pointer
    ordered_table: Pointer
    left: Pointer
    keys: Pointer
    bitmap: Pointer
    ones_before: Pointer
    #: Banks of cuts and their scores. The best candidate's bank is kept, and another written.
    cuts: Pointer
    scores: Pointer
    group_scores: Pointer
    bank: int


#: A child is a position: where a split's record starts, or the complement of a leaf's number.
#: LEVELS is the first of the split's words in `right_levels`, or 0 for a numeric split.
SPLIT_FIELDS = 6
LEFT, RIGHT, FEATURE, CUT, SLOT, LEVELS = range(SPLIT_FIELDS)


class Tree(NamedTuple):
    #: The bag, a row an item (see `make_item`), then each open node's share of it.
    items: Pointer
    item_room: int
    open_nodes: Pointer
    #: A record of SPLIT_FIELDS for each split, after one whose left child is the root.
    splits: Pointer
    right_levels: Pointer
    leaf_values: Pointer
    #: The features that this tree uses each have a slot.
    slot_of: Pointer
    slot_features: Pointer
    slot_gains: Pointer


class Walks(NamedTuple):
    """Scratch for sending the out-of-bag rows down a tree."""

    rows: Pointer
    #: With a slot's feature permuted, row i takes the value of `donors[donor_starts[slot] + i]`.
    donors: Pointer
    donor_starts: Pointer
    positions: Pointer
    moving: Pointer
    #: Where a donor turned the other way in the last step, as `permutation.py` packs it.
    forks: Pointer
    diverged: Pointer
    detours: Pointer
    losses: Pointer
    #: By slot, then by class if MDA is wanted by class.
    loss_rises: Pointer
    class_sizes: Pointer


DETOUR_FIELDS = 5


@inlined
def make_item(row: int, weight: int, label: int) -> int:
    return row | weight << 32 | label << 44


@inlined
def row_of(item: int) -> int:
    return item & 0xFFFFFFFF


@inlined
def weight_of(item: int) -> int:
    return item >> 32 & 0xFFF


@inlined
def class_of(item: int) -> int:
    return item >> 44


def _aligned_zeros(size: int, dtype: type) -> np.ndarray:
    """Starting on a cache line, with room for a vector past the end."""
    array: np.ndarray = np.zeros(size + 2 * _PADDING, dtype)
    return array[-array.ctypes.data % 64 // array.itemsize :]


def new_search(data: Data, n_rows: int) -> Search:
    span = int(np.abs(data.spans).max())
    planes = max((data.n_classes + 1) // 2, 2)
    bank = -(-max(span, RANDOM_SUBSETS) // _PADDING) * _PADDING
    banks = 2 * PAIRWISE_BANK + 2 * bank
    words = max(span // 64, n_rows) + 2
    return Search(
        stream=np.zeros(1, np.int64),
        deck=np.arange(data.n_features, dtype=np.int32),
        dealt=np.empty(data.mtry, np.int32),
        candidates=np.empty(GROUP, np.int64),
        narrow=_aligned_zeros(n_rows, np.int16),
        wide=_aligned_zeros(2 * n_rows, np.int64),
        running_draws=_aligned_zeros(16, np.int32),
        class_ends=np.zeros(data.n_classes + 3, np.int64),
        class_totals=np.zeros(data.n_classes + 3, np.int64),
        tables=_aligned_zeros(GROUP * planes * (span + 8), np.int64),
        ordered_table=_aligned_zeros(2 * (span + 8), np.int64),
        left=_aligned_zeros(8 * planes, np.int64),
        keys=np.empty(n_rows, np.int64),
        bitmap=np.zeros(words, np.int64),
        ones_before=np.empty(words, np.int64),
        cuts=_aligned_zeros(banks, np.uint32 if data.codes.itemsize > 2 else np.uint16),
        scores=_aligned_zeros(banks, np.float64),
        group_scores=np.empty(GROUP),
        bank=bank,
    )


def most_slots(data: Data, n_rows: int) -> int:
    return min(data.n_features, n_rows)


def new_tree(data: Data, n_rows: int) -> Tree:
    nodes = n_rows + 1
    level_words = -(int(min(data.spans.min(), 0)) // 64)
    return Tree(
        items=_aligned_zeros(3 * nodes, np.int64),
        item_room=2 * n_rows,
        open_nodes=np.empty(3 * nodes, np.int64),
        splits=np.empty(SPLIT_FIELDS * nodes, np.int32),
        right_levels=np.zeros(1 + nodes * level_words, np.int64),
        leaf_values=np.empty(nodes),
        slot_of=np.full(data.n_features, -1, np.int32),
        slot_features=np.empty(nodes, np.int32),
        slot_gains=np.empty(nodes),
    )


def new_walks(data: Data, n_rows: int, conditional: bool) -> Walks:
    slots = most_slots(data, n_rows)
    classes = max(data.n_classes, 1)
    # A row leaves its own path at most once for each feature.
    detours = min(BATCH, n_rows) * slots + 1
    return Walks(
        rows=np.empty(n_rows + 1, np.int32),
        donors=np.empty(n_rows * max(slots * conditional, 2), np.int32),
        donor_starts=np.empty(slots, np.int64),
        positions=np.empty(BATCH, np.int32),
        moving=np.empty(detours + BATCH, np.int32),
        forks=np.empty(BATCH + 1, np.int64),
        diverged=np.zeros(BATCH * slots, np.uint8),
        detours=np.empty(DETOUR_FIELDS * detours, np.int32),
        losses=np.empty(BATCH),
        loss_rises=np.empty(slots * classes),
        class_sizes=np.empty(classes, np.int64),
    )
