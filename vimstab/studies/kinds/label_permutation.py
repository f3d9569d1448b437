from functools import partial
from typing import Literal

from vimstab.agreement.pairing import all_pairs
from vimstab.datasets.dataset import Dataset
from vimstab.forest import prepare
from vimstab.studies.designs.shuffles import (
    Shuffles,
    Significance,
    against_shuffles,
    flag_columns,
    plan_shuffles,
    shortlist_size,
    significance,
)
from vimstab.studies.plan import Grown, RoundState
from vimstab.studies.result import Result, Summary
from vimstab.studies.spec import Groups, StudySpec
from vimstab.studies.summaries.building import build_summary, out_of_bag
from vimstab.studies.summaries.feature_table import measure_features, score_matrix
from vimstab.studies.summaries.stability_table import StabilityTable


class LabelPermutationResult(Result):
    significance: Significance


class LabelPermutation(StudySpec):
    """Which features score higher than they would if the labels meant nothing."""

    result_type = LabelPermutationResult

    kind: Literal["label_permutation"] = "label_permutation"
    shuffles: Shuffles = 100

    def methods(self) -> str:
        return (
            f"We grew {self.runs} forests of {self.forest.ntree:,} trees on the real labels and "
            f"one on each of {self.shuffles} shuffles of them. P-values compare a feature's "
            "score in the first forest with its own shuffled scores; q-values (Benjamini-Hochberg) "
            "use a null pooled over features whose shuffled scores are alike."
        )

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        ntree = self.forest.ntree
        real = partial(prepare, dataset)
        return {
            "runs": self.plan_runs(real, self.params(dataset, "oob"), {"ntree": ntree}),
            "shuffles": plan_shuffles(self, dataset, self.params(dataset), self.shuffles, ntree),
        }

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        readoffs = grown.all()
        table = StabilityTable(self.top_k, self.select_k)
        setting = {"ntree": self.forest.ntree}
        shortlist = shortlist_size(self, dataset)
        features = []
        for measure in self.measures:
            matrix = score_matrix(readoffs, measure)
            real, shuffled = matrix[: self.runs], matrix[self.runs :]
            ranked = table.rank(measure, matrix)
            table.add("intrinsic", setting, ranked, all_pairs(self.runs))
            table.add("null", setting, ranked, all_pairs(self.shuffles, self.runs))
            tested = against_shuffles(real[0].copy(), shuffled, real, shortlist)
            flags = tested.flags(confirmed=tested.significant)
            extra = {**tested.columns, **flag_columns(dataset, flags)}
            features.append(measure_features(dataset, measure, real, self.select_k, extra=extra))
        return build_summary(
            self,
            dataset,
            table,
            features,
            readoffs,
            oob=out_of_bag(dataset, grown["runs"]),
            significance=significance(dataset, grown["shuffles"], shortlist, features),
        )
