"""What the rank tests compare with the label: a score for each sample, in a few forms a feature."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.ranks import centred_ranks, is_missing, n_values

#: Up to three levels are tested as ranks, which suits genotypes and misses no pattern.
_MOST_ORDERED_LEVELS = 3
_MOST_TESTED_LEVELS = 32


class Form(IntEnum):
    #: Ranks, from −1 to 1: the tests of Wilcoxon, Kruskal and Wallis, Spearman, and the log-rank.
    SHIFT = 0
    #: Squared ranks (Mood 1954), for a change of spread or a U shape.
    SPREAD = 1
    MISSING = 2
    #: One level against the others.
    LEVEL = 3
    #: The values themselves, where samples are too few for ranks to tell much.
    VALUE = 4
    #: The product of a feature's ranks and its partner's.
    PAIR = 5


class SampleScores(NamedTuple):
    form: Form
    #: The feature of each row. Only levels give a feature several.
    features: np.ndarray
    rows: np.ndarray


def sample_scores(dataset: Dataset, features: np.ndarray, by_value: bool) -> Iterator[SampleScores]:
    """A missing cell gets its row's mean, so it counts in the form MISSING alone."""
    columns = dataset.columns
    spans = n_values(columns, features)
    unordered = spans > _MOST_ORDERED_LEVELS
    unordered[unordered] = [feature in dataset.levels for feature in features[unordered].tolist()]
    gapped = features[columns.missing[features] > 0]
    if len(gapped):
        yield SampleScores(Form.MISSING, gapped, is_missing(columns, gapped).astype(np.float64))
    for feature in features[unordered]:
        yield level_scores(dataset, feature, tested_levels(dataset, feature))
    ordered = features[~unordered & (spans > 1)]
    if not len(ordered):
        return
    observed = dataset.n_samples - columns.missing[ordered, None]
    ranks = centred_ranks(columns, ordered)
    ranks /= observed
    spread = n_values(columns, ordered) > 2
    squares = ranks[spread] ** 2
    yield SampleScores(Form.SHIFT, ordered, ranks)
    if len(squares):
        yield SampleScores(Form.SPREAD, ordered[spread], _filled(dataset, ordered[spread], squares))
    if by_value:
        yield SampleScores(
            Form.VALUE, ordered, _filled(dataset, ordered, _values(dataset, ordered))
        )


def tested_levels(dataset: Dataset, feature: int) -> np.ndarray:
    """The commonest, or the second of two, as the first only mirrors it."""
    counts = np.bincount(dataset.columns.codes[feature])[: len(dataset.levels[feature])]
    if len(counts) == 2:
        return np.array([1])
    return np.argsort(-counts, kind="stable")[:_MOST_TESTED_LEVELS]


def level_scores(dataset: Dataset, feature: int, levels: np.ndarray) -> SampleScores:
    features = np.full(len(levels), feature)
    rows = (dataset.columns.codes[feature] == levels[:, None]).astype(np.float64)
    return SampleScores(Form.LEVEL, features, _filled(dataset, features, rows))


def _values(dataset: Dataset, features: np.ndarray) -> np.ndarray:
    """Logarithms where all are positive, as intensities and concentrations are skewed."""
    cells = dataset.columns.decode(features)
    positive = np.nanmin(cells, axis=1) > 0
    cells[positive] = np.log(cells[positive])
    return np.nan_to_num(cells / np.nanmax(np.abs(cells), axis=1, keepdims=True))


def _filled(dataset: Dataset, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`rows` are 0 where cells are missing."""
    gapped = np.flatnonzero(dataset.columns.missing[features])
    if len(gapped):
        missing = is_missing(dataset.columns, features[gapped])
        means = rows[gapped].sum(axis=1) / (~missing).sum(axis=1)
        rows[gapped] += missing * means[:, None]
    return rows
