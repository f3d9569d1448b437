"""How well held-out samples were predicted, under the name that suits the outcome."""

from typing import Literal

from pydantic import Field

from vimstab.agreement.jackknife import Interval
from vimstab.studies.result import Record

Metric = Literal["auc", "r_squared", "concordance"]
METRIC_NAMES: dict[Metric, str] = {"auc": "AUC", "r_squared": "R²", "concordance": "concordance"}
#: What a model scores if it has learnt nothing.
CHANCE: dict[Metric, float] = {"auc": 0.5, "r_squared": 0.0, "concordance": 0.5}


class Performance(Record):
    """Only the two fields that `metric` names are filled. Intervals are of 95%."""

    metric: Metric = Field(description="auc for classes, r_squared for numbers, or concordance.")
    auc: float | None = None
    auc_ci: Interval | None = None
    r_squared: float | None = None
    r_squared_ci: Interval | None = None
    concordance: float | None = None
    concordance_ci: Interval | None = None

    @property
    def value(self) -> float | None:
        return getattr(self, self.metric)

    @property
    def value_ci(self) -> Interval | None:
        return getattr(self, f"{self.metric}_ci")
