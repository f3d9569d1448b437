"""Importance scores and out-of-bag error from a forest's sums."""

from dataclasses import dataclass

import numpy as np

from vimstab.forest.measures import MEASURES, Measure
from vimstab.forest.sums import COARSE, FINE, Sums

# Shares of out-of-bag rows are rounded fractions, so sums that are equal, or zero, can differ in
# their last bits. Rounding those away keeps ties as ties.
_ACCURACY_GRID = 2.0**40
_ROUNDING_NOISE = 1e-12


def _real(columns: np.ndarray, first: int) -> np.ndarray:
    return (columns[:, first] + columns[:, first + 1] / FINE) / COARSE


@dataclass(frozen=True, eq=False)
class Scores:
    """Arrays follow the dataset's order of features, and are computed at each call."""

    sums: Sums

    @property
    def n_trees(self) -> int:
        return self.sums.n_trees

    @property
    def outputs(self) -> frozenset[str]:
        return frozenset(self.sums.layout.outputs)

    @property
    def uses(self) -> np.ndarray:
        """How many trees use each feature."""
        return self._dense(self._uses)

    def measure(self, name: Measure) -> np.ndarray:
        tally, average = MEASURES[name].tally, MEASURES[name].average
        if average == "per_use":
            return self._dense(self._total(tally) / np.maximum(self._uses, 1))
        mean = self._total(tally) / self.n_trees
        if average == "per_tree":
            return self._dense(mean)
        error = np.sqrt(self._variance(tally) / self.n_trees)
        return self._dense(mean / np.where(error > 0, error, 1.0))

    def tree_variance(self, name: Measure) -> np.ndarray:
        """The variance between trees of mda, mdg, mda_conditional or air."""
        return self._dense(self._variance(name))

    @property
    def mda_by_class(self) -> np.ndarray:
        """A row for each class; none in regression."""
        layout = self.sums.layout
        first = layout.columns["mda_by_class"]
        totals = self.sums.totals[:, first : first + layout.n_classes]
        return self._dense(totals.T / FINE / self.n_trees)

    @property
    def confusion(self) -> np.ndarray:
        """Rows that were ever out of the bag, by true class and then by the forest's vote."""
        size = self.sums.layout.n_classes
        if not size:
            return np.zeros((0, 0), np.int64)
        voted = self.sums.votes[self.sums.votes[:, 1:].any(axis=1)]
        tie_breaks = np.random.default_rng(int(voted.sum())).random((len(voted), size))
        predicted = (voted[:, 1:] + tie_breaks / 2).argmax(axis=1)
        return np.bincount(voted[:, 0] * size + predicted, minlength=size**2).reshape(size, size)

    @property
    def oob_error(self) -> float:
        """The share misclassified, or the mean squared error; NaN if no row was ever out."""
        if self.sums.layout.n_classes:
            confusion = self.confusion
            return float(1 - confusion.trace() / confusion.sum()) if confusion.any() else np.nan
        voted = self.sums.votes[self.sums.votes[:, 1] > 0]
        squares = (_real(voted, 2) / voted[:, 1]) ** 2
        return float(squares.mean() * self.sums.layout.loss_unit) if len(voted) else np.nan

    @property
    def _uses(self) -> np.ndarray:
        return self.sums.totals[:, self.sums.layout.columns["uses"]]

    def _unit(self, name: Measure) -> float:
        layout = self.sums.layout
        return layout.gain_unit if MEASURES[name].unit == "gain" else layout.loss_unit

    def _total(self, name: Measure) -> np.ndarray:
        total = _real(self.sums.totals, self.sums.layout.columns[name])
        if self.sums.layout.n_classes and MEASURES[name].unit == "loss":
            return np.rint(total * _ACCURACY_GRID) / _ACCURACY_GRID + 0.0
        return total * self._unit(name)

    def _variance(self, name: Measure) -> np.ndarray:
        first = self.sums.layout.columns[name]
        mean, square = (_real(self.sums.totals, at) / self.n_trees for at in (first, first + 2))
        variance = square - mean * mean
        return np.where(variance > _ROUNDING_NOISE * square, variance, 0.0) * self._unit(name) ** 2

    def _dense(self, used: np.ndarray) -> np.ndarray:
        dense = np.zeros((*used.shape[:-1], self.sums.layout.n_features), used.dtype)
        dense[..., self.sums.features] = used
        return dense
