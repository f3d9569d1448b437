"""Weka's ARFF, dense or sparse. SciPy's reader takes neither sparse rows nor string attributes."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from vimstab.datasets.reading.columns.cell_text import MISSING, tidy
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.limits import SPARE_COLUMNS, check_features, check_shape
from vimstab.datasets.reading.raw_table import GAP, RawTable
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError
from vimstab.wording import counted

_OPENING = re.compile(r"\s*@relation\b", re.IGNORECASE)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[,'"]|[^\s,%]+""")
_BRACED = re.compile(rf"\{{((?:{_QUOTED}|[^}}])*+)\}}")
_WEIGHT = re.compile(r",\s*\{[\d.eE+-]+\}\s*(%.*)?$")
_SPARSE_CELL = re.compile(rf"([0-9]{{1,9}})\s+({_QUOTED}|[^,}}]+)")


def _load(source: Source) -> Table:
    text, limits = source.text, source.limits
    stripped = ((number, line.replace(GAP, " ").strip()) for number, line in text.lines())
    lines = ((number, line) for number, line in stripped if line and line[0] != "%")
    names: list[str] = []
    declared: list[list[str]] = []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.fullmatch(line):
            levels = _BRACED.match(attribute[2])
            names.append(tidy(_unquoted(attribute[1])))
            declared.append(
                [level.strip() for level in _split(number, levels[1])] if levels else []
            )
            check_features(len(names) - SPARE_COLUMNS, limits)
        elif not _OPENING.match(line):
            raise InputError(f"Line {number} of the ARFF file is neither @attribute nor @data.")
    if not names:
        raise InputError("The ARFF file declares no attributes.")
    check_shape(text.count_lines() - len(names), len(names), limits)
    literal = {level for levels in declared for level in levels} & MISSING - {"", "?"}
    nominal = [at for at, levels in enumerate(declared) if levels]
    records = chain([(0, GAP.join(names) + " ")], _records(lines, declared, literal))
    raw = RawTable(records, limits, {"format": "arff", "encoding": text.encoding})
    variables, samples = np.arange(len(names)), np.arange(1, len(raw))
    return Table(
        raw, False, names, variables, samples, categorical=nominal, missing=MISSING - literal
    )


def _records(
    lines: Iterator[tuple[int, str]], declared: list[list[str]], literal: set[str]
) -> Iterator[tuple[int, str]]:
    """`literal` are words that mean missing only where they are not a declared level."""
    zeros = [levels[0] if levels else "0" for levels in declared]
    for number, line in lines:
        if line[0] == "{":
            cells = _expand(number, line, zeros)
        else:
            cells = _split(number, _WEIGHT.sub("", line) if "}" in line else line, len(zeros))
        if len(cells) == len(zeros) + 1 and not cells[-1]:
            cells.pop()
        if len(cells) != len(zeros):
            raise InputError(
                f"Row {number} has {counted(len(cells), 'field')} but the file declares "
                f"{counted(len(zeros), 'attribute')}, so the rows are ragged."
            )
        if literal:
            pairs = zip(map(str.strip, cells), declared, strict=True)
            cells = [
                "" if cell in literal and cell not in levels else cell for cell, levels in pairs
            ]
        yield number, GAP.join(cells)


def _split(number: int, line: str, expected: int | None = None) -> list[str]:
    """As in Weka, commas and spaces both separate, either quote may be used, and % ends a line."""
    if "'" not in line and '"' not in line:
        line = line.partition("%")[0]
        cells = line.split(",")
        is_split = len(cells) >= expected if expected else len(cells) > 1
        return cells if is_split else line.replace(",", " ").split() or [""]
    cells, after_comma = [], True
    for token in _TOKEN.findall(line):
        if token[0] == "%":
            break
        if token in ("'", '"'):
            raise InputError(f"A quotation mark on line {number} is never closed.")
        if token != "," or after_comma:
            cells.append("" if token == "," else _unquoted(token))
        after_comma = token == ","
    return cells


def _expand(number: int, line: str, zeros: list[str]) -> list[str]:
    """A sparse row leaves out zeros, and a nominal attribute's first level."""
    cells, inside = list(zeros), _BRACED.match(line)
    for position, value in _SPARSE_CELL.findall(inside[1] if inside else line):
        if int(position) >= len(cells):
            raise InputError(f"Row {number} gives attribute {position}, which is not declared.")
        cells[int(position)] = _unquoted(value.strip())
    return cells


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[:1] in "'\"" else text


FORMAT = Format("ARFF", lambda source: _OPENING.match(source.opening), _load)
