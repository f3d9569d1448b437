"""How much worse a tree predicts its out-of-bag rows when one feature is permuted.

A row is walked once. Only where its donor's value would turn the other way does a detour start.
Rows and detours advance a step at a time in flat lists, so no load waits for the one before.
"""

import numpy as np

from vimstab.forest.kernels.random import below_at, shuffle_into
from vimstab.forest.kernels.simd.instructions import either, signed
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.tree import goes_right
from vimstab.forest.kernels.workspace import (
    BATCH,
    DETOUR_FIELDS,
    GINI,
    LEFT,
    SLOT,
    Data,
    Tree,
    Walks,
)
from vimstab.jit import inlined, not_inlined

#: A detour's fields: where it has got to, the slot permuted, its row and donor, its member.
POSITION, PERMUTED, _ROW, _DONOR, MEMBER = range(DETOUR_FIELDS)


@inlined
def draw_donors(walks: Walks, n_rows: int, n_slots: int, key: int) -> None:
    """Give each feature the tree's one shuffle, rotated by a draw of its own.

    Each feature's permutation is uniform, and any two features' donors are independent. So the
    scores have the means, variances and covariances that separate shuffles would give.
    """
    shuffle_into(walks.donors, walks.rows, n_rows, key)
    for at in range(n_rows):
        walks.donors[n_rows + at] = walks.donors[at]
    for slot in range(n_slots):
        walks.donor_starts[slot] = below_at(key, n_rows + slot, n_rows)


@inlined
def count_classes(data: Data, walks: Walks, n_rows: int) -> None:
    """Rows come in order of class, so each class's end is found by bisection."""
    start = 0
    for label in range(data.n_classes):
        end, width = 0, n_rows
        while width > 1:
            half = width >> 1
            end = either(data.response[walks.rows[end + half]] <= label, end + half, end)
            width -= half
        end += data.response[walks.rows[end]] <= label
        walks.class_sizes[label], start = end - start, end


@inlined
def walk_to_leaves(data: Data, tree: Tree, walks: Walks, rows: Pointer, count: int) -> None:
    """Send rows to their leaves, which end up in `positions`."""
    n_moving = _start_at_root(tree, walks, count)
    while n_moving:
        still_moving = 0
        for at in range(n_moving):
            member = walks.moving[at]
            record = advanced(tree.splits, walks.positions[member])
            child = record[goes_right(data, tree, record, rows[member])]
            walks.positions[member], walks.moving[still_moving] = child, member
            still_moving += child > 0
        n_moving = still_moving


@inlined
def _start_at_root(tree: Tree, walks: Walks, count: int) -> int:
    root = tree.splits[LEFT]
    for member in range(count):
        walks.positions[member], walks.moving[member] = root, member
    return count if root > 0 else 0


@not_inlined
def walk_batch(data: Data, tree: Tree, walks: Walks, first: int, count: int) -> int:
    """As `walk_to_leaves`, noting where donors turn the other way; return the number of detours."""
    rows, donors = advanced(walks.rows, first), advanced(walks.donors, first)
    n_moving, n_detours = _start_at_root(tree, walks, count), 0
    while n_moving:
        still_moving = n_forks = 0
        for at in range(n_moving):
            member = walks.moving[at]
            record = advanced(tree.splits, walks.positions[member])
            slot = record[SLOT]
            own = goes_right(data, tree, record, rows[member])
            donated = goes_right(data, tree, record, donors[walks.donor_starts[slot] + member])
            child = record[own]
            walks.forks[n_forks] = record[donated] << 32 | slot * BATCH + member
            n_forks += own ^ donated
            walks.positions[member], walks.moving[still_moving] = child, member
            still_moving += child > 0
        n_moving, n_detours = still_moving, _start_detours(walks, rows, donors, n_forks, n_detours)
    return n_detours


@inlined
def _start_detours(
    walks: Walks, rows: Pointer, donors: Pointer, n_forks: int, n_detours: int
) -> int:
    """Only a row's first fork on a feature counts: its detour never reaches the later ones."""
    for at in range(n_forks):
        cell = walks.forks[at] & 0xFFFFFFFF
        slot, member = cell // BATCH, cell % BATCH
        detour = advanced(walks.detours, DETOUR_FIELDS * n_detours)
        detour[POSITION], detour[PERMUTED], detour[MEMBER] = walks.forks[at] >> 32, slot, member
        detour[_ROW], detour[_DONOR] = rows[member], donors[walks.donor_starts[slot] + member]
        n_detours += 1 - signed(walks.diverged[cell])
        walks.diverged[cell] = 1
    return n_detours


@inlined
def finish_detours(data: Data, tree: Tree, walks: Walks, n_detours: int) -> None:
    n_moving = 0
    for at in range(0, DETOUR_FIELDS * n_detours, DETOUR_FIELDS):
        walks.moving[n_moving] = at
        n_moving += walks.detours[at + POSITION] > 0
    while n_moving:
        still_moving = 0
        for at in range(n_moving):
            start = walks.moving[at]
            detour = advanced(walks.detours, start)
            record = advanced(tree.splits, detour[POSITION])
            # _DONOR follows _ROW, so this picks the donor on the permuted feature with no branch.
            row = detour[_ROW + (record[SLOT] == detour[PERMUTED])]
            child = record[goes_right(data, tree, record, row)]
            detour[POSITION], walks.moving[still_moving] = child, start
            still_moving += child > 0
        n_moving = still_moving


@inlined
def add_loss_rises(
    data: Data, tree: Tree, walks: Walks, first: int, count: int, n_detours: int, columns: int
) -> None:
    """Add each detour's loss, less its row's own, to `loss_rises` (`columns` for each slot)."""
    for member in range(count):
        walks.losses[member] = _loss(
            data, tree, walks.rows[first + member], walks.positions[member]
        )
    for at in range(n_detours):
        detour = advanced(walks.detours, DETOUR_FIELDS * at)
        slot, row, member = detour[PERMUTED], detour[_ROW], detour[MEMBER]
        cell = slot * columns + (data.response[row] if columns > 1 else 0)
        walks.loss_rises[cell] += _loss(data, tree, row, detour[POSITION]) - walks.losses[member]
        walks.diverged[slot * BATCH + member] = 0


@inlined
def _loss(data: Data, tree: Tree, row: int, position: int) -> float:
    error = tree.leaf_values[~position] - data.response[row]
    return min(error * error, 1.0 if data.criterion == GINI else np.inf)
