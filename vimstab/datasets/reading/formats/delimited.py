"""Delimited text to a RawTable."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from vimstab.datasets.reading.formats.format import Format
from vimstab.datasets.reading.formats.text import LONGEST_LINE, TextFile
from vimstab.datasets.reading.limits import check_shape
from vimstab.datasets.reading.options import ReadLimits
from vimstab.datasets.reading.raw_table import BLANKS, GAP, RawTable
from vimstab.datasets.reading.record import FileFacts
from vimstab.errors import InputError

Lines = Iterable[tuple[int, str]]

# In order of preference: commas also mark decimals, and spaces stand inside any name.
_SEPARATORS = "\t;,| "
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*[,;]*', re.IGNORECASE)
_BADLY_SPLIT = re.compile(r'[\t;,"]|\d [-\d]')
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.\u00a0]*,\d+([eE][-+]?\d+)?")
_HEAD_LINES = 300
_HEAD_CHARACTERS = 1 << 18

# The module's own limit, 131,072, is less than a GEO series' list of its samples.
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


def read_delimited(text: TextFile, limits: ReadLimits, separator: str | None = None) -> RawTable:
    head = _head(text.lines())
    if not head:
        raise InputError("The file is empty.")
    hint = _SEPARATOR_HINT.fullmatch(head[0][1])
    separator = hint[1] if hint else separator or _choose_separator(head)
    if text.path.stat().st_size > min(limits.max_cells, limits.max_rows):
        width = _usual_width([line for _, line in split_lines(head, separator, whole=False)])
        check_shape(text.count_lines(), width, limits)
    lines = islice(text.lines(), head[0][0] if hint else 0, None)
    facts: FileFacts = {"format": "delimited", "encoding": text.encoding, "separator": separator}
    return RawTable(split_lines(lines, separator), limits, facts)


def split_lines(lines: Lines, separator: str, *, whole: bool = True) -> Iterator[tuple[int, str]]:
    """Each record, unquoted, with GAP between its cells. `whole` is False for a file's head."""
    lines, record = iter(lines), ""
    for number, line in lines:
        if GAP in line:
            line = line.replace(GAP, " ")
        if separator == " ":
            line = line.strip()
        if line.startswith(("#", "!")) and line.count('"') % 2:  # a comment never wraps
            line = line.replace('"', "")
        if '"' in line:
            record = GAP.join(_unquote(number, line, lines, separator, whole, record))
        elif separator == " " and ("  " in line or "\t" in line):
            record = GAP.join(line.split())
        else:
            record = line.replace(separator, GAP)
        yield number, record


def _unquote(
    number: int,
    line: str,
    lines: Iterator[tuple[int, str]],
    separator: str,
    whole: bool,
    previous: str,
) -> list[str]:
    def unclosed() -> InputError:
        return InputError(f"A quotation mark on line {number} is never closed.")

    def continued() -> Iterator[str]:
        yield line + "\n"
        for _, more in lines:
            # A name may wrap, but a whole row inside quotes means that they were left open.
            if whole and '"' not in more and more.count(separator) >= previous.count(GAP) > 0:
                raise unclosed()
            yield more.replace(GAP, " ") + "\n"
        if whole:
            raise unclosed()

    try:
        return next(csv.reader(continued(), delimiter=separator, skipinitialspace=True))
    except csv.Error, ValueError:
        if whole:
            raise unclosed() from None
        return [line]


def _head(lines: Lines) -> list[tuple[int, str]]:
    head: list[tuple[int, str]] = []
    size = 0
    for number, line in islice(lines, 100_000):
        if line.strip(BLANKS):
            head.append((number, line))
            size += len(line)
        if len(head) >= _HEAD_LINES and not line.startswith("#"):
            break
        if size > _HEAD_CHARACTERS and (len(head) >= 6 or size > 32 * _HEAD_CHARACTERS):
            break
    return head


def _choose_separator(head: list[tuple[int, str]]) -> str:
    """The one that gives rows of one width, and cells that hold no other separator."""
    head = [(number, line) for number, line in head if not line.startswith("#")] or head

    def fitness(separator: str) -> float:
        if not any(separator in line for _, line in head):
            return 0
        records = [line for _, line in split_lines(head, separator, whole=False)]
        width = _usual_width(records)
        even = [line for line in records if line.count(GAP) + 1 == width]
        if width < 2:
            return 0
        cells = [cell.strip() for line in even[-5:] for cell in line.split(GAP, 200)[:200]]
        clean = sum(
            not _BADLY_SPLIT.search(cell) or bool(_DECIMAL_COMMA.fullmatch(cell)) for cell in cells
        )
        # Lineages split evenly at their semicolons too, but the header above them does not.
        n_rows = len(even) * (2 if len(even) == len(records) else 1)
        return n_rows * (0.2 + clean / len(cells)) * (0.7 if separator == " " else 1)

    return max(_SEPARATORS, key=fitness)


def _usual_width(records: list[str]) -> int:
    widths = Counter(line.count(GAP) + 1 for line in records if GAP in line)
    return max(widths, key=lambda width: (widths[width], width), default=1)


FORMAT = Format(
    "delimited text",
    lambda source: source.encoding,
    lambda source: read_delimited(source.text, source.limits),
)
