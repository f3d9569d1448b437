"""Donors for conditional permutation (Strobl et al. 2008, as Debeer and Strobl 2020 revised it).

A feature is permuted only among rows that the tree's cuts do not tell apart on the features
associated with it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from vimstab.forest.kernels.random import shuffle_into, word_at
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.tree import goes_right
from vimstab.forest.kernels.workspace import SLOT, SPLIT_FIELDS, Data, Tree, Walks, most_slots
from vimstab.jit import inlined

_TABLED_DEGREES = 1024
_NORMAL_95 = 1.6448536269514722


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
    #: Per row, the side that one split sends it to.
    keys: Pointer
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

    return chdtri(np.arange(_TABLED_DEGREES), 0.05)


def new_conditioning(data: Data, n_rows: int, wanted: bool) -> Conditioning:
    slots, rows = (most_slots(data, n_rows), n_rows + 2) if wanted else (0, 0)
    return Conditioning(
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
    data: Data,
    tree: Tree,
    walks: Walks,
    conditioning: Conditioning,
    shape: tuple[int, int, int],
    key: int,
) -> None:
    _, n_slots, n_rows = shape
    _bin_at_cuts(data, tree, walks, conditioning, shape)
    for slot in range(n_slots):
        _sort_by(
            conditioning,
            advanced(conditioning.bins, slot * n_rows),
            conditioning.n_bins[slot],
            n_rows,
        )
        conditioning.associated[slot * n_slots + slot] = False
        for other in range(slot):
            linked = _are_associated(conditioning, slot, other, n_rows)
            conditioning.associated[slot * n_slots + other] = linked
            conditioning.associated[other * n_slots + slot] = linked
    for slot in range(n_slots):
        n_cells = 1
        for at in range(n_rows):
            conditioning.cells[at] = 0
        for other in range(n_slots):
            if conditioning.associated[slot * n_slots + other] and n_cells < n_rows:
                n_cells = _cross(
                    conditioning,
                    conditioning.cells,
                    n_cells,
                    advanced(conditioning.bins, other * n_rows),
                    n_rows,
                )
        _sort_by(conditioning, conditioning.cells, n_cells, n_rows)
        for cell in range(n_cells):
            start, size = (
                conditioning.starts[cell],
                conditioning.starts[cell + 1] - conditioning.starts[cell],
            )
            cell_key = word_at(key, slot * n_rows + cell)
            shuffle_into(
                advanced(conditioning.shuffled, start),
                advanced(conditioning.order, start),
                size,
                cell_key,
            )
        walks.donor_starts[slot] = slot * n_rows
        for at in range(n_rows):
            walks.donors[slot * n_rows + conditioning.order[at]] = walks.rows[
                conditioning.shuffled[at]
            ]


@inlined
def _bin_at_cuts(
    data: Data, tree: Tree, walks: Walks, conditioning: Conditioning, shape: tuple[int, int, int]
) -> None:
    """Two rows share a bin if every split on the feature sends them the same way."""
    n_splits, n_slots, n_rows = shape
    for at in range(n_slots * n_rows):
        conditioning.bins[at] = conditioning.bin_sizes[at] = 0
    for slot in range(n_slots):
        conditioning.n_bins[slot] = 1
    for split in range(1, n_splits + 1):
        record = advanced(tree.splits, SPLIT_FIELDS * split)
        slot = record[SLOT]
        for at in range(n_rows):
            conditioning.keys[at] = goes_right(data, tree, record, walks.rows[at])
        bins = advanced(conditioning.bins, slot * n_rows)
        conditioning.n_bins[slot] = _cross(
            conditioning, bins, conditioning.n_bins[slot], conditioning.keys, n_rows
        )
    for slot in range(n_slots):
        for at in range(n_rows):
            conditioning.bin_sizes[slot * n_rows + conditioning.bins[slot * n_rows + at]] += 1


@inlined
def _sort_by(conditioning: Conditioning, cells: Pointer, n_cells: int, n_rows: int) -> None:
    """List the rows cell by cell in `order`, each cell's from `starts[cell]`."""
    for cell in range(n_cells + 2):
        conditioning.starts[cell] = 0
    for at in range(n_rows):
        conditioning.starts[cells[at] + 2] += 1
    for cell in range(n_cells):
        conditioning.starts[cell + 2] += conditioning.starts[cell + 1]
    for at in range(n_rows):
        conditioning.order[conditioning.starts[cells[at] + 1]] = at
        conditioning.starts[cells[at] + 1] += 1


@inlined
def _cross(
    conditioning: Conditioning, cells: Pointer, n_cells: int, bins: Pointer, n_rows: int
) -> int:
    """Divide `cells` in place by `bins`; return how many are occupied."""
    _sort_by(conditioning, cells, n_cells, n_rows)
    newest_cell, made = conditioning.counts, 0
    for cell in range(n_cells):
        made_before = made
        for at in range(conditioning.starts[cell], conditioning.starts[cell + 1]):
            row = conditioning.order[at]
            if newest_cell[bins[row]] <= made_before:
                made += 1
                newest_cell[bins[row]] = made
            cells[row] = newest_cell[bins[row]] - 1
    for at in range(n_rows):
        newest_cell[bins[at]] = 0
    return made


@inlined
def _are_associated(conditioning: Conditioning, slot: int, other: int, n_rows: int) -> bool:
    """Pearson's χ², as n·(Σ count² / (row total · column total) − 1), on rows sorted by slot."""
    degrees = (conditioning.n_bins[slot] - 1) * (conditioning.n_bins[other] - 1)
    if degrees == 0:
        return False
    bins, sizes = (
        advanced(conditioning.bins, other * n_rows),
        advanced(conditioning.bin_sizes, other * n_rows),
    )
    total = 0.0
    for cell in range(conditioning.n_bins[slot]):
        start, end = conditioning.starts[cell], conditioning.starts[cell + 1]
        squares = 0.0
        for at in range(start, end):
            column = bins[conditioning.order[at]]
            squares += (2 * conditioning.counts[column] + 1) / sizes[column]
            conditioning.counts[column] += 1
        for at in range(start, end):
            conditioning.counts[bins[conditioning.order[at]]] = 0
        total += squares / (end - start)
    return n_rows * (total - 1) > _critical_value(conditioning, degrees)


@inlined
def _critical_value(conditioning: Conditioning, degrees: int) -> float:
    if degrees < _TABLED_DEGREES:
        return conditioning.critical[degrees]
    spread = 2 / (9 * degrees)  # Wilson and Hilferty 1931
    root = 1 - spread + _NORMAL_95 * np.sqrt(spread)
    return degrees * root * root * root
