"""What makes a split good, apart from how splits are searched.

Each criterion has a file, and this one chooses among them. A search sees only planes: whole numbers
that each row adds to the side it falls on. So equal splits get exactly equal scores by every route.
Each lane of a vector is one cut. A cut with an empty side scores NaN, which wins no comparison.
"""

from vimstab.forest.kernels.criteria import gini, log_rank, variance
from vimstab.forest.kernels.criteria.node import Node
from vimstab.forest.kernels.simd.pointers import Pointer, advanced
from vimstab.forest.kernels.simd.vectors import Vector
from vimstab.forest.kernels.workspace import GINI, LOG_RANK, Data, Search
from vimstab.jit import inlined


@inlined
def describe_node(data: Data, search: Search, items: Pointer, size: int) -> Node:
    """Total the node, and set what each of its rows adds to the planes."""
    if data.criterion == GINI:
        return gini.describe(search, items, size)
    if data.criterion == LOG_RANK:
        return log_rank.describe(data, search, items, size)
    return variance.describe(data, search, items, size)


@inlined
def counted_size(node: Node) -> int:
    """The size that `nodesize` limits: as in R, distinct rows for classes, and otherwise draws."""
    return node.size if node.criterion == GINI else node.weight


@inlined
def plane_rows(search: Search, node: Node, plane: int) -> tuple[int, int, Pointer]:
    """The range of the node's rows that count in a plane, and what each adds."""
    if node.criterion == GINI:
        return search.class_ends[2 * plane], search.class_ends[2 * plane + 2], search.wide
    return 0, node.size, advanced(search.wide, plane * node.size)


@inlined
def one_plane_scores(node: Node, left: Vector) -> Vector:
    """Score cuts of a node with one plane, from the sums of their left sides."""
    if node.criterion == GINI:
        return gini.one_plane_scores(node, left)
    if node.criterion == LOG_RANK:
        return log_rank.one_plane_scores(node, left)
    return variance.one_plane_scores(node, left)


@inlined
def scores_of_left(search: Search, node: Node) -> Vector:
    """Score eight cuts of a node with several planes, whose left sides are in `search.left`."""
    if node.criterion == GINI:
        return gini.scores_of_left(search, node)
    if node.criterion == LOG_RANK:
        return log_rank.scores_of_left(search, node)
    return variance.scores_of_left(search, node)


@inlined
def level_mean(node: Node, counts: Pointer, stride: int) -> float:
    """What levels are sorted by, from one level's sums, which lie `stride` apart."""
    if node.criterion == GINI:
        return gini.level_mean(counts)
    if node.criterion == LOG_RANK:
        return log_rank.level_mean(node, counts, stride)
    return variance.level_mean(node, counts, stride)


@inlined
def gain_of(node: Node, score: float) -> float:
    """The fall in impurity, or the log-rank statistic, that a score stands for."""
    if node.criterion == GINI:
        return gini.gain_of(node, score)
    return score / (node.n_events if node.criterion == LOG_RANK else node.weight)


@inlined
def prediction(data: Data, search: Search, node: Node) -> float:
    if node.criterion == GINI:
        return gini.prediction(search, node)
    if node.criterion == LOG_RANK:
        return log_rank.prediction(data, node)
    return node.total / node.weight
