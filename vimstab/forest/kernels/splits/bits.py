"""Packed codes and classes: count 256 rows at a time, by masking bits and counting those left.

A node has a mask for each plane and each binary digit of its rows' draws. A mask's word has a
plane's first class in its low half and the second in its high half, as the tables do.
"""

from vimstab.forest.kernels.cells import column_of
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.simd.halves import both_halves, count_ones_by_half
from vimstab.forest.kernels.simd.instructions import bit_length
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.vectors import (
    full,
    load,
    mask_bits,
    store,
    sum_of_lanes,
)
from vimstab.forest.kernels.workspace import GINI, Data, Search, row_of, weight_of
from vimstab.jit import inlined

#: From one plane's table to the next's: one vector, of which four ranks are used.
TABLE_STRIDE = 8


@inlined
def mask_rows(data: Data, packing: Pointer, search: Search, node: Node) -> int:
    """Make the node's masks, and list their lines that are not empty; return the digits.

    Returns 0 if the node is better counted row by row.
    """
    if packing is None:
        return 0
    if node.criterion != GINI or 2 * node.size < node.n_planes * data.stride:
        return 0
    weights = 0
    for at in range(node.size):
        weights |= weight_of(node.items[at])
    n_digits = bit_length(weights)
    for word in range(0, node.n_planes * n_digits * data.stride, 8):
        store(search.masks, word, full(8, 0))
    for label in range(node.n_classes):
        masks = advanced(search.masks, (label >> 1) * n_digits * data.stride)
        for at in range(search.class_ends[label], search.class_ends[label + 1]):
            row, weight = row_of(node.items[at]), weight_of(node.items[at])
            for digit in range(n_digits):
                bit = weight >> (n_digits - 1 - digit) & 1
                masks[digit * data.stride + (row >> 5)] |= bit << (row & 31 | (label & 1) << 5)
    listed = 0
    for mask in range(node.n_planes * n_digits):
        for word in range(0, data.stride, 8):
            line = load(search.masks, mask * data.stride + word, 8)
            store(search.masks, 8 * listed, line)
            search.mask_words[listed] = word
            listed += mask_bits(line == 0) != 0xFF
        search.mask_ends[mask] = listed
    return n_digits


@inlined
def count_by_bits(
    data: Data,
    packing: Pointer,
    search: Search,
    node: Node,
    features: Pointer,
    count: int,
    n_digits: int,
) -> None:
    """Fill a table for each of the candidates."""
    if packing is None:
        return
    for member in range(count):
        words, recoding = column_of(data, features[member])
        start = 0
        for plane in range(node.n_planes):
            lows = highs = boths = full(8, 0)
            for mask in range(plane * n_digits, (plane + 1) * n_digits):
                lows, highs, boths = lows + lows, highs + highs, boths + boths
                end = search.mask_ends[mask]
                for line in range(start, end):
                    rows = load(search.masks, 8 * line, 8)
                    low, high = both_halves(load(words, search.mask_words[line], 8))
                    lows = lows + count_ones_by_half(low & rows)
                    highs = highs + count_ones_by_half(high & rows)
                    boths = boths + count_ones_by_half(low & high & rows)
                start = end
            threes = sum_of_lanes(boths)
            ones, twos = sum_of_lanes(lows) - threes, sum_of_lanes(highs) - threes
            total = search.class_totals[2 * plane] | search.class_totals[2 * plane + 1] << 32
            table = advanced(search.tables, (member * node.n_planes + plane) * TABLE_STRIDE)
            table[recoding & 3] += total - ones - twos - threes
            table[recoding >> 2 & 3] += ones
            table[recoding >> 4 & 3] += twos
            table[recoding >> 6 & 3] += threes
