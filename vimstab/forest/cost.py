"""What a forest will cost, from the dataset's shape alone, so that every machine agrees."""

import math

from vimstab.datasets.dataset import Dataset
from vimstab.forest.params import ForestParams


def _splits(dataset: Dataset) -> float:
    """Between the few of an easy problem and the many of noise."""
    return dataset.n_samples * (0.05 + 0.04 * math.log2(len(dataset.classes) or 8))


def tree_seconds(dataset: Dataset, params: ForestParams) -> float:
    """Rough: how deep trees grow depends on how hard the labels are to learn."""
    n, classes = dataset.n_samples, len(dataset.classes) or 8
    row_visits = 0.63 * n * (math.log2(_splits(dataset) + 1) + 0.5)
    per_cell = 0.8e-9 * (1 + 0.1 * classes) * (1 + n / 50_000) ** 0.5
    seconds = 1e-6 + row_visits * (params.mtry * per_cell + 4e-9)
    if "air" in params.outputs and len(params.outputs) > 1:
        seconds *= 2
    if "mda_conditional" in params.outputs:
        seconds += 0.5e-9 * n * (min(_splits(dataset), dataset.n_features) + 5) ** 2
    return seconds


def sums_bytes(dataset: Dataset, params: ForestParams, ntree: int) -> int:
    p, classes = dataset.n_features, len(dataset.classes)
    used = -p * math.expm1(-ntree * _splits(dataset) / p)
    votes = dataset.n_samples * (1 + (classes or 3)) * ("oob" in params.outputs)
    return int(8 * (used * (1 + params.columns(classes)[1]) + votes)) + 256


def working_bytes(dataset: Dataset, params: ForestParams) -> int:
    """The most memory that growing takes, the dataset included. It is flat in the trees."""
    columns, n, p = dataset.columns, dataset.n_samples, dataset.n_features
    copies = 1 + (dataset.n_missing > 0) + 2 * ("air" in params.outputs)
    slots, classes = min(n, p), len(dataset.classes)
    most_levels = max(map(len, dataset.levels.values()), default=0)
    scratch = n * (200 + most_levels // 8) + p * 16 * (2 + params.columns(classes)[1])
    scratch += 16 * (classes + 4) * int(columns.n_values.max()) + 8 * classes * (n + slots)
    if "mda_conditional" in params.outputs:
        scratch += slots * (6 * n + slots)
    return copies * (columns.codes.nbytes + columns.values.nbytes) + scratch
