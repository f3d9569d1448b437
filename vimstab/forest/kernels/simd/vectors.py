"""Fixed-length vectors for kernels, with NumPy's operators.

They are LLVM's portable vectors, so any processor runs them, in as many registers as it needs,
and gives the same bits. A number beside a vector is converted and repeated.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from vimstab.forest.kernels.simd.instructions import instruction
from vimstab.forest.kernels.simd.pointers import address

Vector = Any
_INDEX = ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, dtype: Any, length: int) -> None:
        self.dtype, self.length = dtype, length
        super().__init__(f"Vector({dtype}, {length})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        item = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(item, vector.length))


def shuffled(builder: Any, vector: Any, lanes: Any, following: Any = None) -> Any:
    """The given lanes of `vector`. Lanes past its end are those of `following`, or else zero."""
    order = ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, following or vector.type(None), order)


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    item = context.cast(builder, value, given, wanted.dtype)
    single = builder.insert_element(ir.VectorType(item.type, 1)(None), item, _INDEX(0))
    return shuffled(builder, single, [0] * wanted.length)


def _vector_among(*operands: Any) -> Any:
    vectors = {operand for operand in operands if isinstance(operand, VectorType)}
    return vectors.pop() if len(vectors) == 1 else None


def _define(function: Any, on_integers: str, on_floats: str = "") -> None:
    compares = not on_integers.isidentifier()

    def result_type(left: Any, right: Any) -> Any:
        vector = _vector_among(left, right)
        return VectorType(types.boolean, vector.length) if vector and compares else vector

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _vector_among(*signature.args)
        pairs = zip(args, signature.args, strict=True)
        operands = [_spread(context, builder, value, given, vector) for value, given in pairs]
        if isinstance(vector.dtype, types.Float):
            if compares:
                return builder.fcmp_ordered(on_integers, *operands)
            return getattr(builder, on_floats)(*operands)
        if compares:
            compare = builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned
            return compare(on_integers, *operands)
        return getattr(builder, on_integers)(*operands)

    type_callable(function)(lambda _: result_type)
    for operands in (
        (VectorType, VectorType),
        (VectorType, types.Number),
        (types.Number, VectorType),
    ):
        lower_builtin(function, *operands)(emit)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, "sdiv", "fdiv")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.rshift, "ashr")
_define(operator.eq, "==")
_define(operator.ge, ">=")
_define(operator.gt, ">")


def _address(context: Any, builder: Any, pointer: Any, at: Any, vector: VectorType) -> Any:
    first = address(context, builder, pointer, at, vector.length)
    return builder.bitcast(first, context.get_value_type(vector).as_pointer())


@instruction
def full(_: Any, length: Any, value: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None
    vector = VectorType(types.unliteral(value), length.literal_value)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _spread(context, builder, args[1], value, vector)

    return vector(length, value), emit


@instruction
def load(_: Any, pointer: Any, at: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None
    vector = VectorType(pointer.dtype, length.literal_value)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, args[0], args[1], vector), align=1)

    return vector(pointer, types.int64, length), emit


@instruction
def store(_: Any, pointer: Any, at: Any, vector: Any) -> Any:
    if pointer.dtype != vector.dtype:
        return None

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, args[0], args[1], vector), align=1)

    return types.none(pointer, types.int64, vector), emit


@instruction
def convert(_: Any, vector: Any, kind: Any) -> Any:
    """Integer lanes as floats, or as integers of another width."""
    result = VectorType(kind.instance_type, vector.length)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        if result == vector:
            return args[0]
        if isinstance(result.dtype, types.Float):
            change = builder.sitofp
        elif result.dtype.bitwidth < vector.dtype.bitwidth:
            change = builder.trunc
        else:
            change = builder.sext if vector.dtype.signed else builder.zext
        return change(args[0], context.get_value_type(result))

    return result(vector, kind), emit


@instruction
def low_bits_as_floats(_: Any, vector: Any) -> Any:
    """As `convert`, for 64-bit lanes from 0 to below 2⁵², which AVX2 would convert one at a time.

    Written into the fraction of the float 2⁵², such a number adds itself to it exactly.
    """
    result = VectorType(types.float64, vector.length)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind = context.get_value_type(result)
        base = ir.Constant(kind, [2.0**52] * vector.length)
        bits = builder.or_(args[0], builder.bitcast(base, args[0].type))
        return builder.fsub(builder.bitcast(bits, kind), base)

    return result(vector), emit


@instruction
def tile(_: Any, vector: Any, length: Any) -> Any:
    """The vector over and over, up to `length` lanes."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    lanes = [lane % vector.length for lane in range(length.literal_value)]
    signature = VectorType(vector.dtype, len(lanes))(vector, length)
    return signature, lambda _, builder, __, args: shuffled(builder, args[0], lanes)


@instruction
def pieces(_: Any, vector: Any, length: Any) -> Any:
    """The vector as a tuple of shorter ones."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    step = length.literal_value
    result = types.UniTuple(VectorType(vector.dtype, step), vector.length // step)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        starts = range(0, vector.length, step)
        parts = [shuffled(builder, args[0], range(at, at + step)) for at in starts]
        return context.make_tuple(builder, result, parts)

    return result(vector, length), emit


@instruction
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    return if_true(mask, if_true, if_true), lambda _, builder, __, args: builder.select(*args)


@instruction
def multiply_add(_: Any, first: Any, second: Any, third: Any) -> Any:
    """Rounded once or twice, as the processor likes: only for numbers that reach no result."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type] * 3)
        name = f"llvm.fmuladd.v{first.length}f{first.dtype.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return first(first, first, first), emit


@instruction
def mask_bits(_: Any, mask: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.length)), ir.IntType(64))

    return types.int64(mask), emit


@instruction
def byte_mask(_: Any, bits: Any) -> Any:
    """The low eight bits as eight lanes."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        byte = builder.trunc(args[0], ir.IntType(8))
        return builder.bitcast(byte, ir.VectorType(ir.IntType(1), 8))

    return VectorType(types.boolean, 8)(types.int64), emit


@instruction
def running_sum(_: Any, vector: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        total, step, length = args[0], 1, vector.length
        while step < length:
            earlier = [length] * step + list(range(length - step))
            total, step = builder.add(total, shuffled(builder, total, earlier)), 2 * step
        return total

    return vector(vector), emit


@instruction
def last_everywhere(_: Any, vector: Any) -> Any:
    lanes = [vector.length - 1] * vector.length
    return vector(vector), lambda _, builder, __, args: shuffled(builder, args[0], lanes)


@instruction
def fold_largest(_: Any, vector: Any, length: Any) -> Any:
    """Lane i is the largest of lanes i, i + length, i + 2·length and so on. For floats, no NaN."""
    if not isinstance(length, types.IntegerLiteral):
        return None

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        folded = args[0]
        while (half := folded.type.count // 2) >= length.literal_value:
            low, high = (shuffled(builder, folded, range(at, at + half)) for at in (0, half))
            folded = builder.select(builder.fcmp_ordered(">", low, high), low, high)
        return folded

    return VectorType(vector.dtype, length.literal_value)(vector, length), emit


@instruction
def sum_of_lanes(_: Any, vector: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        folded = args[0]
        while half := folded.type.count // 2:
            folded = builder.add(
                *(shuffled(builder, folded, range(at, at + half)) for at in (0, half))
            )
        return builder.extract_element(folded, _INDEX(0))

    return vector.dtype(vector), emit


@instruction
def first_lane(_: Any, vector: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.extract_element(args[0], _INDEX(0))

    return vector.dtype(vector), emit
