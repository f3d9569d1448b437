"""Donors for conditional permutation (Strobl et al. 2008, as Debeer and Strobl 2020 revised it).

A feature is permuted only among rows that the tree's cuts do not tell apart on the features
associated with it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from vimstab.forest.draws import shuffle_into, word_at
from vimstab.forest.machine import Pointer, advanced
from vimstab.forest.tree import goes_right
from vimstab.forest.workspace import SLOT, SPLIT_FIELDS, Data, Tree, Walks, most_slots
from vimstab.jit import inlined

_TABLED_DEGREES = 1024
_NORMAL_95 = 1.6448536269514722


class Grid(NamedTuple):
    #: By slot and out-of-bag row, the row's bin among that feature's cuts.
    bins: Pointer
    bin_sizes: Pointer
    n_bins: Pointer
    associated: Pointer
    cells: Pointer
    keys: Pointer
    order: Pointer
    shuffled: Pointer
    starts: Pointer
    counts: Pointer
    #: The χ² statistic that has p = 0.05, by degrees of freedom.
    critical: Pointer


@cache
def _critical_values() -> np.ndarray:
    from scipy.special import chdtri

    return chdtri(np.arange(_TABLED_DEGREES), 0.05)


def new_grid(data: Data, n_rows: int, wanted: bool) -> Grid:
    slots, rows = (most_slots(data, n_rows), n_rows + 2) if wanted else (0, 0)
    return Grid(
        bins=np.empty(slots * rows, np.int32),
        bin_sizes=np.empty(slots * rows, np.int32),
        n_bins=np.empty(slots, np.int64),
        associated=np.empty(slots * slots, np.uint8),
        cells=np.empty(rows, np.int32),
        keys=np.empty(rows, np.int32),
        order=np.empty(rows, np.int32),
        shuffled=np.empty(rows, np.int32),
        starts=np.empty(rows, np.int32),
        counts=np.zeros(rows, np.int32),
        critical=_critical_values() if wanted else np.empty(0),
    )


@inlined
def draw_conditional_donors(
    data: Data, tree: Tree, walks: Walks, grid: Grid, shape: tuple[int, int, int], key: int
) -> None:
    _, n_slots, n_rows = shape
    _bin_at_cuts(data, tree, walks, grid, shape)
    for slot in range(n_slots):
        _sort_by(grid, advanced(grid.bins, slot * n_rows), grid.n_bins[slot], n_rows)
        grid.associated[slot * n_slots + slot] = False
        for other in range(slot):
            linked = _are_associated(grid, slot, other, n_rows)
            grid.associated[slot * n_slots + other] = linked
            grid.associated[other * n_slots + slot] = linked
    for slot in range(n_slots):
        n_cells = 1
        for at in range(n_rows):
            grid.cells[at] = 0
        for other in range(n_slots):
            if grid.associated[slot * n_slots + other] and n_cells < n_rows:
                n_cells = _cross(
                    grid, grid.cells, n_cells, advanced(grid.bins, other * n_rows), n_rows
                )
        _sort_by(grid, grid.cells, n_cells, n_rows)
        for cell in range(n_cells):
            start, size = grid.starts[cell], grid.starts[cell + 1] - grid.starts[cell]
            cell_key = word_at(key, slot * n_rows + cell)
            shuffle_into(
                advanced(grid.shuffled, start), advanced(grid.order, start), size, cell_key
            )
        walks.donor_starts[slot] = slot * n_rows
        for at in range(n_rows):
            walks.donors[slot * n_rows + grid.order[at]] = walks.rows[grid.shuffled[at]]


@inlined
def _bin_at_cuts(
    data: Data, tree: Tree, walks: Walks, grid: Grid, shape: tuple[int, int, int]
) -> None:
    """Two rows share a bin if every split on the feature sends them the same way."""
    n_splits, n_slots, n_rows = shape
    for at in range(n_slots * n_rows):
        grid.bins[at] = grid.bin_sizes[at] = 0
    for slot in range(n_slots):
        grid.n_bins[slot] = 1
    for split in range(1, n_splits + 1):
        record = advanced(tree.splits, SPLIT_FIELDS * split)
        slot = record[SLOT]
        for at in range(n_rows):
            grid.keys[at] = goes_right(data, tree, record, walks.rows[at])
        bins = advanced(grid.bins, slot * n_rows)
        grid.n_bins[slot] = _cross(grid, bins, grid.n_bins[slot], grid.keys, n_rows)
    for slot in range(n_slots):
        for at in range(n_rows):
            grid.bin_sizes[slot * n_rows + grid.bins[slot * n_rows + at]] += 1


@inlined
def _sort_by(grid: Grid, cells: Pointer, n_cells: int, n_rows: int) -> None:
    """List the rows cell by cell in `order`, each cell's from `starts[cell]`."""
    for cell in range(n_cells + 2):
        grid.starts[cell] = 0
    for at in range(n_rows):
        grid.starts[cells[at] + 2] += 1
    for cell in range(n_cells):
        grid.starts[cell + 2] += grid.starts[cell + 1]
    for at in range(n_rows):
        grid.order[grid.starts[cells[at] + 1]] = at
        grid.starts[cells[at] + 1] += 1


@inlined
def _cross(grid: Grid, cells: Pointer, n_cells: int, bins: Pointer, n_rows: int) -> int:
    """Divide `cells` in place by `bins`; return how many are occupied."""
    _sort_by(grid, cells, n_cells, n_rows)
    newest_cell, made = grid.counts, 0
    for cell in range(n_cells):
        made_before = made
        for at in range(grid.starts[cell], grid.starts[cell + 1]):
            row = grid.order[at]
            if newest_cell[bins[row]] <= made_before:
                made += 1
                newest_cell[bins[row]] = made
            cells[row] = newest_cell[bins[row]] - 1
    for at in range(n_rows):
        newest_cell[bins[at]] = 0
    return made


@inlined
def _are_associated(grid: Grid, slot: int, other: int, n_rows: int) -> bool:
    """Pearson's χ², as n·(Σ count² / (row total · column total) − 1), on rows sorted by slot."""
    degrees = (grid.n_bins[slot] - 1) * (grid.n_bins[other] - 1)
    if degrees == 0:
        return False
    bins, sizes = advanced(grid.bins, other * n_rows), advanced(grid.bin_sizes, other * n_rows)
    total = 0.0
    for cell in range(grid.n_bins[slot]):
        start, end = grid.starts[cell], grid.starts[cell + 1]
        squares = 0.0
        for at in range(start, end):
            column = bins[grid.order[at]]
            squares += (2 * grid.counts[column] + 1) / sizes[column]
            grid.counts[column] += 1
        for at in range(start, end):
            grid.counts[bins[grid.order[at]]] = 0
        total += squares / (end - start)
    return n_rows * (total - 1) > _critical_value(grid, degrees)


@inlined
def _critical_value(grid: Grid, degrees: int) -> float:
    if degrees < _TABLED_DEGREES:
        return grid.critical[degrees]
    spread = 2 / (9 * degrees)  # Wilson and Hilferty 1931
    root = 1 - spread + _NORMAL_95 * np.sqrt(spread)
    return degrees * root * root * root
