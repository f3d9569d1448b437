"""What the kinds share that follow one ranking into other samples."""

import math
from collections.abc import Sequence
from typing import Any, Self, cast

from pydantic import Field

from vimstab.agreement.pairing import all_pairs
from vimstab.datasets.adjustment import adjusted
from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError, Notice
from vimstab.forest import ForestParams, Measure, prepare, tree_seconds
from vimstab.studies.designs.forest_choice import SuitedForest, default_measure
from vimstab.studies.designs.shuffles import shortlist_size
from vimstab.studies.plan import ForestGroup, Readoff
from vimstab.studies.result import Summary
from vimstab.studies.spec import Groups, Normalise, StudySpec, pair_count
from vimstab.studies.summaries.building import build_summary, out_of_bag
from vimstab.studies.summaries.feature_table import Columns, measure_features, score_matrix
from vimstab.studies.summaries.forecasts import round_up
from vimstab.studies.summaries.stability_table import StabilityTable

#: What the trees of a default study may cost, in seconds of one core as `tree_seconds` counts.
_BUDGET = 20


class OneRanking(StudySpec):
    checks_design = True

    forest: SuitedForest = SuitedForest()
    normalise: Normalise = "auto"
    measure: Measure | None = Field(
        None, description="The ranking to follow: the first of `measures`, or else the audit's."
    )
    measures: list[Measure] = Field(
        [], max_length=20, description="Further measures for the features table."
    )

    def resolve(self, dataset: Dataset) -> Self:
        if dataset.n_features < 2:
            raise InputError(f"A {self.kind} study ranks features, and there is only one.")
        measure = self.measure or (self.measures[0] if self.measures else default_measure(dataset))
        update = {
            "measure": measure,
            "measures": list(dict.fromkeys([measure, *self.measures])),
            "forest": self.forest.shaped_for(dataset),
        }
        return super(OneRanking, self.model_copy(update=update)).resolve(dataset)

    def with_ntree(self, dataset: Dataset, per_root: int, forests: float) -> Self:
        """`per_root` times the root of the features, or as many as so many forests can afford."""
        width = math.sqrt(dataset.n_features)
        affordable = _BUDGET / (forests * tree_seconds(dataset, self.ranking_params(dataset)))
        suitable = round_up(max(min(per_root * max(width, 20), affordable), width, 50))
        forest = self.forest.model_copy(update={"ntree": self.forest.ntree or suitable})
        return self.model_copy(update={"forest": forest})

    @property
    def ntree(self) -> int:
        return cast(int, self.forest.ntree)

    @property
    def ranked_by(self) -> Measure:
        return self.measures[0]

    def ranking_params(self, dataset: Dataset) -> ForestParams:
        return self.model_copy(update={"measures": [self.ranked_by]}).params(dataset)

    def plan_whole(self, dataset: Dataset) -> ForestGroup:
        """The runs on all samples, which give the ranking itself."""
        return self.plan_runs(
            lambda: prepare(adjusted(dataset)), self.params(dataset, "oob"), {"ntree": self.ntree}
        )

    def pairs(self, groups: Groups) -> int:
        return pair_count(self.runs)

    def summary(
        self,
        dataset: Dataset,
        runs: Sequence[Readoff],
        columns: Columns,
        warnings: Sequence[Notice] = (),
        **fields: Any,
    ) -> Summary:
        """`columns` go in the rows of the measure that was followed."""
        table = StabilityTable(self.top_k, self.select_k)
        features = []
        for measure in self.measures:
            matrix = score_matrix(runs, measure)
            ranked = table.rank(measure, matrix)
            table.add("intrinsic", {"ntree": self.ntree}, ranked, all_pairs(self.runs))
            extra = columns if measure == self.ranked_by else {}
            features.append(measure_features(dataset, measure, matrix, self.select_k, extra=extra))
        oob = out_of_bag(dataset, runs)
        return build_summary(self, dataset, table, features, runs, warnings, oob=oob, **fields)


class Shortlisted(OneRanking):
    k: int | None = Field(
        None, ge=1, le=10_000, description="The shortlist's length; by default as in an audit."
    )

    def resolve(self, dataset: Dataset) -> Self:
        spec = super().resolve(dataset)
        if self.k is not None and self.k >= dataset.n_features:
            raise InputError(
                f"k is {self.k:,}, but a shortlist must leave out some of the "
                f"{dataset.n_features:,} features."
            )
        return spec.model_copy(update={"k": self.k or shortlist_size(spec, dataset)})

    @property
    def shortlist(self) -> int:
        return cast(int, self.k)
