"""Whether the forest predicts samples that its trees did not see."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from vimstab.agreement.prediction import Performance, balanced_accuracy, performance
from vimstab.datasets.dataset import Dataset
from vimstab.forest import Scores, merge
from vimstab.studies.findings.testing import Tests
from vimstab.studies.kinds.audit.result import Prediction
from vimstab.studies.plan import Readoff
from vimstab.studies.summaries.building import out_of_bag
from vimstab.studies.summaries.scoring import Scorer

#: From so many trees on, more hardly change how well a forest predicts.
_ENOUGH_TREES = 300


def judge_prediction(
    tests: Tests, runs: Sequence[Readoff], shuffles: Sequence[Readoff]
) -> Prediction:
    """The shuffles keep what the design says of the label, so beating them takes more than that."""
    dataset = tests.dataset
    votes = Scores(merge(run.scores.sums for run in runs)).predictions
    real = _performance(dataset, votes)
    null = [
        _performance(
            replace(dataset, outcome=tests.shuffles.outcome(one.forest.run)), one.scores.predictions
        ).value
        for one in shuffles
    ]
    own = {real.metric: real.value, f"{real.metric}_ci": real.ci}
    # Few trees alone lose accuracy, so small shuffled forests meet a real one of their size.
    alike = _performance(dataset, tests.alike.scores.predictions).value
    tested = real.value if tests.alike.scores.n_trees >= _ENOUGH_TREES else alike
    p_value = _p_value(tested, [value for value in null if value is not None])
    fields: dict[str, object]
    if real.metric != "auc":
        fields = {"metric": real.metric, "value": real.value, "baseline": real.chance}
    else:
        fields = {
            "metric": "accuracy",
            "value": out_of_bag(dataset, runs).accuracy,
            "baseline": max(dataset.class_counts.values()) / dataset.n_samples,
            "balanced_accuracy": balanced_accuracy(dataset.y, votes),
        }
    return Prediction.model_validate({**fields, **own, "p_value": p_value})


def _performance(dataset: Dataset, predictions: np.ndarray) -> Performance:
    rows = np.flatnonzero(~np.isnan(predictions.reshape(len(predictions), -1)).any(axis=1))
    if len(rows) < 2:
        return performance(dataset.outcome, predictions)
    return Scorer(dataset)(predictions[rows], rows)


def _p_value(real: float | None, null: Sequence[float]) -> float | None:
    """By Student's t, which a few dozen shuffles fix more firmly than they do a count."""
    if real is None or len(null) < 3:
        return None
    spread = np.std(null, ddof=1) * np.sqrt(1 + 1 / len(null))
    if spread < 1e-12:
        return 1.0 if real <= null[0] + 1e-12 else 1 / (1 + len(null))
    return float(f"{stdtr(len(null) - 1, (np.mean(null) - real) / spread):.3g}")
