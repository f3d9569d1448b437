"""Covariates as the columns of a linear model."""

from collections.abc import Sequence

import numpy as np

from vimstab.datasets.design import Covariate

#: A number with so few values, such as a batch's, is taken as naming levels.
_MOST_LEVELS_OF_A_NUMBER = 12
#: A curve needs so many samples for each of its terms, and for each of the other covariates'.
_SAMPLES_PER_TERM = 12
_MOST_CURVE_TERMS = 4
#: A column with this share of its length left is a combination of the earlier ones.
_NEGLIGIBLE = 1e-6


def level_codes(covariate: Covariate) -> np.ndarray | None:
    """Each sample's level from 0, with missing as one more; None for a measurement."""
    distinct, codes = np.unique(covariate.values, return_inverse=True)
    few = max(2, min(_MOST_LEVELS_OF_A_NUMBER, len(codes) // 8))
    return codes if covariate.levels or np.isfinite(distinct).sum() <= few else None


def usable(covariates: Sequence[Covariate], n_subjects: int) -> list[Covariate]:
    """A constant explains nothing, and one with about a level a subject would explain anything."""

    def is_usable(covariate: Covariate) -> bool:
        codes = level_codes(covariate)
        return codes is None or 2 <= codes.max() + 1 <= max(2, 2 * n_subjects // 3)

    return [covariate for covariate in covariates if is_usable(covariate)]


def model_columns(covariates: Sequence[Covariate], n_samples: int, n_subjects: int) -> np.ndarray:
    """A term a row: an indicator for each level, and a natural spline for each measurement."""
    n_measured = sum(level_codes(covariate) is None for covariate in covariates)
    terms = int(np.clip(n_subjects // (_SAMPLES_PER_TERM * max(n_measured, 1)), 1, 3))
    if n_subjects >= 25 * _SAMPLES_PER_TERM * n_measured:
        terms = _MOST_CURVE_TERMS
    rows = [np.empty((0, n_samples))]
    for covariate in covariates:
        codes = level_codes(covariate)
        if codes is None:
            rows.append(_natural_spline(covariate.values, terms))
        else:
            rows.append(codes == np.arange(1, codes.max() + 1)[:, None])
    return np.vstack(rows, dtype=np.float64)


def _natural_spline(values: np.ndarray, terms: int) -> np.ndarray:
    """Harrell's restricted cubic spline, and an indicator of missing values."""
    missing = np.isnan(values)
    observed = values[~missing]
    x = (np.where(missing, np.median(observed), values) - observed.mean()) / observed.std()
    knots = np.unique(np.quantile(x, np.linspace(0.05, 0.95, terms + 1)))
    cubes = np.maximum(x - knots[:, None], 0) ** 3
    slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.vstack([x, slopes[:-1] - slopes[-1:], missing])


def orthonormal(rows: np.ndarray, lengths: np.ndarray | None = None) -> np.ndarray:
    """A basis of the rows' span. `lengths` are theirs before any centring, to judge rounding by."""
    lengths = np.linalg.norm(rows, axis=1) if lengths is None else lengths
    basis, size = np.empty_like(rows), 0
    for row, length in zip(rows, lengths, strict=True):
        left = residuals(row, basis[:size])
        if np.linalg.norm(left) > _NEGLIGIBLE * length:
            basis[size], size = left / np.linalg.norm(left), size + 1
    return basis[:size]


def centred_basis(rows: np.ndarray) -> np.ndarray:
    return orthonormal(rows - rows.mean(axis=1, keepdims=True), np.linalg.norm(rows, axis=1))


def residuals(rows: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return rows - (rows @ basis.T) @ basis if len(basis) else rows
