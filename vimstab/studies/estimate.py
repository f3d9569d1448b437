"""What a study will cost, from its plan and the data's shape. It makes no forest."""

from math import ceil
from typing import NamedTuple

from vimstab.datasets.dataset import Dataset
from vimstab.forest import MAX_TREES, sums_bytes, tree_seconds, working_bytes
from vimstab.studies.plan import ForestGroup
from vimstab.studies.spec import StudySpec

# Comparing two rankings takes about this long for each place looked at.
_SECONDS_PER_PLACE = 5e-8
# The Python objects around one read-off's sums, while a round is summarised.
_READOFF_BYTES = 3000


class Estimate(NamedTuple):
    trees: int
    #: On one core.
    seconds: float
    memory_bytes: int
    result_bytes: int


class Cost(NamedTuple):
    """Of one of a group's forests, in seconds."""

    per_tree: float
    #: However few the trees: to set a piece up, and to store and read its sums.
    per_piece: float


def cost(dataset: Dataset, group: ForestGroup) -> Cost:
    per_tree = tree_seconds(dataset, group.params, group.n_features, group.n_rows)
    per_piece = 4e-4 + 3e-8 * dataset.n_features + 1e-7 * dataset.n_samples
    if dataset.n_missing and group.n_features is None:
        per_piece += 3e-10 * dataset.columns.codes.nbytes  # to fill the gaps
    return Cost(per_tree, per_piece)


def estimate(spec: StudySpec, dataset: Dataset) -> Estimate:
    plan = spec.largest_plan(dataset)
    groups, pairs, measures = plan.values(), spec.pairs(plan), len(spec.measures)

    def share(group: ForestGroup) -> float:
        return (group.n_features or dataset.n_features) / dataset.n_features

    def stored(group: ForestGroup) -> int:
        # A forest uses few features if it has few trees, and if it may use few.
        of_all = sums_bytes(dataset, group.params, MAX_TREES)
        sizes = (sums_bytes(dataset, group.params, size) for size in group.read_at)
        return group.count * sum(min(size, ceil(of_all * share(group))) for size in sizes)

    def held(group: ForestGroup) -> int:
        # One measure at a time: its scores, their ranks, and a copy of each.
        each = _READOFF_BYTES + ceil(24 * dataset.n_features * share(group))
        return stored(group) + group.count * len(group.read_at) * each

    def seconds(group: ForestGroup) -> float:
        per_tree, per_piece = cost(dataset, group)
        return group.count * (len(group.read_at) * per_piece + group.ntree * per_tree)

    kept = [group for group in groups if group.kept]
    # A group that is not kept is held for its own round only.
    passing = max((held(group) for group in groups if not group.kept), default=0)
    pair_rows = pairs * measures * (4 + len(spec.select_k))
    feature_cells = dataset.n_features * measures * (16 + 2 * len(spec.select_k))
    tables = 88 * pair_rows + 8 * feature_cells
    growing = max((working_bytes(dataset, group.params) for group in groups), default=0)
    depth = min(max([spec.top_k, *spec.select_k]), dataset.n_features)
    return Estimate(
        trees=sum(group.count * group.ntree for group in groups),
        seconds=sum(map(seconds, groups)) + pairs * measures * depth * _SECONDS_PER_PLACE,
        memory_bytes=sum(map(held, kept)) + passing + tables + growing,
        result_bytes=sum(map(stored, kept)) + tables,
    )
