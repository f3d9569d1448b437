"""A finished study in the one form that tables, figures, the report and the archive take."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from vimstab.report.exports.file_names import study_stem

if TYPE_CHECKING:
    from vimstab.datasets.dataset import Dataset
    from vimstab.forest import Scores

Json = dict[str, Any]


class ScoreBlock(NamedTuple):
    """One forest's scores at one read-off."""

    setting: Json
    run: int
    scores: "Scores"


class SourceFile(NamedTuple):
    """A file that the dataset was read from, byte for byte, under the name that it came with."""

    name: str
    chunks: Callable[[], Iterable[bytes]]


@dataclass(frozen=True, eq=False)
class FinishedStudy:
    """What is large is behind a callable, and is fetched only by the export that needs it."""

    spec: Json
    result: Json
    #: `versions`, `seed`, `started_at` and `finished_at` (ISO 8601), `cpu_seconds`, and any more.
    provenance: Json
    features: pl.DataFrame
    pairs: pl.DataFrame
    #: `describe_dataset`, with `name`, `sha256`, `reading` and `warnings` where it came from a
    #: file. None for an analysis of other studies.
    dataset: Json | None = None
    load_dataset: Callable[[], "Dataset"] | None = None
    score_blocks: Callable[[], Iterable[ScoreBlock]] = tuple
    #: The data file, then the sample sheet if there was one.
    files: Sequence[SourceFile] = ()
    #: The service's identifier; None for a study that ran in process.
    id: str | None = None

    @property
    def kind(self) -> str:
        return str(self.result["kind"])

    @property
    def data_name(self) -> str | None:
        return (self.dataset or {}).get("name")

    @property
    def title(self) -> str:
        what = self.kind.replace("_", " ").capitalize()
        return f"{what}: {self.data_name}" if self.data_name else what

    @property
    def file_stem(self) -> str:
        return study_stem(self.data_name, self.kind)
