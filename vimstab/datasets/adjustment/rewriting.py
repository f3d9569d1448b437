"""A dataset with the same features in the same places, and other cells."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices, encode


def rewritten(
    dataset: Dataset, chosen: np.ndarray, new_cells: Callable[[np.ndarray], np.ndarray]
) -> Dataset:
    """`new_cells` takes positions of features in the mask `chosen`, and gives a row for each."""
    if not chosen.any():
        return dataset
    everyone = np.arange(dataset.n_features)

    def block(features: np.ndarray) -> np.ndarray:
        cells = dataset.columns.decode(features)
        if chosen[features].any():
            cells[chosen[features]] = new_cells(features[chosen[features]])
        return cells

    shape = dataset.n_features, dataset.n_samples
    columns = encode((block(everyone[part]) for part in block_slices(*shape)), *shape)
    levels = {at: own for at, own in dataset.levels.items() if not chosen[at]}
    return replace(dataset, columns=columns, levels=levels)


def is_numeric(dataset: Dataset) -> np.ndarray:
    numeric = np.ones(dataset.n_features, bool)
    numeric[list(dataset.levels)] = False
    return numeric
