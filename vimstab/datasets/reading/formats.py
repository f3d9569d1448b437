"""Telling a file's format from its content, and laying it out as a Table."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from vimstab.datasets.reading import genomics
from vimstab.datasets.reading.arff import ARFF_OPENING, arff_table
from vimstab.datasets.reading.delimited import read_delimited
from vimstab.datasets.reading.grid import Grid
from vimstab.datasets.reading.head import Head
from vimstab.datasets.reading.label_search import find_label
from vimstab.datasets.reading.layout import table_by_count, table_by_label
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.datasets.reading.parquet import ParquetGrid
from vimstab.datasets.reading.sample_ids import Sheet
from vimstab.datasets.reading.sheet import as_sheet, table_by_identifiers
from vimstab.datasets.reading.table import Table
from vimstab.datasets.reading.text import TextFile
from vimstab.datasets.reading.unpacking import opening_bytes, unpacked
from vimstab.datasets.reading.workbook import read_workbook
from vimstab.errors import InputError


def load_table(
    file: Path,
    options: ReadOptions,
    limits: ReadLimits,
    sheet: Sheet | None,
    cls: list[str] | None,
) -> Table:
    with unpacked(file, limits) as (path, compression):
        label = None if sheet or cls else options.label
        loaded = _load(path, options, limits, options.sheet, label, "sheet")
    if isinstance(loaded, Table):
        table = loaded
    elif sheet:
        table = table_by_identifiers(Head(loaded), sheet, options)
    elif cls:
        table = table_by_count(Head(loaded), len(cls), options)
    else:
        table = table_by_label(Head(loaded), options)
    if isinstance(loaded, ParquetGrid) and not table.transposed:
        declared = set(loaded.categorical)
        table.categorical = [at for at, column in enumerate(table.variables) if column in declared]
    if not table.names and table.grid.facts["format"] == "geo_series_matrix":
        raise InputError(
            "The series matrix holds no measurements, as is usual for sequencing. Send the series' "
            "supplementary table of counts as `file`, and the matrix as `samples`."
        )
    if cls:
        genomics.add_cls_labels(table, cls, options.label or "class")
    table.grid.facts["compression"] = compression
    return table


def load_sheet(
    path: Path, options: ReadOptions, limits: ReadLimits
) -> tuple[Sheet, dict[str, Any]]:
    """The columns of an unpacked sample sheet, and how it was read."""
    loaded = _load(path, options, limits, options.samples_sheet, options.label, "samples_sheet")
    if isinstance(loaded, Table):
        return loaded.annotations or as_sheet(loaded), loaded.grid.facts
    head = Head(loaded)
    own = ReadOptions(label=options.label, comment_rows=options.comment_rows)
    if not (own.label and find_label(head, own)):  # the label may be in the data
        own = own.model_copy(update={"label": None})
    return as_sheet(table_by_label(head, own)), loaded.facts


def load_cls(path: Path, options: ReadOptions) -> list[str] | None:
    """The labels, if this is a CLS file."""
    if opening_bytes(path).startswith((b"PK\x03\x04", b"PAR1\x15", b"\xd0\xcf\x11\xe0")):
        return None
    text = TextFile(path, options.encoding)
    return genomics.read_cls(text) if genomics.CLS_OPENING.fullmatch(_opening_line(text)) else None


@contextmanager
def blaming_the_sheet() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"In the sample sheet: {error}") from None


def _load(
    path: Path,
    options: ReadOptions,
    limits: ReadLimits,
    worksheet: str | None,
    label: str | None,
    option: str,
) -> Grid | Table:
    """A Table where the format fixes the layout."""
    start = opening_bytes(path)
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(path, limits, worksheet, label, option)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            "The file is an old .xls workbook, or has a password. Save it as plain xlsx or CSV."
        )
    if worksheet is not None:
        raise InputError(f"`{option}` names a worksheet, but the file is not an xlsx workbook.")
    if start.startswith(b"PAR1\x15"):
        return ParquetGrid(path, limits)
    text = TextFile(path, options.encoding)
    opening = _opening_line(text)
    if ARFF_OPENING.match(opening):
        return arff_table(text, limits)
    if genomics.GCT_OPENING.fullmatch(opening):
        name, separator, lay_out = "gct", None, genomics.gct_table
    elif genomics.GEO_OPENING.match(opening):
        name, separator, lay_out = "geo_series_matrix", "\t", genomics.geo_table
    elif genomics.PLINK_OPENING.match(opening):
        name, separator, lay_out = (
            "plink_raw",
            "\t" if "\t" in opening else " ",
            genomics.plink_table,
        )
    else:
        return read_delimited(text, limits)
    grid = read_delimited(text, limits, separator)
    grid.facts["format"] = name
    return lay_out(grid, options)


def _opening_line(text: TextFile) -> str:
    """The first that is neither empty nor one of ARFF's comments."""
    lines = (line[:200] for _, line in islice(text.lines(), 100_000))
    return next((line for line in lines if line.strip()[:1] not in ("", "%")), "")
