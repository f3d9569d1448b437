"""Laying out a grid whose format does not say where its samples are."""

import numpy as np

from vimstab.datasets.reading.body import Body
from vimstab.datasets.reading.head import Head, extent
from vimstab.datasets.reading.label_search import find_label, no_such_label
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import ROW_NAMES, Table
from vimstab.datasets.reading.transposed import features_in_rows, header_beside
from vimstab.errors import InputError

_MOST_UNNAMED = 30


def table_by_label(head: Head, options: ReadOptions) -> Table:
    if head.fullest < 2:
        raise InputError(
            "The file has only one column. Separate cells by commas, tabs or semicolons."
        )
    if options.label is None:
        return samples_in_rows(head, head.likely_header, options)
    spot = find_label(head, options)
    if spot is None:
        raise no_such_label(head, options)
    if spot.transposed:
        return features_in_rows(head, header_beside(head, spot), options, spot)
    return samples_in_rows(head, spot.row, options)


def table_by_count(head: Head, n_samples: int, options: ReadOptions) -> Table:
    """For labels that come as a bare list: the samples run whichever way has as many."""
    header = head.likely_header
    down = len(head.grid) - header - 1 == n_samples
    across = 0 <= extent(head.grid.row(header)) - n_samples <= 2
    if options.layout is None and down and across:
        raise InputError(
            "The labels could belong to the rows or to the columns. Set `layout` to "
            "samples_in_rows or features_in_rows."
        )
    if options.layout == "samples_in_rows" or (options.layout is None and down):
        return samples_in_rows(head, header, options)
    return features_in_rows(head, header, options)


def samples_in_rows(head: Head, header: int, options: ReadOptions) -> Table:
    short = head.align_short_header(header)
    body = Body(head.grid, header, False, options)
    names = head.grid.row(header)
    names = names[: extent(names)]
    if head.fills.get(header - 1, 0) > 1 and not short:  # a header of two rows
        names = [name or upper for name, upper in zip(names, head.rows[header - 1], strict=False)]
    table = Table(head.grid, False, names, np.arange(len(names)), body.rows)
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
