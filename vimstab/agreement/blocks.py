"""Blocks of correlated features, so that twins trading places do not read as noise."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from vimstab.agreement.feature_correlation import squared_correlations, thinned_ranks
from vimstab.agreement.ranks import top_membership
from vimstab.datasets.dataset import Dataset

#: A feature joins a block if its Spearman correlation with the leader is at least ±0.8.
_BLOCK_R2 = 0.64
_MOST_CONTENDERS = 400


def block_frequencies(
    dataset: Dataset, matrix: np.ndarray, sizes: Sequence[int]
) -> dict[str, np.ndarray | pl.Series]:
    """Columns for the features table: each feature's block, and how often that reaches a top k.

    A block is in a top k when any of its members is. Only features that reach the longest list
    in some row of `matrix` are grouped; every other stands alone.
    """
    n_features = dataset.n_features
    deepest = min(max(sizes, default=n_features), n_features)
    cuts = np.array([np.sort(row)[-deepest] for row in matrix])
    reaching = np.flatnonzero((matrix >= cuts[:, None]).any(axis=0))
    scores = matrix[:, reaching]
    contenders = np.argsort(-scores.mean(axis=0), kind="stable")[:_MOST_CONTENDERS]
    leader = np.arange(len(reaching))
    leader[contenders] = contenders[_leaders(dataset, reaching[contenders])]
    followers = np.flatnonzero(leader != np.arange(len(reaching)))

    size = np.ones(n_features, np.int64)
    size[reaching] = np.bincount(leader)[leader]
    grouped = np.flatnonzero(size[reaching] > 1)
    block = pl.repeat(None, n_features, dtype=pl.String, eager=True)
    if len(grouped):
        names = [dataset.features[feature] for feature in reaching[leader[grouped]]]
        block = block.scatter(reaching[grouped], names)
    columns: dict[str, np.ndarray | pl.Series] = {"block": block, "block_size": size}
    for k in sizes:
        inside = top_membership(scores, k)
        for follower in followers:
            inside[:, leader[follower]] += (1 - inside[:, leader[follower]]) * inside[:, follower]
        frequency = np.zeros(n_features)
        frequency[reaching] = inside.mean(axis=0)[leader]
        columns[f"block_top_{k}_frequency"] = frequency
    return columns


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
