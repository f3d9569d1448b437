"""An audit's findings in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from vimstab.forest import MEASURES
from vimstab.studies.findings.testing import Tests
from vimstab.studies.kinds.audit.design import design_sentences
from vimstab.studies.kinds.audit.result import Answers, Findings
from vimstab.studies.kinds.audit.trust import candidates
from vimstab.studies.kinds.replication.findings import overlap_sentence, samples_sentence
from vimstab.studies.kinds.replication.parts import too_few_for_parts
from vimstab.studies.kinds.replication.result import Replication
from vimstab.wording import counted, first_few, joined

_CAUSES = {
    "many_levels": "many distinct values",
    "high_frequency": "common categories",
    "uncorrelated": "standing alone among correlated features",
}
#: By `Prediction.metric`: the name of the figure that judges it, and how to read that.
_FIGURES = {
    "accuracy": ("AUC", "0.5 is a coin toss and 1 is perfect"),
    "r_squared": ("R²", "0 is no better than the mean and 1 is perfect"),
    "concordance": ("concordance", "0.5 is a coin toss and 1 is perfect"),
}


@dataclass(frozen=True)
class Narrator:
    found: Findings
    #: The chosen measure's rows of the features table.
    features: pl.DataFrame
    replication: Replication | None
    tests: Tests

    def answers(self) -> Answers:
        return Answers(
            signal=[self._prediction()],
            features=self._trust(),
            design=self._design(),
            replication=[self._replication()],
            next_steps=self._next_steps(),
        )

    def sentences(self) -> list[str]:
        """What a new cohort would show comes first, wherever there is a list to show it of."""
        said = self.answers()
        first, later = (said.replication, []) if self.found.significant else ([], said.replication)
        detail = [*self._other_findings(), self._measure(), *self._spurious(), *self._trees()]
        return [
            *first,
            *said.signal,
            *said.features,
            *said.design,
            *later,
            *said.next_steps,
            *detail,
        ]

    @property
    def _inseparable(self) -> str:
        """The covariates that the label cannot be told apart from; empty if there are none."""
        names = self.found.design.inseparable_from if self.found.design else []
        return joined(names) if names else ""

    def _named(self, features: Sequence[str], most: int = 10, direction: bool = False) -> str:
        rows = self.features.filter(pl.col("feature").is_in(features[:most]))
        if not direction:
            shown = dict(rows["feature", "display_name"].rows())
            return first_few((shown.get(name, name) for name in features), most)
        groups = rows.group_by("direction", maintain_order=True).agg("display_name").rows()
        more = f"; and {len(features) - most:,} more" if len(features) > most else ""
        return "; ".join(f"{', '.join(names)} ({words})" for words, names in groups) + more

    def _prediction(self) -> str:
        prediction = self.found.prediction
        value, ci, chance = prediction.headline
        if self._inseparable and not self.found.predicts:
            return f"Whether the features predict cannot be judged apart from {self._inseparable}."
        if value is None or ci is None:
            return "Too few samples were ever left out of a tree to tell how well it predicts."
        name, scale = _FIGURES[prediction.metric]
        figure = f"{name} {value:z.2f} (95% interval {ci[0]:z.2f} to {ci[1]:z.2f}), where {scale}"
        if self.found.predicts:
            return f"The features predict the label in samples that a tree has not seen: {figure}."
        luck = " Labels shuffled within the design do as well." if ci[0] > chance else ""
        return f"The features were not shown to predict the label: {figure}.{luck}"

    def _trust(self) -> list[str]:
        found, place = self.found, f"the top {self.tests.shortlist} when samples are left out"
        count = found.n_significant
        if causes := self._inseparable:
            return [f"No feature can be trusted, since any difference could be due to {causes}."]
        if not count:
            return ["No feature can be trusted: none is linked to the label beyond chance."]
        if not found.trusted:
            weak = not candidates(self.tests).any()
            why = "the evidence is weak" if weak else f"none stays in {place}"
            return [
                f"No single feature can be trusted, since {why}.",
                f"Significant, that is, linked to the label beyond chance: "
                f"{self._named(found.significant, direction=True)}.",
            ]
        said = [
            f"Trust {counted(len(found.trusted), 'feature')}, found to beat chance and stay in "
            f"{place}: {self._named(found.trusted, direction=True)}."
        ]
        if count > len(found.trusted):
            said.append(
                f"In all, {count:,} features are significant, that is, linked to the label beyond "
                "chance; the others among them rank lower or less steadily."
            )
        return said

    def _design(self) -> list[str]:
        design = self.found.design
        said = design_sentences(self.tests.dataset, design) if design else []
        by_covariate: dict[str, list[str]] = {}
        for one in self.found.confounded:
            by_covariate.setdefault(one.covariate, []).append(one.feature)
        if by_covariate:
            lists = (f"by {name}: {self._named(own, 5)}" for name, own in by_covariate.items())
            said.append(
                "Some features are linked to the label only while the design is ignored. "
                f"Confounded {'; '.join(lists)}."
            )
        return said

    def _replication(self) -> str:
        if self.replication:
            return overlap_sentence(self.replication)
        if need := too_few_for_parts(self.tests.dataset, 2):
            return f"To say what a new cohort would show takes {need}."
        return "One feature makes no list that a new cohort could repeat."

    def _next_steps(self) -> list[str]:
        found = self.found
        if causes := self._inseparable:
            return [f"Collect or measure samples so that each label occurs across {causes}."]
        if not found.significant:
            return ["Act on no feature. More samples would help, if there is anything to find."]
        which = "trusted" if found.trusted else "significant"
        confirm = f"Confirm the {which} features in an independent cohort."
        return [confirm, *([samples_sentence(self.replication)] if self.replication else [])]

    def _other_findings(self) -> list[str]:
        found = self.found
        said = [
            f"{self._named(block)} are correlated and trade places: trust them as a block."
            for block in found.trusted_blocks
        ]
        lists = {
            "Borderline, where another seed could find more": found.borderline,
            "Steadily high only by another measure": [] if found.trusted else found.leads,
            "Steadily high, but not shown to beat chance": found.unconfirmed,
        }
        return said + [f"{words}: {self._named(own)}." for words, own in lists.items() if own]

    def _measure(self) -> str:
        found, name = self.found, MEASURES[self.found.measure].name
        if found.measure in found.biased_measures:
            return (
                f"Features are ranked by {name}, which favours some of them whatever the labels, "
                "so go by the findings and not by the scores alone."
            )
        if found.biased_measures:
            biased = joined([MEASURES[measure].name for measure in found.biased_measures])
            return f"Features are ranked by {name}: {biased} would favour some whatever the labels."
        return f"Features are ranked by {name}, the forest's score that best suits such data."

    def _spurious(self) -> list[str]:
        said = []
        # Each feature once, under the first measure that favours it.
        once = list({one.feature: one for one in reversed(self.found.spurious)}.values())
        once.sort(key=self.found.spurious.index)
        for measure in dict.fromkeys(one.measure for one in once):
            ones = [one for one in once if one.measure == measure]
            causes = [
                text
                for cause, text in _CAUSES.items()
                if any(cause in one.likely_causes for one in ones)
            ]
            said.append(
                f"Stable but spurious under {MEASURES[measure].name}, ranking high with shuffled "
                f"labels too: {self._named([one.feature for one in ones])}."
                + (f" The likely cause is {' or '.join(causes)}." if causes else "")
            )
        return said

    def _trees(self) -> list[str]:
        found = self.found
        if found.intrinsic_stability is None:
            return []
        if found.trees_needed is None:
            need = f"no forecast up to a million trees reaches {found.target:g}, as with near-ties"
        else:
            need = f"about {found.trees_needed:,} trees reach {found.target:g}"
        return [
            f"Single forests of {found.ntree:,} trees agree on the ranking at "
            f"{found.intrinsic_stability:.2f} (Kuncheva's index, where 1 is the same list), and "
            f"{need}."
        ]
