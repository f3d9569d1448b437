from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from vimstab.agreement.pairing import all_pairs
from vimstab.datasets.adjustment import adjusted
from vimstab.datasets.dataset import Dataset
from vimstab.forest import prepare
from vimstab.studies.designs.forest_choice import accuracy_measure
from vimstab.studies.designs.shuffles import BATCH, LabelShuffles, Shuffles
from vimstab.studies.findings.flags import (
    Significance,
    against_shuffles,
    finding_columns,
    finding_masks,
    flag_columns,
    significance,
)
from vimstab.studies.findings.testing import FIRST, LATER, METHOD, Tests, update_tests
from vimstab.studies.plan import Grown, Round, RoundState, in_batches
from vimstab.studies.result import Result, Summary
from vimstab.studies.spec import Groups, StudySpec, pair_count
from vimstab.studies.summaries.building import build_summary, out_of_bag
from vimstab.studies.summaries.feature_table import measure_features, score_matrix
from vimstab.studies.summaries.stability_table import StabilityTable


class LabelPermutationResult(Result):
    significance: Significance


class LabelPermutation(StudySpec):
    """Which features are linked to the label more closely than chance would have it."""

    result_type = LabelPermutationResult
    checks_design = True

    kind: Literal["label_permutation"] = "label_permutation"
    shuffles: Shuffles = 100

    def methods(self) -> str:
        return (
            f"We grew {self.runs} forests of {self.forest.ntree:,} trees on the real labels and "
            f"one on each of {self.shuffles} shuffles of them. {METHOD}"
        )

    def _batch(self, state: RoundState | None) -> tuple[int, int]:
        start = state["shuffled"] if state else 0
        return start, min(start + BATCH, self.shuffles)

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        data, ntree, tested = adjusted(dataset), self.forest.ntree, accuracy_measure(dataset)
        shuffles = partial(LabelShuffles(data, self.drawn_seed).plan, self.params(data, tested))
        real = partial(prepare, data)
        return {
            "runs": self.plan_runs(real, self.params(data, tested, "oob"), {"ntree": ntree}),
            FIRST: shuffles(ntree, *self._batch(None)),
            **({LATER: shuffles(ntree, *self._batch(state))} if state else {}),
        }

    def largest_plan(self, dataset: Dataset) -> Groups:
        groups = self.plan(dataset)
        later = replace(groups[FIRST], count=self.shuffles - groups[FIRST].count, kept=False)
        return in_batches(groups | {LATER: later}, LATER, BATCH)

    def pairs(self, groups: Groups) -> int:
        return pair_count(self.runs) + pair_count(groups[FIRST].count)

    def end_round(self, dataset: Dataset, grown: Grown) -> Round | Summary:
        shuffled = self._batch(grown.round.state)[1]
        tests = update_tests(self, dataset, grown, grown["runs"], shuffled)
        if shuffled < self.shuffles:
            return Round({"shuffled": shuffled}, tests.carried())
        return self._summary(dataset, grown, tests)

    def _summary(self, dataset: Dataset, grown: Grown, tests: Tests) -> Summary:
        table = StabilityTable(self.top_k, self.select_k)
        setting = {"ntree": self.forest.ntree}
        compared = []
        for measure in self.measures:
            real, null = score_matrix(grown["runs"], measure), score_matrix(grown[FIRST], measure)
            table.add("intrinsic", setting, table.rank(measure, real), all_pairs(self.runs))
            table.add("null", setting, table.rank(measure, null), all_pairs(len(null)))
            compared.append(against_shuffles(tests, measure, null, real))
        spurious = np.any([one.spurious for one in compared], axis=0)
        steady = np.any([one.steady for one in compared], axis=0)
        findings = finding_columns(tests, finding_masks(tests, spurious, steady))
        features = []
        for measure, one in zip(self.measures, compared, strict=True):
            flags = flag_columns(tests, finding_masks(tests, one.spurious, one.steady))
            real, extra = score_matrix(grown["runs"], measure), {**findings, **one.columns, **flags}
            features.append(measure_features(dataset, measure, real, self.select_k, extra=extra))
        return build_summary(
            self,
            dataset,
            table,
            features,
            [*grown["runs"], *grown[FIRST]],
            oob=out_of_bag(dataset, grown["runs"]),
            significance=significance(tests, features),
        )
