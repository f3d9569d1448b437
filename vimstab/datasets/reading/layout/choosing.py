"""Laying out a raw table whose format does not say where its samples are."""

from vimstab.datasets.reading.layout.features_in_rows import features_in_rows, header_beside
from vimstab.datasets.reading.layout.head import Head, extent
from vimstab.datasets.reading.layout.label_search import find_label, no_such_label
from vimstab.datasets.reading.layout.samples_in_rows import samples_in_rows
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError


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
    down = len(head.raw) - header - 1 == n_samples
    across = 0 <= extent(head.raw.row(header)) - n_samples <= 2
    if options.layout is None and down and across:
        raise InputError(
            "The labels could belong to the rows or to the columns. Set `layout` to "
            "samples_in_rows or features_in_rows.",
            "layout",
        )
    if options.layout == "samples_in_rows" or (options.layout is None and down):
        return samples_in_rows(head, header, options)
    return features_in_rows(head, header, options)
