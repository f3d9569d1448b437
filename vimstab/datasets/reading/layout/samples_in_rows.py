"""Tables with a row for each sample and a column for each feature."""

import numpy as np

from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.layout.bands import name_by_band
from vimstab.datasets.reading.layout.body import Body
from vimstab.datasets.reading.layout.head import Head, distinct_share, extent, number_share
from vimstab.datasets.reading.names import fits, matching
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import ROW_NAMES, Table

_MOST_UNNAMED = 30
_HEADER_ROWS = 8


def samples_in_rows(head: Head, header: int, options: ReadOptions) -> Table:
    header = _names_row(head, header, options)
    short = head.align_short_header(header)
    body = Body(head.raw, header, False, options)
    names = head.raw.row(header)
    names = names[: extent(names)]
    if head.fills.get(header - 1, 0) > 1 and not short:  # a header of two rows
        names = [name or upper for name, upper in zip(names, head.rows[header - 1], strict=False)]
    table = Table(head.raw, False, names, np.arange(len(names)), body.rows)
    dropped = []
    for count, column in enumerate([at for at, name in enumerate(names) if not name]):
        names[column] = f"column {column + 1}"
        if count >= _MOST_UNNAMED:
            continue
        texts = table.texts(column)
        if not any(texts):
            dropped.append(column)
        elif column == count and not table.id_name:
            table.annotations[ROW_NAMES], table.id_name = texts, ROW_NAMES
            dropped.append(column)
    table.variables = np.delete(table.variables, dropped)
    table.names = [names[column] for column in table.variables.tolist()]
    table.facts = body.facts(short)
    name_by_band(table, head, header, options.values)
    if options.feature_names and matching(options.feature_names, head.raw.row(header)[:1]):
        table.facts["feature_names"] = head.raw.row(header)[0]
    return table


def _names_row(head: Head, header: int, options: ReadOptions) -> int:
    """Of several header rows, as Olink writes, the one that names the features."""
    near = [
        row for row in head.rows if abs(row - header) <= _HEADER_ROWS and head.is_full(row, 0.5)
    ]
    if options.feature_names:
        named = matching(options.feature_names, [head.rows[row][0] for row in near])
        if not named:
            return header
        # Columns that are no analytes, such as the plate, are named in only some of the rows.
        row = near[named[0]]
        above = [head.rows[at] for at in reversed(near) if at <= row]
        head.rows[row] = [next(filter(None, cells), "") for cells in zip(*above, strict=True)]
        head.raw.set_row(row, head.rows[row])
        return row
    if header + 1 in near and header in near:
        upper, lower = head.rows[header], head.rows[header + 1]
        is_band = distinct_share(upper) < 0.5 or fits(conventions.DESCRIBING_ROWS, upper[0])
        has_label = (
            options.label and matching(options.label, upper) and not matching(options.label, lower)
        )
        if is_band and not has_label and number_share(lower) == 0 and distinct_share(lower) > 0.8:
            return header + 1
    return header
