from functools import partial
from typing import Literal

from pydantic import Field

from vimstab.agreement.pairing import all_pairs
from vimstab.datasets.dataset import Dataset
from vimstab.forest import ForestParams, Measure, prepare
from vimstab.pauses import meanwhile
from vimstab.studies.plan import Grown, RoundState
from vimstab.studies.result import StabilityRow, Summary
from vimstab.studies.spec import Groups, StudySpec, pair_count
from vimstab.studies.summaries.building import build_summary, mda_by_class, out_of_bag
from vimstab.studies.summaries.feature_table import measure_features, score_matrix
from vimstab.studies.summaries.forecasts import forecast_study, may_reach, smaller_sizes
from vimstab.studies.summaries.stability_table import StabilityTable


class Intrinsic(StudySpec):
    """How far forests on the same data agree with each other.

    Tables 2 and 3 of Wang, Yang & Luo 2016.
    """

    kind: Literal["intrinsic"] = "intrinsic"
    target: float = Field(0.9, gt=0, lt=1, description="The stability that is wanted.")

    def methods(self) -> str:
        return (
            f"We grew {self.runs} forests of {self.forest.ntree:,} trees on the same data, "
            "differing only in their random numbers, and compared the rankings of every pair."
        )

    def _params(self, dataset: Dataset) -> ForestParams:
        if dataset.classes and "mda" in self.measures:
            return self.params(dataset, "oob", "mda_by_class")
        return self.params(dataset, "oob")

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        setting, params = {"ntree": self.forest.ntree}, self._params(dataset)
        sizes = (*smaller_sizes(self.forest.ntree, dataset, params), self.forest.ntree)
        return {"runs": self.plan_runs(partial(prepare, dataset), params, setting, read_at=sizes)}

    def pairs(self, groups: Groups) -> int:
        return pair_count(self.runs)

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        readoffs = grown.at("runs", self.forest.ntree)
        table = StabilityTable(self.top_k, self.select_k)
        setting = {"ntree": self.forest.ntree}
        smaller = []
        for measure in self.measures:
            ranked = table.rank(measure, score_matrix(readoffs, measure))
            own = table.add("intrinsic", setting, ranked, all_pairs(self.runs))
            smaller += self._smaller_rows(grown, measure, own.rows)
        runs = [run.scores for run in readoffs]
        forecasts = meanwhile(partial(forecast_study, self, runs, [*smaller, *table.rows], dataset))
        features = []
        for measure in self.measures:
            matrix = score_matrix(readoffs, measure)
            extra = mda_by_class(dataset, readoffs) if measure == "mda" and dataset.classes else {}
            features.append(measure_features(dataset, measure, matrix, self.select_k, extra=extra))
        forecast, trees_needed = forecasts()
        return build_summary(
            self,
            dataset,
            table,
            features,
            readoffs,
            oob=out_of_bag(dataset, readoffs),
            forecast=forecast,
            trees_needed=trees_needed,
        )

    def _smaller_rows(
        self, grown: Grown, measure: Measure, rows: list[StabilityRow]
    ) -> list[StabilityRow]:
        """The rows of smaller forests, by rising size, from the largest that misses every target.

        They serve `trees_needed` alone: the result lists only the size that was asked for.
        """
        found: list[StabilityRow] = []
        sizes = {run.scores.n_trees for run in grown["runs"]} - {self.forest.ntree}
        for size in sorted(sizes, reverse=True):
            if not any(may_reach(row, self.target) for row in rows):
                break
            table = StabilityTable(self.top_k, ())
            ranked = table.rank(measure, score_matrix(grown.at("runs", size), measure))
            rows = table.add("intrinsic", {"ntree": size}, ranked, all_pairs(self.runs)).rows
            found = rows + found
        return found
