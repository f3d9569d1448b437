"""A worksheet of an xlsx workbook to a Grid."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from vimstab.datasets.reading.grid import GAP, Grid
from vimstab.datasets.reading.head import first_filled
from vimstab.datasets.reading.names import find_names, matching
from vimstab.datasets.reading.options import ReadLimits
from vimstab.datasets.reading.unpacking import (
    CHUNK_BYTES,
    check_shape,
    check_unpacked_size,
    refusing_damage,
)
from vimstab.datasets.reading.words import number_text
from vimstab.errors import InputError, TooLargeError
from vimstab.wording import listed

_FILLED_CELL = re.compile(rb'[<:]c (?:[^>]*? )?r=["\']([A-Za-z]+)(\d{1,12})["\'][^>/]*>')
_UNPLACED_CELL = re.compile(rb"<(?:\w+:)?c(?: (?![^>]*\br=)[^>/]*)?>")
_NUMBERED_ROW = re.compile(rb'row (?:[^>]*? )?r=["\'](\d{1,12})')
_SMALL_AREA = 2_000_000


def read_workbook(
    path: Path, limits: ReadLimits, sheet: str | None, label: str | None, option: str
) -> Grid:
    """Without `sheet`, take the only worksheet that can be meant. `option` would settle it."""
    with refusing_damage("workbook", CalamineError):
        _check_archive(path, limits)
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            if sheet is None:
                name = _likely_sheet(book, label, option)
            else:
                name = _named_sheet(book.sheet_names, sheet, option)
            return _grid(book, name, limits, label)


def _check_archive(path: Path, limits: ReadLimits) -> None:
    with zipfile.ZipFile(path) as archive:
        if not any(name.endswith("workbook.xml") for name in archive.namelist()):
            raise InputError(
                "The ZIP archive is not an xlsx workbook, and holds more than one file. Send the "
                "data file alone, and save other kinds of spreadsheet as xlsx or CSV."
            )
        check_unpacked_size(sum(member.file_size for member in archive.infolist()), limits)
        for member in archive.infolist():
            with archive.open(member) as stream:
                _check_extent(stream, limits)


def _check_extent(stream: Any, limits: ReadLimits) -> None:
    """The parser reserves a sheet's whole rectangle at once, even for two far-apart cells."""
    n_filled = height = width = 0
    rest = b""
    while chunk := stream.read(CHUNK_BYTES):
        xml, _, rest = (rest[-1000:] + chunk).rpartition(b">")
        if cells := _FILLED_CELL.findall(xml + b">"):
            columns, rows = zip(*cells, strict=True)
            n_filled += len(cells)
            height = max(height, *map(int, set(rows)))
            width = max(width, *map(_column_number, set(columns)))
        if _UNPLACED_CELL.search(xml + b">"):  # such cells follow one another along their row
            lengths = [len(_UNPLACED_CELL.findall(row)) for row in xml.split(b"row>")]
            n_filled += sum(lengths)
            width = max(width, *lengths)
            height = max([height + len(lengths) - 1, *map(int, _NUMBERED_ROW.findall(xml))])
        check_shape(height, max(width, 1), limits)
    if height * width > _SMALL_AREA + 50 * n_filled:
        raise TooLargeError(
            f"A worksheet spreads {n_filled:,} cells over {height:,} rows and {width:,} columns. "
            "Delete the stray cells outside the table."
        )


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(letters.upper()[:-9:-1]))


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
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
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
        )
    )


def _grid(book: CalamineWorkbook, name: str, limits: ReadLimits, label: str | None) -> Grid:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    if sheet.start is None:
        raise InputError(f"The worksheet {name!r} is empty.")
    return Grid(_records(sheet, label), limits, {"format": "xlsx", "sheet": name})


def _records(sheet: Any, label: str | None) -> Iterator[tuple[int, str]]:
    """A merged cell fills the rows that it spans or, in a row of labels, the columns."""
    merges = defaultdict(list)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        merges[top].append((left, right, bottom))
    carried: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True)):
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
