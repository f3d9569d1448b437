"""Rough scores as numerators and denominators, so that two cuts can share one division."""

import numpy as np

from vimstab.forest.kernels.simd.vectors import Vector, full, multiply_add, where
from vimstab.forest.kernels.workspace import SCREEN_LANES
from vimstab.jit import inlined

Fraction = tuple[Vector, Vector]


@inlined
def over_sizes(numerator: Vector, size: Vector, right_size: Vector) -> Fraction:
    """Never over 0, so that a cut with an empty side scores 0 and does not spoil its partner."""
    return numerator, multiply_add(size, right_size, full(SCREEN_LANES, np.float32(1e-12)))


@inlined
def many_class_fraction(
    squares: Vector, right_squares: Vector, size: Vector, right_size: Vector
) -> Fraction:
    """As `gini.many_class_scores`."""
    return over_sizes(multiply_add(squares, right_size, right_squares * size), size, right_size)


@inlined
def best_of(best: Vector, first: Fraction, second: Fraction) -> Vector:
    one, other = first[0] * second[1], second[0] * first[1]
    scores = where(one > other, one, other) / (first[1] * second[1])
    return where(scores > best, scores, best)
