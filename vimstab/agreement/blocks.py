"""Blocks of correlated features, so that twins trading places do not read as noise."""

import numpy as np
import polars as pl

from vimstab.agreement.feature_correlation import squared_correlations, thinned_ranks
from vimstab.agreement.shortlists import Shortlists
from vimstab.datasets.dataset import Dataset

#: A feature joins a block if its Spearman correlation with the leader is at least ±0.8.
_BLOCK_R2 = 0.64
_MOST_CONTENDERS = 400


def block_frequencies(
    dataset: Dataset, shortlists: Shortlists
) -> dict[str, np.ndarray | pl.Series]:
    """Columns for the features table: each feature's block, and how often that reaches a top k.

    A block is in a top k when any of its members is. Only features that reach the longest list
    in some ranking are grouped; every other stands alone.
    """
    count, sizes, frequencies = dataset.n_features, shortlists.sizes, shortlists.frequencies
    deepest = frequencies[np.argmax(sizes)] if sizes else np.ones(count)
    reaching = np.flatnonzero(deepest)
    best = np.argsort(-shortlists.matrix.mean(axis=0)[reaching], kind="stable")[:_MOST_CONTENDERS]
    contenders = reaching[best]
    leader = _leaders(dataset, contenders)

    size = np.ones(count, np.int64)
    size[contenders] = np.bincount(leader)[leader]
    is_grouped = size[contenders] > 1
    grouped = contenders[is_grouped]
    block = pl.repeat(None, count, dtype=pl.String, eager=True)
    together = frequencies.copy()
    if len(grouped):
        names = [dataset.features[feature] for feature in contenders[leader[is_grouped]]]
        block = block.scatter(grouped, names)
        inside = shortlists.membership(contenders)
        for follower in np.flatnonzero(leader != np.arange(len(leader))):
            own = inside[..., leader[follower]]
            own += (1 - own) * inside[..., follower]
        together[:, grouped] = inside.mean(axis=1)[:, leader[is_grouped]]
    columns = zip(map("block_top_{}_frequency".format, sizes), together, strict=True)
    return {"block": block, "block_size": size, **dict(columns)}


def _leaders(dataset: Dataset, features: np.ndarray) -> np.ndarray:
    """Each feature's leader, as a position in `features`, which come best first.

    The best free feature takes every free feature correlated with it. Unlike chains of
    neighbours, that cannot join features that have little to do with each other.
    """
    ranks = thinned_ranks(dataset.columns, features)
    near = squared_correlations(ranks, ranks) >= _BLOCK_R2
    leader = np.arange(len(features))
    free = np.ones(len(features), bool)
    for first in np.flatnonzero(near.sum(axis=1) > 1):
        if free[first]:
            leader[near[first] & free] = first
            free &= ~near[first]
    return leader
