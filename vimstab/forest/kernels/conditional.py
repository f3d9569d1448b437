"""Donors for conditional permutation (Strobl et al. 2008, as Debeer and Strobl 2020 revised it).

A feature is permuted only among rows that the tree's cuts do not tell apart on the features
associated with it.
"""

import numpy as np

from vimstab.forest.kernels.binning import (
    FEW_BINS,
    TABLED_DEGREES,
    Conditioning,
    bin_at_cuts,
    members_of,
)
from vimstab.forest.kernels.random import shuffle_into, word_at
from vimstab.forest.kernels.simd.instructions import count_ones
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.workspace import Data, Tree, Walks
from vimstab.jit import inlined

_NORMAL_95 = 1.6448536269514722


@inlined
def draw_conditional_donors(
    data: Data,
    tree: Tree,
    walks: Walks,
    scratch: Conditioning,
    shape: tuple[int, int, int],
    key: int,
) -> None:
    _, n_slots, n_rows = shape
    bin_at_cuts(data, tree, walks, scratch, shape)
    for slot in range(n_slots):
        _sort_by(
            scratch,
            advanced(scratch.bins, slot * n_rows),
            scratch.n_bins[slot],
            n_rows,
        )
        scratch.associated[slot * n_slots + slot] = False
        for other in range(slot):
            linked = _are_associated(scratch, slot, other, n_rows)
            scratch.associated[slot * n_slots + other] = linked
            scratch.associated[other * n_slots + slot] = linked
    for slot in range(n_slots):
        n_cells = 1
        for at in range(n_rows):
            scratch.cells[at] = 0
        for other in range(n_slots):
            if scratch.associated[slot * n_slots + other] and n_cells < n_rows:
                n_cells = _cross(
                    scratch,
                    scratch.cells,
                    n_cells,
                    advanced(scratch.bins, other * n_rows),
                    n_rows,
                )
        _sort_by(scratch, scratch.cells, n_cells, n_rows)
        for cell in range(n_cells):
            start, size = (
                scratch.starts[cell],
                scratch.starts[cell + 1] - scratch.starts[cell],
            )
            cell_key = word_at(key, slot * n_rows + cell)
            shuffle_into(
                advanced(scratch.shuffled, start),
                advanced(scratch.order, start),
                size,
                cell_key,
            )
        walks.donor_starts[slot] = slot * n_rows
        for at in range(n_rows):
            walks.donors[slot * n_rows + scratch.order[at]] = walks.rows[scratch.shuffled[at]]


@inlined
def _sort_by(scratch: Conditioning, cells: Pointer, n_cells: int, n_rows: int) -> None:
    """List the rows cell by cell in `order`, each cell's from `starts[cell]`."""
    for cell in range(n_cells + 2):
        scratch.starts[cell] = 0
    for at in range(n_rows):
        scratch.starts[cells[at] + 2] += 1
    for cell in range(n_cells):
        scratch.starts[cell + 2] += scratch.starts[cell + 1]
    for at in range(n_rows):
        scratch.order[scratch.starts[cells[at] + 1]] = at
        scratch.starts[cells[at] + 1] += 1


@inlined
def _cross(scratch: Conditioning, cells: Pointer, n_cells: int, bins: Pointer, n_rows: int) -> int:
    """Divide `cells` in place by `bins`; return how many are occupied."""
    _sort_by(scratch, cells, n_cells, n_rows)
    newest_cell, made = scratch.counts, 0
    for cell in range(n_cells):
        made_before = made
        for at in range(scratch.starts[cell], scratch.starts[cell + 1]):
            row = scratch.order[at]
            if newest_cell[bins[row]] <= made_before:
                made += 1
                newest_cell[bins[row]] = made
            cells[row] = newest_cell[bins[row]] - 1
    for at in range(n_rows):
        newest_cell[bins[at]] = 0
    return made


@inlined
def _are_associated(scratch: Conditioning, slot: int, other: int, n_rows: int) -> bool:
    """Pearson's χ², as n·(Σ count² / (row total · column total) − 1)."""
    degrees = (scratch.n_bins[slot] - 1) * (scratch.n_bins[other] - 1)
    if degrees == 0:
        return False
    if max(scratch.n_bins[slot], scratch.n_bins[other]) <= FEW_BINS:
        total = _squares_by_bits(scratch, slot, other, n_rows)
    else:
        total = _squares_by_rows(scratch, slot, other, n_rows)
    return n_rows * (total - 1) > _critical_value(scratch, degrees)


@inlined
def _squares_by_bits(scratch: Conditioning, slot: int, other: int, n_rows: int) -> float:
    total = 0.0
    for row in range(scratch.n_bins[slot]):
        first, squares = members_of(scratch, slot, row, n_rows), 0.0
        for column in range(scratch.n_bins[other]):
            second, count = members_of(scratch, other, column, n_rows), 0
            for word in range((n_rows + 63) >> 6):
                count += count_ones(first[word] & second[word])
            squares += count * count / scratch.bin_sizes[other * n_rows + column]
        total += squares / scratch.bin_sizes[slot * n_rows + row]
    return total


@inlined
def _squares_by_rows(scratch: Conditioning, slot: int, other: int, n_rows: int) -> float:
    """The rows must be sorted by `slot`."""
    bins, sizes = (
        advanced(scratch.bins, other * n_rows),
        advanced(scratch.bin_sizes, other * n_rows),
    )
    total = 0.0
    for cell in range(scratch.n_bins[slot]):
        start, end = scratch.starts[cell], scratch.starts[cell + 1]
        squares = 0.0
        for at in range(start, end):
            column = bins[scratch.order[at]]
            squares += (2 * scratch.counts[column] + 1) / sizes[column]
            scratch.counts[column] += 1
        for at in range(start, end):
            scratch.counts[bins[scratch.order[at]]] = 0
        total += squares / (end - start)
    return total


@inlined
def _critical_value(scratch: Conditioning, degrees: int) -> float:
    if degrees < TABLED_DEGREES:
        return scratch.critical[degrees]
    spread = 2 / (9 * degrees)  # Wilson and Hilferty 1931
    root = 1 - spread + _NORMAL_95 * np.sqrt(spread)
    return degrees * root * root * root
