"""What a forest will cost, from the dataset's shape alone, so that every machine agrees."""

import math

from vimstab.datasets.dataset import Dataset
from vimstab.forest.params import ForestParams


def _splits(dataset: Dataset, params: ForestParams, n: int) -> float:
    """Between the few of an easy problem and the many of noise."""
    full_grown = n * (0.05 + 0.04 * math.log2(len(dataset.classes) or 8))
    return max(min(full_grown, 1.6 * n / params.nodesize - 1), 1)


def tree_seconds(
    dataset: Dataset, params: ForestParams, n_features: int | None = None, n_rows: int | None = None
) -> float:
    """For a forest on all features and rows, or on so many.

    Rough: how deep trees grow depends on how hard the labels are to learn.
    """
    n, p = n_rows or dataset.n_samples, n_features or dataset.n_features
    classes, splits = len(dataset.classes) or 8, _splits(dataset, params, n)
    row_visits = 0.63 * n * (math.log2(splits + 1) + 0.5)
    per_cell = 0.8e-9 * (1 + 0.1 * classes) * (1 + n / 50_000) ** 0.5
    per_row = 4e-9 if "mda" in params.tallies else 2e-9
    seconds = 1e-6 + row_visits * (min(params.mtry, p) * per_cell + per_row)
    if "air" in params.outputs and len(params.outputs) > 1:
        seconds *= 2
    if "mda_conditional" in params.outputs:
        seconds += 0.5e-9 * n * (min(splits, p) + 5) ** 2
    return seconds


def sums_bytes(dataset: Dataset, params: ForestParams, ntree: int) -> int:
    p, classes = dataset.n_features, len(dataset.classes)
    used = -p * math.expm1(-ntree * _splits(dataset, params, dataset.n_samples) / p)
    votes = dataset.n_samples * (1 + (classes or 3)) * ("oob" in params.outputs)
    return int(8 * (used * (1 + params.columns(dataset.outcome)[1]) + votes)) + 256


def working_bytes(dataset: Dataset, params: ForestParams) -> int:
    """The most memory that growing takes, the dataset included. It is flat in the trees."""
    columns, n, p = dataset.columns, dataset.n_samples, dataset.n_features
    copies = 1 + (dataset.n_missing > 0) + 2 * ("air" in params.outputs)
    slots, classes = min(n, p), len(dataset.classes)
    most_levels = max(map(len, dataset.levels.values()), default=0)
    scratch = n * (200 + most_levels // 8) + p * 16 * (2 + params.columns(dataset.outcome)[1])
    scratch += 16 * (classes + 4) * int(columns.n_values.max()) + 8 * classes * (n + slots)
    if "mda_conditional" in params.outputs:
        scratch += slots * (6 * n + slots)
    return copies * (columns.codes.nbytes + columns.values.nbytes) + scratch
