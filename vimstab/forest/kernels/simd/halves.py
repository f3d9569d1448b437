"""Vectors whose lanes each hold two numbers, one in each half."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from vimstab.forest.kernels.simd.instructions import instruction
from vimstab.forest.kernels.simd.vectors import VectorType, shuffled


def _as_halves(builder: Any, vector: Any) -> Any:
    half = ir.IntType(vector.type.element.width // 2)
    return builder.bitcast(vector, ir.VectorType(half, 2 * vector.type.count))


@instruction
def as_halves(_: Any, vector: Any) -> Any:
    """The same bits as twice as many lanes."""
    result = VectorType(types.Integer.from_bitwidth(vector.dtype.bitwidth // 2), 2 * vector.length)
    return result(vector), lambda _, builder, __, args: _as_halves(builder, args[0])


@instruction
def split_halves(_: Any, vector: Any) -> Any:
    """The low halves of 64-bit lanes, and the high halves."""
    result = types.UniTuple(VectorType(types.int32, vector.length), 2)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        halves = _as_halves(builder, args[0])
        parts = [shuffled(builder, halves, range(high, 2 * vector.length, 2)) for high in (0, 1)]
        return context.make_tuple(builder, result, parts)

    return result(vector), emit


@instruction
def join_halves(_: Any, low: Any, high: Any) -> Any:
    """Undoes `split_halves`."""
    result = VectorType(types.int64, low.length)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        lanes = [lane + offset for lane in range(low.length) for offset in (0, low.length)]
        joined = shuffled(builder, args[0], lanes, args[1])
        return builder.bitcast(joined, context.get_value_type(result))

    return result(low, low), emit


@instruction
def both_halves(_: Any, vector: Any) -> Any:
    """Two vectors: each lane's low half in both of its halves, and the same of its high half."""
    result = types.UniTuple(vector, 2)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        halves, lanes = _as_halves(builder, args[0]), range(2 * vector.length)
        doubled = (
            shuffled(builder, halves, [lane & -2 | high for lane in lanes]) for high in (0, 1)
        )
        return context.make_tuple(
            builder, result, [builder.bitcast(one, args[0].type) for one in doubled]
        )

    return result(vector), emit


@instruction
def count_ones_by_half(_: Any, vector: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        halves = _as_halves(builder, args[0])
        name = f"llvm.ctpop.v{halves.type.count}i{halves.type.element.width}"
        kind = ir.FunctionType(halves.type, [halves.type])
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.bitcast(builder.call(function, [halves]), args[0].type)

    return vector(vector), emit


@instruction
def dot_halves(_: Any, first: Any, second: Any) -> Any:
    """In each lane, the product of the low halves plus that of the high. One x86 instruction."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        wide = ir.VectorType(args[0].type.element, 2 * first.length)
        products = builder.mul(*(builder.sext(_as_halves(builder, one), wide) for one in args))
        return builder.add(
            *(shuffled(builder, products, range(high, wide.count, 2)) for high in (0, 1))
        )

    return first(first, first), emit
