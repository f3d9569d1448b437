"""Bare pointers for kernels.

Arrays would cost a reference count at every call and a test for negative indexes at every access.
In the checked mode of `jit.py`, a pointer also carries the ends of its array, and any access
outside them raises IndexError.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from vimstab.forest.kernels.simd.instructions import instruction
from vimstab.jit import CHECKED

#: In a kernel, the address of an item of an array. Outside one, the array.
Pointer = Any
_WORD = ir.IntType(64)


class _CheckedPointer(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"CheckedPointer({dtype})")


@register_model(_CheckedPointer)
class _CheckedModel(models.StructModel):
    def __init__(self, manager: Any, pointer: _CheckedPointer) -> None:
        members = [(name, types.CPointer(pointer.dtype)) for name in ("at", "start", "end")]
        super().__init__(manager, pointer, members)


def address(context: Any, builder: Any, pointer: Any, at: Any, count: int = 1) -> Any:
    """Emit the address of `count` items that start `at` items after a pointer."""
    if not CHECKED:
        return builder.gep(pointer, [at])
    here, start, end = (builder.extract_value(pointer, member) for member in range(3))
    first = builder.gep(here, [at])
    before = builder.icmp_unsigned("<", first, start)
    after = builder.icmp_unsigned(">", builder.gep(first, [_WORD(count)]), end)
    with builder.if_then(builder.or_(before, after), likely=False):
        message = "A kernel used an index outside its array."
        context.call_conv.return_user_exc(builder, IndexError, (message,))
    return first


@instruction
def pointers(_: Any, fields: Any) -> Any:
    """The named tuple with each array replaced by its address. The caller keeps it alive."""
    kind = _CheckedPointer if CHECKED else types.CPointer
    members = [kind(t.dtype) if isinstance(t, types.Array) else t for t in fields]
    result = types.BaseTuple.from_types(members, fields.instance_class)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        values = [builder.extract_value(args[0], at) for at in range(len(members))]
        for at, field in enumerate(fields):
            if isinstance(field, types.Array):
                array = context.make_array(field)(context, builder, values[at])
                values[at] = start = array.data
                if CHECKED:
                    ends = [start, start, builder.gep(start, [array.nitems])]
                    values[at] = context.make_tuple(builder, members[at], ends)
        return context.make_tuple(builder, result, values)

    return result(fields), emit


@instruction
def advanced(_: Any, pointer: Any, steps: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        if not CHECKED:
            return builder.gep(args[0], args[1:])
        moved = builder.gep(builder.extract_value(args[0], 0), args[1:])
        return builder.insert_value(args[0], moved, 0)

    return pointer(pointer, types.int64), emit


@instruction
def prefetch(_: Any, pointer: Any, n_bytes: Any) -> Any:
    """Start loading the cache line that lies so many bytes on. No address is wrong for this."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        start = builder.extract_value(args[0], 0) if CHECKED else args[0]
        line = builder.gep(builder.bitcast(start, ir.IntType(8).as_pointer()), args[1:])
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [line.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [line, flag(0), flag(3), flag(1)])  # to read; keep it; data

    return types.none(pointer, types.int64), emit


@instruction
def _item(_: Any, pointer: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return address(context, builder, *args)

    return types.CPointer(pointer.dtype)(pointer, types.int64), emit


@overload(operator.getitem)
def _get(pointer: Any, at: Any) -> Any:
    # Numba wants the same annotations on both signatures, which rules out a lambda.
    def get_item(pointer: Any, at: Any) -> Any:
        return _item(pointer, at)[0]

    return get_item if isinstance(pointer, _CheckedPointer) else None


@overload(operator.setitem)
def _set(pointer: Any, at: Any, value: Any) -> Any:
    def set_item(pointer: Any, at: Any, value: Any) -> None:
        _item(pointer, at)[0] = value

    return set_item if isinstance(pointer, _CheckedPointer) else None
