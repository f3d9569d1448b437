from functools import partial
from typing import Literal, Self

from pydantic import Field

from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.forest import prepare
from vimstab.studies.plan import Grown, RoundState
from vimstab.studies.result import Summary
from vimstab.studies.spec import Groups, Ntree, StudySpec
from vimstab.studies.summaries.sweeps import grid_pairs, summarise_grid


class NtreeSweep(StudySpec):
    """How stability rises with the number of trees.

    Figures 2, 6 and 7 of Wang, Yang & Luo 2016. Features are ranked by the largest forests.
    """

    kind: Literal["ntree_sweep"] = "ntree_sweep"
    values: list[Ntree] = Field(
        [50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000],
        min_length=2,
        max_length=100,
        description="The forest sizes to compare. The largest replaces forest.ntree.",
    )

    def resolve(self, dataset: Dataset) -> Self:
        values = sorted(set(self.values))
        if len(values) < 2:
            raise InputError("values must hold at least two different numbers of trees.")
        spec = super().resolve(dataset)
        forest = spec.forest.model_copy(update={"ntree": values[-1]})
        return spec.model_copy(update={"values": values, "forest": forest})

    def methods(self) -> str:
        return (
            f"We grew {self.runs} forests on the same data and read off their scores at "
            f"{len(self.values)} sizes from {self.values[0]:,} to {self.values[-1]:,} trees. We "
            "compared rankings within each size and, always from different forests, between sizes."
        )

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        training = partial(prepare, dataset)
        params, sizes = self.params(dataset), tuple(self.values)
        return {"runs": self.plan_runs(training, params, {}, read_at=sizes)}

    def pairs(self, groups: Groups) -> int:
        return grid_pairs(len(self.values), self.runs)

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        return summarise_grid(
            self,
            dataset,
            [readoff for ntree in self.values for readoff in grown.at("runs", ntree)],
            source="ntree",
            name="ntree",
            values=self.values,
            ranked_over=slice(-self.runs, None),
        )
