"""A GEO series matrix."""

import re
from collections.abc import Iterator
from itertools import count

import numpy as np

from vimstab.datasets.reading.formats.delimited import read_delimited
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.layout.body import Body
from vimstab.datasets.reading.layout.features_in_rows import fixed_features_in_rows
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError

_OPENING = re.compile(r'"?!(series|sample)_.*', re.IGNORECASE | re.DOTALL)


def _load(source: Source) -> Table:
    raw, options = read_delimited(source.text, source.limits, "\t"), source.options
    raw.facts["format"] = "geo_series_matrix"
    openings = [line[:40].lower() for line in raw.lines]
    begin, end = (
        next((row for row, text in enumerate(openings) if text.startswith(mark)), None)
        for mark in ("!series_matrix_table_begin", "!series_matrix_table_end")
    )
    if begin is None or end is None or end < begin + 2:
        raise InputError(
            "The series matrix is cut short: its table's begin or end line is missing."
        )
    rows = Body(raw, begin + 1, True, options).rows if end > begin + 2 else np.zeros(0, int)
    table = fixed_features_in_rows(raw, begin + 1, rows[rows < end], 1, options)
    for row in range(begin):
        if openings[row].startswith("!sample_"):
            cells = raw.row(row)
            _annotate(table, cells[0][len("!Sample_") :], [cells[at] for at in table.samples])
    return table


def _annotate(table: Table, name: str, cells: list[str]) -> None:
    """Characteristics are "key: value", and a key need not keep to one line for all samples."""
    is_keyed = name.startswith("characteristics") and any(":" in cell for cell in cells)
    channel = "" if name.endswith("ch1") else f":{name.rpartition('_')[2]}"
    if not is_keyed:
        table.annotations[next(key for key in _numbered(name) if key not in table.annotations)] = (
            cells
        )
        return
    for sample, cell in enumerate(cells):
        key, colon, value = cell.partition(":")
        for numbered in _numbered(key.strip() + channel) if colon else ():
            if numbered not in table.annotations:
                table.annotations[numbered] = [""] * len(cells)
            if not table.annotations[numbered][sample]:
                table.annotations[numbered][sample] = value.strip()
                break


def _numbered(name: str) -> Iterator[str]:
    """A name that a sample has twice is kept apart, as a repeated feature is."""
    return (name if number == 1 else f"{name} #{number}" for number in count(1))


FORMAT = Format("GEO series matrix", lambda source: _OPENING.match(source.opening), _load)
