"""Laying out a raw table whose format does not say where its samples are."""

from vimstab.datasets.reading.layout.features_in_rows import features_in_rows, header_beside
from vimstab.datasets.reading.layout.head import Head, extent, number_share
from vimstab.datasets.reading.layout.label_search import find_label, no_such_label
from vimstab.datasets.reading.layout.samples_in_rows import samples_in_rows
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.sample_sheet.sample_ids import LEADING_COLUMNS, Sheet, SheetIndex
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


def table_by_identifiers(head: Head, sheet: Sheet, options: ReadOptions) -> Table:
    """The sheet's identifiers stand either along the header or down a column."""
    header = head.likely_header
    if options.layout == "samples_in_rows":
        return samples_in_rows(head, header, options)
    rows = {
        row: [cell for cell in cells if cell]
        for row, cells in head.rows.items()
        if row == header or (row <= header + 5 and number_share(cells) < 0.5)
    }
    n_judged = 2 * max(map(len, sheet.values())) + 1000
    leading = range(0 if options.layout else min(LEADING_COLUMNS, head.raw.width))
    columns = [head.below(header, at, n_judged) for at in leading]
    matches = SheetIndex(sheet, options).matches([*rows.values(), *columns])
    across = [(match, row) for row, own in zip(rows, matches, strict=False) for match in own]
    if not across:
        lay_out = features_in_rows if options.layout else samples_in_rows
        return lay_out(head, header, options)
    best, row = max(across, key=lambda found: found[0].quality)
    down = (match.quality for own in matches[len(rows) :] for match in own)
    is_text, share = max(down, default=(False, 0.0))
    if is_text == best.quality[0] and min(share, best.quality[1]) > 0.5:
        raise InputError(
            "The sample sheet's identifiers match both the header and the first columns. "
            "Set `layout` to samples_in_rows or features_in_rows.",
            "layout",
        )
    if (is_text, share) > best.quality:
        return samples_in_rows(head, header, options)
    matched = {id_ for id_, sheet_row in zip(rows[row], best.rows, strict=True) if sheet_row >= 0}
    # Metabolon's identifiers stand above the header, among other rows that describe the samples.
    return features_in_rows(head, max(row, header), options, sample_names=matched)
