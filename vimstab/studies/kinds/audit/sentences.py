"""An audit's findings in plain words."""

from vimstab.forest import MEASURES
from vimstab.studies.kinds.audit.result import Findings
from vimstab.wording import counted

_NAMES_SHOWN = 10
_CAUSES = {
    "many_levels": "many distinct values",
    "high_frequency": "common categories",
    "uncorrelated": "standing alone among correlated features",
}


def sentences(found: Findings, shortlist: int) -> list[str]:
    return [
        _prediction(found),
        _measure(found),
        *_trust(found, shortlist),
        *_spurious(found),
        *_remedies(found),
    ]


def _named(features: list[str]) -> str:
    more = len(features) - _NAMES_SHOWN
    return ", ".join(features[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def _prediction(found: Findings) -> str:
    value, baseline = found.prediction.value, found.prediction.baseline
    if value is None:
        return "No sample was ever out of bag, so how well the forest predicts is unknown."
    if found.prediction.metric == "accuracy":
        rival, figure = "the commonest class", f"accuracy is {value:.1%}, against {baseline:.1%}"
    else:
        rival, figure = "the mean", f"R² is {value:.2f}"
    if found.predicts:
        return f"The forest predicts better than {rival}: its out-of-bag {figure}."
    luck = ", which shuffled labels can match" if value > baseline + 1e-9 else ""
    return f"The forest does not predict better than {rival}: its out-of-bag {figure}{luck}."


def _measure(found: Findings) -> str:
    name = MEASURES[found.measure].name
    if found.measure in found.biased_measures:
        return (
            f"Rank by {name}, with care: even it favours some of these features whatever the "
            "labels, so go by the q-values and not by the scores alone."
        )
    if found.biased_measures:
        biased = " and ".join(MEASURES[measure].name for measure in found.biased_measures)
        return f"Rank by {name}: {biased} would favour some of these features whatever the labels."
    return f"Rank by {name}: no measure shows a bias here, and it is steadiest between subsamples."


def _trust(found: Findings, shortlist: int) -> list[str]:
    test = f"shuffled labels and stay in the top {shortlist} when samples are left out"
    said = [
        f"Trust {counted(len(found.trusted), 'feature')}, found to beat {test}: "
        f"{_named(found.trusted)}."
        if found.trusted
        else f"No feature can be trusted: none was found to beat {test}."
    ]
    said += [
        f"{_named(block)} are correlated and trade places: trust them as a block."
        for block in found.trusted_blocks
    ]
    if found.leads and not found.trusted:
        said.append(
            f"Passing those tests only by another measure: {_named(found.leads)}. Follow up with "
            "care, since each further measure is one more chance of a false discovery."
        )
    if found.trusted and found.n_significant > len(found.trusted):
        said.append(
            f"In all, {found.n_significant:,} features score above shuffled labels; the others "
            "among them rank lower or less steadily."
        )
    if found.unconfirmed:
        said.append(
            f"Steadily high, but not shown to beat shuffled labels: {_named(found.unconfirmed)}."
        )
    return said


def _spurious(found: Findings) -> list[str]:
    said = []
    for measure in dict.fromkeys(one.measure for one in found.spurious):
        ones = [one for one in found.spurious if one.measure == measure]
        causes = [
            text
            for cause, text in _CAUSES.items()
            if any(cause in one.likely_causes for one in ones)
        ]
        said.append(
            f"Stable but spurious under {MEASURES[measure].name}, ranking high with shuffled "
            f"labels too: {_named([one.feature for one in ones])}."
            + (f" The likely cause is {' or '.join(causes)}." if causes else "")
        )
    return said or ["No feature is stable but spurious."]


def _remedies(found: Findings) -> list[str]:
    if found.intrinsic_stability is None or found.data_stability_without_forest_noise is None:
        return []
    now = f"runs of {found.ntree:,} trees agree at {found.intrinsic_stability:.2f}"
    if found.trees_needed is None:
        need = f"no forecast up to a million trees reaches {found.target:g}, as with near-ties"
    else:
        need = f"about {found.trees_needed:,} trees reach {found.target:g}"
    trees = (
        "More trees would steady the ranking"
        if found.more_trees_would_help
        else "No more trees are needed"
    )
    samples = (
        "More samples would help"
        if found.more_samples_would_help
        else "There are enough samples for a steady ranking"
    )
    if found.more_samples_would_help and not (
        found.prediction.beats_shuffles or found.n_significant
    ):
        samples += ", if there is anything to find"
    return [
        f"{trees}: {now} (Kuncheva's index), and {need}.",
        f"{samples}: with any number of trees, subsamples would agree at about "
        f"{found.data_stability_without_forest_noise:.2f}.",
    ]
