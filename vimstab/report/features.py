"""Rows of the features table, typed, and which of them a reader is shown first."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from pydantic import BaseModel

from vimstab.report.selection import measures, ranking
from vimstab.report.study import FinishedStudy
from vimstab.wording import short_name

#: Findings that say a feature's link to the label is real, the strongest first.
CONFIRMED = ("trusted", "replicated", "significant")


class Feature(BaseModel):
    """What a study's kind does not give is None."""

    feature: str
    display_name: str | None = None
    score: float | None
    rank: float
    rank_median: float | None = None
    rank_min: float | None = None
    rank_max: float | None = None
    rank_low: float | None = None
    rank_high: float | None = None
    first_rank_share: float | None = None
    finding: str | None = None
    direction: str | None = None
    effect: float | None = None
    effect_unadjusted: float | None = None
    confounded_by: str | None = None
    q_value: float | None = None
    tested_score: float | None = None
    null_low: float | None = None
    null_high: float | None = None
    replication_chance: float | None = None
    new_rank_low: float | None = None
    new_rank_high: float | None = None
    validation_rank: float | None = None
    validation_direction: str | None = None
    validation_effect: float | None = None
    validation_q_value: float | None = None
    panel_frequency: float | None = None

    @property
    def name(self) -> str:
        return short_name(self.display_name or self.feature)


def typed(table: pl.DataFrame) -> list[Feature]:
    known = [name for name in Feature.model_fields if name in table.columns]
    return [Feature.model_validate(row) for row in table.select(known).iter_rows(named=True)]


def names(rows: Sequence[Feature]) -> list[str]:
    """Where two would read the same, such as two probes of one gene, each adds its own name."""
    counts = Counter(row.name for row in rows)
    return [
        row.name if counts[row.name] == 1 or row.name == row.feature else _in_full(row)
        for row in rows
    ]


def _in_full(row: Feature) -> str:
    return f"{row.name} ({row.feature if len(row.feature) <= 20 else '…' + row.feature[-14:]})"


def leading(study: FinishedStudy, count: int) -> pl.DataFrame:
    """The chosen measure's best rows. Confirmed, then failed ones come first, however they rank."""
    table = ranking(study, measures(study)[0])
    if "finding" not in table.columns:
        return table.head(count)
    order = {finding: at for at, finding in enumerate((*CONFIRMED, "failed"))}
    place = pl.col("finding").cast(pl.String).replace_strict(order, default=len(order))
    places = table.select(place.alias("place")).to_series().to_numpy()
    return table[np.argsort(places, kind="stable")[:count]]


def with_finding(study: FinishedStudy, finding: str, count: int) -> list[Feature]:
    table = study.rankings[measures(study)[0]] if study.rankings else pl.DataFrame()
    if "finding" not in table.columns:
        return []
    return typed(table.filter(pl.col("finding").cast(pl.String) == finding).head(count))


def named(study: FinishedStudy, features: Sequence[str], measure: str = "") -> list[Feature]:
    """These features' rows, in this order, by default under the chosen measure."""
    wanted = pl.Series(features, dtype=pl.String).implode()
    table = ranking(study, measure or measures(study)[0]).filter(pl.col("feature").is_in(wanted))
    rows = {row.feature: row for row in typed(table)}
    return [rows[feature] for feature in features if feature in rows]
