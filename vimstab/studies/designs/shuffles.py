"""Forests on shuffled labels: what each feature scores when it means nothing."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
import polars as pl
from pydantic import Field

from vimstab.agreement.ranks import top_membership
from vimstab.agreement.significance.bias_causes import likely_causes
from vimstab.agreement.significance.p_values import p_values, q_values
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.outcome import Outcome
from vimstab.forest import ForestParams, Streams, Training, derive_key, prepare
from vimstab.studies.plan import ForestGroup, PlannedForest, Readoff
from vimstab.studies.result import Record
from vimstab.studies.spec import MAX_REPEATS, StudySpec
from vimstab.studies.summaries.feature_table import Columns

#: The level of every test, and the false discovery rate.
LEVEL = 0.05
#: A feature is steady if it is on the shortlist in this share of the forests.
STEADY = 0.8

Shuffles = Annotated[
    int,
    Field(ge=3, le=MAX_REPEATS, description="Forests on shuffled labels, each shuffled anew."),
]


class FlagCounts(Record):
    measure: str
    significant: int
    stable_but_spurious: int
    unconfirmed: int


class Significance(Record):
    shuffles: int
    ntree: int = Field(description="The trees behind each tested score, real or shuffled.")
    p_value_resolution: float = Field(description="The smallest p-value that can occur.")
    shortlist: int = Field(description="The k of the top k to which the flags refer.")
    shuffled_within_groups: bool
    measures: list[FlagCounts]


def plan_shuffles(
    spec: StudySpec, dataset: Dataset, params: ForestParams, count: int, ntree: int
) -> ForestGroup:
    def forest(number: int) -> PlannedForest:
        run = number + 1
        return PlannedForest(
            setting={"labels": "shuffled", "ntree": ntree},
            run=run,
            training=partial(_shuffled, dataset, derive_key(spec.drawn_seed, "labels", run)),
            streams=Streams.derive(spec.drawn_seed, "shuffle", run),
        )

    return ForestGroup(count, params, (ntree,), forest)


def _shuffled(dataset: Dataset, key: int) -> Training:
    return prepare(dataset, outcome=shuffle_labels(dataset, np.random.default_rng(key)))


def shuffle_labels(dataset: Dataset, rng: np.random.Generator) -> Outcome:
    """Whole groups swap labels if each has only one; otherwise labels move within groups."""
    n, groups = dataset.n_samples, dataset.design.subjects
    if groups is None:
        donors = rng.permutation(n)
    elif not labels_vary_within_groups(dataset):
        donors = rng.permutation(_label_of_each(groups, np.arange(n)))[groups]
    else:
        donors = np.empty(n, np.int64)
        donors[np.argsort(groups, kind="stable")] = np.lexsort((rng.random(n), groups))
    return dataset.outcome.take(donors)


def labels_vary_within_groups(dataset: Dataset) -> bool:
    y, groups = dataset.y, dataset.design.subjects
    return groups is not None and bool((_label_of_each(groups, y)[groups] != y).any())


def _label_of_each(groups: np.ndarray, y: np.ndarray) -> np.ndarray:
    return y[np.unique(groups, return_index=True)[1]]


def shortlist_size(spec: StudySpec, dataset: Dataset) -> int:
    """At most half of the features, or being on the list would say nothing."""
    half = math.ceil(dataset.n_features / 2)
    return min(spec.top_k, max(spec.select_k, default=half), half)


class Tested(NamedTuple):
    """One measure's features against their shuffles."""

    columns: dict[str, np.ndarray]
    steady: np.ndarray
    significant: np.ndarray
    spurious: np.ndarray

    def flags(self, confirmed: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "significant": self.significant,
            "stable_but_spurious": self.spurious,
            "unconfirmed": self.steady & ~confirmed & ~self.spurious,
        }


def against_shuffles(
    observed: np.ndarray, shuffled: np.ndarray, repeats: np.ndarray, shortlist: int
) -> Tested:
    """`observed` has as many trees as each row of `shuffled`; `repeats` tell what is steady."""
    p, q = p_values(observed, shuffled), q_values(observed, shuffled)
    frequency, null_frequency = (
        top_membership(matrix, shortlist).mean(axis=0) for matrix in (repeats, shuffled)
    )
    # Among few features, any of them is on the shortlist in about half of the shuffles.
    chance = shortlist / len(observed)
    favoured = null_frequency > chance + 3 * math.sqrt(chance * (1 - chance) / len(shuffled))
    # An unused feature scores 0, which can top features whose MDA is below 0.
    steady = (frequency >= STEADY) & (repeats.mean(axis=0) > 0)
    significant = q <= LEVEL
    spurious = steady & (p > LEVEL) & ~significant & (null_frequency >= 0.5) & favoured
    rising = np.sort(shuffled, axis=0)
    tail = int(0.025 * len(shuffled))
    columns = {
        "tested_score": observed,
        "null_mean": shuffled.mean(axis=0),
        "null_low": rising[tail].copy(),
        "null_high": rising[-1 - tail].copy(),
        "null_top_frequency": null_frequency,
        "p_value": p,
        "q_value": q,
    }
    return Tested(columns, steady, significant, spurious)


def flag_columns(dataset: Dataset, flags: Mapping[str, np.ndarray]) -> Columns:
    """`flags` holds a mask of the features for each flag."""
    marked = np.flatnonzero(np.any(list(flags.values()), axis=0))
    names = [[flag for flag, mask in flags.items() if mask[feature]] for feature in marked]
    suspects = np.flatnonzero(flags["stable_but_spurious"])
    return {
        "flags": _lists(dataset, marked, names),
        "likely_causes": _lists(dataset, suspects, likely_causes(dataset, suspects)),
    }


def _lists(dataset: Dataset, features: np.ndarray, lists: Sequence[Sequence[str]]) -> pl.Series:
    """A list for each of `features`, and an empty one for every other."""
    which = np.zeros(dataset.n_features, np.int64)
    which[features] = np.arange(1, len(features) + 1)
    return pl.Series([[], *lists], dtype=pl.List(pl.String)).gather(which)


def flagged(features: pl.DataFrame, flag: str) -> pl.DataFrame:
    return features.filter(pl.col("flags").list.contains(flag))


def significance(
    dataset: Dataset, shuffles: Sequence[Readoff], shortlist: int, tables: Sequence[pl.DataFrame]
) -> Significance:
    """`tables` holds each measure's flagged features."""
    counted = [name for name in FlagCounts.model_fields if name != "measure"]
    return Significance(
        shuffles=len(shuffles),
        ntree=shuffles[0].scores.n_trees,
        p_value_resolution=1 / (1 + len(shuffles)),
        shortlist=shortlist,
        shuffled_within_groups=labels_vary_within_groups(dataset),
        measures=[
            FlagCounts(
                measure=table["measure"][0], **{flag: len(flagged(table, flag)) for flag in counted}
            )
            for table in tables
        ],
    )
