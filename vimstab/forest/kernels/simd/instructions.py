"""Instructions on single words."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

#: Numba makes floats of unsigned and signed integers together, so loads are widened by this.
signed: Callable[[Any], Any] = np.int64


def instruction(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`, less its leading argument in the eyes of a type checker."""
    return intrinsic(typer)


@instruction
def count_ones(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@instruction
def lowest_one(_: Any, word: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


@instruction
def bit_length(_: Any, word: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.sub(args[0].type(64), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.int64), emit


@instruction
def high_product(_: Any, first: Any, second: Any) -> Any:
    """The upper 64 bits of the product of two words taken as unsigned."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(word, wide) for word in args))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.int64(types.int64, types.int64), emit


@instruction
def either(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A choice between integers that stays a conditional move: for conditions like coin flips."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        choice = builder.select(*args)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), emit
