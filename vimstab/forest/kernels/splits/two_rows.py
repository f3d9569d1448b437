"""Two rows of two classes, the commonest node: any feature that tells them apart is best."""

from vimstab.forest.kernels.cells import column_of, rank_at
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.splits.candidates import draw_candidates, undo_draws
from vimstab.forest.kernels.workspace import Data, Search, row_of
from vimstab.jit import inlined


@inlined
def suits_two_rows(data: Data, node: Node) -> bool:
    return node.size == 2 and node.n_classes == 2 and not data.has_levels


@inlined
def part_two_rows(data: Data, search: Search, node: Node, key: int) -> tuple[int, int]:
    """The first candidate on which the rows differ, and the lower rank; -1 for that if none."""
    feature = drawn = first = second = 0
    while first == second and drawn < data.mtry:
        drawn = draw_candidates(data, search, key, drawn, drawn + 1, 0)
        feature = search.candidates[drawn - 1]
        column = column_of(data, feature)
        first = rank_at(column, row_of(node.items[0]))
        second = rank_at(column, row_of(node.items[1]))
    undo_draws(search, drawn)
    return feature, min(first, second) if first != second else -1
