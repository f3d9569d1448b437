"""The best split of a node: draw candidates, and score each by the route that suits its shape."""

from typing import NamedTuple

from vimstab.forest.kernels.cells import column_of
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.random import word_at
from vimstab.forest.kernels.simd.instructions import either, lowest_one
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.vectors import load, mask_bits
from vimstab.forest.kernels.splits.bits import TABLE_STRIDE, count_by_bits, mask_rows
from vimstab.forest.kernels.splits.candidates import draw_candidates, list_lines, undo_draws
from vimstab.forest.kernels.splits.histogram import (
    count_by_local_rank,
    count_by_rank,
    count_group,
    padded,
    score_boundaries,
)
from vimstab.forest.kernels.splits.levels import (
    count_subsets,
    keep_present,
    order_by_response,
    score_subsets,
)
from vimstab.forest.kernels.splits.pairwise import row_width, score_pairwise
from vimstab.forest.kernels.splits.screen import screen_candidates, set_up_screen
from vimstab.forest.kernels.splits.two_rows import part_two_rows, suits_two_rows
from vimstab.forest.kernels.workspace import (
    BITS,
    GROUP,
    GROUP_TABLES,
    LEVEL_SUBSETS,
    LOCAL_RANKS,
    ONE_TABLE,
    PAIRS,
    PAIRWISE_BUFFER,
    PAIRWISE_ROWS,
    PAIRWISE_WEIGHT,
    SORTED_LEVELS,
    TWO_ROWS,
    Data,
    Search,
)
from vimstab.jit import inlined

# What a position in a buffer stands for. ONLY_CUT has no buffer.
ONLY_CUT, ROW_CUTS, LISTED_RANKS, RANKS, ORDERED_LEVELS, SUBSETS = range(6)


class Split(NamedTuple):
    #: Negative if no candidate can split the node.
    score: float
    #: A bit for each of 32 positions in its buffer that is the candidate's own.
    lanes: int
    #: Its position among the forest's features.
    feature: int
    #: What a position in its buffer stands for.
    form: int
    #: Where its scores and cuts start in `Search`.
    buffer: int
    #: How many ranks, levels or cells the buffer describes; or the only cut's rank.
    span: int


@inlined
def best_split(data: Data, search: Search, node: Node, key: int) -> Split:
    """Candidates come in random order, so letting the first of equals win settles ties fairly.

    That also lets the search stop at a split that none could beat.
    """
    if suits_two_rows(data, node):
        search.routes_run[TWO_ROWS] = 1
        feature, cut = part_two_rows(data, search, node, key)
        return Split(node.ceiling if cut >= 0 else -1.0, 0, feature, ONLY_CUT, -1, cut)
    best = Split(-1.0, 0, 0, RANKS, -1, 0)
    n_lines = list_lines(data, search, node) if data.lookahead else 0
    n_digits = mask_rows(data, data.packing, search, node)
    screen = set_up_screen(data, search, node)
    taken = drawn = 0
    while taken < data.mtry and best.score < node.ceiling:
        if screen.scale:
            search.routes_run[screen.route] = 1
            progress, features = (taken, drawn, n_lines), search.shortlist
            taken, drawn, count = screen_candidates(data, search, node, key, progress, screen)
        else:
            features, count = advanced(search.candidates, taken), min(GROUP, data.mtry - taken)
            taken += count
            drawn = draw_candidates(data, search, key, drawn, taken + data.lookahead, n_lines)
        while count > 0 and best.score < node.ceiling:
            group = features, min(GROUP, count)
            best = _score_group(data, search, node, group, n_digits, key, best)
            features, count = advanced(features, GROUP), count - GROUP
    undo_draws(search, drawn)
    return best


