"""Columns of bytes as rows."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from vimstab.forest.kernels.simd.instructions import instruction
from vimstab.forest.kernels.simd.pointers import address
from vimstab.forest.kernels.simd.vectors import shuffled

TRANSPOSED_ROWS = 32
_COLUMNS = 16


def _interleaved(builder: Any, first: Any, second: Any, start: int) -> Any:
    """Eight bytes of each from `start` on, in turn, within each 16. One x86 instruction."""
    lanes = [
        block + start + lane + offset
        for block in range(0, TRANSPOSED_ROWS, _COLUMNS)
        for lane in range(_COLUMNS // 2)
        for offset in (0, TRANSPOSED_ROWS)
    ]
    order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(first, second, order)


@instruction
def store_transposed(_: Any, rows: Any, columns: Any, start: Any) -> Any:
    """Copy TRANSPOSED_ROWS rows of 16 columns, from `start` on, to their places in `rows`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        def vector_at(pointer: Any, at: Any, length: int) -> Any:
            kind = ir.VectorType(ir.IntType(8), length).as_pointer()
            return builder.bitcast(address(context, builder, pointer, at, length), kind)

        target, sources, first = args
        vectors = [
            builder.load(vector_at(column, first, TRANSPOSED_ROWS), align=1)
            for column in cgutils.unpack_tuple(builder, sources)
        ]
        for _round in range(4):
            pairs = zip(vectors[:8], vectors[8:], strict=True)
            vectors = [_interleaved(builder, *pair, half) for pair in pairs for half in (0, 8)]
        corner = builder.mul(first, first.type(_COLUMNS))
        for row in range(TRANSPOSED_ROWS):
            block, number = divmod(row, _COLUMNS)
            lanes = range(block * _COLUMNS, (block + 1) * _COLUMNS)
            place = vector_at(target, builder.add(corner, first.type(row * _COLUMNS)), _COLUMNS)
            builder.store(shuffled(builder, vectors[number], lanes), place, align=1)

    return types.none(rows, columns, types.int64), emit
