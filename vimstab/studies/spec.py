"""What every study kind is asked, and what it must be able to do."""

from collections.abc import Callable
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from vimstab.datasets.adjustment.counts import normalised
from vimstab.datasets.adjustment.preparing import (
    with_replicates_grouped,
    with_workable_label,
    without_label_copies,
)
from vimstab.datasets.dataset import Dataset
from vimstab.forest import (
    MAX_TREES,
    ForestParams,
    Measure,
    Output,
    Streams,
    Training,
    new_seed,
    resolve_params,
)
from vimstab.studies.plan import ForestGroup, Grown, PlannedForest, Round, RoundState, Setting
from vimstab.studies.result import Result, Summary

#: Of runs, folds, subsamples and the like. Pairs grow with its square.
MAX_REPEATS = 1_000

Ntree = Annotated[int, Field(ge=1, le=MAX_TREES)]
Mtry = Annotated[int, Field(ge=1)] | Literal["one", "dwdef", "def", "updef"]
Seed = Annotated[int, Field(ge=0, lt=2**53)]
TopK = Annotated[int, Field(ge=2, le=10**9, description="How deep the indices look.")]
SelectK = Annotated[
    list[Annotated[int, Field(ge=1)]],
    Field(max_length=20, description="List sizes for top-k frequencies and Nogueira's index."),
]


Normalise = Annotated[
    Literal["auto", "none", "total", "median_ratio"],
    Field(description="How to scale for depth. `auto` scales raw counts, and nothing else."),
]


class ForestSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    ntree: Ntree = Field(500, description="Trees in each forest.")
    mtry: Mtry = Field(
        "def", description="Candidates at each node: a count, or 1, ½, 1 or 1½ times the default."
    )
    nodesize: int | None = Field(
        None, ge=1, description="Nodes this small are not split: by default 1, or 5 in regression."
    )
    replace: bool = Field(True, description="Draw each tree's bag with replacement.")
    balance: bool = Field(False, description="Draw equally many samples from every class.")


Groups = dict[str, ForestGroup]


class StudySpec(BaseModel):
    """A kind subclasses this in a file of its own under `kinds/`, with a default for `kind`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    #: What `summarise` gives, and what a stored result of this kind is read as.
    result_type: ClassVar[type[Result]] = Result
    #: Whether copies of the label are left out, and replicates are kept together, unasked.
    checks_design: ClassVar[bool] = False

    kind: str
    runs: int = Field(10, ge=2, le=MAX_REPEATS, description="Forests that differ only by chance.")
    seed: Seed | None = Field(None, description="Drawn and recorded if not given.")
    measures: list[Measure] = Field(["mda", "mda_scaled", "mdg"], min_length=1, max_length=20)
    top_k: TopK = 100
    select_k: SelectK = [5, 10, 20]
    forest: ForestSpec = ForestSpec()
    normalise: Normalise = "none"

    @field_validator("measures")
    @classmethod
    def _each_once(cls, measures: list[Measure]) -> list[Measure]:
        return list(dict.fromkeys(measures))

    def study_data(self, dataset: Dataset, second: Dataset | None = None) -> Dataset:
        """The data that every other method takes, with `dataset`'s features in their places.

        `second` is the dataset that `second_dataset_id` names.
        """
        data = with_workable_label(dataset)
        if not self.checks_design:
            return normalised(data, self.normalise)
        return with_replicates_grouped(normalised(without_label_copies(data), self.normalise))

    @property
    def second_dataset_id(self) -> str | None:
        return None

    def resolve(self, dataset: Dataset) -> Self:
        """The spec with nothing left open, or InputError if it cannot work on this dataset."""
        params = self.params(dataset)
        forest = self.forest.model_copy(update={"mtry": params.mtry, "nodesize": params.nodesize})
        return self.model_copy(
            update={
                "seed": new_seed() if self.seed is None else self.seed,
                "select_k": sorted({k for k in self.select_k if k < dataset.n_features}),
                "forest": forest,
                "normalise": dataset.design.normalised,
            }
        )

    def methods(self) -> str:
        """What the resolved spec does, in a sentence or two for a paper's methods section."""
        raise NotImplementedError

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        """The round's forests. A later round has each kept forest at its earlier position."""
        raise NotImplementedError

    def end_round(self, dataset: Dataset, grown: Grown) -> Round | Summary:
        """The summary, unless the kind needs another round of trees."""
        return self.summarise(dataset, grown)

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        raise NotImplementedError

    def largest_plan(self, dataset: Dataset) -> Groups:
        """The most that the study can ask for, over all of its rounds."""
        return self.plan(dataset)

    def pairs(self, groups: Groups) -> int:
        """The pairs of rankings that the summary lists, for each measure."""
        return sum(pair_count(group.count) * len(group.read_at) for group in groups.values())

    def params(self, dataset: Dataset, *extras: Output, mtry: Mtry | None = None) -> ForestParams:
        """The forest's parameters, with the spec's measures and `extras` as its outputs."""
        return resolve_params(
            dataset,
            mtry=self.forest.mtry if mtry is None else mtry,
            nodesize=self.forest.nodesize,
            replace=self.forest.replace,
            balance=self.forest.balance,
            outputs=frozenset([*self.measures, *extras]),
        )

    @property
    def drawn_seed(self) -> int:
        if self.seed is None:
            raise ValueError("A spec must be resolved before it is planned.")
        return self.seed

    def plan_runs(
        self,
        training: Callable[[], Training],
        params: ForestParams,
        setting: Setting,
        *path: int | str,
        read_at: tuple[int, ...] | None = None,
    ) -> ForestGroup:
        """`runs` forests that differ only in their streams, which `path` sets apart from others."""

        def forest(number: int) -> PlannedForest:
            streams = Streams.derive(self.drawn_seed, *path, number + 1)
            return PlannedForest(setting, number + 1, training, streams)

        return ForestGroup(self.runs, params, read_at or (self.forest.ntree,), forest)


def pair_count(n: int) -> int:
    return n * (n - 1) // 2
