"""What a run of trees adds up to, as whole numbers, so that parts merge exactly in any order."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

#: A real number x is held in two columns: the whole part of x·COARSE, and the rest times FINE.
COARSE, FINE = 2.0**34, 2.0**42
#: A tallied quantity has four columns: two for its sum, two for its sum of squares.
MOMENTS = 4

_FORMAT = 1


class Layout(NamedTuple):
    """What the columns of the totals and votes mean."""

    n_features: int
    #: 0 for regression.
    n_classes: int
    outputs: list[str]
    #: The first column of each thing tallied.
    columns: dict[str, int]
    width: int
    #: Gains and losses are tallied in these units, which keep them near or below 1.
    gain_unit: float
    loss_unit: float


@dataclass(frozen=True, eq=False)
class Sums:
    layout: Layout
    n_trees: int
    #: The features that any tree used, rising, and a row of `totals` for each.
    features: np.ndarray
    totals: np.ndarray
    #: For each training row, if wanted: its class, then its out-of-bag votes by class. In
    #: regression: nothing, its number of out-of-bag trees, and two columns of summed errors.
    votes: np.ndarray

    def __add__(self, other: "Sums") -> "Sums":
        return merge([self, other])

    def to_bytes(self) -> bytes:
        shapes = [len(self.features), *self.votes.shape]
        header = json.dumps([_FORMAT, self.layout, self.n_trees, shapes]).encode()
        line = header.ljust(len(header) | 7) + b"\n"
        arrays = self.features, self.totals, self.votes
        return b"".join([line, *(np.ascontiguousarray(array, "<i8").data for array in arrays)])

    @classmethod
    def from_bytes(cls, block: bytes) -> "Sums":
        body = block.index(b"\n") + 1
        version, *fields = json.loads(block[:body])
        if version != _FORMAT:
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
    used = np.zeros(first.layout.n_features, bool)
    for part in every:
        used[part.features] = True
    features, row_of = np.flatnonzero(used), np.cumsum(used) - 1
    totals = np.zeros((len(features), first.layout.width), np.int64)
    for part in every:
        totals[row_of[part.features]] += part.totals
    votes = first.votes.copy()
    for part in others:
        votes[:, 1:] += part.votes[:, 1:]
    n_trees = sum(part.n_trees for part in every)
    return replace(first, n_trees=n_trees, features=features, totals=totals, votes=votes)
