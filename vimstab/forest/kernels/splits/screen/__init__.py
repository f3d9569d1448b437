"""Many candidates: score 16 at once in single precision, and pass on only those that could win.

A lane is a candidate, so no sums run across lanes. The rough scores have a known error, and every
candidate within it of the best is then scored exactly. So the screen changes no split.
"""

from typing import NamedTuple

import numpy as np

from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.simd.instructions import lowest_one, signed
from vimstab.forest.kernels.simd.pointers import advanced
from vimstab.forest.kernels.simd.vectors import first_lane, fold_largest, load, mask_bits, store
from vimstab.forest.kernels.splits.candidates import draw_candidates
from vimstab.forest.kernels.splits.screen.pairs import (
    commonest_class,
    count_cuts,
    score_by_pairs,
    set_byte_draws,
)
from vimstab.forest.kernels.splits.screen.tables import score_by_tables, set_rough_amounts
from vimstab.forest.kernels.workspace import (
    PAIRWISE_WEIGHT,
    SCREEN_LANES,
    SCREEN_PAIRS,
    SCREEN_TABLES,
    SCREEN_WEIGHT,
    Data,
    Search,
)
from vimstab.jit import inlined

#: Well above what a few roundings to 24 bits can lose.
_FLOAT_ERROR = 1e-5


class Screen(NamedTuple):
    route: int
    #: A rough score over an exact one; 0 if the node is not to be screened.
    scale: float
    #: As `pairs.commonest_class`.
    commonest: tuple[int, int]


@inlined
def set_up_screen(data: Data, search: Search, node: Node) -> Screen:
    """Compares the cycles that the screens and the exact routes take, beyond reading each cell."""
    commonest = 0, 0
    if data.screened_span == 0 or node.weight > SCREEN_WEIGHT:
        return Screen(SCREEN_TABLES, 0.0, commonest)
    planes = node.n_planes if node.n_classes > 2 else 1
    by_tables = by_pairs = 60 + data.screened_span * (1 + 2 * planes)
    if search.screens_pairs and node.weight <= PAIRWISE_WEIGHT:
        commonest = commonest_class(search, node)
        counting = count_cuts(node, commonest) * (node.size // 6 + 2 + planes)
        by_pairs = 60 + data.n_rows // 2 + counting - 9 * node.size
    batches = (data.mtry + SCREEN_LANES - 1) // SCREEN_LANES
    screen = batches * min(by_tables, by_pairs) + 8 * node.size
    pairs = node.size * (node.size + 16 * planes) // (16 if node.n_classes else 8)
    exact = 20 + min(pairs, min(data.mean_span, 4 * node.size) * planes)
    exact += node.size if data.mean_span < 8 else 0
    if screen + 2 * (exact + node.size) >= data.mtry * exact:
        return Screen(SCREEN_TABLES, 0.0, commonest)
    if by_pairs < by_tables:
        set_byte_draws(search, node)
        # Its contrasts are exact, so a large scale does away with the allowance for rounding them.
        return Screen(SCREEN_PAIRS, 2.0**40, commonest)
    return Screen(SCREEN_TABLES, set_rough_amounts(data, search, node), commonest)


@inlined
def screen_candidates(
    data: Data, search: Search, node: Node, key: int, progress: tuple[int, int, int], screen: Screen
) -> tuple[int, int, int]:
    """Screen until the candidates run out, or one may reach the ceiling. List those that pass.

    `progress` has the candidates screened and drawn, and the lines to fetch. Returns the first
    two anew, and the length of the `shortlist`.
    """
    (first, drawn, n_lines), scale = progress, screen.scale
    taken, top, enough = first, -1.0, _least_rival(node, node.ceiling * scale)
    while taken < data.mtry and top < enough:
        count = min(SCREEN_LANES, data.mtry - taken)
        drawn = draw_candidates(data, search, key, drawn, taken + count + data.lookahead, n_lines)
        features = advanced(search.candidates, taken)
        if screen.route == SCREEN_PAIRS:
            by_row = search.ranks_by_row
            scores = score_by_pairs(data, search, node, features, screen.commonest, by_row) * scale
        else:
            scores = score_by_tables(data, search, node, features, count)
        store(search.rough_scores, taken, scores)
        if data.has_levels:
            for member in range(SCREEN_LANES):
                if data.spans[features[member]] < 0:
                    search.rough_scores[taken + member] = -1
            scores = load(search.rough_scores, taken, SCREEN_LANES)
        top = max(top, first_lane(fold_largest(scores, 1)))
        taken += count
    bar, listed = _least_rival(node, max(top, 0.0)), 0
    for start in range(first, taken, SCREEN_LANES):
        passed = mask_bits(load(search.rough_scores, start, SCREEN_LANES) >= bar)
        for member in range(SCREEN_LANES if data.has_levels else 0):
            passed |= signed(data.spans[search.candidates[start + member]] < 0) << member
        passed &= (1 << min(taken - start, SCREEN_LANES)) - 1
        while passed:
            search.shortlist[listed] = search.candidates[start + lowest_one(passed)]
            passed, listed = passed & passed - 1, listed + 1
    return taken, drawn, listed


@inlined
def _least_rival(node: Node, score: float) -> float:
    """The lowest rough score of a candidate that may be as good as one with this rough score.

    A side's contrast is off by less than its rows, and by less than the other side's, so the root
    of a rough score is off by less than 1.
    """
    if node.n_classes > 2:
        return score * (1 - _FLOAT_ERROR)
    root = max(np.sqrt(score) * (1 - _FLOAT_ERROR) - 2, 0.0)
    return root * root
