"""Tables with a row for each sample and a column for each feature."""

import numpy as np

from vimstab.datasets.reading.layout.body import Body
from vimstab.datasets.reading.layout.head import Head, extent
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import ROW_NAMES, Table

_MOST_UNNAMED = 30


def samples_in_rows(head: Head, header: int, options: ReadOptions) -> Table:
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
    return table
