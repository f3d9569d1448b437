"""`reading`: every choice made in reading a file, as plain JSON values."""

from typing import Literal, TypedDict

from vimstab.datasets.design import Role
from vimstab.datasets.outcome import Task

#: Lists are cut to this length; a count beside them gives the whole.
MOST_LISTED = 1000

Part = Literal["label", "event", "identifier", "group", "left_out", "feature"] | Role


class Column(TypedDict):
    """Or a row, where features are in rows."""

    name: str
    source: Literal["file", "sheet"]
    role: Part
    reason: str


class LeftOutSamples(TypedDict):
    reason: str
    count: int
    #: The first of them, by identifier or else by place.
    samples: list[str]


class FileFacts(TypedDict, total=False):
    format: str
    compression: str | None
    encoding: str
    separator: str
    #: The worksheet.
    sheet: str


class SkippedRow(TypedDict):
    row: int
    reason: str


class SheetFacts(FileFacts, total=False):
    id_column: str
    n_matched: int
    only_in_data: list[str]
    only_in_sheet: list[str]


class LayoutFacts(TypedDict, total=False):
    header_row: int
    #: Whether the header is one field short, as R writes it.
    short_header: bool
    n_skipped_rows: int
    skipped_rows: list[SkippedRow]
    #: With features in rows: the column of their names, and those that describe them.
    feature_names: str | None
    annotation_columns: list[str]
    #: Which of several quantities was read, and the others.
    values: str
    other_values: list[str]
    #: Set here only for a long table, which is neither way round.
    layout: str
    sample_sheet: SheetFacts


class Reading(FileFacts, LayoutFacts, total=False):
    """A dataset that was simulated, or stored by an earlier version, has only some of these."""

    decimal: str
    thousands_marks: bool
    label: str
    task: Task
    merged_labels: dict[str, str]
    n_unlabelled: int
    event: str | None
    #: The statuses that were taken for the event.
    event_values: list[str]
    group: str | None
    #: Those that are adjusted for.
    covariates: list[str]
    label_copies: list[str]
    only: list[str]
    #: Whatever is no feature, then the first features.
    columns: list[Column]
    n_left_out_columns: int
    left_out_samples: list[LeftOutSamples]
    id_column: str | None
    #: Each with the reason that it was taken for one.
    identifiers: dict[str, str]
    dates: list[str]
    ignored: list[str]
    n_categorical: int
    categorical: list[str]
    #: The column that they came from, and how many features have one.
    display_names: str | None
    n_display_names: int
    n_renamed: int
    renamed: dict[str, str]
    missing_values: list[str]
    below_limit: list[str]
    n_below_limit: int
