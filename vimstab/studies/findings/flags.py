"""Each feature's one finding, and the flags that say how it was reached."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from pydantic import Field

from vimstab.agreement.ranks import central_places, order_statistics
from vimstab.agreement.shortlists import top_frequency
from vimstab.agreement.significance.bias_causes import likely_causes
from vimstab.agreement.significance.combining import LEVEL
from vimstab.forest import Measure
from vimstab.studies.findings.direction import direction_columns
from vimstab.studies.findings.testing import Tests
from vimstab.studies.result import Record
from vimstab.studies.summaries.feature_table import STEADY, Columns

#: A feature's finding is the first of these that holds.
Finding = Literal[
    "trusted", "borderline", "significant", "confounded", "stable_but_spurious", "unconfirmed"
]
Masks = Mapping[Finding, np.ndarray]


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


class AgainstShuffles(NamedTuple):
    """One measure's scores beside those under shuffled labels."""

    columns: dict[str, np.ndarray]
    steady: np.ndarray
    spurious: np.ndarray


def against_shuffles(
    tests: Tests, measure: Measure, shuffled: np.ndarray, repeats: np.ndarray
) -> AgainstShuffles:
    """`shuffled` has the first batch's scores, and `repeats` those that tell what is steady."""
    row, count = tests.measures.index(measure), tests.n_shuffles
    p = (1 + tests.null.as_high[row]) / (1 + count)
    null_frequency = tests.null.on_shortlist[row] / count
    # Among few features, any of them is on the shortlist in about half of the shuffles.
    chance = tests.shortlist / len(p)
    favoured = null_frequency > chance + 3 * math.sqrt(chance * (1 - chance) / count)
    # An unused feature scores 0, which can top features whose MDA is below 0.
    frequency = top_frequency(repeats, tests.shortlist)
    steady = (frequency >= STEADY) & (repeats.mean(axis=0) > 0)
    explained = (tests.q_values.low <= LEVEL) | tests.confounded
    spurious = steady & (p > LEVEL) & ~explained & (null_frequency >= 0.5) & favoured
    low, high = order_statistics(shuffled, central_places(len(shuffled)))
    columns = {
        "tested_score": tests.alike.scores.measure(measure),
        "null_mean": tests.null.score[row] / count,
        "null_low": low,
        "null_high": high,
        "null_top_frequency": null_frequency,
        "p_value": p,
        "q_value": tests.q_values.q,
    }
    return AgainstShuffles(columns, steady, spurious)


def finding_masks(
    tests: Tests,
    spurious: np.ndarray,
    steady: np.ndarray,
    nearly_trusted: np.ndarray | bool = False,
) -> dict[Finding, np.ndarray]:
    """All but `trusted`, in the order of precedence."""
    explained = (tests.q_values.low <= LEVEL) | tests.confounded | spurious
    return {
        "borderline": tests.nearly_significant | nearly_trusted,
        "significant": tests.significant,
        "confounded": tests.confounded,
        "stable_but_spurious": spurious,
        "unconfirmed": steady & ~explained,
    }


def finding_columns(tests: Tests, masks: Masks) -> Columns:
    """What is said of a feature whatever the measure."""
    first = np.array([*masks.values(), np.ones(tests.dataset.n_features, bool)]).argmax(axis=0)
    names = [None, *(one.name for one in tests.dataset.design.covariates)]
    culprit = np.where(tests.confounded, tests.unadjusted.covariate + 1, 0)
    return {
        "finding": pl.Series([*masks, "none"]).gather(first),
        **direction_columns(tests),
        "confounded_by": pl.Series(names, dtype=pl.String).gather(culprit),
    }


def flag_columns(tests: Tests, masks: Masks) -> Columns:
    marked = np.flatnonzero(np.any(list(masks.values()), axis=0))
    names = [[flag for flag, mask in masks.items() if mask[feature]] for feature in marked]
    suspects = np.flatnonzero(masks["stable_but_spurious"])
    count = tests.dataset.n_features
    return {
        "flags": _lists(count, marked, names),
        "likely_causes": _lists(count, suspects, likely_causes(tests.dataset, suspects)),
    }


def _lists(count: int, features: np.ndarray, lists: Sequence[Sequence[str]]) -> pl.Series:
    """A list for each of `features`, and an empty one for every other."""
    which = np.zeros(count, np.int64)
    which[features] = np.arange(1, len(features) + 1)
    return pl.Series([[], *lists], dtype=pl.List(pl.String)).gather(which)


def flagged(features: pl.DataFrame, flag: Finding) -> pl.DataFrame:
    return features.filter(pl.col("flags").list.contains(flag))


def significance(tests: Tests, tables: Sequence[pl.DataFrame]) -> Significance:
    """`tables` holds each measure's flagged features."""
    return Significance(
        shuffles=tests.n_shuffles,
        ntree=tests.alike.scores.n_trees,
        p_value_resolution=1 / (1 + tests.n_shuffles),
        shortlist=tests.shortlist,
        shuffled_within_groups=bool(tests.shuffles.shuffler.cases.paired.any()),
        measures=[
            FlagCounts(
                measure=table["measure"][0],
                significant=len(flagged(table, "significant")),
                stable_but_spurious=len(flagged(table, "stable_but_spurious")),
                unconfirmed=len(flagged(table, "unconfirmed")),
            )
            for table in tables
        ],
    )
