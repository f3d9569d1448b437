"""The stability of score vectors that the caller brings, from any method."""

from collections import Counter
from typing import Annotated, Any

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from vimstab.agreement.indices import checked_scores
from vimstab.agreement.pairing import all_pairs
from vimstab.agreement.shortlists import Shortlists
from vimstab.errors import InputError, Notice, TooLargeError
from vimstab.studies.result import Result
from vimstab.studies.spec import MAX_REPEATS, SelectK, TopK, pair_count
from vimstab.studies.summaries.feature_table import best_first, rank_columns
from vimstab.studies.summaries.stability_table import StabilityTable

MAX_FEATURES = 1_000_000
#: Pairs × the depth looked at: some ten seconds of work, since the caller waits for the answer.
MAX_WORK = 200_000_000
#: Of the table in one answer: 25,000 features with the default `select_k`, and some 6 MB.
MAX_CELLS = 325_000
#: A tie across the cut may hold every feature, and so many of them cost as much as one place.
_TIED_PER_PLACE = 25

# The bound keeps means and variances finite.
Score = Annotated[float, Field(ge=-1e150, le=1e150)]
Names = Annotated[
    list[Annotated[str, Field(max_length=1000)]], Field(max_length=MAX_FEATURES, fail_fast=True)
]


class ComparisonSpec(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        json_schema_extra={
            "examples": [{"features": ["A", "B", "C"], "scores": [[3, 2, 1], [3, 1, 2], [2, 3, 1]]}]
        },
    )

    scores: list[
        Annotated[list[Score], Field(min_length=1, max_length=MAX_FEATURES, fail_fast=True)]
    ] = Field(
        min_length=2,
        max_length=MAX_REPEATS,
        fail_fast=True,
        description="One run a row, one feature a column. Higher is more important.",
    )
    features: Names | None = Field(None, description="The columns' names; by default 1, 2, 3 …")
    measure: str = Field("score", max_length=100, description="What to call the scores.")
    top_k: TopK = 100
    select_k: SelectK = [5, 10, 20]
    offset: int = Field(
        0,
        ge=0,
        le=MAX_FEATURES,
        description="The best features to leave out of the answer's table.",
    )


class Comparison(Result):
    features: list[dict[str, Any]] = Field(description="As a study's features table, best first.")


def compare(spec: ComparisonSpec) -> Comparison:
    matrix = checked_scores(spec.scores)
    runs, n_features = matrix.shape
    names = spec.features or [str(number) for number in range(1, n_features + 1)]
    if len(names) != n_features:
        raise InputError(f"features has {len(names)} names for {n_features} scores in each row.")
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise InputError(f"features names {name!r} {times} times. Give each its own name.")
    sizes = sorted({k for k in spec.select_k if k < n_features})
    depth = max([min(spec.top_k, n_features), *sizes])
    if pair_count(runs) * (depth + n_features // _TIED_PER_PLACE) > MAX_WORK:
        raise TooLargeError(
            f"{pair_count(runs):,} pairs of runs to a depth of {depth:,} are too many to compare. "
            "Send fewer runs, or lower top_k and select_k."
        )
    table = StabilityTable(spec.top_k, sizes)
    table.add("supplied", {}, table.rank(spec.measure, matrix), all_pairs(runs))
    features = best_first(
        pl.Series(names, dtype=pl.String), spec.measure, rank_columns(Shortlists(matrix, sizes))
    )
    stop = spec.offset + MAX_CELLS // features.width
    if stop < n_features:
        message = (
            f"The table stops at feature {stop:,} of {n_features:,}; the indices cover all. "
            f'Send the same request with "offset": {stop} for the next.'
        )
        table.warnings.append(Notice("features_cut_short", message))
    return Comparison(
        kind="comparison",
        warnings=table.warnings,
        stability=table.rows,
        features=features[spec.offset : stop].to_dicts(),
    )
