"""Sorting in place, for short lists inside kernels."""

from vimstab.forest.kernels.simd.pointers import Pointer
from vimstab.jit import inlined


@inlined
def shell_sort(keys: Pointer, companions: Pointer, count: int) -> None:
    gap = 1
    while gap < count >> 3:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, count):
            key, companion, at = keys[start], companions[start], start
            while at >= gap and keys[at - gap] > key:
                keys[at], companions[at] = keys[at - gap], companions[at - gap]
                at -= gap
            keys[at], companions[at] = key, companion
        gap //= 3
