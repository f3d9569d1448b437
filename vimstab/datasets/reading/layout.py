"""Where the header is and which way the samples run, told from the label's place."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from vimstab.datasets.reading.body import Body
from vimstab.datasets.reading.head import (
    Head,
    counts_from_one,
    distinct_share,
    extent,
    filled,
    first_filled,
    number_share,
)
from vimstab.datasets.reading.identifiers import named_as_identifiers
from vimstab.datasets.reading.names import find_names, matching, no_such_name
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import ROW_NAMES, SAMPLE_NAMES, Table
from vimstab.datasets.reading.words import NUMBER
from vimstab.errors import InputError

_NAMES_FEATURES = re.compile(
    r"((gene|probe|feature|metabolite|protein|compound|snp|marker|otu|asv|taxon|variable|analyte)"
    r"s?.*|name|symbol|id_ref|m/?z)?",
    re.IGNORECASE,
)
_MOST_CLASSES = 50
_MOST_UNNAMED = 30
_MOST_RECORDED = 100


class Spot(NamedTuple):
    row: int
    column: int
    transposed: bool


def find_label(head: Head, options: ReadOptions) -> Spot | None:
    """The cell that heads the label's column, or that begins its row."""
    label, grid = options.label or "", head.grid
    rows = [row for row in head.rows if head.fills[row] > 1]
    # The likeliest rows first, since searching a wide row by loose spelling is slow.
    rows.sort(key=lambda row: (not head.is_full(row, 0.5), head.is_comment(row)))
    spots = (
        _judge(head, row, column, options.layout)
        for row in rows
        for column in matching(label, head.rows[row])[:1]
    )
    spot = next(filter(None, spots), None)
    if spot and not spot.transposed:
        return _fullest_header(head, spot, label)
    if spot or options.layout == "samples_in_rows":
        return spot
    for column in range(min(3, grid.width)):
        found = matching(label, grid.column(column, np.arange(len(grid))))
        if len(found) == 1 and len(filled(grid.row(found[0])[column + 1 :])) > 1:
            spot = _judge(head, found[0], column, options.layout)
            if spot and spot.transposed:
                return spot
    return None


def table_by_label(head: Head, options: ReadOptions) -> Table:
    spot = find_label(head, options) if options.label else None
    if spot and spot.transposed:
        return features_in_rows(head, _transposed_header(head, spot), options, spot)
    if spot:
        return samples_in_rows(head, spot.row, options)
    names = head.grid.row(head.likely_header)
    if head.fullest < 2:
        raise InputError(
            "The file has only one column. Separate cells by commas, tabs or semicolons."
        )
    if options.label is None:
        return samples_in_rows(head, head.likely_header, options)
    row_names = head.below(head.likely_header, first_filled(names), 30_000)
    if options.layout == "features_in_rows":
        raise no_such_name(options.label, row_names, "label", "row")
    both_ways = distinct_share(row_names) > 0.9 and number_share(row_names) < 0.5
    error = no_such_name(options.label, names, "label")
    other = no_such_name(options.label, row_names, "label", "row")
    suggests = "Did you mean"
    raise other if both_ways and suggests in str(other) and suggests not in str(error) else error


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
    grid = head.grid
    short = head.align_short_header(header)
    body = Body(grid, header, False, options)
    samples, names = _require_rows(body), grid.row(header)
    names = names[: extent(names)]
    unnamed = [at for at, name in enumerate(names) if not name]
    if header - 1 in head.rows and head.fills[header - 1] > 1 and not short:
        for column in unnamed:  # cells merged down a header of two rows
            names[column] = head.rows[header - 1][column]
        unnamed = [at for at in unnamed if not names[at]]
    table = Table(grid, False, names, np.arange(len(names)), samples)
    dropped = []
    for count, column in enumerate(unnamed):
        names[column] = f"column {column + 1}"
        if count < _MOST_UNNAMED:
            texts = table.texts(column)
            if any(texts) and column == count and not table.id_name:
                table.annotations[ROW_NAMES], table.id_name = texts, ROW_NAMES
                dropped.append(column)
            elif not any(texts):
                dropped.append(column)
    table.variables = np.delete(table.variables, dropped)
    table.names = [names[column] for column in table.variables.tolist()]
    table.facts = _facts(head, header, body, short)
    return table


def features_in_rows(
    head: Head, header: int, options: ReadOptions, label: Spot | None = None
) -> Table:
    grid = head.grid
    short = head.align_short_header(header)
    body = Body(grid, header, True, options)
    rows, headings = _require_rows(body), grid.row(header)
    column = _names_column(head, header, rows, options, label)
    first = max(column, label.column if label else 0) + 1
    samples = np.array([at for at in range(first, extent(headings)) if headings[at]], int)
    if label and label.row == header:
        samples = np.arange(first, extent(headings))
    elif len(samples) < extent(headings) - first:
        unnamed = [at for at in range(first, extent(headings)) if not headings[at]]
        used = [at for at in unnamed[:_MOST_UNNAMED] if any(grid.column(at, rows))]
        samples = np.union1d(samples, np.array(used, int))
    if not len(samples):
        raise InputError("The file has no columns of samples after the features' names.")

    names_samples = label is None or (
        label.row != header and _names_samples(headings, column, label, header)
    )
    if not names_samples:
        rows = np.r_[header, rows]
    names = grid.column(column, rows)
    table = Table(grid, True, names, rows, samples)
    for at, row in enumerate(rows.tolist()):
        if label and row == label.row:
            names[at] = grid.row(row)[label.column]
        names[at] = names[at] or f"row {grid.line_numbers[row]}"
    for row in range(max(header - _MOST_RECORDED, 0), header):
        if row in head.rows and head.fills[row] > 2:
            cells = head.rows[row]
            table.annotations[cells[first_filled(cells)]] = [cells[at] for at in samples]
    if names_samples:
        table.id_name = SAMPLE_NAMES
        table.annotations[SAMPLE_NAMES] = [headings[at] for at in samples]
    table.facts = _facts(head, header, body, short) | {
        "feature_names": headings[column] or f"column {column + 1}",
        "annotation_columns": [
            name for at, name in enumerate(headings[:first]) if name and at != column
        ],
    }
    return table


