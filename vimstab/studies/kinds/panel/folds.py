"""Nested folds that share their forests.

Inside outer fold i, the inner folds are the other outer folds. So the forest that is grown
without folds i and j serves twice: for j inside i, and for i inside j.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.forest import derive_key
from vimstab.studies.designs.sampling import Sampler


class NestedFolds:
    """Training sets are numbered through the repeats; each repeat's outer ones come first."""

    def __init__(self, dataset: Dataset, folds: int, repeats: int, seed: int) -> None:
        self.folds, self.repeats = folds, repeats
        self._left_out = [*combinations(range(folds), 1), *combinations(range(folds), 2)]
        self.count = repeats * len(self._left_out)
        sampler = Sampler(dataset)
        #: Each row's fold in a repeat.
        self.of_rows = cache(lambda repeat: sampler.folds(folds, derive_key(seed, "folds", repeat)))

    def number(self, repeat: int, *left_out: int) -> int:
        return repeat * len(self._left_out) + self._left_out.index(tuple(sorted(left_out)))

    def outer(self) -> list[int]:
        return [self.number(one, fold) for one in range(self.repeats) for fold in range(self.folds)]

    def held_out(self, number: int) -> np.ndarray:
        """The rising rows that a training set lacks."""
        repeat, at = divmod(number, len(self._left_out))
        return np.flatnonzero(np.isin(self.of_rows(repeat), self._left_out[at]))

    def gather(
        self, predictions: Sequence[np.ndarray], repeat: int, inside: int | None = None
    ) -> np.ndarray:
        """One prediction a row, from each training set's of the rows that it held out.

        `inside` an outer fold they come from its inner folds, and its own rows are left out.
        """
        fold_of = self.of_rows(repeat)
        gathered = np.empty((len(fold_of), *predictions[0].shape[1:]))
        for fold in range(self.folds):
            if fold != inside:
                left_out = [fold] if inside is None else [fold, inside]
                number = self.number(repeat, *left_out)
                own = fold_of[self.held_out(number)] == fold
                gathered[fold_of == fold] = predictions[number][own]
        return gathered if inside is None else gathered[fold_of != inside]
