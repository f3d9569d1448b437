"""A finished study in the one form that tables, figures, the report and the archive take."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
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
    #: The upload's field that it came in.
    part: str = "file"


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
    files: Sequence[SourceFile] = ()
    #: Those of a validation's second dataset.
    second_files: Sequence[SourceFile] = ()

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

    @cached_property
    def rankings(self) -> dict[str, pl.DataFrame]:
        """Each measure's rows, as today's format has them. Exports give `features`, as stored."""
        if self.features.is_empty():
            return {}
        table = self.documents.with_findings(self.features)
        return {part["measure"][0]: part for part in table.partition_by("measure")}

    @property
    def has_data(self) -> bool:
        return self.load_dataset is not None and not self.features.is_empty()

    @cached_property
    def data(self) -> Dataset:
        """The samples as the study saw them; in a validation, the first dataset as it was read."""
        if self.load_dataset is None or self.spec is None:
            raise ValueError("This study has no data.")
        dataset = self.load_dataset()
        return dataset if self.kind == "validation" else self.spec.study_data(dataset)

    @property
    def label_name(self) -> str:
        return str((self.dataset and self.dataset.reading.get("label")) or "Label")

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