@inlined
def _score_group(
    data: Data,
    search: Search,
    node: Node,
    group: tuple[Pointer, int],
    n_digits: int,
    key: int,
    best: Split,
) -> Split:
    """The better of `best` and the best split on a group's features."""
    features, count = group
    widest = numeric = stride = 0
    # The group may be short of features. Those after it can only raise these bounds.
    for member in range(GROUP):
        widest = max(widest, abs(data.spans[features[member]]))
        numeric = max(numeric, data.spans[features[member]])
    pairwise = n_digits == 0 and numeric > 0 and _suits_pairwise(node, numeric, count)
    pair_buffer = either(best.buffer == 0, PAIRWISE_BUFFER, 0)
    width = row_width(count)
    if pairwise:
        search.routes_run[PAIRS] = 1
        score_pairwise(data, search, node, features, width, pair_buffer)
    elif n_digits:
        search.routes_run[BITS], stride = 1, TABLE_STRIDE
        count_by_bits(data, data.packing, search, node, features, count, n_digits)
    elif count > 1 and _is_dense(node, widest):
        search.routes_run[GROUP_TABLES], stride = 1, padded(widest)
        count_group(data, search, node, features, count, stride)
    for member in range(count):
        feature = features[member]
        if pairwise and data.spans[feature] > 0:
            score, form = search.group_scores[member], ROW_CUTS
            lanes = either(width == 2, 0x55555555, 0x11111111) << member
            buffer, span = pair_buffer, width * node.size
        else:
            buffer = 2 * PAIRWISE_BUFFER + either(
                best.buffer == 2 * PAIRWISE_BUFFER, search.buffer_size, 0
            )
            table, lanes = advanced(search.tables, member * stride * node.n_planes), -1
            score, form, span = _score_by_table(
                data, search, node, feature, (table, stride), buffer, key
            )
        better = score > best.score
        best = Split(
            max(score, best.score),
            either(better, lanes, best.lanes),
            either(better, feature, best.feature),
            either(better, form, best.form),
            either(better, buffer, best.buffer),
            either(better, span, best.span),
        )
    return best


@inlined
def subset_key(key: int, feature: int) -> int:
    return word_at(key, -1 - feature)


@inlined
def _suits_pairwise(node: Node, span: int, count: int) -> bool:
    fits = node.size <= PAIRWISE_ROWS and node.weight <= PAIRWISE_WEIGHT
    # The pairwise route reads regression's sums folded into one word.
    fits &= node.n_classes > 0 or node.n_planes == 1
    pairs = node.size * node.size * (1 if node.n_classes else 2)
    return fits and pairs * row_width(count) <= 32 * count * (
        16 + min(span, 4 * node.size) * node.n_planes
    )


@inlined
def _is_dense(node: Node, span: int) -> bool:
    return span * node.n_planes <= 6 * node.size + 32


@inlined
def _score_by_table(
    data: Data,
    search: Search,
    node: Node,
    feature: int,
    counts: tuple[Pointer, int],
    buffer: int,
    key: int,
) -> tuple[float, int, int]:
    """A candidate's best score, form and span. `counts` is a table, and 0 or its filled stride."""
    span, form = abs(data.spans[feature]), RANKS
    table, stride = counts
    if stride == 0:
        column = column_of(data, feature)
        if _is_dense(node, span):
            search.routes_run[ONE_TABLE] = 1
            count_by_rank(search, node, column, padded(span))
        else:
            search.routes_run[LOCAL_RANKS] = 1
            span, form = count_by_local_rank(search, node, column, span, buffer), LISTED_RANKS
        stride = padded(span)
    if data.spans[feature] < 0:
        if form == RANKS:
            span = keep_present(search, node, table, span, stride, buffer)
        if node.n_classes > 2:
            search.routes_run[LEVEL_SUBSETS] = 1
            subsets = subset_key(key, feature)
            return score_subsets(search, node, table, span, stride, buffer, subsets), SUBSETS, span
        search.routes_run[SORTED_LEVELS] = 1
        order_by_response(search, node, table, span, stride, buffer)
        table, form = search.ordered_table, ORDERED_LEVELS
    return score_boundaries(search, node, table, span, stride, buffer), form, span


@inlined
def choose_cut(search: Search, split: Split, key: int) -> int:
    """One of the split's equal bests, at random: a rank, or else a position in the buffer."""
    if split.form == ONLY_CUT:
        return split.span
    count = count_subsets(split.span) if split.form == SUBSETS else split.span
    chosen, luckiest = 0, -1
    for start in range(0, count, 32):
        equal = mask_bits(load(search.scores, split.buffer + start, 32) == split.score)
        equal &= split.lanes & ((1 << min(count - start, 32)) - 1)
        while equal:
            position = start + lowest_one(equal)
            equal &= equal - 1
            cut = either(split.form <= LISTED_RANKS, search.cuts[split.buffer + position], position)
            # Rows of equal value give the same cut, which must not have more chances for that.
            luck = word_at(~key, cut) & 0xFFFFFFFFFFFF
            chosen, luckiest = either(luck > luckiest, cut, chosen), max(luck, luckiest)
    return chosen
