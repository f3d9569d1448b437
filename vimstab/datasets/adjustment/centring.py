"""Measurements with what the covariates explain taken out. The label plays no part."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import ndtri

from vimstab.datasets.adjustment.covariates import centred_basis, model_columns, residuals, usable
from vimstab.datasets.adjustment.rewriting import is_numeric, rewritten
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.ranks import centred_ranks, is_missing

#: Centring writes the batch into tied cells, where a forest would read it (Hamdan et al. 2023).
#: So a feature needs this share of distinct values, or this many and few ties at its least.
_DISTINCT_SHARE, _MANY_VALUES = 0.8, 100

_cache: WeakKeyDictionary[Dataset, Dataset] = WeakKeyDictionary()


def adjusted(dataset: Dataset) -> Dataset:
    """The data for forests and tests: normal scores of each measurement, less their fit."""
    if dataset in _cache:
        return _cache[dataset]
    basis = covariate_basis(dataset)
    if not len(basis):
        return dataset

    def centred(features: np.ndarray) -> np.ndarray:
        missing = is_missing(dataset.columns, features)
        observed = dataset.n_samples - missing.sum(axis=1, keepdims=True)
        scores = ndtri(0.5 + centred_ranks(dataset.columns, features) / (2 * observed))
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


def is_centred(dataset: Dataset) -> np.ndarray:
    """A mask of the features that `adjusted` changes, given any covariate."""
    columns = dataset.columns
    observed, distinct = dataset.n_samples - columns.missing, columns.n_values
    centred = (distinct >= _DISTINCT_SHARE * observed) & (distinct > 3)
    for feature in np.flatnonzero(~centred & (distinct >= _MANY_VALUES)):
        centred[feature] = (columns.codes[feature] == 0).sum() <= 0.1 * observed[feature]
    return centred & is_numeric(dataset)


def covariate_basis(dataset: Dataset) -> np.ndarray:
    n_subjects = dataset.design.n_subjects or dataset.n_samples
    covariates = usable(dataset.design.adjusted_for, n_subjects)
    return centred_basis(model_columns(covariates, dataset.n_samples, n_subjects))
