"""The data file and its sample sheet, each laid out as a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vimstab.datasets.reading.formats.cls import add_cls_labels
from vimstab.datasets.reading.formats.format import Source
from vimstab.datasets.reading.formats.registry import format_of
from vimstab.datasets.reading.formats.unpacking import unpacked
from vimstab.datasets.reading.layout.choosing import table_by_count, table_by_label
from vimstab.datasets.reading.layout.head import Head
from vimstab.datasets.reading.layout.label_search import find_label
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.datasets.reading.raw_table import RawTable
from vimstab.datasets.reading.record import FileFacts
from vimstab.datasets.reading.sample_sheet.joining import as_sheet, table_by_identifiers
from vimstab.datasets.reading.sample_sheet.sample_ids import Sheet
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError


def load_table(
    file: Path,
    options: ReadOptions,
    limits: ReadLimits,
    sheet: Sheet | None,
    cls: list[str] | None,
) -> Table:
    with unpacked(file, limits) as (path, compression):
        source = Source(path, options, limits, None if sheet or cls else options.label)
        loaded = format_of(source).load(source)
    if isinstance(loaded, Table):
        table = loaded
    elif sheet:
        table = table_by_identifiers(Head(loaded), sheet, options)
    elif cls:
        table = table_by_count(Head(loaded), len(cls), options)
    else:
        table = table_by_label(Head(loaded), options)
    if isinstance(loaded, RawTable) and loaded.categorical and not table.transposed:
        declared = set(loaded.categorical)
        table.categorical = [at for at, column in enumerate(table.variables) if column in declared]
    if not table.names and table.raw.facts["format"] == "geo_series_matrix":
        raise InputError(
            "The series matrix holds no measurements, as is usual for sequencing. Send the series' "
            "supplementary table of counts as `file`, and the matrix as `samples`."
        )
    if cls:
        add_cls_labels(table, cls, options.label or "class")
    table.raw.facts["compression"] = compression
    return table


def load_sheet(source: Source) -> tuple[Sheet, FileFacts]:
    """The columns of a sample sheet, and how it was read."""
    loaded, options = format_of(source).load(source), source.options
    if isinstance(loaded, Table):
        return loaded.annotations or as_sheet(loaded), loaded.raw.facts
    head = Head(loaded)
    own = ReadOptions(label=options.label, comment_rows=options.comment_rows)
    if not (own.label and find_label(head, own)):  # the label may be in the data
        own = own.model_copy(update={"label": None})
    return as_sheet(table_by_label(head, own)), loaded.facts


@contextmanager
def blaming_the_sheet() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"In the sample sheet: {error}") from None
