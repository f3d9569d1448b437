"""Importance scores, predictions and out-of-bag error from a forest's sums."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vimstab.forest.measures import MEASURES, Measure
from vimstab.forest.sums import COARSE, FINE, Sums
from vimstab.forest.survival import concordance

# Shares of out-of-bag rows are rounded fractions, so sums that are equal, or zero, can differ in
# their last bits. Rounding those away keeps ties as ties.
_ACCURACY_GRID = 2.0**40
_ROUNDING_NOISE = 1e-12


def _real(columns: np.ndarray, first: int, limbs: int) -> np.ndarray:
    total = columns[:, first + limbs - 1]
    for limb in range(limbs - 2, -1, -1):
        total = columns[:, first + limb] + total / FINE
    return total / COARSE


class Moments(NamedTuple):
    """Over a forest's trees, for each of the features that any of them used."""

    features: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    uses: np.ndarray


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

    def measure(self, name: Measure) -> np.ndarray:
        tally, average = MEASURES[name].tally, MEASURES[name].average
        total, unit = self._total(tally), self._unit(tally)
        if average == "per_use":
            return self._dense(total * unit / np.maximum(self._uses, 1))
        if average == "per_tree":
            return self._dense(total * unit / self.n_trees)
        error = np.sqrt(self._variance(tally) / self.n_trees)
        return self._dense(total / self.n_trees / np.where(error > 0, error, 1 / unit))

    def moments(self, name: Measure) -> Moments:
        """Of a measure that is its own tally."""
        unit = self._unit(name)
        mean, variance = self._total(name) * unit / self.n_trees, self._variance(name) * unit * unit
        return Moments(self.sums.features, mean, variance, self._uses)

    @property
    def mda_by_class(self) -> np.ndarray:
        """A row for each class; none where there are no classes."""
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
        voted = self._out_of_bag[self._out_of_bag[:, 1:].any(axis=1)]
        tie_breaks = np.random.default_rng(int(voted.sum())).random((len(voted), size))
        predicted = (voted[:, 1:] + tie_breaks / 2).argmax(axis=1)
        return np.bincount(voted[:, 0] * size + predicted, minlength=size**2).reshape(size, size)

    @property
    def oob_error(self) -> float:
        """The share misclassified, the mean squared error, or 1 − C. NaN if no row was ever out."""
        if self.sums.layout.survival:
            return 1 - self.concordance
        if self.sums.layout.n_classes:
            confusion = self.confusion
            return float(1 - confusion.trace() / confusion.sum()) if confusion.any() else np.nan
        layout, voted = self.sums.layout, self._out_of_bag[self._out_of_bag[:, 1] > 0]
        errors = _real(voted, 2, 2) / voted[:, 1] - voted[:, 0] / layout.reach
        return float((errors**2).mean() * layout.loss_unit) if len(voted) else np.nan

    @property
    def concordance(self) -> float:
        """Harrell's C of the out-of-bag risks; NaN but in survival."""
        if not self.sums.layout.survival:
            return np.nan
        codes = self._out_of_bag[:, 0]
        return concordance(codes >> 1, codes & 1 == 0, self.predictions)

    @property
    def predictions(self) -> np.ndarray:
        """Out of bag, for each training row in rising order; NaN if it was never out.

        Each is a row of the classes' shares of the votes, a mean response, or a mean risk.
        """
        return self._predicted(self._out_of_bag)

    @property
    def held_out_predictions(self) -> np.ndarray:
        """The same from all trees, for each held-out row in the order given."""
        return self._predicted(self.sums.votes[len(self._out_of_bag) :])

    @property
    def _out_of_bag(self) -> np.ndarray:
        return self.sums.votes[: len(self.sums.votes) - self.sums.layout.n_held_out]

    def _predicted(self, votes: np.ndarray) -> np.ndarray:
        layout = self.sums.layout
        with np.errstate(invalid="ignore"):
            if layout.n_classes:
                return votes[:, 1:] / votes[:, 1:].sum(axis=1, keepdims=True)
            return layout.origin + _real(votes, 2, 2) / votes[:, 1] * layout.prediction_unit

    @property
    def _uses(self) -> np.ndarray:
        return self.sums.totals[:, self.sums.layout.columns["uses"]]

    def _unit(self, name: Measure) -> float:
        layout = self.sums.layout
        return layout.gain_unit if MEASURES[name].unit == "gain" else layout.loss_unit

    def _total(self, name: Measure) -> np.ndarray:
        """In the tally's unit, as `_variance` is, so that neither overflows."""
        layout = self.sums.layout
        total = _real(self.sums.totals, layout.columns[name], layout.limbs[0])
        if (layout.n_classes or layout.survival) and MEASURES[name].unit == "loss":
            return np.rint(total * _ACCURACY_GRID) / _ACCURACY_GRID + 0.0
        return total

    def _variance(self, name: Measure) -> np.ndarray:
        first, (limbs, square_limbs) = self.sums.layout.columns[name], self.sums.layout.limbs
        mean = _real(self.sums.totals, first, limbs) / self.n_trees
        square = _real(self.sums.totals, first + limbs, square_limbs) / self.n_trees
        variance = square - mean * mean
        return np.where(variance > _ROUNDING_NOISE * square, variance, 0.0)

    def _dense(self, used: np.ndarray) -> np.ndarray:
        dense = np.zeros((*used.shape[:-1], self.sums.layout.n_features), used.dtype)
        dense[..., self.sums.features] = used
        return dense
