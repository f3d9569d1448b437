"""What every study kind is asked, and what it must be able to do."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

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
    sums_bytes,
    tree_seconds,
    working_bytes,
)
from vimstab.studies.plan import PlannedForest, Readoff, RoundState, Setting
from vimstab.studies.result import Summary

#: Of runs, folds, subsamples and the like. Pairs grow with its square.
MAX_REPEATS = 1_000
# Comparing two rankings takes about this long for each place looked at.
_SECONDS_PER_PLACE = 5e-8

Ntree = Annotated[int, Field(ge=1, le=MAX_TREES)]
Mtry = Annotated[int, Field(ge=1)] | Literal["one", "dwdef", "def", "updef"]
Seed = Annotated[int, Field(ge=0, lt=2**53)]
TopK = Annotated[int, Field(ge=2, le=10**9, description="How deep the indices look.")]
SelectK = Annotated[
    list[Annotated[int, Field(ge=1)]],
    Field(max_length=20, description="List sizes for top-k frequencies and Nogueira's index."),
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


class Batch(NamedTuple):
    """So many forests alike in cost."""

    forests: int
    params: ForestParams
    read_at: tuple[int, ...]


class Workload(NamedTuple):
    """The most that a study can ask for, known without planning it."""

    batches: list[Batch]
    #: Pairs of rankings that the summary lists, for each measure.
    pairs: int
    #: Rankings that the summary holds side by side; None for all of them.
    side_by_side: int | None = None


class Estimate(NamedTuple):
    trees: int
    #: On one core.
    seconds: float
    memory_bytes: int
    result_bytes: int


class StudySpec(BaseModel):
    """A kind subclasses this in a file of its own under `kinds/`, with a default for `kind`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    kind: str
    runs: int = Field(10, ge=2, le=MAX_REPEATS, description="Forests that differ only by chance.")
    seed: Seed | None = Field(None, description="Drawn and recorded if not given.")
    measures: list[Measure] = Field(["mda", "mda_scaled", "mdg"], min_length=1, max_length=20)
    top_k: TopK = 100
    select_k: SelectK = [5, 10, 20]
    forest: ForestSpec = ForestSpec()

    @field_validator("measures")
    @classmethod
    def _each_once(cls, measures: list[Measure]) -> list[Measure]:
        return list(dict.fromkeys(measures))

    def resolve(self, dataset: Dataset) -> Self:
        """The spec with nothing left open, or InputError if it cannot work on this dataset."""
        params = self.params(dataset)
        forest = self.forest.model_copy(update={"mtry": params.mtry, "nodesize": params.nodesize})
        return self.model_copy(
            update={
                "seed": new_seed() if self.seed is None else self.seed,
                "select_k": sorted({k for k in self.select_k if k < dataset.n_features}),
                "forest": forest,
            }
        )

    def methods(self) -> str:
        """What the resolved spec does, in a sentence or two for a paper's methods section."""
        raise NotImplementedError

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> list[PlannedForest]:
        """Every forest so far. A later round keeps each earlier forest at its position."""
        raise NotImplementedError

    def next_round(
        self, dataset: Dataset, state: RoundState | None, readoffs: Sequence[Readoff]
    ) -> RoundState | None:
        """The state from which to plan again, or None when the study is ready to summarise."""
        return None

    def summarise(
        self, dataset: Dataset, state: RoundState | None, readoffs: Sequence[Readoff]
    ) -> Summary:
        """`readoffs` are in the plan's order, and each forest's by rising size."""
        raise NotImplementedError

    def workload(self, dataset: Dataset) -> Workload:
        batch = Batch(self.runs, self.params(dataset), (self.forest.ntree,))
        return Workload([batch], pair_count(self.runs))

    def estimate(self, dataset: Dataset) -> Estimate:
        batches, pairs, side_by_side = self.workload(dataset)
        measures = len(self.measures)
        rankings = side_by_side or sum(batch.forests * len(batch.read_at) for batch in batches)
        sums = sum(
            batch.forests * sums_bytes(dataset, batch.params, ntree)
            for batch in batches
            for ntree in batch.read_at
        )
        pair_rows = pairs * measures * (4 + len(self.select_k))
        feature_cells = dataset.n_features * measures * (16 + 2 * len(self.select_k))
        tables = 88 * pair_rows + 8 * feature_cells
        # One measure at a time: its scores, their ranks, and a copy of each.
        matrices = 24 * rankings * dataset.n_features
        growing = max(working_bytes(dataset, batch.params) for batch in batches)
        growing_seconds = sum(
            batch.forests * batch.read_at[-1] * tree_seconds(dataset, batch.params)
            for batch in batches
        )
        depth = min(max([self.top_k, *self.select_k]), dataset.n_features)
        return Estimate(
            trees=sum(batch.forests * batch.read_at[-1] for batch in batches),
            seconds=growing_seconds + pairs * measures * depth * _SECONDS_PER_PLACE,
            memory_bytes=sums + tables + matrices + growing,
            result_bytes=sums + tables,
        )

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
    ) -> list[PlannedForest]:
        """`runs` forests that differ only in their streams, which `path` sets apart from others."""
        return [
            PlannedForest(
                setting=setting,
                run=run,
                training=training,
                params=params,
                streams=Streams.derive(self.drawn_seed, *path, run),
                read_at=read_at or (self.forest.ntree,),
            )
            for run in range(1, self.runs + 1)
        ]


def pair_count(n: int) -> int:
    return n * (n - 1) // 2