def _judge(head: Head, row: int, column: int, layout: str | None) -> Spot | None:
    """Labels repeat or are numbers; names of features do neither."""
    cells = head.rows.get(row) or head.grid.row(row)
    across, down = filled(cells[column + 1 :]), filled(head.below(row, column))
    leads = len(filled(cells[:column])) <= 1 and len(across) > 1
    if layout == "features_in_rows":
        return Spot(row, column, True) if leads else None
    if layout is None and leads and down:
        numbers_across, numbers_down = number_share(across) > 0.5, number_share(down) > 0.5
        repeats = len(set(across)) <= _MOST_CLASSES and distinct_share(across) <= 0.75
        if (
            repeats
            and distinct_share(down) > max(distinct_share(across), 0.5)
            and (not numbers_down or row > head.likely_header or distinct_share(across) <= 0.5)
        ):
            return Spot(row, column, True)
        if numbers_across and distinct_share(down) > 0.8:
            if not numbers_down or row > head.likely_header:
                return Spot(row, column, True)
            if not _in_order(across):
                raise InputError(
                    f"Numbers stand both beside and under {cells[column]!r}, so either could be "
                    "the labels. Set `layout` to samples_in_rows or features_in_rows."
                )
    if row not in head.rows:
        return None
    if not head.is_full(row, 0.5):
        merged_down = row + 1 in head.rows and not head.rows[row + 1][column]
        if merged_down and head.is_full(row + 1, 0.5) and not number_share(head.rows[row + 1]):
            return Spot(row + 1, column, False)
        return None
    # A class's name, given in mistake for its column's, must not make a header of a sample.
    if row > head.likely_header and (
        (
            number_share(cells) > 0.5 > number_share(head.rows.get(head.likely_header, []))
            and head.fills[head.likely_header] >= head.fills[row]
        )
        or Counter(down)[cells[column]] > 1
    ):
        return None
    return Spot(row, column, False)


def _fullest_header(head: Head, spot: Spot, label: str) -> Spot:
    """A line such as "Outcome, class" may stand above the true header of a narrow table."""
    for row in range(spot.row + 1, spot.row + 20):
        if head.fills.get(row, 0) > head.fills[spot.row] + 0 and head.fills[spot.row] <= 3:
            for column in matching(label, head.rows[row])[:1]:
                return Spot(row, column, False)
    return spot


def _in_order(cells: list[str]) -> bool:
    """As wavelengths and masses are, when they name columns."""
    steps = np.diff([float(cell) for cell in cells if NUMBER.fullmatch(cell)])
    return bool((steps > 0).all() or (steps < 0).all())


def _transposed_header(head: Head, label: Spot) -> int:
    header = min(head.likely_header, len(head.grid) - 1)
    after = header + 1
    if header == label.row and after in head.rows:
        cells = head.rows[after][label.column + 1 :]
        if number_share(cells) < 0.5 and distinct_share(cells) > 0.9:
            return after
    return header


def _names_samples(headings: list[str], column: int, label: Spot, header: int) -> bool:
    """Whether a first row is the samples' names, and not already a feature."""
    cells, corner = headings[column + 1 :], headings[column]
    if _NAMES_FEATURES.fullmatch(corner) and not corner[-1:].isdigit():
        return True
    if named_as_identifiers([corner]) or (
        abs(label.row - header) == 1 and distinct_share(cells) == 1
    ):
        return True
    return number_share(cells) < 0.5 and distinct_share(cells) > 0.3 and len(set(cells)) > 3


def _names_column(
    head: Head, header: int, rows: np.ndarray, options: ReadOptions, label: Spot | None
) -> int:
    headings, grid, some = head.grid.row(header), head.grid, rows[:200]
    if options.feature_names:
        return find_names(options.feature_names, headings, "feature_names")[0]
    leading = range(min(grid.width - 1, 20))
    column = next((at for at in leading if any(grid.column(at, some))), 0)
    following = grid.column(column + 1, some)
    is_text = number_share(following) < 0.5 and distinct_share(following) > 0.5
    if is_text and counts_from_one(grid.column(column, some)) and not headings[column]:
        return column + 1
    if label and label.column == column + 1 and is_text:
        return label.column
    return column


def _require_rows(body: Body) -> np.ndarray:
    rows = body.rows
    if not len(rows):
        raise InputError("The file has a header but no rows of data.")
    return rows


def _facts(head: Head, header: int, body: Body, short: bool) -> dict[str, object]:
    numbers = head.grid.line_numbers
    skipped = sorted(body.skipped.items())
    return {
        "header_row": int(numbers[header]),
        "short_header": short,
        "n_skipped_rows": len(skipped),
        "skipped_rows": [
            {"row": int(numbers[row]), "reason": reason}
            for row, reason in skipped[-_MOST_RECORDED:]
        ],
    }
