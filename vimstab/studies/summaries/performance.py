"""How well held-out samples were predicted, under the name that suits the outcome."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from vimstab.agreement import prediction
from vimstab.agreement.jackknife import Interval
from vimstab.agreement.prediction import Metric
from vimstab.studies.result import Record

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

    def in_words(self) -> str:
        """As in "an AUC of 0.81 (95% interval 0.72 to 0.88)"."""
        name = {"auc": "an AUC", "r_squared": "an R²", "concordance": "a concordance"}[self.metric]
        if self.value is None or self.value_ci is None:
            return f"{name} that is undefined, as the covariates leave no labels to compare"
        low, high = self.value_ci
        return f"{name} of {self.value:.2f} (95% interval {low:.2f} to {high:.2f})"

    @property
    def beats_chance(self) -> bool:
        return self.value_ci is not None and self.value_ci[0] > CHANCE[self.metric]


def performance_fields(found: prediction.Performance) -> dict[str, Any]:
    """The fields of a `Performance`."""
    value = None if found.value is None else round(found.value, 4)
    ci = found.ci and (round(found.ci[0], 4), round(found.ci[1], 4))
    return {"metric": found.metric, found.metric: value, f"{found.metric}_ci": ci}


def mean_performance(each: Sequence[prediction.Performance]) -> prediction.Performance:
    """Of estimates on the same samples, so the interval is no narrower than one's."""
    known = [(one.value, *one.ci) for one in each if one.value is not None and one.ci]
    if not known:
        return each[0]
    value, low, high = np.mean(known, axis=0).tolist()
    return each[0]._replace(value=value, ci=(low, high))
