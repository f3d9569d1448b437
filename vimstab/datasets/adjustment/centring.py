"""Measurements with what the covariates explain taken out. The label plays no part."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import ndtri

from vimstab.datasets.adjustment.covariates import (
    centred_basis,
    level_codes,
    model_columns,
    residuals,
    usable,
)
from vimstab.datasets.adjustment.rewriting import is_numeric, rewritten
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.ranks import centred_ranks, is_missing

#: Centring writes the batch into tied cells, where a forest would read it (Hamdan et al. 2023).
#: So a feature needs this share of distinct values or, as rounding leaves, this many (or one for
#: every two samples) and few ties at its least.
_DISTINCT_SHARE, _MANY_VALUES = 0.8, 25
#: Levels are crossed into batches while these keep so many samples on average.
_BATCH_SIZE = 12

_cache: WeakKeyDictionary[Dataset, Dataset] = WeakKeyDictionary()


def adjusted(dataset: Dataset) -> Dataset:
    """The data for forests and tests: normal scores of each measurement, less their fit."""
    if dataset in _cache:
        return _cache[dataset]
    basis = covariate_basis(dataset)
    if not len(basis):
        return dataset
    batches = _batches(dataset)

    def centred(features: np.ndarray) -> np.ndarray:
        missing = is_missing(dataset.columns, features)
        scores = np.empty(missing.shape)
        # Ranked together, shifted batches would be skewed opposite ways, which trees can read.
        for rows in batches:
            observed = np.maximum((~missing[:, rows]).sum(axis=1, keepdims=True), 1)
            ranks = centred_ranks(dataset.columns, features, rows)
            scores[:, rows] = ndtri(0.5 + ranks / (2 * observed))
        for row in np.flatnonzero(missing.any(axis=1)):
            # Filled with the fit, so that the gaps do not pull it toward 0.
            seen = ~missing[row]
            terms = np.vstack([np.ones(dataset.n_samples), basis]).T
            fit = np.linalg.lstsq(terms[seen], scores[row, seen], rcond=1e-6)[0]
            scores[row, ~seen] = terms[~seen] @ fit
        return np.where(missing, np.nan, residuals(scores, basis).round(6))

    result = rewritten(dataset, is_centred(dataset), centred)
    if result is not dataset:
        _cache[dataset] = result
    return result


def _batches(dataset: Dataset) -> list[np.ndarray]:
    """The rows that share their levels of the covariates, technical ones first."""
    batch = np.zeros(dataset.n_samples, np.int64)
    for covariate in sorted(dataset.design.adjusted_for, key=lambda one: one.role == "demographic"):
        codes = level_codes(covariate)
        if codes is not None:
            finer = np.unique(batch * (codes.max() + 1) + codes, return_inverse=True)[1]
            if dataset.n_samples >= _BATCH_SIZE * (finer.max() + 1):
                batch = finer
    return [np.flatnonzero(batch == one) for one in range(batch.max() + 1)]


def is_centred(dataset: Dataset) -> np.ndarray:
    """A mask of the features that `adjusted` changes, given any covariate."""
    columns = dataset.columns
    observed, distinct = dataset.n_samples - columns.missing, columns.n_values
    centred = distinct >= _DISTINCT_SHARE * observed
    for feature in np.flatnonzero(~centred & (distinct >= np.minimum(_MANY_VALUES, observed / 2))):
        centred[feature] = (columns.codes[feature] == 0).sum() <= 0.1 * observed[feature]
    return centred & (distinct > 3) & is_numeric(dataset)


def covariate_basis(dataset: Dataset) -> np.ndarray:
    n_subjects = dataset.design.n_subjects or dataset.n_samples
    covariates = usable(dataset.design.adjusted_for, n_subjects)
    return centred_basis(model_columns(covariates, dataset.n_samples, n_subjects))
