from functools import partial
from typing import Literal, Self

from pydantic import Field

from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.forest import prepare
from vimstab.studies.plan import Grown, RoundState
from vimstab.studies.result import Summary
from vimstab.studies.spec import Groups, Mtry, StudySpec
from vimstab.studies.summaries.sweeps import grid_pairs, summarise_grid


class MtrySweep(StudySpec):
    """Whether the number of candidates at each node changes the ranking or its stability.

    Figures 3, 8 and 9 of Wang, Yang & Luo 2016. Features are ranked over all the forests.
    """

    kind: Literal["mtry_sweep"] = "mtry_sweep"
    values: list[Mtry] = Field(
        ["one", "dwdef", "def", "updef"],
        min_length=2,
        max_length=100,
        description="The values of mtry to compare, in place of forest.mtry.",
    )

    def _counts(self, dataset: Dataset) -> list[int]:
        return sorted({self.params(dataset, mtry=value).mtry for value in self.values})

    def resolve(self, dataset: Dataset) -> Self:
        counts = self._counts(dataset)
        if len(counts) < 2:
            raise InputError(
                f"values all come to mtry {counts[0]} with {dataset.n_features} features. "
                "Give at least two different counts."
            )
        return super().resolve(dataset).model_copy(update={"values": counts})

    def methods(self) -> str:
        return (
            f"We grew {self.runs} forests of {self.forest.ntree:,} trees at each of mtry = "
            f"{', '.join(map(str, self.values))}, and compared rankings within and between values."
        )

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        training = partial(prepare, dataset)
        return {
            f"mtry {mtry}": self.plan_runs(
                training, self.params(dataset, mtry=mtry), {"mtry": mtry}, "mtry", mtry
            )
            for mtry in self._counts(dataset)
        }

    def pairs(self, groups: Groups) -> int:
        return grid_pairs(len(groups), self.runs)

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        values = self._counts(dataset)
        return summarise_grid(self, dataset, grown.all(), source="mtry", name="mtry", values=values)
