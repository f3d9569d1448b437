"""The forests that a study asks for, and what comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from vimstab.forest import ForestParams, Scores, Streams, Training

Setting = dict[str, Any]
#: What a kind must remember between rounds. Small, and JSON, since the service stores it.
RoundState = dict[str, Any]


@dataclass(frozen=True, eq=False)
class PlannedForest:
    setting: Setting
    run: int
    #: Makes the training data when it is needed, so that planning is cheap. Forests on the same
    #: data share one callable and stand together, and a runner calls it once for all of them.
    training: Callable[[], Training]
    params: ForestParams
    streams: Streams
    #: The rising tree counts at which the forest is read off; the last is its size.
    read_at: tuple[int, ...]


class Piece(NamedTuple):
    """Trees `start` up to `stop` of the plan's forest number `forest`. Crosses no read-off."""

    forest: int
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Readoff:
    """The scores of a planned forest's first `scores.n_trees` trees."""

    forest: PlannedForest
    scores: Scores
