"""Why a feature scores well whatever the labels: the biases of Strobl 2007 and Nicodemus 2011."""

from typing import Literal

import numpy as np

from vimstab.agreement.feature_correlation import squared_correlations, thinned_ranks
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices

Cause = Literal["many_levels", "high_frequency", "uncorrelated"]

#: A suspect is compared with so many features, spread evenly over the dataset.
_PEERS = 100
#: Beyond so many values a feature is a measurement, and has no category frequency.
_FEW_VALUES = 10
_PARTNER_R2 = 0.5


def likely_causes(dataset: Dataset, suspects: np.ndarray) -> list[list[Cause]]:
    """For each of `suspects` (positions of features), what sets it apart from the others."""
    if not len(suspects):
        return []
    varying = np.flatnonzero(dataset.columns.n_values > 1)
    features = np.concatenate([suspects, varying[:: -(-len(varying) // _PEERS)]])
    traits = np.array(
        [
            dataset.columns.n_values[features],
            [_evenness(dataset, feature) for feature in features],
            _partners(dataset, features),
        ]
    )
    values, evenness, partners = traits[:, : len(suspects)]
    low, middle, high = np.quantile(traits[:, len(suspects) :], [0.25, 0.5, 0.75], axis=1)
    found: dict[Cause, np.ndarray] = {
        "many_levels": values >= 2 * low[0],
        "high_frequency": (values <= _FEW_VALUES) & (evenness >= max(middle[1], 1.2 * low[1])),
        "uncorrelated": (high[2] >= 1) & (partners <= high[2] / 4),
    }
    return [[cause for cause in found if found[cause][at]] for at in range(len(suspects))]


def _evenness(dataset: Dataset, feature: int) -> float:
    """Gini's index of the feature's own values, as a share of the most that it could be."""
    size = dataset.columns.offsets[feature + 1] - dataset.columns.offsets[feature]
    counts = np.bincount(dataset.columns.codes[feature])[:size]
    return float(1 - ((counts / counts.sum()) ** 2).sum()) / (1 - 1 / size) if size > 1 else 0.0


def _partners(dataset: Dataset, features: np.ndarray) -> np.ndarray:
    """How many other features each is correlated with."""
    ranks = thinned_ranks(dataset.columns, features)
    everyone = np.arange(dataset.n_features)
    partners = np.zeros(len(features))
    for block in block_slices(dataset.n_features, ranks.shape[1]):
        others = thinned_ranks(dataset.columns, everyone[block])
        partners += (squared_correlations(ranks, others) >= _PARTNER_R2).sum(axis=1)
    return np.maximum(partners - 1, 0)
