"""What a forest on one panel learns from."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from vimstab.datasets.adjustment import adjusted, is_centred
from vimstab.datasets.adjustment.centring import covariate_basis
from vimstab.datasets.adjustment.covariates import centred_basis, residuals
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import encode
from vimstab.forest import Training, prepare


def panel_nodesize(n_samples: int) -> int:
    """Trees grown out on one or two features fit noise, and then even a useless feature helps."""
    return min(max(n_samples // 8, 3), 20)


class PanelData:
    """Centring without the label also takes out whatever of it the covariates share.

    A test can bear that, but a prediction cannot. So a panel's features are fitted again beside
    the label, on the training rows alone, and lose only the covariates' part.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    @cached_property
    def _basis(self) -> np.ndarray:
        return covariate_basis(self._dataset)

    @cached_property
    def _centred(self) -> np.ndarray:
        return is_centred(self._dataset)

    def training(self, features: np.ndarray, held_out: np.ndarray) -> Training:
        data = adjusted(self._dataset)
        if data is self._dataset:
            return prepare(data, features=features, held_out=held_out)
        rows = np.delete(np.arange(data.n_samples), held_out)
        cells, centred = data.columns.decode(features), self._centred[features]
        labels = centred_basis(data.outcome.take(rows).scores())
        terms = self._basis[:, rows] - self._basis[:, rows].mean(axis=1, keepdims=True)
        # What is missing counts as its feature's centre, which is 0.
        known = np.nan_to_num(cells[centred][:, rows])
        slopes = np.linalg.lstsq(residuals(terms, labels).T, known.T, rcond=1e-6)[0]
        cells[centred] = (cells[centred] - slopes.T @ self._basis).round(6)
        own = replace(
            data,
            features=tuple(data.features[at] for at in features),
            columns=encode([cells], *cells.shape),
            levels={new: data.levels[at] for new, at in enumerate(features) if at in data.levels},
        )
        return prepare(own, held_out=held_out)
