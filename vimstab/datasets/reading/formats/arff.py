"""Weka's ARFF, dense or sparse. SciPy's reader takes neither sparse rows nor string attributes."""

import csv
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from vimstab.datasets.reading.columns.cell_text import tidy
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.limits import SPARE_COLUMNS, check_features, check_shape
from vimstab.datasets.reading.raw_table import GAP, RawTable
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError
from vimstab.wording import counted

_OPENING = re.compile(r"\s*@relation\b", re.IGNORECASE)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_SPARSE_CELL = re.compile(rf"([0-9]{{1,9}})\s+({_QUOTED}|[^,}}]+)")


def _load(source: Source) -> Table:
    text, limits = source.text, source.limits
    stripped = ((number, line.replace(GAP, " ").strip()) for number, line in text.lines())
    lines = ((number, line) for number, line in stripped if line and line[0] != "%")
    names: list[str] = []
    zeros, nominal = [], []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.fullmatch(line):
            is_nominal = attribute[2].startswith("{")
            nominal += [len(names)] * is_nominal
            names.append(tidy(_unquoted(attribute[1])))
            zeros.append(_split(number, attribute[2].strip("{} "))[0] if is_nominal else "0")
            check_features(len(names) - SPARE_COLUMNS, limits)
        elif not _OPENING.match(line):
            raise InputError(f"Line {number} of the ARFF file is neither @attribute nor @data.")
    if not names:
        raise InputError("The ARFF file declares no attributes.")
    check_shape(text.count_lines() - len(names), len(names), limits)
    records = chain([(0, GAP.join(names) + " ")], _records(lines, zeros))
    raw = RawTable(records, limits, {"format": "arff", "encoding": text.encoding})
    variables, samples = np.arange(len(names)), np.arange(1, len(raw))
    return Table(raw, False, names, variables, samples, categorical=nominal)


def _records(lines: Iterator[tuple[int, str]], zeros: list[str]) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        cells = _expand(number, line, zeros) if line[0] == "{" else _split(number, line)
        if len(cells) == len(zeros) + 1 and not cells[-1]:
            cells.pop()
        if len(cells) != len(zeros):
            raise InputError(
                f"Row {number} has {counted(len(cells), 'field')} but the file declares "
                f"{counted(len(zeros), 'attribute')}, so the rows are ragged."
            )
        yield number, GAP.join(cells)


def _split(number: int, line: str) -> list[str]:
    quote = re.search("['\"]", line)
    if not quote:
        line = line.partition("%")[0]
        return line.split(",") if "," in line else line.split() or [""]
    try:
        return next(csv.reader([line], quotechar=quote[0], escapechar="\\", skipinitialspace=True))
    except csv.Error:
        raise InputError(f"A quotation mark on line {number} is never closed.") from None


def _expand(number: int, line: str, zeros: list[str]) -> list[str]:
    """A sparse row leaves out zeros, and a nominal attribute's first level."""
    cells = list(zeros)
    for position, value in _SPARSE_CELL.findall(line):
        if int(position) >= len(cells):
            raise InputError(f"Row {number} gives attribute {position}, which is not declared.")
        cells[int(position)] = _unquoted(value.strip())
    return cells


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[:1] in "'\"" else text


FORMAT = Format("ARFF", lambda source: _OPENING.match(source.opening), _load)
