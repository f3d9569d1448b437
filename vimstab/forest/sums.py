"""What a run of trees adds up to, as whole numbers, so that parts merge exactly in any order."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vimstab.datasets.outcome import Task

#: A real number x is held in columns called limbs. The first has the whole part of x·COARSE, and
#: each later one has the whole part of what is left, times FINE.
COARSE, FINE = 2.0**34, 2.0**42

#: Format 2 added the layout's fields that have defaults.
_FORMAT = 2


def limbs_for(task: Task) -> tuple[int, int]:
    """The limbs of a tallied sum, and of its sum of squares.

    In regression one feature may explain 10²⁴ times as much as another, and both must be resolved.
    """
    return (3, 5) if task == "regression" else (2, 2)


class Layout(NamedTuple):
    """What the columns of the totals and votes mean."""

    n_features: int
    #: 0 where the outcome has none.
    n_classes: int
    outputs: list[str]
    #: The first column of each thing tallied.
    columns: dict[str, int]
    width: int
    #: Gains and losses are tallied in these units, which keep them near or below 1.
    gain_unit: float
    loss_unit: float
    limbs: Sequence[int] = (2, 2)
    survival: bool = False
    #: How many of the last rows of votes are those of held-out rows.
    n_held_out: int = 0
    #: As in `Response`. Format 1 tallied errors, from which no prediction can be had.
    reach: float = 1.0
    prediction_unit: float = np.nan
    origin: float = 0.0


@dataclass(frozen=True, eq=False)
class Sums:
    layout: Layout
    n_trees: int
    #: The features that any tree used, rising, and a row of `totals` for each.
    features: np.ndarray
    totals: np.ndarray
    #: For each training row, if wanted, and then each held-out row: its `Response` code, then its
    #: votes by class; or else the number of trees that predicted it, and two limbs of their sum.
    votes: np.ndarray

    def __add__(self, other: Sums) -> Sums:
        return merge([self, other])

    def to_bytes(self) -> bytes:
        shapes = [len(self.features), *self.votes.shape]
        header = json.dumps([_FORMAT, self.layout, self.n_trees, shapes]).encode()
        line = header.ljust(len(header) | 7) + b"\n"
        arrays = self.features, self.totals, self.votes
        return b"".join([line, *(np.ascontiguousarray(array, "<i8").data for array in arrays)])

    @classmethod
    def from_bytes(cls, block: bytes) -> Sums:
        body = block.index(b"\n") + 1
        version, *fields = json.loads(block[:body])
        if version > _FORMAT:
            raise ValueError(f"These sums have format {version}; upgrade vimstab to read them.")
        layout, n_trees, (used, *votes_shape) = Layout(*fields[0]), fields[1], fields[2]
        numbers = np.frombuffer(block, "<i8", offset=body)
        features, totals, votes = np.split(numbers, [used, used * (1 + layout.width)])
        totals = totals.reshape(used, layout.width)
        return cls(layout, n_trees, features, totals, votes.reshape(votes_shape))


def merge(parts: Iterable[Sums]) -> Sums:
    """The sums of one forest from those of its parts."""
    first, *others = every = list(parts)
    if not others:
        return first
    # A stable sort merges rising runs in linear time, whatever the dataset's width.
    listed = np.sort(np.concatenate([part.features for part in every]), kind="stable")
    features = listed[np.diff(listed, prepend=-1) > 0]
    totals = np.zeros((len(features), first.layout.width), np.int64)
    for part in every:
        totals[np.searchsorted(features, part.features)] += part.totals
    votes = first.votes.copy()
    for part in others:
        votes[:, 1:] += part.votes[:, 1:]
    n_trees = sum(part.n_trees for part in every)
    return replace(first, n_trees=n_trees, features=features, totals=totals, votes=votes)
