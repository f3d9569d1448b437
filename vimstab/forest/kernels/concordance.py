"""How far a survival tree's out-of-bag Harrell's C falls when one feature is permuted.

Two rows are comparable if the one with the lower time code had the event. With S the sum, over such
pairs, of the sign of that row's risk less the other's, C is 1/2 + S / (2 · pairs).
"""

from typing import NamedTuple

import numpy as np

from vimstab.forest.kernels.permutation import MEMBER, PERMUTED, POSITION
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.vectors import full, load, sum_of_lanes, where
from vimstab.forest.kernels.sorting import shell_sort
from vimstab.forest.kernels.workspace import (
    BATCH,
    DETOUR_FIELDS,
    LOG_RANK,
    Data,
    Tree,
    Walks,
    most_slots,
)
from vimstab.jit import inlined

#: Moves held at once. A tree with room for more is scored a window of slots at a time.
_MOST_MOVES = 1 << 23
#: With more rows moved than this, counting every pair afresh beats recounting theirs.
_MOST_RECOUNTS = 128
_LANES = 16


class Risks(NamedTuple):
    """Scratch for one tree's concordance. Rows are the out-of-bag ones, in order of time."""

    #: The leaves' risks, sorted.
    sorted_risks: Pointer
    #: The leaves in that order.
    sorted_leaves: Pointer
    #: Per leaf, the rank of its risk; equal risks share one.
    leaf_ranks: Pointer
    #: Per row, its time code.
    codes: Pointer
    #: Per row, the rank of its risk with nothing permuted.
    ranks: Pointer
    #: The same with one feature permuted.
    permuted: Pointer
    #: Per slot of the window, room for every row: the rows whose rank changes, as row << 32 | rank.
    moves: Pointer
    #: The length of `moves`.
    move_room: int
    #: Per slot of the window, its number of moves.
    n_moves: Pointer
    #: For `sum_signs`.
    counts: Pointer


def new_risks(data: Data, n_rows: int) -> Risks:
    n_rows *= data.criterion == LOG_RANK
    slots = most_slots(data, n_rows)
    move_room = min(n_rows * slots, max(_MOST_MOVES, n_rows))
    codes, ranks, permuted = np.zeros((3, n_rows + _LANES), np.int32)
    return Risks(
        sorted_risks=np.empty(n_rows),
        sorted_leaves=np.empty(n_rows, np.int64),
        leaf_ranks=np.empty(n_rows, np.int32),
        codes=codes,
        ranks=ranks,
        permuted=permuted,
        moves=np.empty(move_room + 1, np.int64),
        move_room=move_room,
        n_moves=np.zeros(slots, np.int64),
        counts=np.empty(2 * n_rows + 2, np.int32),
    )


@inlined
def rank_leaves(tree: Tree, risks: Risks, n_leaves: int) -> None:
    for leaf in range(n_leaves):
        risks.sorted_risks[leaf], risks.sorted_leaves[leaf] = tree.leaf_values[leaf], leaf
    shell_sort(risks.sorted_risks, risks.sorted_leaves, n_leaves)
    rank = 0
    for at in range(n_leaves):
        rank += risks.sorted_risks[at] > risks.sorted_risks[max(at - 1, 0)]
        risks.leaf_ranks[risks.sorted_leaves[at]] = rank


@inlined
def note_moves(
    data: Data,
    walks: Walks,
    risks: Risks,
    batch: tuple[int, int, int],
    window: tuple[int, int],
    n_rows: int,
) -> None:
    """Keep the ranks that a batch of rows reached, and those that its detours did."""
    first, count, n_detours = batch
    for member in range(count):
        risks.codes[first + member] = data.response[walks.rows[first + member]]
        risks.ranks[first + member] = risks.leaf_ranks[~walks.positions[member]]
    for at in range(n_detours):
        detour = advanced(walks.detours, DETOUR_FIELDS * at)
        slot, row = detour[PERMUTED], first + detour[MEMBER]
        walks.diverged[slot * BATCH + detour[MEMBER]] = 0
        if window[0] <= slot < window[1]:
            place, rank = slot - window[0], risks.leaf_ranks[~detour[POSITION]]
            risks.moves[place * n_rows + risks.n_moves[place]] = row << 32 | rank
            risks.n_moves[place] += rank != risks.ranks[row]


@inlined
def set_concordance_drops(
    walks: Walks, risks: Risks, window: tuple[int, int], n_rows: int, n_leaves: int
) -> None:
    """Set `loss_rises` to the drop in C times the rows, as a sum of rows' losses would be."""
    signs, pairs = sum_signs(risks.codes, risks.ranks, n_rows, risks.counts, n_leaves)
    for place in range(window[1] - window[0]):
        moves, n_moves = advanced(risks.moves, place * n_rows), risks.n_moves[place]
        risks.n_moves[place] = change = 0
        for row in range(n_rows):
            risks.permuted[row] = risks.ranks[row]
        for at in range(n_moves):
            row, rank = moves[at] >> 32, moves[at] & 0xFFFFFFFF
            if n_moves <= _MOST_RECOUNTS:
                change += _change_in_signs(risks, n_rows, row, rank)
            risks.permuted[row] = rank
        if n_moves > _MOST_RECOUNTS:
            recounted, _ = sum_signs(risks.codes, risks.permuted, n_rows, risks.counts, n_leaves)
            change = recounted - signs
        walks.loss_rises[window[0] + place] = -change / (2 * max(pairs, 1)) * n_rows


@inlined
def _change_in_signs(risks: Risks, n_rows: int, row: int, rank: int) -> int:
    """What S gains if one row takes another rank, with the others as they now stand."""
    code, old = risks.codes[row], risks.permuted[row]
    zero, one = full(_LANES, np.int32(0)), full(_LANES, np.int32(1))
    # Padding with the row's own code, which is comparable with nothing.
    for at in range(n_rows, n_rows + _LANES):
        risks.codes[at] = code
    total = zero
    for at in range(0, n_rows, _LANES):
        codes, others = load(risks.codes, at, _LANES), load(risks.permuted, at, _LANES)
        rise = where(rank > others, one, zero) - where(others > rank, one, zero)
        rise = rise - where(old > others, one, zero) + where(others > old, one, zero)
        total = where((codes > code) & (one > (code & 1)), total + rise, total)
        total = where((code > codes) & ((codes & 1) == 0), total - rise, total)
    return sum_of_lanes(total)


@inlined
def sum_signs(
    codes: Pointer, ranks: Pointer, n_rows: int, counts: Pointer, n_ranks: int
) -> tuple[int, int]:
    """S and the comparable pairs, for rows in order of time. `counts` has 2 · n_ranks + 1 places.

    Later rows are counted by rank, and again in a Fenwick tree that follows those counts.
    """
    for at in range(2 * n_ranks + 1):
        counts[at] = 0
    signs = pairs = 0
    end = n_rows
    while end:
        start = end - 1
        while start and codes[start - 1] == codes[start]:
            start -= 1
        if codes[start] & 1 == 0:
            for row in range(start, end):
                lower, node = 0, ranks[row]
                while node:
                    lower += counts[n_ranks + node]
                    node &= node - 1
                signs += 2 * lower + counts[ranks[row]] - (n_rows - end)
            pairs += (end - start) * (n_rows - end)
        for row in range(start, end):
            counts[ranks[row]] += 1
            node = ranks[row] + 1
            while node <= n_ranks:
                counts[n_ranks + node] += 1
                node += node & -node
        end = start
    return signs, pairs
