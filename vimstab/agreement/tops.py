"""The top of each ranking, and how two tops agree.

Ties are settled by their expectation under random tie-breaking. Most of a wide dataset can tie
at 0, so sets of features are bitsets and the tie across the cut is counted, never walked.
"""

from typing import NamedTuple

import numpy as np

from vimstab.agreement.shortlists import sorted_top
from vimstab.datasets.encoding import block_slices
from vimstab.jit import kernel

_ONE = np.uint64(1)


class Tops(NamedTuple):
    """Rankings, one a row, known down to `depth` places. Places are numbered from 0."""

    scores: np.ndarray
    #: The score at each place, the best first.
    leading: np.ndarray
    #: The places that tie with each place run from `tie_start` up to `tie_stop`.
    tie_start: np.ndarray
    tie_stop: np.ndarray
    #: Bitsets of the features that score at least, and exactly, as high as the last place.
    reached: np.ndarray
    at_cut: np.ndarray
    #: Bitsets of the features that may be in the top d, and of those that score 0.
    listed: np.ndarray
    zero: np.ndarray
    d: int


def find_tops(scores: np.ndarray, d: int, depth: int) -> Tops:
    """The first `depth` places of each row of finite `scores`; indices look at the first `d`."""
    scores = np.ascontiguousarray(scores, np.float64)
    leading = np.empty((len(scores), depth))
    tie_start, tie_stop = np.empty((2, len(scores), depth), np.int64)
    bitsets = np.empty((4, len(scores), -(-scores.shape[1] // 64)), np.uint64)
    for rows in block_slices(*scores.shape):
        for row in range(rows.start, rows.stop):
            rising = sorted_top(scores[row], depth)
            leading[row] = rising[::-1][:depth]
            tie_start[row] = len(rising) - np.searchsorted(rising, leading[row], "right")
            tie_stop[row] = len(rising) - np.searchsorted(rising, leading[row], "left")
        own, cut = scores[rows], leading[rows, -1:]
        masks = own >= cut, own == cut, own >= leading[rows, d - 1, None], own == 0
        bitsets[:, rows] = _bitsets(np.array(masks))
    reached, at_cut, listed, zero = bitsets
    return Tops(scores, leading, tie_start, tie_stop, reached, at_cut, listed, zero, d)


def _bitsets(masks: np.ndarray) -> np.ndarray:
    packed = np.packbits(masks, axis=2, bitorder="little")
    return np.pad(packed, ((0, 0), (0, 0), (0, -packed.shape[2] % 8))).view("<u8")


def place_weights(tops: Tops) -> np.ndarray:
    """Each place's rank counted up from the cut at d, and 0 below it, averaged over its tie."""
    above, below = (np.maximum(tops.d - edge, 0) for edge in (tops.tie_start, tops.tie_stop))
    return (above * (above + 1) - below * (below + 1)) / (2 * (tops.tie_stop - tops.tie_start))


@kernel
def count_bits(word: np.uint64) -> int:
    """LLVM turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - _ONE
        count += 1
    return count


@kernel
def _lowest_feature(position: int, word: np.uint64) -> int:
    return 64 * position + count_bits(~word & (word - _ONE))


@kernel
def _first_place(leading: np.ndarray, score: float) -> int:
    low, size = 0, len(leading)
    while size > 1:
        half = size // 2
        low += half * (leading[low + half - 1] > score)
        size -= half
    return low


@kernel
def overlap_curve(
    tops: Tops, weights: np.ndarray, a: int, b: int, entries: np.ndarray, overlap: np.ndarray
) -> float:
    """Set `overlap[j]` to the features expected in both top j + 1; return Σ weight × weight.

    At any depth a feature is outside the list, in the tie that straddles its end, or wholly
    inside. `entries` counts, for each way to be in both lists, the depth from which it holds.
    """
    depth = len(overlap)
    leading_a, leading_b = tops.leading[a], tops.leading[b]
    stops_a, stops_b = tops.tie_stop[a], tops.tie_stop[b]
    entries[:] = 0
    product = 0.0
    both_at_cut = 0

    def enter(place_a: int, place_b: int, count: int) -> float:
        past_a, past_b = min(stops_a[place_a], depth), min(stops_b[place_b], depth)
        entries[max(place_a, place_b), 0] += count
        entries[max(past_a, place_b), 1] += count
        entries[max(place_a, past_b), 2] += count
        entries[max(past_a, past_b), 3] += count
        return count * weights[a, place_a] * weights[b, place_b]

    for position in range(tops.reached.shape[1]):
        tied = tops.at_cut[a, position] & tops.at_cut[b, position]
        both_at_cut += count_bits(tied)
        shared = tops.reached[a, position] & tops.reached[b, position] & ~tied
        while shared:
            feature = _lowest_feature(position, shared)
            shared &= shared - _ONE
            place_a = _first_place(leading_a, tops.scores[a, feature])
            product += enter(place_a, _first_place(leading_b, tops.scores[b, feature]), 1)
    product += enter(tops.tie_start[a, depth - 1], tops.tie_start[b, depth - 1], both_at_cut)

    reached = inside_a = inside_b = inside = 0
    for place in range(depth):
        reached += entries[place, 0]
        inside_a += entries[place, 1]
        inside_b += entries[place, 2]
        inside += entries[place, 3]
        start_a, start_b = tops.tie_start[a, place], tops.tie_start[b, place]
        share_a = (place + 1 - start_a) / (stops_a[place] - start_a)
        share_b = (place + 1 - start_b) / (stops_b[place] - start_b)
        overlap[place] = (
            inside
            + share_a * (inside_b - inside)
            + share_b * (inside_a - inside)
            + share_a * share_b * (reached - inside_a - inside_b + inside)
        )
    return product


@kernel
def relative_difference(tops: Tops, a: int, b: int) -> float:
    """MARD over the features that either top d may hold, leaving out those at 0 in both."""
    total = 0.0
    count = zero_in_one = 0
    for position in range(tops.listed.shape[1]):
        union = tops.listed[a, position] | tops.listed[b, position]
        zero_a, zero_b = tops.zero[a, position], tops.zero[b, position]
        zero_in_one += count_bits(union & (zero_a ^ zero_b))
        scored = union & ~(zero_a | zero_b)
        while scored:
            feature = _lowest_feature(position, scored)
            scored &= scored - _ONE
            x, y = tops.scores[a, feature], tops.scores[b, feature]
            # As a ratio, since the sum of two huge scores would overflow.
            ratio = x / y if abs(x) < abs(y) else y / x
            total += (1 - ratio) / (1 + abs(ratio))
            count += 1
    return 2 * (total + zero_in_one) / (count + zero_in_one) if count + zero_in_one else np.nan
