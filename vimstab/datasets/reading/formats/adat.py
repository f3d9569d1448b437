"""SomaScan's ADAT: rows that describe the aptamers, then a row for each sample."""

from itertools import dropwhile, islice

import numpy as np

from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.layout.head import extent, first_filled
from vimstab.datasets.reading.raw_table import GAP, RawTable
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError

_BEGIN = "^TABLE_BEGIN"


def _load(source: Source) -> Table:
    text = source.text
    lines = islice(dropwhile(lambda line: not line[1].startswith(_BEGIN), text.lines()), 1, None)
    records = ((number, line.replace(GAP, " ").replace("\t", GAP)) for number, line in lines)
    raw = RawTable(records, source.limits, {"format": "adat", "encoding": text.encoding})
    # One column, between the samples' descriptions and the measurements, names the upper rows.
    gap, stop = first_filled(raw.row(0)), extent(raw.row(0))
    header = next((row for row, line in enumerate(raw.lines) if line[0] != GAP), 0)
    samples = np.arange(header + 1, len(raw))
    if not header or not len(samples) or (raw.widths[samples] < stop).any():
        raise InputError("The ADAT file's table is damaged or cut short.")
    described = {cells[gap]: cells[gap + 1 : stop] for cells in map(raw.row, range(header))}
    names = next(iter(described.values()))
    table = Table(raw, False, names, np.arange(gap + 1, stop), samples, described=described)
    table.annotations = {
        name: raw.column(at, samples) for at, name in enumerate(raw.row(header)[:gap])
    }
    table.id_name = "SampleId" if "SampleId" in table.annotations else None
    return table


FORMAT = Format(
    "SomaScan ADAT", lambda source: source.opening.startswith(("!Checksum\t", "^HEADER")), _load
)
