"""Columns of codes as rows, and back. Copying a whole row costs no more than copying one cell.

A row is ROW_BYTES long, so narrow codes give more columns to a block than wide ones.
"""

from typing import Any

from llvmlite import ir
from numba import types

from vimstab.forest.kernels.simd.instructions import instruction
from vimstab.forest.kernels.simd.pointers import address
from vimstab.forest.kernels.simd.vectors import shuffled

ROW_BYTES = 16
#: The fewest rows that can be transposed.
FEWEST_ROWS = 2 * ROW_BYTES
_WORD = ir.IntType(64)


def _width(pointer: Any) -> int:
    return 8 * ROW_BYTES // pointer.dtype.bitwidth


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """The vectors' first halves are one square, and their second another. x86 shuffles so."""
    width, half = len(vectors), len(vectors) // 2
    low = [at + i + other for at in (0, width) for i in range(half) for other in (0, 2 * width)]
    for _ in range(half.bit_length()):
        vectors = [
            shuffled(builder, first, [lane + start for lane in low], second)
            for first, second in zip(vectors[:half], vectors[half:], strict=True)
            for start in (0, half)
        ]
    return vectors


def _cells(context: Any, builder: Any, pointer: Any, at: Any, dtype: Any, length: int) -> Any:
    kind = ir.VectorType(context.get_value_type(dtype), length).as_pointer()
    return builder.bitcast(address(context, builder, pointer, at, length), kind)


def _item(context: Any, builder: Any, pointer: Any, at: Any) -> Any:
    return builder.sext(builder.load(address(context, builder, pointer, at)), _WORD)


@instruction
def row_length(_: Any, rows: Any) -> Any:
    """The columns of a block. Half as many as the rows that the two below take at a time."""
    return types.int64(rows), lambda *_: _WORD(_width(rows))


@instruction
def columns_to_rows(_: Any, codes: Any, features: Any, stride: Any, rows: Any, start: Any) -> Any:
    """Copy a block of the features' columns, from row `start` on, to its place in `rows`."""
    width, dtype = _width(rows), rows.dtype

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        source, listed, step, target, first = args
        vectors = []
        for column in range(width):
            at = builder.add(
                builder.mul(_item(context, builder, listed, _WORD(column)), step), first
            )
            vectors.append(
                builder.load(_cells(context, builder, source, at, dtype, 2 * width), align=1)
            )
        vectors, corner = _transposed(builder, vectors), builder.mul(first, _WORD(width))
        for row in range(2 * width):
            square, number = divmod(row, width)
            cells = shuffled(builder, vectors[number], range(square * width, (square + 1) * width))
            at = builder.add(corner, _WORD(row * width))
            builder.store(cells, _cells(context, builder, target, at, dtype, width), align=1)

    return types.none(codes, features, types.int64, rows, types.int64), emit


@instruction
def rows_to_columns(_: Any, rows: Any, chosen: Any, columns: Any, stride: Any) -> Any:
    """Copy the first few `chosen` rows to the starts of columns that lie `stride` apart."""
    width, dtype = _width(rows), rows.dtype

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        source, listed, target, step = args

        def row(number: int) -> Any:
            at = builder.mul(_item(context, builder, listed, _WORD(number)), _WORD(width))
            return builder.load(_cells(context, builder, source, at, dtype, width), align=1)

        lanes = range(2 * width)
        vectors = [shuffled(builder, row(at), lanes, row(at + width)) for at in range(width)]
        for column, cells in enumerate(_transposed(builder, vectors)):
            at = builder.mul(step, _WORD(column))
            builder.store(cells, _cells(context, builder, target, at, dtype, 2 * width), align=1)

    return types.none(rows, chosen, columns, types.int64), emit
