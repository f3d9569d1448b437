"""Forests on disjoint parts of the samples, and how far their top lists overlap."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from vimstab.agreement.indices import Rankings
from vimstab.agreement.pairing import Pairing
from vimstab.agreement.replication.fit import Measured
from vimstab.datasets.dataset import Dataset
from vimstab.forest import ForestParams, Measure, Scores, Streams, Training, derive_key, prepare
from vimstab.studies.designs.sampling import Sampler
from vimstab.studies.designs.sufficiency import shortfall
from vimstab.studies.plan import ForestGroup, Grown, PlannedForest, Readoff
from vimstab.studies.spec import Groups

#: By the number of parts, how many times the audit splits the samples into them.
QUICK_SPLITS = {2: 8, 4: 2}
_GROUP = "split in "


def too_few_for_parts(dataset: Dataset, parts: int) -> str | None:
    """Why so many parts would be too small to rank features on, if they would."""
    return shortfall(dataset, subjects=8 * parts, each=2 * parts)


def plan_parts(
    dataset: Dataset,
    params: ForestParams,
    ntree: int,
    seed: int,
    splits: Mapping[int, int] = QUICK_SPLITS,
    kept: bool = False,
) -> Groups:
    """Two forests of `ntree` on each part of each split. No groups if samples are too few.

    Comparing one forest with two shows how much overlap the forests' own noise costs.
    """
    if dataset.n_features < 2:
        return {}
    sampler = Sampler(dataset)

    @cache
    def training(parts: int, split: int, part: int) -> Callable[[], Training]:
        return partial(
            _training, dataset, sampler, derive_key(seed, "split", parts, split), parts, part
        )

    def forest(parts: int, number: int) -> PlannedForest:
        split, part = divmod(number // 2, parts)
        setting = {"parts": parts, "split": split + 1, "part": part + 1}
        streams = Streams.derive(seed, "part", parts, number)
        return PlannedForest(setting, number % 2 + 1, training(parts, split, part), streams)

    def scaled(parts: int) -> ForestParams:
        """Nodes that were made large for many samples shrink with them."""
        least = min(params.nodesize, dataset.outcome.default_nodesize)
        return replace(params, nodesize=max(math.ceil(params.nodesize / parts), least))

    return {
        f"{_GROUP}{parts}": ForestGroup(
            2 * parts * count,
            scaled(parts),
            (ntree,),
            partial(forest, parts),
            kept,
            n_rows=dataset.n_samples // parts,
        )
        for parts, count in splits.items()
        if not too_few_for_parts(dataset, parts)
    }


def _training(dataset: Dataset, sampler: Sampler, key: int, parts: int, part: int) -> Training:
    return prepare(dataset, np.flatnonzero(sampler.folds(parts, key) == part))


def measure_parts(grown: Grown, measure: Measure, depths: np.ndarray, trees: int) -> list[Measured]:
    """The overlaps that rankings from so many `trees` would have, the largest parts first."""
    return [
        _measure(readoffs, int(name.removeprefix(_GROUP)), measure, depths, trees)
        for name, readoffs in grown.readoffs.items()
        if name.startswith(_GROUP)
    ]


def _measure(
    readoffs: Sequence[Readoff], parts: int, measure: Measure, depths: np.ndarray, trees: int
) -> Measured:
    sides = np.array(np.triu_indices(parts, 1))
    # A part has three rows: its two forests together, and then each alone.
    rows = np.hstack([3 * sides + [[a], [b]] for a, b in ((0, 0), (1, 1), (1, 2), (2, 1), (2, 2))])
    pairing = Pairing(rows[0], rows[1], rows, rows)
    overlaps = []
    for start in range(0, len(readoffs), 2 * parts):
        forests = [readoff.scores for readoff in readoffs[start : start + 2 * parts]]
        matrix = np.array(
            [
                scores.measure(measure)
                for a, b in zip(forests[::2], forests[1::2], strict=True)
                for scores in (Scores(a.sums + b.sums), a, b)
            ]
        )
        compared = Rankings(matrix, 2, depths.tolist()).compare(pairing)
        overlaps.append([compared["overlap", depth].reshape(5, -1) for depth in depths.tolist()])
    means = np.mean(overlaps, axis=(0, 3))
    together, alone = means[:, 0], means[:, 1:].mean(axis=1)
    # What noise costs goes as one over the trees, so it is carried on in a straight line.
    onward = max(1 - 2 * readoffs[0].scores.n_trees / trees, -1)
    overlap = np.clip(together + onward * (together - alone), 0, 1)
    return Measured(1 / parts, overlap, len(overlaps) * (parts // 2))
