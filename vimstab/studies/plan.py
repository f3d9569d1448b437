"""The forests that a study asks for, in named groups, and what comes back."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from vimstab.forest import ForestParams, Scores, Streams, Training

Setting = dict[str, Any]
#: What a kind's `plan` must know of earlier rounds. Small, and JSON, since the service stores it.
RoundState = dict[str, Any]


class PlannedForest(NamedTuple):
    """What sets one forest apart from the others of its group."""

    setting: Setting
    run: int
    #: Makes the training data when it is needed, so that planning is cheap. Forests on the same
    #: data share one callable and stand together, and a runner calls it once for all of them.
    training: Callable[[], Training]
    streams: Streams


@dataclass(frozen=True)
class ForestGroup:
    """Forests that are alike in cost. Each is made on demand, so an estimate makes none."""

    count: int
    params: ForestParams
    #: The rising tree counts at which each is read off; the last is its size.
    read_at: tuple[int, ...]
    #: The forest of each number from 0.
    forest: Callable[[int], PlannedForest]
    #: If false, its sums are dropped when its round ends. Such groups come last in a plan.
    kept: bool = True
    #: The features and rows that each trains on, if fewer than the dataset's. For costs alone.
    n_features: int | None = None
    n_rows: int | None = None

    @property
    def ntree(self) -> int:
        return self.read_at[-1]


def in_batches(groups: Mapping[str, ForestGroup], name: str, size: int) -> dict[str, ForestGroup]:
    """For an estimate: with the group `name`, if there is one, as the rounds that will grow it."""
    others = {key: group for key, group in groups.items() if key != name}
    count = groups[name].count if name in groups else 0
    return others | {
        f"{name} from {start}": replace(groups[name], count=min(size, count - start))
        for start in range(0, count, size)
    }


class Plan:
    """Groups by name. A forest's position counts through all of them, and is how it is stored."""

    def __init__(self, groups: Mapping[str, ForestGroup]) -> None:
        self.groups = groups
        self._in_order = list(groups.values())
        self._starts = list(accumulate((group.count for group in self._in_order), initial=0))
        #: The forests before this position last into the next round.
        self.n_kept = sum(group.count for group in self._in_order if group.kept)

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[tuple[int, ForestGroup]]:
        return ((position, self.group(position)) for position in range(len(self)))

    def group(self, position: int) -> ForestGroup:
        return self._in_order[bisect_right(self._starts, position) - 1]

    def forest(self, position: int) -> PlannedForest:
        at = bisect_right(self._starts, position) - 1
        return self._in_order[at].forest(position - self._starts[at])

    def positions(self) -> dict[str, range]:
        return dict(zip(self.groups, starmap(range, pairwise(self._starts)), strict=True))


class Piece(NamedTuple):
    """Trees `start` up to `stop` of the plan's forest number `forest`. Crosses no read-off."""

    forest: int
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Readoff:
    """The scores of a planned forest's first `scores.n_trees` trees."""

    position: int
    forest: PlannedForest
    scores: Scores


@dataclass(frozen=True, eq=False)
class Round:
    """What a study hands from one round of trees to the next."""

    state: RoundState | None = None
    #: What only the end of a round reads, such as totals over forests that were not kept.
    carried: Mapping[str, np.ndarray] = field(default_factory=dict)

    def recall[Arrays: NamedTuple](self, kind: type[Arrays]) -> Arrays | None:
        """A record that an earlier round gave to `carry`, if one did."""
        arrays = [self.carried.get(f"{kind.__name__}.{name}") for name in kind._fields]
        return None if arrays[0] is None else kind._make(arrays)


def carry(*records: NamedTuple) -> dict[str, np.ndarray]:
    """Records of arrays, as `Round.carried` holds them."""
    return {
        f"{type(record).__name__}.{name}": np.asarray(array)
        for record in records
        for name, array in record._asdict().items()
    }


@dataclass(frozen=True, eq=False)
class Grown:
    """A round whose trees are all grown."""

    round: Round
    #: By group: forest after forest, and each forest's by rising size.
    readoffs: Mapping[str, Sequence[Readoff]]

    def __getitem__(self, group: str) -> Sequence[Readoff]:
        return self.readoffs[group]

    def at(self, group: str, ntree: int) -> list[Readoff]:
        return [readoff for readoff in self[group] if readoff.scores.n_trees == ntree]

    def all(self) -> list[Readoff]:
        return [readoff for readoffs in self.readoffs.values() for readoff in readoffs]
