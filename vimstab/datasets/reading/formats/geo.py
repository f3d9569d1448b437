"""A GEO series matrix."""

import re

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
    if not name.startswith("characteristics") or not any(":" in cell for cell in cells):
        table.annotations.setdefault(name, cells)
        return
    channel = "" if name.endswith("ch1") else f":{name.rpartition('_')[2]}"
    for sample, cell in enumerate(cells):
        key, colon, value = cell.partition(":")
        if colon:
            texts = table.annotations.setdefault(key.strip() + channel, [""] * len(cells))
            texts[sample] = value.strip()


FORMAT = Format("GEO series matrix", lambda source: _OPENING.match(source.opening), _load)
