"""GCT 1.2 and 1.3, as GSEA and GenePattern write them."""

import re

from vimstab.datasets.reading.formats.delimited import read_delimited
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.layout.body import Body
from vimstab.datasets.reading.layout.features_in_rows import fixed_features_in_rows
from vimstab.datasets.reading.layout.head import extent
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError

_OPENING = re.compile(r'"?#1\.[23]"?[\s,;]*')
_UNKNOWN = {"na", "-666", "-666.0"}


def _load(source: Source) -> Table:
    raw, options = read_delimited(source.text, source.limits, None), source.options
    raw.facts["format"] = "gct"
    sizes = [cell for cell in raw.row(1) if cell] if len(raw) > 3 else []
    if len(sizes) not in (2, 4) or not all(re.fullmatch(r"[0-9]{1,9}", size) for size in sizes):
        raise InputError("A GCT file needs its numbers of rows and samples on line 2, then data.")
    n_features, n_samples, n_described, n_annotations = [*map(int, sizes), 1, 0][:4]
    rows = Body(raw, 2, True, options).rows
    found = len(rows) - n_annotations, extent(raw.row(2)) - 1 - n_described
    if found != (n_features, n_samples) or 0 in found:
        raise InputError(
            f"Line 2 of the GCT file promises {n_features:,} features and {n_samples:,} samples, "
            f"but it holds {found[0]:,} and {found[1]:,}."
        )
    table = fixed_features_in_rows(raw, 2, rows[n_annotations:], 1 + n_described, options)
    for row in rows[:n_annotations].tolist():
        cells = raw.row(row)
        table.annotations[cells[0]] = [
            "" if cells[at] in _UNKNOWN else cells[at] for at in table.samples
        ]
    return table


FORMAT = Format("GCT", lambda source: _OPENING.fullmatch(source.opening), _load)
