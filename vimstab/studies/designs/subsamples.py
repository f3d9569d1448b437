"""Forests on subsamples, beside one on all rows: the design of Calle & Urrea 2011."""

from collections.abc import Callable
from functools import partial
from typing import Self

from pydantic import Field

from vimstab.agreement.pairing import against_first, all_pairs
from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.forest import ForestParams, Streams, Training, derive_key, prepare
from vimstab.studies.designs.sampling import Sampler, check_training_rows
from vimstab.studies.plan import ForestGroup, PlannedForest, Setting
from vimstab.studies.spec import MAX_REPEATS, StudySpec
from vimstab.studies.summaries.stability_table import Compared, Ranked, StabilityTable


class SubsampleDesign(StudySpec):
    runs: int = Field(1, ge=1, le=MAX_REPEATS, description="Resolves to 1: a forest a subsample.")
    subsamples: int = Field(100, ge=2, le=MAX_REPEATS)
    fraction: float = Field(0.9, gt=0, lt=1, description="The share of samples or groups in each.")

    def resolve(self, dataset: Dataset) -> Self:
        spec = super().resolve(dataset).model_copy(update={"runs": 1})
        check_subsamples(spec, dataset, self.fraction)
        return spec


def check_subsamples(spec: StudySpec, dataset: Dataset, fraction: float) -> None:
    sampler = Sampler(dataset)
    rows = sampler.subsample(fraction, 0)
    if len(rows) == dataset.n_samples:
        raise InputError(
            f"fraction {fraction} of {sampler.count} {sampler.noun} leaves none out, once every "
            "class is kept. Lower it, or add samples."
        )
    what = f"A subsample of fraction {fraction}"
    check_training_rows(dataset, rows, spec.params(dataset).nodesize, what)


def plan_subsamples(
    spec: StudySpec,
    dataset: Dataset,
    params: ForestParams,
    count: int,
    fraction: float,
    setting: Setting | None = None,
    redraw: Callable[[], Dataset] | None = None,
) -> ForestGroup:
    """The forest on all rows, then one on each subsample.

    `redraw` makes other data with the same labels to use instead, and `setting` sets them apart.
    """
    sampler = Sampler(dataset)
    setting = setting or {}
    path = ["subsample", *setting.values()]

    def training(number: int) -> Training:
        key = derive_key(spec.drawn_seed, *path, number, "rows")
        rows = sampler.subsample(fraction, key) if number else None
        return prepare(redraw() if redraw else dataset, rows)

    full, part = ({**setting, "sample": sample} for sample in ("full", "subsample"))

    def forest(number: int) -> PlannedForest:
        streams = Streams.derive(spec.drawn_seed, *path, number)
        held = part if number else full
        return PlannedForest(held, max(number, 1), partial(training, number), streams)

    return ForestGroup(count + 1, params, (spec.forest.ntree,), forest)


def add_subsample_rows(
    table: StabilityTable, ranked: Ranked, count: int, setting: Setting | None = None
) -> tuple[Compared, Compared]:
    """The `reference` and `data` rows, for a score matrix whose row 0 is the full data."""
    return (
        table.add("reference", setting or {}, ranked, against_first(count), overlap=True),
        table.add("data", setting or {}, ranked, all_pairs(count, first_row=1)),
    )
