"""Columns as dense ranks, which is all that a tree needs to know of them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vimstab.datasets.packing import PackedCodes, as_stored, new_words, pack
from vimstab.jit import kernel
from vimstab.pauses import with_pauses

BLOCK_CELLS = 1 << 18
# Whole numbers that span no more than this are ranked through a table, with no sort.
_TABLE_SPAN = 256
_LARGEST_KEY = (1 << 63) - 1
# Smaller tables fit the processor's cache as bytes, and shorter ones would be mostly padding.
_FEWEST_PACKED_CELLS, _FEWEST_PACKED_SAMPLES = 1 << 21, 128


class Columns(NamedTuple):
    """Feature f has the sorted distinct values `values[offsets[f]:offsets[f + 1]]`.

    `codes[f, row]` indexes them, and is one past the last where the cell is missing.
    Codes may be packed, so take them a block of features at a time; see `block_slices`.
    """

    codes: np.ndarray | PackedCodes
    values: np.ndarray
    offsets: np.ndarray
    missing: np.ndarray

    @property
    def n_values(self) -> np.ndarray:
        return np.diff(self.offsets)

    def decode(self, features: np.ndarray) -> np.ndarray:
        """The features' cells as float64, a feature a row, NaN where missing."""
        index = self.codes[features] + self.offsets[features, None]
        observed = index < self.offsets[features + 1, None]
        cells = np.full(index.shape, np.nan)
        cells[observed] = self.values[index[observed]]
        return cells

    def take(self, features: np.ndarray) -> Columns:
        sizes = self.offsets[1:][features] - self.offsets[features]
        offsets = _offsets(sizes)
        values = np.empty(offsets[-1])
        _copy_runs(self.values, self.offsets[features], offsets, values)
        codes = (
            self.codes.take(features)
            if isinstance(self.codes, PackedCodes)
            else self.codes[features]
        )
        return Columns(codes, values, offsets, self.missing[features])


class Genotypes(NamedTuple):
    """A block for `encode` that needs no conversion."""

    #: uint8, a SNP a row: 0, 1 or 2 copies of an allele, or 3 where the call is missing.
    calls: np.ndarray


def block_slices(n_features: int, n_samples: int) -> Iterator[slice]:
    """Runs of features whose cells fit the processor's cache as float64."""
    step = max(BLOCK_CELLS // max(n_samples, 1), 1)
    for start in with_pauses(range(0, n_features, step)):
        yield slice(start, min(start + step, n_features))


def encode(blocks: Iterable[np.ndarray | Genotypes], n_features: int, n_samples: int) -> Columns:
    """Encode blocks of numbers, a feature a row, NaN where missing, one block at a time."""
    is_large = (
        n_features * n_samples >= _FEWEST_PACKED_CELLS and n_samples >= _FEWEST_PACKED_SAMPLES
    )
    codes: np.ndarray | PackedCodes = (
        as_stored(new_words(n_features, n_samples), n_samples)
        if is_large
        else np.empty((n_features, n_samples), np.uint8)
    )
    sizes, missing = np.zeros((2, n_features), np.int64)
    values, start = [], 0
    ranks: np.ndarray | PackedCodes
    for block in map(_as_genotypes, blocks):
        own = slice(start, start + len(block.calls if isinstance(block, Genotypes) else block))
        if isinstance(block, Genotypes):
            ranks, distinct = _encode_genotypes(block.calls, sizes[own], missing[own])
        else:
            ranks, distinct = _encode_block(
                np.require(block, float, ["C", "W", "E"]), sizes[own], missing[own]
            )
        codes = _with_room(codes, start, int((sizes[own] + (missing[own] > 0)).max()) - 1)
        if not isinstance(codes, PackedCodes):
            codes[own] = ranks[:]
        elif isinstance(ranks, PackedCodes):
            codes.words[own], codes.keys[own] = ranks.words, ranks.keys + (start << 8)
        else:
            codes.words[own] = pack(ranks.astype(np.uint8))
        values.append(distinct)
        start = own.stop
    return Columns(codes, np.concatenate(values), _offsets(sizes), missing)


def _with_room(
    codes: np.ndarray | PackedCodes, n_done: int, highest: int
) -> np.ndarray | PackedCodes:
    """The codes so far, in a form that can hold the `highest`."""
    if highest <= (3 if isinstance(codes, PackedCodes) else np.iinfo(codes.dtype).max):
        return codes
    wider = np.empty(codes.shape, np.min_scalar_type(highest))
    for block in block_slices(n_done, codes.shape[1]):
        wider[block] = codes[block]
    return wider


def _as_genotypes(block: np.ndarray | Genotypes) -> np.ndarray | Genotypes:
    if isinstance(block, Genotypes) or block.dtype.kind not in "iub":
        return block
    is_fit = block.min() >= 0 and block.max() <= 2
    return Genotypes(np.ascontiguousarray(block, np.uint8)) if is_fit else block


def _encode_genotypes(
    calls: np.ndarray, sizes: np.ndarray, missing: np.ndarray
) -> tuple[PackedCodes, np.ndarray]:
    stored = as_stored(pack(calls), calls.shape[1])
    counts = stored.count_codes(np.arange(calls.shape[1]))
    occurs = counts > 0
    sizes[:], missing[:] = occurs[:, :3].sum(axis=1), counts[:, 3]
    ranks = (occurs.cumsum(axis=1) - 1) * occurs
    return stored.recoded(ranks), np.nonzero(occurs[:, :3])[1].astype(float)


def _offsets(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(sizes, dtype=np.int64)])


