"""What made a result, in the same words for the service and for a run in process."""

import platform
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

import vimstab
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.outcome import Survival, Task
from vimstab.errors import Notice

# The libraries that a number in a result passes through.
_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "polars", "scikit-learn")

Time = Annotated[datetime, PlainSerializer(datetime.isoformat, when_used="json")]


class DatasetDescription(BaseModel):
    """The service adds its own fields, such as `id` and `files`."""

    model_config = ConfigDict(extra="allow")

    name: str | None = Field(None, description="Null for arrays, as `sha256` is.")
    sha256: str | None = Field(None, description="Of the file as it was sent.")
    reading: dict[str, Any] = Field({}, description="Every choice made in reading the file.")
    warnings: list[Notice] = []
    task: Task
    n_samples: int
    n_features: int
    n_missing: int = Field(description="Empty cells among the features.")
    n_categorical: int
    n_groups: int | None
    classes: dict[str, int] = Field(description="Samples by label. Empty unless it names classes.")
    n_events: int | None = Field(None, description="In survival, the times that ended in it.")
    simulation: dict[str, Any] | None = Field(description="The model, and its `truth`.")


class UnitRun(BaseModel):
    number: int
    worker: str
    attempt: int = Field(description="Above 1 if an earlier attempt was cut short.")
    trees: int = Field(description="0 for one that prepares the data or sums up a round.")
    seconds: float
    cpu_seconds: float


class Provenance(BaseModel):
    """A run in process has no `study_id`, `created_at`, `digest` or `units`."""

    model_config = ConfigDict(extra="allow")

    study_id: str | None = None
    dataset: DatasetDescription | None = Field(description="Null in an analysis of other studies.")
    second_dataset: DatasetDescription | None = Field(None, description="In a validation.")
    spec: dict[str, Any]
    seed: int | None
    versions: dict[str, str | int]
    created_at: Time | None = None
    started_at: Time
    finished_at: Time
    cpu_seconds: float
    digest: str | None = None
    units: list[UnitRun] = []

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


@cache
def versions() -> dict[str, str | int]:
    from vimstab.forest import ENGINE_VERSION

    return {
        "vimstab": vimstab.__version__,
        "engine": ENGINE_VERSION,
        "python": platform.python_version(),
        **{library: version(library) for library in _LIBRARIES},
    }


def describe_dataset(dataset: Dataset) -> dict[str, Any]:
    """The part of a description that does not depend on where the data came from, as JSON."""
    description = DatasetDescription(
        task=dataset.outcome.task,
        n_samples=dataset.n_samples,
        n_features=dataset.n_features,
        n_missing=dataset.n_missing,
        n_categorical=len(dataset.levels),
        n_groups=dataset.design.n_subjects,
        classes=dataset.class_counts,
        simulation=None if dataset.simulation is None else dict(dataset.simulation),
    )
    if isinstance(dataset.outcome, Survival):
        description.n_events = int(dataset.outcome.events.sum())
    return description.model_dump(mode="json", exclude_unset=True)
