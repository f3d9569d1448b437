"""Numbers and words in one matrix, so that no step has to work column by column.

A word is held as a NaN whose spare bits give its position in a `Vocabulary`.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

_QUIET_NAN = np.uint64(0x7FF8 << 48)
_SPARE_BITS = np.uint64((1 << 32) - 1)
_NARROW = np.iinfo(np.int16).max


def box(word_ids: np.ndarray) -> np.ndarray:
    return (word_ids.astype(np.uint64) | _QUIET_NAN).view(np.float64)


def unbox(nans: np.ndarray) -> np.ndarray:
    return (nans.view(np.uint64) & _SPARE_BITS).view(np.int64)


class Vocabulary:
    """The distinct words of a table. The first is the empty cell, which a plain NaN stands for."""

    def __init__(self) -> None:
        self._ids = {"": 0}

    def __len__(self) -> int:
        return len(self._ids)

    def ids(self, words: Iterable[str]) -> np.ndarray:
        ids = self._ids
        return np.array([ids.setdefault(word, len(ids)) for word in words], np.int64)

    @property
    def words(self) -> list[str]:
        return list(self._ids)


class Cells(NamedTuple):
    #: Given columns' positions, a new float64 array of their cells, a column a row.
    block: Callable[[np.ndarray], np.ndarray]
    words: list[str]
    n_samples: int
    #: For genotypes, the same as `block` but as uint8, with 3 for a missing call.
    calls: Callable[[np.ndarray], np.ndarray] | None = None


class CellMatrix:
    """Two bytes a cell while all are counts or words, as genotypes are; float64 otherwise."""

    # Indexed by a narrow cell: counts from the front, words (stored as ~id) from the back.
    _WIDENED = np.concatenate([np.arange(_NARROW + 1.0), box(np.arange(_NARROW, -1, -1))])

    def __init__(self, n_columns: int, n_samples: int) -> None:
        self._cells: np.ndarray = np.zeros((n_columns, n_samples), np.int16)

    def put(self, columns: slice, samples: slice, cells: np.ndarray) -> None:
        if self._cells.dtype == np.int16:
            narrow = _narrowed(cells)
            if narrow is not None:
                self._cells[columns, samples] = narrow
                return
            self._widen(columns.start, samples.start)
        self._cells[columns, samples] = cells

    def block(self, columns: np.ndarray) -> np.ndarray:
        cells = self._cells[columns]
        return self._WIDENED.take(cells.view(np.uint16)) if cells.dtype == np.int16 else cells

    def _widen(self, columns_done: int | None, samples_done: int | None) -> None:
        narrow, self._cells = self._cells, np.empty(self._cells.shape)
        if columns_done or samples_done:
            done = np.s_[: columns_done or None, : samples_done or None]
            self._cells[done] = self._WIDENED[narrow[done].view(np.uint16)]


def _narrowed(cells: np.ndarray) -> np.ndarray | None:
    with np.errstate(invalid="ignore"):
        narrow = cells.astype(np.int16)
    unfit = (narrow != cells) | (narrow < 0)
    others = cells[unfit]
    if not np.isnan(others).all() or unbox(others).max(initial=0) > _NARROW:
        return None
    narrow[unfit] = ~unbox(others)
    return narrow
