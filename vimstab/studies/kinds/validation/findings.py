"""From the forests and tests of each split to the validation's block and columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from vimstab.agreement.prediction import Performance
from vimstab.agreement.ranks import mid_ranks
from vimstab.agreement.shortlists import top_membership
from vimstab.datasets.dataset import Dataset
from vimstab.forest import Measure, derive_key
from vimstab.studies.kinds.validation.replicating import Side, replicating, side
from vimstab.studies.kinds.validation.result import HeldOutCohort, Validation
from vimstab.studies.kinds.validation.splits import Split
from vimstab.studies.summaries.feature_table import Columns
from vimstab.studies.summaries.performance import performance_fields
from vimstab.studies.summaries.scoring import Scorer, pooled


class Checked(NamedTuple):
    """One split. Arrays follow the features, and are NaN where they do not apply."""

    split: Split
    overlap: float
    performance: Performance
    #: Best first.
    carried: np.ndarray
    replicated: np.ndarray
    rank: np.ndarray
    q_value: np.ndarray
    validation: Side


def check(
    dataset: Dataset,
    split: Split,
    whole: Side,
    scores: np.ndarray,
    predictions: np.ndarray,
    k: int,
    seed: int,
) -> Checked:
    """`scores` has a row for each side; `predictions` are the discovery's of the other side."""
    scores = scores[:, split.features]
    carried = split.features[np.argsort(-scores[0], kind="stable")[:k]]
    found, again = (derive_key(seed, role, split.name) for role in ("discovery", "validation"))
    discovery = whole
    if len(split.discovery) < len(whole.rows):
        discovery = side(dataset, split.discovery, found, np.sort(carried))
    validation = side(dataset, split.validation, again)
    passes, q_values = replicating(dataset, discovery, validation, carried)
    rank, q_value = np.full((2, dataset.n_features), np.nan)
    rank[split.features], q_value[carried] = mid_ranks(scores[1:])[0], q_values

    return Checked(
        split=split,
        overlap=float(top_membership(scores, k).prod(axis=0).sum() / k),
        performance=Scorer(validation.dataset)(predictions),
        carried=carried,
        replicated=carried[passes],
        rank=rank,
        q_value=q_value,
        validation=validation,
    )


def combine(
    checks: Sequence[Checked], whole: Side, score: np.ndarray, measure: Measure, k: int
) -> tuple[Validation, Columns]:
    """`whole` is the first dataset, and `score` its ranking.

    With several cohorts, a feature counts if it was carried over to at least half of them, and
    replicates if it did in more than half of those.
    """
    p, order = len(score), np.argsort(-score, kind="stable")

    def names(features: np.ndarray) -> list[str]:
        return [whole.dataset.features[at] for at in features.tolist()]

    def best_first(chosen: np.ndarray) -> list[str]:
        return names(order[chosen[order]])

    def times(each: list[np.ndarray]) -> np.ndarray:
        return np.bincount(np.concatenate(each), minlength=p)

    n_carried, n_replicated = (
        times([c.carried for c in checks]),
        times([c.replicated for c in checks]),
    )
    carried = 2 * n_carried >= len(checks)
    replicated = carried & (2 * n_replicated > n_carried)
    absent = times([one.split.features for one in checks]) == 0
    block = Validation(
        **performance_fields(_mean_over_cohorts([one.performance for one in checks])),
        overlap=round(float(np.mean([one.overlap for one in checks])), 4),
        replicated=best_first(replicated),
        failed=best_first(carried & ~replicated),
        measure=measure,
        k=k,
        chance=float(np.mean([k / len(one.split.features) for one in checks])),
        n_matched=int((~absent).sum()),
        absent=best_first(absent),
        cohorts=[
            HeldOutCohort(
                **performance_fields(one.performance),
                overlap=round(one.overlap, 4),
                replicated=names(one.replicated),
                failed=names(one.carried[~np.isin(one.carried, one.replicated)]),
                name=one.split.name,
                n_discovery=len(one.split.discovery),
                n_validation=len(one.split.validation),
            )
            for one in checks
        ],
    )
    finding = np.select([replicated, carried, absent], ["replicated", "failed", "absent"], "none")
    direction, effect = _links_there(checks, whole)
    columns: Columns = {
        "finding": pl.Series(finding),
        "direction": pl.Series(whole.directions(), dtype=pl.String),
        "effect": whole.tests.effect,
        "validation_rank": _medians([one.rank for one in checks]),
        "validation_direction": direction,
        "validation_effect": effect,
        "validation_q_value": _medians([one.q_value for one in checks]),
        "cohorts_carried": n_carried,
        "cohorts_replicated": n_replicated,
    }
    return block, columns


def _links_there(checks: Sequence[Checked], whole: Side) -> tuple[pl.Series, pl.Series]:
    """The commonest direction, and the median effect of the class that `whole` has highest."""
    sides = [one.validation for one in checks]
    directions = [
        max(filter(None, words), key=words.count, default=None)
        for words in zip(*(one.directions() for one in sides), strict=True)
    ]
    effects = [one.effects_of(whole.tests.higher) for one in sides]
    return pl.Series(directions, dtype=pl.String), _medians(effects)


def _medians(each: Sequence[np.ndarray]) -> pl.Series:
    """Over the cohorts where there is a value."""
    return (
        pl.Series(np.transpose(each))
        .arr.to_list()
        .list.eval(pl.element().drop_nans())
        .list.median()
    )


def _mean_over_cohorts(each: Sequence[Performance]) -> Performance:
    """With several, the interval is for their mean: by the wider of chance and their spread."""
    mean = pooled(list(each), [1.0] * len(each))
    values = [one.value for one in each if one.value is not None]
    if len(values) < 2 or mean.value is None or mean.ci is None:
        return mean
    margin = 1.96 * float(np.std(values, ddof=1)) / len(values) ** 0.5
    low, high = min(mean.ci[0], mean.value - margin), max(mean.ci[1], mean.value + margin)
    return mean._replace(ci=(low if mean.metric == "r_squared" else max(low, 0), min(high, 1)))
