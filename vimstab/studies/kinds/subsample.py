from typing import Literal

from vimstab.datasets.dataset import Dataset
from vimstab.studies.designs.subsamples import SubsampleDesign, add_subsample_rows, plan_subsamples
from vimstab.studies.plan import Grown, RoundState
from vimstab.studies.result import Summary
from vimstab.studies.spec import Groups
from vimstab.studies.summaries.building import build_summary
from vimstab.studies.summaries.feature_table import measure_features, score_matrix
from vimstab.studies.summaries.stability_table import StabilityTable


class Subsample(SubsampleDesign):
    """How far each feature's rank moves when a few samples are left out.

    Figure 1 and Table 1 of Nicodemus 2011.
    """

    kind: Literal["subsample"] = "subsample"

    def methods(self) -> str:
        return (
            f"We grew a forest of {self.forest.ntree:,} trees on all samples and on each of "
            f"{self.subsamples} stratified subsamples of {self.fraction:.0%}, and compared the "
            "subsamples' rankings with the full data's and with each other."
        )

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        params = self.params(dataset)
        return {
            "subsamples": plan_subsamples(self, dataset, params, self.subsamples, self.fraction)
        }

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        readoffs = grown["subsamples"]
        table = StabilityTable(self.top_k, self.select_k)
        features = []
        for measure in self.measures:
            matrix = score_matrix(readoffs, measure)
            table.contrast(*add_subsample_rows(table, table.rank(measure, matrix), self.subsamples))
            features.append(
                measure_features(dataset, measure, matrix[1:], self.select_k, score=matrix[0])
            )
        return build_summary(self, dataset, table, features, readoffs)
