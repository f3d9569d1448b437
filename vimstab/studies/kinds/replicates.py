from functools import lru_cache, partial
from typing import Literal, Self

import numpy as np
from pydantic import Field

from vimstab.agreement.pairing import against_first
from vimstab.agreement.shortlists import top_frequency
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.linkage import class_p_values
from vimstab.datasets.simulations import model_of, simulate
from vimstab.errors import InputError
from vimstab.forest import derive_key
from vimstab.studies.designs.subsamples import SubsampleDesign, add_subsample_rows, plan_subsamples
from vimstab.studies.plan import Grown, RoundState
from vimstab.studies.result import Record, Result, Summary
from vimstab.studies.spec import MAX_REPEATS, Groups
from vimstab.studies.summaries.building import build_summary
from vimstab.studies.summaries.feature_table import measure_features, score_matrix
from vimstab.studies.summaries.stability_table import StabilityTable


class Draw(Record):
    replicate: int
    first: dict[str, str | None] = Field(
        description="By measure, the feature ranked first in most subsamples; null if several are."
    )


class ReplicatesResult(Result):
    draws: list[Draw]
    chi2_p_values: dict[str, list[float]] = Field(
        description="By feature, the p-value of its χ² test against the class in each draw."
    )


class Replicates(SubsampleDesign):
    """Whether a ranking's favourites come back in fresh draws of a simulation.

    The null experiment of Nicodemus 2011. Features are ranked over every subsample of every draw.
    """

    result_type = ReplicatesResult

    kind: Literal["replicates"] = "replicates"
    replicates: int = Field(100, ge=2, le=MAX_REPEATS, description="Fresh draws of the data.")

    def resolve(self, dataset: Dataset) -> Self:
        if dataset.simulation is None:
            raise InputError(
                "A replicates study draws new samples, so it needs a simulated dataset. "
                "For uploaded data use the kind subsample."
            )
        return super().resolve(dataset)

    def methods(self) -> str:
        return (
            f"We simulated {self.replicates} independent datasets from one model. On all samples "
            f"of each, and on {self.subsamples} stratified subsamples of {self.fraction:.0%}, we "
            f"grew a forest of {self.forest.ntree:,} trees, and counted how often each feature "
            "came first."
        )

    def _draw(self, dataset: Dataset, replicate: int) -> Dataset:
        return simulate(model_of(dataset), derive_key(self.drawn_seed, "replicate", replicate))

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        draw = lru_cache(4)(partial(self._draw, dataset))
        design = self, dataset, self.params(dataset), self.subsamples, self.fraction
        return {
            f"replicate {number}": plan_subsamples(
                *design, {"replicate": number}, partial(draw, number)
            )
            for number in range(1, self.replicates + 1)
        }

    def pairs(self, groups: Groups) -> int:
        return 3 * self.replicates

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        numbers = range(1, self.replicates + 1)
        p_values = np.array([class_p_values(self._draw(dataset, number)) for number in numbers])
        draws = [Draw(replicate=number, first={}) for number in numbers]
        table = StabilityTable(self.top_k, self.select_k)
        features = []
        for measure in self.measures:
            scores = np.array([score_matrix(draw, measure) for draw in grown.readoffs.values()])
            self._add_rows(table, measure, scores)
            shares = np.array([top_frequency(matrix[1:], 1) for matrix in scores])
            for draw, share in zip(draws, shares, strict=True):
                best, *equals = np.flatnonzero(share == share.max())
                draw.first[measure] = None if equals else dataset.features[best]
            extra = {
                "first_rank_share": shares.mean(axis=0),
                "chi2_p_median": np.median(p_values, axis=0),
            }
            pooled = scores[:, 1:].reshape(-1, dataset.n_features)
            features.append(measure_features(dataset, measure, pooled, self.select_k, extra=extra))
        by_feature = dict(zip(dataset.features, p_values.T.tolist(), strict=True))
        return build_summary(
            self,
            dataset,
            table,
            features,
            scores=[],
            draws=draws,
            chi2_p_values=by_feature,
        )

    def _add_rows(self, table: StabilityTable, measure: str, scores: np.ndarray) -> None:
        """Each draw's rows without their pairs, and pooled rows whose points are the draws."""
        rows = []
        for number, matrix in enumerate(scores, 1):
            own = StabilityTable(self.top_k, self.select_k)
            ranked = own.rank(measure, matrix)
            add_subsample_rows(own, ranked, self.subsamples, {"replicate": number})
            table.warnings = table.warnings or own.warnings
            rows.append(own.rows)
        by_draw = against_first(len(scores))
        for alike in zip(*rows, strict=True):
            means = np.array([row.mean for row in alike], np.float64)
            setting = {name: k for name, k in alike[0].setting.items() if name == "k"}
            table.add_row(alike[0].source, setting, measure, alike[0].index, means, by_draw)
        table.rows += [row for own_rows in rows for row in own_rows]
