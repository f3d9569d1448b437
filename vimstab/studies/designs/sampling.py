"""Folds and subsamples that keep the classes' shares and never part a subject's samples."""

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError


class Sampler:
    """Draws subjects: groups where the dataset has them, otherwise single rows."""

    def __init__(self, dataset: Dataset) -> None:
        grouped = dataset.design.subjects is not None
        groups = (
            np.arange(dataset.n_samples)
            if dataset.design.subjects is None
            else dataset.design.subjects
        )
        _, self._subject, self._sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.count = len(self._sizes)
        self.noun = "groups" if grouped else "samples"
        self._strata = dataset.outcome.strata(self._subject)

    def folds(self, folds: int, key: int) -> np.ndarray:
        """Each row's fold. Dealt like cards, so a class smaller than `folds` is no obstacle."""
        chance = np.random.default_rng(key).permutation(self.count)
        fold = np.empty(self.count, np.int64)
        fold[np.lexsort((chance, -self._sizes, self._strata))] = np.arange(self.count) % folds
        return fold[self._subject]

    def subsample_size(self, fraction: float) -> int:
        return round(fraction * self.count)

    def subsample(self, fraction: float, key: int) -> np.ndarray:
        """The rising rows of a draw without replacement, with every class in it."""
        rng = np.random.default_rng(key)
        counts = np.bincount(self._strata)
        ends = np.cumsum(counts)
        # One random offset rounds every stratum's share fairly, and leaves their sum exact.
        kept = (self.subsample_size(fraction) * ends + rng.integers(self.count)) // self.count
        quotas = np.maximum(np.diff(kept, prepend=0), 1)
        order = np.lexsort((rng.permutation(self.count), self._strata))
        chosen = np.empty(self.count, bool)
        chosen[order] = np.arange(self.count) < np.repeat(ends - counts + quotas, counts)
        return np.flatnonzero(chosen[self._subject])


def check_training_rows(dataset: Dataset, rows: np.ndarray, nodesize: int, what: str) -> None:
    """Refuse rows on which no tree could split. `what` names them and the field that chose them."""
    if len(rows) <= nodesize:
        raise InputError(
            f"{what} has only {len(rows)} samples, and nodes of {nodesize} (forest.nodesize) are "
            "not split."
        )
    if np.ptp(dataset.y[rows]) == 0:
        raise InputError(f"{what} has only one value of the label, so there is nothing to learn.")
    if dataset.design.subjects is not None and np.ptp(dataset.design.subjects[rows]) == 0:
        raise InputError(f"{what} has only one group, so no sample could be out of the bag.")
