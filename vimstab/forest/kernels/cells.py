"""Cells' ranks, whether codes are whole bytes or are packed as in `datasets/packing.py`.

Numba compiles only the branch that the type of `Data.packing` calls for.
"""

from typing import Any

from vimstab.forest.kernels.simd.instructions import signed
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.transposing import columns_to_rows, row_length, rows_to_columns
from vimstab.forest.kernels.workspace import Data
from vimstab.jit import inlined, not_inlined

#: Where a feature's codes start, and its recoding; None unless they are packed.
Column = tuple[Pointer, Any]


@inlined
def column_of(data: Data, feature: int) -> Column:
    return _column(data.codes, data.stride, data.packing, feature)


@inlined
def _column(codes: Pointer, stride: int, packing: Pointer, feature: int) -> Column:
    if packing is None:
        return advanced(codes, feature * stride), None
    return advanced(codes, (packing[feature] >> 8) * stride), packing[feature]


@inlined
def rank_at(column: Column, row: int) -> int:
    return _rank(column[0], column[1], row)


@inlined
def _rank(codes: Pointer, recoding: Any, row: int) -> int:
    if recoding is None:
        return signed(codes[row])
    bits = codes[row >> 5] >> (row & 31)
    return recoding >> (bits << 1 & 2 | bits >> 30 & 4) & 3


@inlined
def group_columns(data: Data, features: Pointer) -> tuple[Column, ...]:
    return (
        column_of(data, features[0]),
        column_of(data, features[1]),
        column_of(data, features[2]),
        column_of(data, features[3]),
    )


@not_inlined
def copy_by_row(data: Data, features: Pointer, by_row: Pointer) -> None:
    """Every row's ranks in a block of features. The codes must not be packed."""
    step = 2 * row_length(by_row)
    for row in range(0, data.n_rows, step):
        columns_to_rows(data.codes, features, data.stride, by_row, min(row, data.n_rows - step))


@not_inlined
def pick_rows(by_row: Pointer, rows: Pointer, count: int, columns: Pointer, stride: int) -> None:
    """The ranks of some rows of that copy, a feature after another."""
    step = 2 * row_length(by_row)
    for at in range(0, count, step):
        first = min(at, count - step)
        rows_to_columns(by_row, advanced(rows, first), advanced(columns, first), stride)
