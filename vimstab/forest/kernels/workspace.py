"""The arrays that kernels read and reuse. A tree allocates nothing and inherits nothing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vimstab.forest.kernels.simd.pointers import Pointer
from vimstab.forest.kernels.simd.transposing import FEWEST_ROWS, ROW_BYTES
from vimstab.jit import inlined

#: Candidates are scored this many at a time.
GROUP = 4
#: The largest node, in distinct rows and in draws, that is split by comparing pairs of rows.
PAIRWISE_ROWS, PAIRWISE_WEIGHT = 128, 255
PAIRWISE_BUFFER = GROUP * PAIRWISE_ROWS
RANDOM_SUBSETS = 512
#: The screen takes this many candidates at a time, in nodes of up to so many draws.
SCREEN_LANES, SCREEN_WEIGHT = 16, 4095
#: Out-of-bag rows go down a tree this many at a time.
BATCH = 256
_PADDING = 64
#: The upper half of an item has its draws in this many bits, and its class above them.
WEIGHT_BITS = 12

#: The criteria, each a file under `criteria/`.
GINI, VARIANCE, LOG_RANK = range(3)
#: The ways to count a candidate's rows, and to search a categorical one's levels.
ROUTES = range(11)
PAIRS, GROUP_TABLES, ONE_TABLE, LOCAL_RANKS, LOCAL_RANKS_TWICE, BITS = ROUTES[:6]
SCREEN_TABLES, SCREEN_PAIRS, TWO_ROWS, SORTED_LEVELS, LEVEL_SUBSETS = ROUTES[6:]


class Data(NamedTuple):
    """What a forest learns from. Kernels only read it."""

    #: Each cell's rank among its feature's values, a feature after another; see `cells.py`.
    codes: Pointer
    #: None, or if `codes` are the words of `PackedCodes`, its keys.
    packing: Pointer
    #: Each feature's distinct values, rising, a feature after another.
    values: Pointer
    #: Per feature, where its `values` start.
    offsets: Pointer
    #: Per feature, its number of distinct values; negated if they are unordered levels.
    spans: Pointer
    #: Per row of `codes`, its outcome as a whole number; see `response.py`.
    response: Pointer
    #: From one feature's `codes` to the next's.
    stride: int
    #: In `codes`, whether or not the forest learns from them.
    n_rows: int
    #: A cache line of `codes` holds two to this power of rows.
    line_shift: int
    #: Shadows included.
    n_features: int
    #: GINI, VARIANCE or LOG_RANK.
    criterion: int
    #: 0 where the outcome has none.
    n_classes: int
    #: Distinct times of events among the training rows; 0 but in survival.
    n_event_times: int
    #: Whether any span is negative.
    has_levels: bool
    #: Candidates at each node.
    mtry: int
    #: Nodes no larger are leaves.
    nodesize: int
    #: Candidates are drawn this far ahead of their scoring, to hide the wait for memory.
    lookahead: int
    #: The usual largest span among SCREEN_LANES features; 0 if nothing is to be screened.
    screened_span: int
    #: The features' mean span.
    mean_span: int


class Search(NamedTuple):
    """Scratch for the search of one node."""

    #: One word: the state of the tree's random stream.
    stream: Pointer
    #: Every feature in order, but for the swaps that draw a node's candidates, which are undone.
    feature_order: Pointer
    #: For each candidate so far, the place in `feature_order` that it came from.
    swapped: Pointer
    #: The features drawn so far.
    candidates: Pointer
    #: The cache lines to fetch of each one's codes.
    lines: Pointer
    #: Those that passed the screen.
    shortlist: Pointer
    #: What each of the node's rows adds to `rough_tables`.
    rough_amounts: Pointer
    #: The screen's sums by plane, rank and candidate. All zero between batches.
    rough_tables: Pointer
    #: By plane and candidate, their running totals.
    rough_left: Pointer
    #: By plane, minus twice its two classes' totals, in the halves of a lane.
    rough_totals: Pointer
    #: Each candidate's best score in the screen.
    rough_scores: Pointer
    #: Whether the screen may go by pairs.
    screens_pairs: bool
    #: For that, by row of `codes`, its rank in each of 16 candidates. None unless codes are bytes.
    ranks_by_row: Pointer
    #: The same for each of the node's rows, less 128; then the cuts to try, if they are fewer.
    byte_ranks: Pointer
    #: Each of their draws, 16 times over.
    byte_draws: Pointer
    #: The lines of the node's masks that are not empty; see `splits/bits.py`.
    masks: Pointer
    #: For each of those lines, the first word of a column that it covers.
    mask_words: Pointer
    #: Per mask, where its lines end.
    mask_ends: Pointer
    #: What each of the node's rows adds to its plane, in 16 bits, twice. For classes only.
    narrow: Pointer
    #: The same in 64 bits, for every criterion.
    wide: Pointer
    #: The plane that each counts in. For classes only.
    planes: Pointer
    #: Running sums of the draws of 16 rows.
    running_draws: Pointer
    #: Where each of the node's classes ends among its rows, after a 0.
    class_ends: Pointer
    #: The draws of each of the node's classes.
    class_totals: Pointer
    #: Sums by candidate, plane and rank. All zero between candidates.
    tables: Pointer
    #: One candidate's table, with its levels sorted.
    ordered_table: Pointer
    #: By plane, the sums of the left sides of eight cuts; or 16 rows' amounts, sorted.
    left: Pointer
    #: Per row of the node, its rank among those that the node has; or sort keys for levels.
    keys: Pointer
    #: A bit for each rank or level that the node has. All zero between uses.
    bitmap: Pointer
    #: Per word of `bitmap`, the bits set in earlier words.
    ones_before: Pointer
    #: The rank or level that each position of `scores` stands for.
    cuts: Pointer
    #: Two pairwise buffers of scores, then two of tables'. The best candidate's is kept.
    scores: Pointer
    #: The best score of each candidate in the group, by the pairwise route.
    group_scores: Pointer
    #: The length of a table's buffer.
    buffer_size: int
    #: 1 for each of ROUTES that has run, so that a test can tell what it tested.
    routes_run: Pointer


#: A child is a position: where a split's record starts, or the complement of a leaf's number.
#: LEVELS is the first of the split's words in `right_levels`, or 0 for a numeric split.
SPLIT_FIELDS = 6
LEFT, RIGHT, FEATURE, CUT, SLOT, LEVELS = range(SPLIT_FIELDS)


class Tree(NamedTuple):
    """The tree being grown."""

    #: The bag, a row an item (see `make_item`), then each open node's share of it.
    items: Pointer
    #: No node starts a share that would end past this.
    item_room: int
    #: A stack of nodes still to grow: the start and end of their items, and their parent's link.
    open_nodes: Pointer
    #: A record of SPLIT_FIELDS for each split, after one whose left child is the root.
    splits: Pointer
    #: Per numeric split, the least rank on its right among the bag's rows.
    ranks_above: Pointer
    #: For each categorical split, a bit for each level that goes right.
    right_levels: Pointer
    #: Each leaf's prediction.
    leaf_values: Pointer
    #: The features that this tree uses each have a slot. Per feature, that; -1 between trees.
    slot_of: Pointer
    #: Per slot, its feature. Whole blocks are read, so those past the last hold some feature too.
    slot_features: Pointer
    #: Per slot, the summed gains of its splits.
    slot_gains: Pointer


class Walks(NamedTuple):
    """Scratch for sending the out-of-bag rows down a tree, BATCH at a time."""

    #: The out-of-bag rows.
    rows: Pointer
    #: With a slot's feature permuted, row i takes the value of `donors[donor_starts[slot] + i]`.
    donors: Pointer
    #: Per slot, where its donors start.
    donor_starts: Pointer
    #: Per member of the batch, where it has got to in the tree.
    positions: Pointer
    #: The members, or the detours, that have not reached a leaf.
    moving: Pointer
    #: Where a donor turned the other way in the last step, as `permutation.py` packs it.
    forks: Pointer
    #: By slot and member, 1 if it has a detour. All zero between batches.
    diverged: Pointer
    #: A record of DETOUR_FIELDS for each walk that a permuted value took off its row's path.
    detours: Pointer
    #: Per member, its loss with nothing permuted.
    losses: Pointer
    #: By slot, then by class if MDA is wanted by class.
    loss_rises: Pointer
    #: Per class, its out-of-bag rows.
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
    return item >> 32 & (1 << WEIGHT_BITS) - 1


@inlined
def class_of(item: int) -> int:
    return item >> 44


def aligned(size: int, dtype: type, new: Callable[..., np.ndarray] = np.zeros) -> np.ndarray:
    """Starting on a cache line, with room for a vector past the end."""
    array = new(size + 2 * _PADDING, dtype)
    return array[-array.ctypes.data % 64 // array.itemsize :]


def new_search(data: Data, n_rows: int) -> Search:
    span = int(np.abs(data.spans).max())
    planes = max((data.n_classes + 1) // 2, 2)
    buffer = -(-max(span, RANDOM_SUBSETS) // _PADDING) * _PADDING
    buffers = 2 * PAIRWISE_BUFFER + 2 * buffer
    words = max(span // 64, n_rows) + 2
    screened = data.screened_span > 0
    in_bytes = data.codes.dtype == np.uint8
    pairs = screened and in_bytes and data.criterion == GINI and data.n_rows >= FEWEST_ROWS
    # Signed where ranks leave room, since AVX2 compares unsigned lanes in two steps.
    cut_type = data.codes.dtype.type if data.codes.itemsize in (2, 4) else np.int16
    mask_room = 0 if data.packing is None else WEIGHT_BITS * min(planes * data.stride, 2 * n_rows)
    return Search(
        stream=np.zeros(1, np.int64),
        feature_order=np.arange(data.n_features, dtype=np.int32),
        swapped=np.empty(data.mtry, np.int32),
        candidates=np.zeros(data.mtry + SCREEN_LANES, np.int32),
        lines=np.empty(n_rows, np.int32),
        shortlist=np.zeros(data.mtry + GROUP, np.int32),
        rough_amounts=np.empty(n_rows + SCREEN_LANES, np.int32),
        rough_tables=aligned(screened * planes * (span + 4) * SCREEN_LANES, np.int32),
        rough_left=aligned(planes * SCREEN_LANES, np.int32),
        rough_totals=np.empty(planes, np.int32),
        rough_scores=np.empty(data.mtry + SCREEN_LANES, np.float32),
        screens_pairs=pairs,
        ranks_by_row=aligned(pairs * data.n_rows * SCREEN_LANES, np.uint8) if in_bytes else None,
        byte_ranks=aligned(pairs * 2 * (PAIRWISE_WEIGHT + 1) * SCREEN_LANES, np.int8),
        byte_draws=aligned(pairs * PAIRWISE_WEIGHT * SCREEN_LANES, np.uint8),
        masks=aligned(mask_room, np.int64),
        mask_words=np.empty(mask_room // 8, np.int32),
        mask_ends=np.empty(planes * WEIGHT_BITS, np.int32),
        narrow=aligned(2 * n_rows, np.int16),
        wide=aligned(2 * n_rows, np.int64),
        planes=aligned(n_rows, np.int32),
        running_draws=aligned(16, np.int32),
        class_ends=np.zeros(data.n_classes + 3, np.int64),
        class_totals=np.zeros(data.n_classes + 3, np.int64),
        tables=aligned(GROUP * planes * (span + 8), np.int64),
        ordered_table=aligned(2 * (span + 8), np.int64),
        left=aligned(8 * planes, np.int64),
        keys=np.empty(n_rows, np.int64),
        bitmap=np.zeros(words, np.int64),
        ones_before=np.empty(words, np.int64),
        cuts=aligned(buffers, cut_type),
        scores=aligned(buffers, np.float64),
        group_scores=np.empty(GROUP),
        buffer_size=buffer,
        routes_run=np.zeros(len(ROUTES), np.int32),
    )


def most_slots(data: Data, n_rows: int) -> int:
    return min(data.n_features, n_rows)


def new_tree(data: Data, n_rows: int) -> Tree:
    nodes = n_rows + 1
    level_words = -(int(min(data.spans.min(), 0)) // 64)
    return Tree(
        items=aligned(3 * nodes, np.int64),
        item_room=2 * n_rows,
        open_nodes=np.empty(3 * nodes, np.int64),
        splits=np.empty(SPLIT_FIELDS * nodes, np.int32),
        ranks_above=np.empty(nodes, np.int32),
        right_levels=np.zeros(1 + nodes * level_words, np.int64),
        leaf_values=np.empty(nodes),
        slot_of=np.full(data.n_features, -1, np.int32),
        slot_features=np.zeros(nodes + ROW_BYTES, np.int32),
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
