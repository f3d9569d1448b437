"""A worksheet of an xlsx workbook to a RawTable."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetVisibleEnum,
)

from vimstab.datasets.reading.columns.cell_text import number_text
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.formats.unpacking import refusing_damage
from vimstab.datasets.reading.layout.head import first_filled
from vimstab.datasets.reading.limits import check_shape, check_unpacked_size
from vimstab.datasets.reading.names import find_names, matching
from vimstab.datasets.reading.options import ReadLimits
from vimstab.datasets.reading.raw_table import GAP, RawTable
from vimstab.errors import InputError, TooLargeError
from vimstab.wording import listed, quoted

_KINDS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def _load(source: Source) -> RawTable:
    """Unless a worksheet is named, take the only one that can be meant."""
    label, option = source.label, source.worksheet_option
    with refusing_damage("workbook", CalamineError):
        kind = (
            "xls" if source.start.startswith(_OLD_WORKBOOK) else _kind(source.path, source.limits)
        )
        with source.path.open("rb") as stream, _opened(stream) as book:
            if source.worksheet is None:
                name = _likely_sheet(book, label, option)
            else:
                name = _named_sheet(book.sheet_names, source.worksheet, option)
            return _raw(book, name, kind, source.limits, label)


def _kind(path: Path, limits: ReadLimits) -> str:
    with zipfile.ZipFile(path) as archive:
        check_unpacked_size(sum(member.file_size for member in archive.infolist()), limits)
        for name in archive.namelist():
            if kind := _KINDS.get(name.replace("\\", "/").lower()):
                return kind
    raise InputError(
        "The ZIP archive is not a workbook, and holds more than one file. Send the data file "
        "alone, or a PLINK .bed with only its own .bim and .fam."
    )


def _opened(stream: BinaryIO) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(stream)
    except PasswordError:
        raise InputError("The workbook has a password. Save it without one.") from None
    except CalamineError:
        raise InputError(
            "The workbook is damaged, has a password, or is another kind of document. Save it "
            "again as xlsx or CSV."
        ) from None


def _worksheet(book: CalamineWorkbook, name: str, merges: bool) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=merges)
    except CalamineError as error:
        if not str(error).startswith("Cell limit"):
            raise
        raise TooLargeError(
            f"The worksheet {quoted(name)} is too large ({error}). Delete any stray cells far "
            "outside the table, or save it as CSV."
        ) from None


def _named_sheet(names: list[str], sheet: str, option: str) -> str:
    if sheet not in names and sheet in map(str, range(1, len(names) + 1)):
        return names[int(sheet) - 1]
    return names[find_names(sheet, names, option, "worksheet")[0]]


def _likely_sheet(book: CalamineWorkbook, label: str | None, option: str) -> str:
    shown = SheetVisibleEnum.Visible
    names = [about.name for about in book.sheets_metadata if about.visible == shown]
    if len(names) == 1:
        return names[0]
    areas, labelled = {}, []
    for name in names:
        sheet = _worksheet(book, name, merges=False)
        if sheet.height > 2 and sheet.width > 1:
            areas[name] = sheet.height * sheet.width
            margins = [
                cell
                for at, row in enumerate(sheet.iter_rows())
                for cell in (row if at < 50 else row[:3])
                if isinstance(cell, str)
            ]
            if label and matching(label, margins):
                labelled.append(name)
    if not areas:
        raise InputError("No worksheet of the workbook holds a table.")
    candidates = labelled or list(areas)
    # The label on a small sheet beside a large one means samples here, measurements there.
    if len(candidates) == 1 and (option != "sheet" or areas[candidates[0]] == max(areas.values())):
        return candidates[0]
    raise InputError(
        f"The workbook has several tables: {listed(areas)}. Name the one to read in `{option}`"
        + (
            ", and one that holds the labels apart in `samples_sheet`."
            if option == "sheet"
            else "."
        ),
        option,
        areas,
    )


def _raw(
    book: CalamineWorkbook, name: str, kind: str, limits: ReadLimits, label: str | None
) -> RawTable:
    sheet = _worksheet(book, name, merges=kind != "ods")
    if sheet.start is None:
        raise InputError(f"The worksheet {name!r} is empty.")
    check_shape(sheet.height, sheet.width, limits)
    merged = [] if kind == "ods" else sheet.merged_cell_ranges  # the library has none for ods
    return RawTable(_records(sheet, merged, label), limits, {"format": kind, "sheet": name})


def _records(
    sheet: CalamineSheet, merged: list[Any], label: str | None
) -> Iterator[tuple[int, str]]:
    """A merged cell fills the rows that it spans or, in a row of labels, the columns."""
    assert sheet.start
    merges = defaultdict(list)
    for (top, left), (bottom, right) in merged:
        merges[top].append((left, right, bottom))
    carried: dict[int, tuple[str, int]] = {}
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows):
        cells = [""] * sheet.start[1] + list(map(_spell, row))
        carried = {at: held for at, held in carried.items() if held[1] >= number}
        for column, (text, _) in carried.items():
            cells[column] = text
        holds_labels = label and number in merges and matching(label, [cells[first_filled(cells)]])
        for left, right, bottom in merges.get(number, []):
            if left == right < len(cells):
                carried[left] = cells[left], bottom
            elif holds_labels and left < right < len(cells):
                cells[left : right + 1] = [cells[left]] * (right - left + 1)
        yield number + 1, GAP.join(cells)


def _spell(cell: Any) -> str:
    if isinstance(cell, float):
        return number_text(cell)
    if isinstance(cell, CellError):
        return cell.value
    return str(cell).replace(GAP, " ")


FORMAT = Format(
    "xlsx, xls, xlsb, ods",
    lambda source: source.start.startswith((b"PK\x03\x04", _OLD_WORKBOOK)),
    _load,
    has_worksheets=True,
)
