"""A node's candidates: features drawn without replacement, only as far as the search needs."""

from vimstab.forest.kernels.cells import column_of
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.random import below_at
from vimstab.forest.kernels.simd.pointers import prefetch
from vimstab.forest.kernels.simd.vectors import full, store
from vimstab.forest.kernels.workspace import SCREEN_LANES, Data, Search, row_of
from vimstab.jit import inlined


@inlined
def list_lines(data: Data, search: Search, node: Node) -> int:
    """Put in `lines` the cache lines of a column that the node reads; return how many."""
    n_lines = ((data.n_rows - 1) >> data.line_shift) + 1
    if node.size < n_lines:
        for at in range(node.size):
            search.lines[at] = row_of(node.items[at]) >> data.line_shift
        return node.size
    for line in range(n_lines):
        search.lines[line] = line
    return n_lines


@inlined
def draw_candidates(
    data: Data, search: Search, key: int, drawn: int, stop: int, n_lines: int
) -> int:
    """Draw up to `stop` in all, and start fetching their `lines`; return how many are drawn."""
    stop = min(stop, data.mtry)
    for place in range(drawn, stop):
        pick = place + below_at(key, place, data.n_features - place)
        search.candidates[place] = feature = search.feature_order[pick]
        search.feature_order[pick] = search.feature_order[place]
        search.swapped[place] = pick
        for at in range(n_lines):
            prefetch(column_of(data, feature)[0], 64 * search.lines[at])
    if stop == data.mtry:
        # Whole groups are read, so the last one is filled up with a feature that it has anyway.
        store(search.candidates, stop, full(SCREEN_LANES, search.candidates[stop - 1]))
    return max(drawn, stop)


@inlined
def undo_draws(search: Search, drawn: int) -> None:
    for place in range(drawn):
        search.feature_order[search.swapped[place]] = search.swapped[place]
