"""`reading`: every choice made in reading a file, as plain JSON values."""

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from vimstab.datasets.outcome import Task

#: Lists are cut to this length; a count beside them gives the whole.
MOST_LISTED = 1000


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
    sample_sheet: SheetFacts


class Reading(FileFacts, LayoutFacts, total=False):
    """A dataset that was simulated, or stored by an earlier version, has only some of these."""

    decimal: str
    thousands_marks: bool
    layout: str
    label: str
    task: Task
    merged_labels: dict[str, str]
    n_unlabelled: int
    group: str | None
    id_column: str | None
    #: Each with the reason that it was taken for one.
    identifiers: dict[str, str]
    dates: list[str]
    ignored: list[str]
    n_categorical: int
    categorical: list[str]
    n_renamed: int
    renamed: dict[str, str]
    missing_values: list[str]
    below_limit: list[str]
    n_below_limit: int
