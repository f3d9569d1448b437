import math
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from vimstab.agreement.jackknife import jackknife_interval
from vimstab.agreement.pairing import all_pairs
from vimstab.agreement.variance import SOURCES, NestedVariance, shares
from vimstab.datasets.dataset import Dataset
from vimstab.forest import Streams, derive_key, prepare
from vimstab.studies.plan import ForestGroup, Grown, PlannedForest, RoundState
from vimstab.studies.result import Interval, Record, Result, Summary
from vimstab.studies.spec import Groups, StudySpec, pair_count
from vimstab.studies.summaries.building import build_summary
from vimstab.studies.summaries.feature_table import measure_features, score_matrix
from vimstab.studies.summaries.stability_table import StabilityTable


class VarianceShare(Record):
    measure: str
    source: str = Field(description="bagging, candidates or permutation.")
    variance: float = Field(description="Summed over the features.")
    share: float | None = Field(None, description="Null if no score varies.")
    ci: Interval | None = Field(None, description="A 95% jackknife interval of the share.")


class VarianceTotal(Record):
    measure: str
    sum_of_parts: float
    between_runs: float = Field(description="The variance between forests that share nothing.")


class SourcesResult(Result):
    variance_shares: list[VarianceShare]
    variance_totals: list[VarianceTotal]


class Sources(StudySpec):
    """How much of the scores' variance comes from bagging, candidate drawing and permutation."""

    result_type = SourcesResult

    kind: Literal["sources"] = "sources"
    candidate_draws: int = Field(3, ge=2, le=20, description="For each run's set of bags.")
    permutations: int = Field(2, ge=2, le=20, description="For each draw of candidates.")

    def methods(self) -> str:
        return (
            f"We grew forests of {self.forest.ntree:,} trees in a nested design: {self.runs} sets "
            f"of bags, {self.candidate_draws} draws of candidate features for each, and "
            f"{self.permutations} out-of-bag permutations for each of those. A nested analysis of "
            "variance gave each source's share of the variance of the scores."
        )

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        training, params, seed = partial(prepare, dataset), self.params(dataset), self.drawn_seed
        counts = self.runs, self.candidate_draws, self.permutations

        def forest(number: int) -> PlannedForest:
            run, draw, permutation = (int(at) + 1 for at in np.unravel_index(number, counts))
            streams = Streams(
                bagging=derive_key(seed, "bags", run),
                candidates=derive_key(seed, "candidates", run, draw),
                permutation=derive_key(seed, "permutation", run, draw, permutation),
            )
            setting = {"candidate_draw": draw, "permutation": permutation}
            return PlannedForest(setting, run, training, streams)

        return {"nested": ForestGroup(math.prod(counts), params, (self.forest.ntree,), forest)}

    def pairs(self, groups: Groups) -> int:
        return pair_count(self.runs)

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        readoffs = grown["nested"]
        table = StabilityTable(self.top_k, self.select_k)
        setting = {"ntree": self.forest.ntree}
        features, rows, totals = [], [], []
        for measure in self.measures:
            design = score_matrix(readoffs, measure).reshape(
                self.runs, self.candidate_draws, self.permutations, -1
            )
            runs = design[:, 0, 0]
            table.add("intrinsic", setting, table.rank(measure, runs), all_pairs(self.runs))
            nested = NestedVariance(design)
            parts = nested.parts()
            extra = {"variance": parts.sum(axis=0)} | {
                f"share_{source}": row for source, row in zip(SOURCES, shares(parts), strict=True)
            }
            features.append(measure_features(dataset, measure, runs, self.select_k, extra=extra))
            rows += _variance_shares(measure, parts.sum(axis=1), nested)
            totals.append(
                VarianceTotal(
                    measure=measure,
                    sum_of_parts=parts.sum(),
                    between_runs=runs.var(axis=0, ddof=1).sum(),
                )
            )
        return build_summary(
            self,
            dataset,
            table,
            features,
            readoffs,
            variance_shares=rows,
            variance_totals=totals,
        )


def _variance_shares(
    measure: str, variances: np.ndarray, nested: NestedVariance
) -> list[VarianceShare]:
    total = variances.sum()
    if total <= 0:
        return [VarianceShare(measure=measure, source=source, variance=0) for source in SOURCES]
    without_each = nested.totals_without_each_run()
    with np.errstate(invalid="ignore"):
        # Not cut off at 0, or a part too small to measure would get an interval of no width.
        without_each /= without_each.sum(axis=0)
    intervals = (
        jackknife_interval(*pair) for pair in zip(shares(variances), without_each, strict=True)
    )
    return [
        VarianceShare(
            measure=measure,
            source=source,
            variance=share * total,
            share=share,
            ci=ci and (max(ci[0], 0), min(ci[1], 1)),
        )
        for source, share, ci in zip(SOURCES, shares(variances), intervals, strict=True)
    ]
