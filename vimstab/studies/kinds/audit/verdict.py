"""An audit's answers, and the rules by which it reaches them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from vimstab.agreement.significance.p_values import p_values
from vimstab.datasets.dataset import Dataset
from vimstab.forest import Measure
from vimstab.studies.designs.shuffles import LEVEL, STEADY, flagged
from vimstab.studies.kinds.audit.result import Findings, Prediction, Rule, Spurious
from vimstab.studies.plan import Readoff
from vimstab.studies.result import StabilityRow, TreesNeeded

#: The q-value that trust needs where the forest as a whole is not clearly better than luck.
STRICT_LEVEL = 0.01
#: A measure is biased if rankings from unrelated shuffles agree better than this.
_NULL_AGREEMENT = 0.1


class Evidence(NamedTuple):
    """What an audit has learnt of one measure."""

    measure: Measure
    #: Its rows of the features table.
    features: pl.DataFrame
    trusted_blocks: list[list[str]]
    #: Kuncheva's index between runs, between subsamples and between shuffles.
    intrinsic: StabilityRow
    data: StabilityRow
    null: StabilityRow

    def flagged(self, flag: str) -> pl.DataFrame:
        return flagged(self.features, flag)

    @property
    def biased(self) -> bool:
        return (self.null.mean or 0) > _NULL_AGREEMENT or len(
            self.flagged("stable_but_spurious")
        ) > 0


def rules(shortlist: int, target: float) -> list[Rule]:
    steady = f"in the top {shortlist} in at least {STEADY:.0%} of the subsamples"
    texts = {
        "predicts": "Out-of-bag accuracy is above the share of the commonest class (in regression, "
        f"R² is above 0), and the error is lower than with shuffled labels, at p ≤ {LEVEL}.",
        "trusted": f"q ≤ {LEVEL} against shuffled labels, and {steady}. Unless the forest's error "
        f"is below every shuffle's, or has p ≤ {STRICT_LEVEL}, q must be at most {STRICT_LEVEL}.",
        "trusted_blocks": "Features correlated at ±0.8 or more with the best of them, of which "
        f"none is trusted alone, one has a low enough q, and one or another is {steady}.",
        "leads": "Not trusted by the measure that suits, but passing the same tests by another.",
        "stable_but_spurious": f"The feature is {steady}, is not significant and has p > {LEVEL} "
        f"against its own shuffles, and is in the top {shortlist} in at least half of the shuffles "
        "and more often than chance. The verdict leaves out any that is significant under the "
        "measure that suits.",
        "unconfirmed": f"The feature is {steady}, and neither trusted nor spurious.",
        "measure": "A measure is biased if it has a spurious feature, or if its rankings of "
        f"shuffled labels agree at a Kuncheva index above {_NULL_AGREEMENT}. Of the others, the "
        "steadiest between subsamples suits; if all are biased, the least so. Scaled MDA, which "
        "grows with the number of trees, is chosen only if it is the only measure.",
        "trees_needed": f"The size at which Kuncheva's index between runs reaches {target:g}, "
        "measured up to the audit's own forests and forecast beyond.",
        "more_trees_would_help": f"Kuncheva's index between the audit's runs is under {target:g}.",
        "more_samples_would_help": f"Kuncheva's index between subsamples stays under {target:g} "
        "once the forests' own noise is taken out.",
    }
    return [Rule(name=name, rule=text) for name, text in texts.items()]


def judge_prediction(
    dataset: Dataset, error: float | None, tested: Readoff, shuffles: Sequence[Readoff]
) -> Prediction:
    """`error` is the best estimate; `tested` has as many trees as each of the `shuffles`."""
    errors = np.array([readoff.scores.oob_error for readoff in (tested, *shuffles)], np.float64)
    p = None if np.isnan(errors).any() else float(p_values(-errors[0], -errors[1:]))
    if dataset.classes:
        commonest = max(dataset.class_counts.values()) / dataset.n_samples
        accuracy = None if error is None else 1 - error
        return Prediction(metric="accuracy", value=accuracy, baseline=commonest, p_value=p)
    explained = None if error is None else 1 - error / dataset.y.var()
    return Prediction(metric="r_squared", value=explained, baseline=0, p_value=p)


def without_forest_noise(data: float, intrinsic: float) -> float:
    """Kuncheva's index between subsamples, as endless forests would give it.

    Independent noises multiply the correlation between scores, and two top lists from scores that
    correlate at ρ agree at about 1 − (2/π) arccos ρ (exactly so for the top half of normal scores).
    """
    both, forest = (math.cos(math.pi / 2 * (1 - max(index, 0))) for index in (data, intrinsic))
    return 1 - 2 / math.pi * math.acos(min(both / forest, 1))


def suitable(evidence: Sequence[Evidence]) -> Evidence:
    choices = [one for one in evidence if one.measure != "mda_scaled"] or list(evidence)
    fair = [one for one in choices if not one.biased]
    if fair:
        return max(fair, key=lambda one: one.data.mean or 0)
    return min(choices, key=lambda one: one.null.mean or 0)


def find(
    evidence: Sequence[Evidence],
    prediction: Prediction,
    needs: Sequence[TreesNeeded],
    target: float,
) -> Findings:
    chosen = suitable(evidence)
    needed = {(need.measure, need.index): need.ntree for need in needs}
    intrinsic, data = chosen.intrinsic.mean, chosen.data.mean
    limit = None if intrinsic is None or data is None else without_forest_noise(data, intrinsic)
    significant = set(chosen.flagged("significant")["feature"])
    trusted = chosen.flagged("trusted")["feature"].to_list()
    by_any = dict.fromkeys(name for one in evidence for name in one.flagged("trusted")["feature"])
    predicts = None
    if prediction.value is not None:
        # An accuracy that equals the baseline must not pass by rounding.
        predicts = prediction.value > prediction.baseline + 1e-9 and prediction.beats_shuffles
    return Findings(
        predicts=predicts,
        prediction=prediction,
        measure=chosen.measure,
        biased_measures=[one.measure for one in evidence if one.biased],
        trusted=trusted,
        trusted_blocks=chosen.trusted_blocks,
        leads=[name for name in by_any if name not in trusted],
        n_significant=len(significant),
        unconfirmed=chosen.flagged("unconfirmed")["feature"].to_list(),
        spurious=[
            Spurious(**row)
            for one in evidence
            for row in one.flagged("stable_but_spurious")[list(Spurious.model_fields)].to_dicts()
            if row["feature"] not in significant
        ],
        ntree=chosen.intrinsic.setting["ntree"],
        target=target,
        trees_needed=needed.get((chosen.measure, "kuncheva")),
        intrinsic_stability=intrinsic,
        data_stability=data,
        data_stability_without_forest_noise=limit,
        more_trees_would_help=None if intrinsic is None else intrinsic < target,
        more_samples_would_help=None if limit is None else limit < target,
    )
