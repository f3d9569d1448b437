"""A finished study in the one form that tables, figures, the report and the archive take."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from vimstab.datasets.dataset import Dataset
from vimstab.forest import Scores
from vimstab.report.exports.file_names import study_stem
from vimstab.report.provenance import DatasetDescription, Provenance
from vimstab.studies.plan import Setting
from vimstab.studies.result import Result
from vimstab.studies.spec import StudySpec
from vimstab.studies.stored import Documents
from vimstab.studies.stored import Json as Json


class ScoreBlock(NamedTuple):
    """One forest's scores at one read-off."""

    setting: Setting
    run: int
    scores: Scores


class SourceFile(NamedTuple):
    """A file that the dataset was read from, byte for byte, under the name that it came with."""

    name: str
    chunks: Callable[[], Iterable[bytes]]


@dataclass(frozen=True, eq=False)
class FinishedStudy:
    """What is large is behind a callable, and is fetched only by the export that needs it."""

    documents: Documents
    provenance: Provenance
    features: pl.DataFrame
    pairs: pl.DataFrame
    #: The dataset as it was read, before the spec's `study_data`.
    load_dataset: Callable[[], Dataset] | None = None
    score_blocks: Callable[[], Iterable[ScoreBlock]] = tuple
    #: The data file, then the sample sheet if there was one.
    files: Sequence[SourceFile] = ()
    #: The dataset that the spec's `second_dataset_id` names.
    load_second: Callable[[], Dataset] | None = None

    @property
    def spec(self) -> StudySpec | None:
        """None for an analysis of other studies, as `dataset` is."""
        return self.documents.typed_spec

    @property
    def result(self) -> Result:
        return self.documents.typed_result

    @property
    def dataset(self) -> DatasetDescription | None:
        return self.provenance.dataset

    @property
    def id(self) -> str | None:
        """The service's identifier; None for a study that ran in process."""
        return self.provenance.study_id

    @property
    def kind(self) -> str:
        return str(self.documents.spec["kind"])

    @property
    def data_name(self) -> str | None:
        return self.dataset.name if self.dataset else None

    @property
    def title(self) -> str:
        what = self.kind.replace("_", " ").capitalize()
        return f"{what}: {self.data_name}" if self.data_name else what

    @property
    def file_stem(self) -> str:
        return study_stem(self.data_name, self.kind)
