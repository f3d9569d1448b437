"""How alike features are, the same to the bit on any number of threads."""

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import Columns
from vimstab.datasets.ranks import centred_ranks

# Plenty to tell twins from strangers, and few enough that sums of products of ranks stay exact.
_MOST_ROWS = 4_000


def thinned_ranks(columns: Columns, features: np.ndarray) -> np.ndarray:
    """The features' centred ranks among an even share of the samples."""
    step = -(-columns.codes.shape[1] // _MOST_ROWS)
    return centred_ranks(columns, features, slice(None, None, step))


def squared_correlations(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between the rows of two arrays of centred ranks; 0 for a constant."""
    # Sums of whole numbers are exact, so the order in which BLAS adds them cannot matter.
    return (a @ b.T) ** 2 / np.maximum(np.outer((a * a).sum(axis=1), (b * b).sum(axis=1)), 1)


def first_twins(dataset: Dataset, features: np.ndarray) -> np.ndarray:
    """For each of `features`, the position of the first that orders the samples as it does.

    Trees cannot tell such twins apart, in either direction, so no number of trees ranks them.
    """
    codes = dataset.columns.codes[features]
    # A 64-bit hash that is linear in the codes, so that a column's mirror image costs nothing.
    weights = np.random.default_rng(0).integers(2**64, size=codes.shape[1], dtype=np.uint64)
    upward = np.einsum("fr,r->f", codes, weights)
    downward = codes.max(axis=1) * weights.sum() - upward
    hashes = np.minimum(upward, downward) + np.isin(features, list(dataset.levels))
    _, first, twin = np.unique(hashes, return_index=True, return_inverse=True)
    return first[twin]