def _encode_block(
    block: np.ndarray, sizes: np.ndarray, missing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    codes, values = np.empty(block.shape, np.uint32), np.empty(block.size)
    ranking = codes, values, sizes, missing
    if not (_rank_by_table(block, *ranking) or _rank_by_order(block, _near_order(block), *ranking)):
        _rank_by_order(block, np.argsort(block, axis=1), *ranking)
    return codes, values[: sizes.sum()].copy()


def _near_order(block: np.ndarray) -> np.ndarray:
    """As `argsort`, in a third of its time, but blind to the last few bits of each cell."""
    row_mask = (1 << (block.shape[1] - 1).bit_length()) - 1
    keys = _sort_keys(block, row_mask)
    keys.sort(axis=1)
    keys &= row_mask
    return keys


@kernel
def _sort_keys(block: np.ndarray, row_mask: int) -> np.ndarray:
    """Whole numbers that rise with the cells, NaN last, with each cell's row in the low bits."""
    keys = block.view(np.int64).copy()
    for feature in range(len(block)):
        cells, own = block[feature], keys[feature]
        for row in range(len(cells)):
            bits = own[row] if cells[row] == cells[row] else _LARGEST_KEY
            own[row] = (bits ^ (bits >> 63 & _LARGEST_KEY)) & ~row_mask | row
    return keys


@kernel
def _rank_by_table(
    block: np.ndarray, codes: np.ndarray, values: np.ndarray, sizes: np.ndarray, missing: np.ndarray
) -> bool:
    """Rank small counts such as genotypes; False as soon as a cell is anything else."""
    filled = 0
    table = np.empty(_TABLE_SPAN + 1, np.uint32)
    for feature in range(len(block)):
        cells, ranks = block[feature], codes[feature]
        unfit = False
        absent = 0
        for row in range(len(cells)):
            cell = cells[row]
            fits = (cell >= 0) & (cell < _TABLE_SPAN) & (cell == np.floor(cell))
            unfit |= (not fits) & (cell == cell)
            absent += cell != cell
            ranks[row] = np.int32(cell if fits else _TABLE_SPAN)
        if unfit:
            return False
        table[:] = 0
        for row in range(len(ranks)):
            table[ranks[row]] = 1
        size = 0
        for value in range(_TABLE_SPAN):
            if table[value]:
                table[value] = size
                values[filled + size] = value
                size += 1
        table[_TABLE_SPAN] = size
        for row in range(len(ranks)):
            ranks[row] = table[ranks[row]]
        sizes[feature], missing[feature] = size, absent
        filled += size
    return True


@kernel
def _rank_by_order(
    block: np.ndarray,
    order: np.ndarray,
    codes: np.ndarray,
    values: np.ndarray,
    sizes: np.ndarray,
    missing: np.ndarray,
) -> bool:
    """False as soon as `order` proves not to sort the cells."""
    filled = 0
    for feature in range(len(block)):
        cells, ranks, distinct = block[feature], codes[feature], values[filled:]
        size = absent = 0
        previous = np.nan
        # Unsigned, to spare the test for an index from the end.
        for row in order[feature].view(np.uint64):
            cell = cells[row] + 0.0  # turns −0 into 0
            if cell != cell:
                absent += 1
                ranks[row] = size
            elif cell < previous:
                return False
            else:
                size += cell != previous
                distinct[np.uint64(size - 1)] = previous = cell
                ranks[row] = size - 1
        sizes[feature], missing[feature] = size, absent
        filled += size
    return True


@kernel
def _copy_runs(
    source: np.ndarray, starts: np.ndarray, offsets: np.ndarray, target: np.ndarray
) -> None:
    for run in range(len(starts)):
        for step in range(offsets[run + 1] - offsets[run]):
            target[offsets[run] + step] = source[starts[run] + step]
