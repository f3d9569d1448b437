"""How well panels predict samples that had no part in choosing them."""

from collections.abc import Sequence

import numpy as np

from vimstab.agreement.prediction import Performance
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.outcome import Numbers, Survival
from vimstab.studies.kinds.panel.folds import NestedFolds
from vimstab.studies.kinds.panel.result import HeldOutPrediction, RocCurve
from vimstab.studies.kinds.panel.selection import smallest_adequate
from vimstab.studies.summaries.performance import mean_performance
from vimstab.studies.summaries.scoring import Scorer

#: For each training set, its predictions of the rows that it held out.
Predictions = Sequence[np.ndarray]

#: Folds learn from each other's test samples, so an interval made for one test set is too narrow
#: (Bates, Hastie & Tibshirani 2024). This factor was set on simulations.
_WIDENING = 1.3


class Estimator:
    def __init__(self, dataset: Dataset, folds: NestedFolds) -> None:
        self._folds, self._score = folds, Scorer(dataset)

    def of_one_size(self, predictions: Predictions) -> Performance:
        repeats = range(self._folds.repeats)
        each = [self._score(self._folds.gather(predictions, repeat)) for repeat in repeats]
        return mean_performance(each)

    def of_procedure(self, by_size: Sequence[Predictions]) -> tuple[Performance, np.ndarray]:
        """With each fold choosing its own size. Gives the median repeat, and its predictions."""
        repeats = [self._nested(by_size, repeat) for repeat in range(self._folds.repeats)]
        scores = [self._score(predictions) for predictions in repeats]
        order = np.argsort(np.array([score.value for score in scores], np.float64), kind="stable")
        median = order[(len(order) - 1) // 2]
        return scores[median], repeats[median]

    def _nested(self, by_size: Sequence[Predictions], repeat: int) -> np.ndarray:
        folds, fold_of = self._folds, self._folds.of_rows(repeat)
        chosen = folds.gather(by_size[0], repeat)
        for fold in range(folds.folds):
            others = np.flatnonzero(fold_of != fold)
            curve = [self._score(folds.gather(one, repeat, fold), others) for one in by_size]
            chosen[fold_of == fold] = by_size[smallest_adequate(curve)][folds.number(repeat, fold)]
        return chosen


def widened(found: Performance) -> Performance:
    if found.value is None or found.ci is None:
        return found
    ends = found.value + _WIDENING * (np.array(found.ci) - found.value)
    low, high = np.clip(ends, None if found.metric == "r_squared" else 0, 1).tolist()
    return found._replace(ci=(low, high))


def roc_curves(dataset: Dataset, votes: np.ndarray) -> list[RocCurve]:
    """With two classes, that of the first is the mirror image of the second's, and is left out."""
    classes = list(enumerate(dataset.classes))
    scorer, curves = Scorer(dataset), []
    for code, name in classes[1:] if len(classes) == 2 else classes:
        if rates := scorer.roc(votes, code):
            false, true = (rate.round(4).tolist() for rate in rates)
            curves.append(
                RocCurve(positive=name, false_positive_rate=false, true_positive_rate=true)
            )
    return curves


def by_sample(dataset: Dataset, predictions: np.ndarray) -> list[HeldOutPrediction]:
    names = dataset.design.sample_ids or [str(row + 1) for row in range(dataset.n_samples)]
    outcome, classes = dataset.outcome, dataset.classes
    if classes:
        return [
            HeldOutPrediction(
                sample=name,
                observed=classes[label],
                predicted=classes[votes.argmax()],
                votes=dict(zip(classes, votes.round(6).tolist(), strict=True)),
            )
            for name, label, votes in zip(names, dataset.y, predictions, strict=True)
        ]
    events = outcome.events.tolist() if isinstance(outcome, Survival) else [None] * len(names)
    unit = outcome.unit if isinstance(outcome, Numbers) else 1
    rows = zip(
        names, (dataset.y * unit).tolist(), events, (predictions * unit).tolist(), strict=True
    )
    return [
        HeldOutPrediction(sample=name, observed=value, event=event, predicted=predicted)
        for name, value, event, predicted in rows
    ]
