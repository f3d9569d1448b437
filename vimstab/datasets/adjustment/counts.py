"""Raw counts, scaled for how deeply each sample was sequenced."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from vimstab.datasets.adjustment.rewriting import is_numeric, rewritten
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.design import Covariate, Normalisation
from vimstab.datasets.encoding import block_slices
from vimstab.errors import InputError

DEPTH = "sequencing depth"

_FEWEST_FEATURES = 30
#: Between the 5th and the 95th percentile of the features' means.
_LEAST_SPAN = 20
#: Genotypes, scores and grades stay below this.
_LEAST_LARGEST = 20
#: Median ratios need so many features that no sample lacks, and such a share of all.
_FEWEST_COMPLETE, _LEAST_COMPLETE_SHARE = 20, 0.1
_MOST_REFERENCE_CELLS = 20_000_000


def normalised(dataset: Dataset, how: Normalisation | Literal["auto"]) -> Dataset:
    """Scaling leaves depth in the pattern of zeros, so depth becomes a covariate too."""
    if how == "none" or dataset.design.normalised != "none":
        return dataset
    if how == "auto" and not _are_counts(dataset):
        return dataset
    numeric = is_numeric(dataset)
    if not numeric.any() or dataset.columns.values.min(initial=0) < 0:
        raise InputError(
            f"normalise is {how}, which scales counts or intensities, but the features are "
            "categories or hold negative numbers. Set it to none."
        )
    complete = _complete_features(dataset)
    if how == "auto":
        enough = max(_FEWEST_COMPLETE, _LEAST_COMPLETE_SHARE * dataset.n_features)
        how = "median_ratio" if len(complete) >= enough else "total"
    depth = _totals(dataset) if how == "total" else _median_ratios(dataset, complete)
    if not depth.any():
        raise InputError(f"normalise is {how}, but every number is 0. Set it to none.")
    # An empty sample stays empty, and counts as the shallowest.
    depth = np.maximum(depth, depth[depth > 0].min())
    factors = depth / np.median(depth)
    scaled = rewritten(dataset, numeric, lambda at: dataset.columns.decode(at) / factors)
    covariates = dataset.design.covariates
    # Proportions and rarefied counts differ in their totals only by rounding.
    if factors.max() > 1.01 * factors.min():
        covariates += (Covariate(DEPTH, "technical", np.log10(depth).round(6)),)
    return replace(scaled, design=replace(dataset.design, normalised=how, covariates=covariates))


def _are_counts(dataset: Dataset) -> bool:
    """Whole, not negative, and in many features whose means span orders of magnitude."""
    values = dataset.columns.values
    if is_numeric(dataset).sum() < max(_FEWEST_FEATURES, 0.9 * dataset.n_features):
        return False
    if values.min() < 0 or values.max() < _LEAST_LARGEST or (values != np.floor(values)).any():
        return False
    means = np.concatenate([cells.mean(axis=1) for cells in _numeric_blocks(dataset)])
    low, high = np.quantile(means[means > 0], [0.05, 0.95])
    return bool(high >= _LEAST_SPAN * low)


def _numeric_blocks(dataset: Dataset) -> Iterator[np.ndarray]:
    features = np.flatnonzero(is_numeric(dataset))
    for part in block_slices(len(features), dataset.n_samples):
        yield np.nan_to_num(dataset.columns.decode(features[part]), copy=False)


def _totals(dataset: Dataset) -> np.ndarray:
    return np.sum([cells.sum(axis=0) for cells in _numeric_blocks(dataset)], axis=0)


def _complete_features(dataset: Dataset) -> np.ndarray:
    """Those above 0 in every sample."""
    columns = dataset.columns
    whole = np.flatnonzero(is_numeric(dataset) & (columns.missing == 0))
    return whole[columns.values[columns.offsets[whole]] > 0]


def _median_ratios(dataset: Dataset, complete: np.ndarray) -> np.ndarray:
    """Anders & Huber 2010, on the scale of the totals."""
    if not len(complete):
        raise InputError(
            "normalise is median_ratio, which needs features that are above 0 in every sample, "
            "and there are none. Set it to total."
        )
    step = -(-len(complete) * dataset.n_samples // _MOST_REFERENCE_CELLS)
    logs = np.log(dataset.columns.decode(complete[::step]))
    ratios = np.exp(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0))
    # Rounded, so that the last bit of a logarithm on another processor cannot show.
    return ratios.round(6) * np.median(_totals(dataset))
