"""Correlations of many rows with the label and with its shuffles, given the design.

Both sides are rounded to whole numbers small enough that float32 sums them exactly, so a product
is the same on any processor and any number of threads.
"""

import math
from typing import NamedTuple

import numpy as np

from vimstab.agreement.significance.shuffling import Shuffler, centred_within, too_little_left
from vimstab.datasets.adjustment.covariates import residuals
from vimstab.datasets.dataset import Dataset
from vimstab.jit import kernel

#: The length of every rounded row. The product of two stays below 2²⁴.
_LENGTH = 3_900.0
#: A row with less than this share of its sum of squares left is explained by the design.
_NOTHING_LEFT = 1e-9


class Rows(NamedTuple):
    """Scores with the design taken out."""

    rounded: np.ndarray
    #: Each row's length before it was scaled and rounded.
    length: np.ndarray
    #: Makes the statistic's mean over shuffles the same for every row.
    weight: np.ndarray
    #: Large where a few cases carry the row, which gives its statistic a longer tail.
    kurtosis: np.ndarray


class PartialCorrelation:
    """The strata are taken out by centring, and the covariates within them by least squares."""

    def __init__(self, dataset: Dataset) -> None:
        count = dataset.design.n_subjects or dataset.n_samples
        # Wide strata, since each costs a degree of freedom and the fit does the rest.
        self.shuffler = shuffler = Shuffler(dataset, max(15, 2 * math.isqrt(count)))
        cases, order = shuffler.cases, shuffler.order
        self._basis = shuffler.basis_within(shuffler.strata, shuffler.covariates)[:, order]
        self._centred = centred_within(cases.labels, shuffler.strata)[:, order]
        #: The label's scores, a row for each, with the design taken out.
        self.labels = residuals(self._centred, self._basis)
        squares = (self._centred**2).sum(axis=0)
        sizes = np.diff(shuffler.bounds)
        self._variances = np.add.reduceat(squares, shuffler.bounds[:-1]) / np.maximum(sizes - 1, 1)
        self._variances /= squares.sum() or 1
        self._in_order = bool((order == np.arange(len(order))).all())
        self._total = squares.sum()
        unadjusted = centred_within(cases.labels, np.where(cases.paired, 1 + cases.subject, 0))
        left = (self.labels**2).sum() / max((unadjusted**2).sum(), _NOTHING_LEFT)
        #: Whether the covariates leave too little of the label to test anything.
        self.inseparable = bool(shuffler.covariates) and (
            too_little_left(left, cases.count) or any(link.inseparable for link in shuffler.links)
        )
        self.observed = self._label_bases(np.arange(cases.count)[None])
        #: The independent contrasts between labels: one less than the classes, or else 1.
        self.degrees = max(int(self.observed.any(axis=2).sum()), 1)

    def shuffled(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return self._label_bases(self.shuffler.places(rng, count))

    def _label_bases(self, places: np.ndarray) -> np.ndarray:
        """Contrasts × shuffles × cases: each shuffle's labels as a rounded orthogonal basis."""
        bases: list[np.ndarray] = []
        # The last class follows from the others.
        for label in self._centred[: max(len(self._centred) - 1, 1)]:
            rows = residuals(label[places], self._basis)
            for earlier in bases:
                rows -= earlier * np.einsum("sc,sc->s", rows, earlier)[:, None]
            squares = np.einsum("sc,sc->s", rows, rows)
            left = squares > _NOTHING_LEFT * self._total
            bases.append(rows * (left / np.sqrt(np.where(left, squares, 1)))[:, None])
        return np.rint(np.array(bases) * _LENGTH).astype(np.float32)

    def rows(self, scores: np.ndarray) -> Rows:
        """`scores` has a column for each sample, and may be overwritten."""
        scores = self.shuffler.cases.means(scores)
        scores = np.ascontiguousarray(scores if self._in_order else scores[:, self.shuffler.order])
        before = _centre(scores, self.shuffler.bounds)
        scores = residuals(scores, self._basis)
        return Rows(*_round(scores, before, self.shuffler.bounds, self._variances))

    def statistics(self, rows: Rows, labels: np.ndarray) -> np.ndarray:
        """Rows × shuffles. With no link to the label, about χ² on `degrees`."""
        squares = np.zeros((len(rows.rounded), labels.shape[1]), np.float32)
        for contrast in labels:
            products = rows.rounded @ contrast.T
            squares += np.square(products, out=products)
        squares *= rows.weight[:, None]
        return squares

    def inflation(self, rows: Rows) -> np.ndarray:
        """How much more each row's product with the label varies than one with a shuffle."""
        squares = (self.observed[:, 0].astype(np.float64) ** 2).sum(axis=0)
        own = np.square(rows.rounded, dtype=np.float64) @ squares
        return own * rows.weight / self.degrees

    def products(self, rows: Rows) -> np.ndarray:
        """Rows × the label's scores, on the scales that they came with."""
        scale = _LENGTH / np.maximum(np.linalg.norm(self.labels, axis=1), _NOTHING_LEFT)
        exact = rows.rounded @ np.rint(self.labels.T * scale).astype(np.float32)
        return exact * (rows.length[:, None] / _LENGTH) / scale


@kernel
def _centre(rows: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Centre each row within strata, in place; return its sum of squares from before."""
    before = np.zeros(len(rows))
    for at in range(len(rows)):
        row, squares = rows[at], 0.0
        for stratum in range(len(bounds) - 1):
            cells, total = row[bounds[stratum] : bounds[stratum + 1]], 0.0
            for cell in cells:
                total += cell
                squares += cell * cell
            cells -= total / len(cells)
        before[at] = squares
    return before


@kernel
def _round(
    rows: np.ndarray, before: np.ndarray, bounds: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rounded = np.zeros(rows.shape, np.float32)
    length, kurtosis = np.zeros(len(rows)), np.ones(len(rows))
    weight = np.zeros(len(rows), np.float32)
    for at in range(len(rows)):
        row, whole, squares = rows[at], rounded[at], 0.0
        for cell in row:
            squares += cell * cell
        if squares <= _NOTHING_LEFT * before[at]:
            continue
        length[at] = np.sqrt(squares)
        scale = _LENGTH / length[at]
        for case in range(len(row)):
            whole[case] = np.rint(row[case] * scale)
        variance, fourths, informative = 0.0, 0, 0
        for stratum in range(len(variances)):
            own = 0
            for cell in whole[bounds[stratum] : bounds[stratum + 1]]:
                square = int(cell) * int(cell)
                own += square
                fourths += square * square
            variance += own * variances[stratum]
            informative += own * (variances[stratum] > 0)
        # A row that varies only where the label does not has nothing to be tested on.
        if informative > 1e-3 * _LENGTH**2:
            weight[at] = 1 / (variance * _LENGTH**2)
        kurtosis[at] = fourths * len(row) / _LENGTH**4
    return rounded, length, weight, kurtosis
