"""What a finished study says.

`Summary.features` has a row per measure and feature, measures in the spec's order, best first:

| column | type | meaning |
|---|---|---|
| feature, measure | String | |
| score | Float64 | the mean over forests; in `subsample`, the score on all rows |
| score_sd | Float64 | its standard deviation between forests |
| rank | Float64 | the rank of `score`, 1 the best; ties share their mean rank |
| rank_median, rank_min, rank_max | Float64 | the feature's rank in each forest |
| rank_low, rank_high | Float64 | the range that holds 95% of those ranks |
| top_K_frequency | Float64 | for each K in `select_k`, the share of forests with it in the top K |
| block, block_size, block_top_K_frequency | | the same for its block of correlated features |

Kinds add columns after these, such as `mda_class_NAME`.

`Summary.pairs` has a row per point behind a stability row:

| column | type | meaning |
|---|---|---|
| source, setting, measure, index | String | the stability row; the setting as `setting_text` |
| a, b | Int64 | the two runs, folds, subsamples or parameter values; 0 is the full data |
| value | Float64 | null where undefined |

Runs, folds, subsamples and replicates are numbered from 1 wherever a user sees them.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from vimstab.agreement.jackknife import Interval
from vimstab.errors import Notice
from vimstab.studies.plan import Readoff, Setting


class Record(BaseModel):
    """A part of a result. Undefined numbers are None, never NaN."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")


class Box(Record):
    """A notched box plot of the pairs, with whiskers at 1.5 interquartile ranges."""

    whisker_low: float
    q1: float
    median: float
    q3: float
    whisker_high: float
    notch: Interval


class StabilityRow(Record):
    source: str = Field(description="What differs between the rankings compared.")
    setting: Setting = Field(description="What is held fixed; `k` for nogueira and overlap.")
    measure: str
    index: str = Field(description="spearman, jaccard, kuncheva, mard, nogueira or overlap.")
    mean: float | None
    variance: float | None = Field(description="Between pairs.")
    ci: Interval | None = Field(description="A 95% jackknife interval of the mean.")
    n_pairs: int = Field(description="The pairs for which the index is defined.")
    box: Box | None = None


class Contrast(Record):
    """Two sources of instability side by side."""

    measure: str
    index: str
    sources: tuple[str, str]
    means: tuple[float | None, float | None]
    boxes: tuple[Box | None, Box | None]
    difference: float | None = Field(description="The first mean minus the second.")
    ci: Interval | None = Field(description="A 95% jackknife interval of the difference.")
    differ: bool | None = Field(description="Whether that interval leaves out 0.")


class ForecastRow(Record):
    measure: str
    index: str
    ntree: int
    mean: float | None
    ci: Interval | None


class TreesNeeded(Record):
    measure: str
    index: str
    target: float
    ntree: int | None = Field(description="Null where a million trees would not be enough.")
    ci: tuple[int | None, int | None]
    reachable: bool


class OutOfBag(Record):
    """How well the forests predict samples that their trees did not see, averaged over runs."""

    error: float | None = Field(description="The share misclassified, or the mean squared error.")
    accuracy: float | None = None
    classes: list[str] = []
    confusion: list[list[float]] | None = Field(None, description="True class × predicted class.")


class Result(Record):
    """The core of every kind's result. Kinds subclass it to add fields."""

    kind: str
    warnings: list[Notice] = []
    stability: list[StabilityRow] = []
    contrasts: list[Contrast] = []
    forecast: list[ForecastRow] = []
    trees_needed: list[TreesNeeded] = []
    oob: OutOfBag | None = None
    n_filled: int = Field(0, description="Missing cells, filled from each forest's own rows.")


@dataclass(frozen=True, eq=False)
class Summary:
    result: Result
    features: pl.DataFrame
    pairs: pl.DataFrame
    #: The read-offs to keep for scores.csv.
    scores: Sequence[Readoff]


def setting_text(setting: Setting) -> str:
    """A setting as it stands in a table's cell."""
    return json.dumps(setting, sort_keys=True)
