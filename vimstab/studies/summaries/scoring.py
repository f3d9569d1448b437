"""Scores held-out predictions for what they tell beyond the covariates.

A forest can read a batch in the features, and a batch can follow the label. So only samples with
like covariates are compared (Janes & Pepe 2008), and R² is that of what the covariates leave.
"""

import math
from dataclasses import replace

import numpy as np

from vimstab.agreement.prediction import Performance, performance
from vimstab.agreement.significance.shuffling import Shuffler
from vimstab.datasets.adjustment.centring import covariate_basis
from vimstab.datasets.adjustment.covariates import centred_basis, residuals
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.outcome import Numbers, Outcome, Survival

_SMALLEST_STRATUM = 12
_ROC_POINTS = 201


class Scorer:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._basis = dataset, covariate_basis(dataset)
        self._strata = np.zeros(dataset.n_samples, np.int64)
        if len(self._basis) and not isinstance(dataset.outcome, Numbers):
            # A prediction is for one sample, so it is compared with other subjects' too.
            single = replace(dataset, design=replace(dataset.design, subjects=None))
            shuffler = Shuffler(single, max(_SMALLEST_STRATUM, math.isqrt(dataset.n_samples)))
            self._strata = shuffler.strata[shuffler.cases.of_sample]

    def __call__(self, predictions: np.ndarray, rows: np.ndarray | None = None) -> Performance:
        """`predictions` are for `rows`, or for all."""
        rows = np.arange(self._dataset.n_samples) if rows is None else rows
        outcome, subjects = self._dataset.outcome.take(rows), self._dataset.design.subjects
        subjects = rows if subjects is None else subjects[rows]
        if isinstance(outcome, Numbers) and len(self._basis):
            both = np.array([outcome.values, predictions])
            truth, predictions = residuals(both, centred_basis(self._basis[:, rows]))
            if truth.std() < 1e-6 * both[0].std():
                return Performance("r_squared", None, None)
            outcome = replace(outcome, values=truth)
        each, weights = [], []
        for own in _members(self._strata[rows]):
            each.append(performance(outcome.take(own), predictions[own], subjects[own]))
            weights.append(_information(outcome.take(own)))
        return pooled(each, weights)

    def roc(self, votes: np.ndarray, code: int) -> tuple[np.ndarray, np.ndarray] | None:
        """The false and true positive rates of one class; None if no stratum can tell."""
        curves, weights = [], []
        for own in _members(self._strata):
            positive = self._dataset.y[own] == code
            if 0 < positive.sum() < len(own):
                cut = np.unique(-votes[own, code], return_inverse=True)[1]
                counts = (np.bincount(cut, chosen).cumsum() for chosen in (~positive, positive))
                false, true = (np.append(0, count / count[-1]) for count in counts)
                curves.append((false, true))
                weights.append(len(own) * positive.var())
        if len(curves) < 2:
            return curves[0] if curves else None
        grid = np.linspace(0, 1, _ROC_POINTS)
        mean = np.average([np.interp(grid, *curve) for curve in curves], axis=0, weights=weights)
        return np.append(0, grid), np.append(0, mean)


def pooled(each: list[Performance], weights: list[float]) -> Performance:
    """The weighted mean of estimates on separate samples."""
    known = [
        (weight, one.value, *one.ci)
        for one, weight in zip(each, weights, strict=True)
        if one.value is not None and one.ci
    ]
    if len(known) < 2:
        return next((one for one in each if one.value is not None), each[0])
    weight, values, *ends = np.transpose(known)
    weight /= weight.sum()
    value = float((weight * values).sum())
    below, above = (math.hypot(*(weight * (end - values))) for end in ends)
    return each[0]._replace(value=value, ci=(value - below, value + above))


def _members(strata: np.ndarray) -> list[np.ndarray]:
    return [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]


def _information(outcome: Outcome) -> float:
    """A stratum's weight, as in van Elteren's test."""
    if isinstance(outcome, Survival):
        return float(outcome.events.sum() * (1 - 1 / len(outcome.events)))
    return float(len(outcome.values) * outcome.scores().var(axis=1).sum())
