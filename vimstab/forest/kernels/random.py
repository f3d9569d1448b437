"""Random draws inside kernels: SplitMix64 (Steele, Lea and Flood 2014) on a one-word state."""

import numpy as np

from vimstab.forest.kernels.simd.instructions import high_product, signed
from vimstab.forest.kernels.simd.pointers import Pointer
from vimstab.jit import inlined

_STEP = 0x9E3779B97F4A7C15 - (1 << 64)


@inlined
def word_at(key: int, position: int) -> int:
    """The 64 random bits at any position of a key's stream."""
    word = np.uint64(key + position * _STEP)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return signed(word ^ (word >> np.uint64(31)))


@inlined
def below_at(key: int, position: int, bound: int) -> int:
    return high_product(word_at(key, position), bound)


@inlined
def next_word(stream: Pointer) -> int:
    stream[0] += _STEP
    return word_at(stream[0], 0)


@inlined
def next_below(stream: Pointer, bound: int) -> int:
    return high_product(next_word(stream), bound)


@inlined
def shuffle_into(target: Pointer, source: Pointer, count: int, key: int) -> None:
    for at in range(count):
        other = below_at(key, at, at + 1)
        target[at] = target[other]
        target[other] = source[at]
