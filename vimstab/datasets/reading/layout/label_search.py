"""Finding the label's cell, which tells where the header is and which way the samples run."""

from typing import NamedTuple

import numpy as np

from vimstab.datasets.label_copies import LABEL_WORDS
from vimstab.datasets.reading.columns.cell_text import NUMBER
from vimstab.datasets.reading.layout.head import (
    Head,
    distinct_share,
    filled,
    first_filled,
    number_share,
)
from vimstab.datasets.reading.names import fits, matching, nearest, no_such_name
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError
from vimstab.wording import quoted

_MOST_CLASSES = 50
_EDGE = 20


class Spot(NamedTuple):
    row: int
    column: int
    #: Whether the labels stand beside this cell, not under it.
    transposed: bool


def find_label(head: Head, options: ReadOptions) -> Spot | None:
    label, raw, layout = options.label or "", head.raw, options.layout
    rows = [row for row in head.rows if head.fills[row] > 1 or head.fullest == 2]
    # The likeliest rows first, since searching a wide row by loose spelling is slow.
    rows.sort(key=lambda row: (not head.is_full(row, 0.5), head.is_comment(row)))
    for row in rows:
        for column in matching(label, head.rows[row])[:1]:
            if layout != "samples_in_rows" and _labels_run_across(head, row, column, layout):
                return Spot(row, column, True)
            if layout != "features_in_rows" and (header := _header(head, row, column)) is not None:
                return _fuller_header(head, Spot(header, column, False), label)
    if layout == "samples_in_rows":
        return None
    for column in dict.fromkeys([*range(min(3, raw.width)), raw.width - 1]):
        found = matching(label, raw.column(column, np.arange(len(raw))))
        if len(found) == 1 and _labels_run_across(head, found[0], column, layout):
            return Spot(found[0], column, True)
    return None


def no_such_label(head: Head, options: ReadOptions) -> InputError:
    label, names = options.label or "", head.raw.row(head.likely_header)
    row_names = head.below(head.likely_header, first_filled(names), 30_000)
    could_be_features = distinct_share(row_names) > 0.9 and number_share(row_names) < 0.5
    in_rows = options.layout == "features_in_rows" or (
        could_be_features and nearest(label, row_names) and not nearest(label, names)
    )
    error = no_such_name(
        label, row_names if in_rows else names, "label", "row" if in_rows else "column"
    )
    return InputError(str(error), "label", _likely_labels(head))


def label_choices(table: Table) -> list[str]:
    """What could be the label, likeliest first."""
    described = {name: texts for name, texts in table.annotations.items() if name != table.id_name}
    names = sorted(described, key=lambda name: _unlikeliness(name, described[name]))
    in_file = _likely_labels(Head(table.raw)) if len(table.raw.lines) > 1 else []
    return list(dict.fromkeys([*names, *in_file, *table.names[:_EDGE]]))


def _likely_labels(head: Head) -> list[str]:
    """Columns near either edge, and the first rows if they hold classes."""
    header = head.likely_header
    names = head.raw.row(header)
    edges = dict.fromkeys([*range(min(_EDGE, len(names))), *range(len(names))[-_EDGE:]])
    scores = {names[at]: _unlikeliness(names[at], head.below(header, at, 100)) for at in edges}
    for cells in list(head.rows.values())[:_EDGE]:
        name, *others = filled(cells) or [""]
        if len(others) > 3 and number_share(others) == 0 and distinct_share(others) <= 0.5:
            scores[name] = _unlikeliness(name, others)
    return [
        name for name in dict.fromkeys([*sorted(scores, key=scores.__getitem__), *names]) if name
    ]


def _unlikeliness(name: str, cells: list[str]) -> tuple[bool, bool, bool]:
    n_distinct, n_filled = len(set(filled(cells))), len(filled(cells))
    has_classes = 1 < n_distinct <= min(_MOST_CLASSES, n_filled / 2)
    return not fits(LABEL_WORDS, name), not has_classes, number_share(cells) > 0.5


def _labels_run_across(head: Head, row: int, column: int, layout: str | None) -> bool:
    """Labels repeat or are numbers; names of features do neither."""
    cells = head.rows.get(row) or head.raw.row(row)
    before, after = filled(cells[:column]), filled(cells[column + 1 :])
    leads, trails = len(before) <= 1 < len(after), not after and len(before) > 1
    if layout or not (leads or trails):
        return leads or trails
    across = after or before
    is_lower = row > head.likely_header
    down = filled(head.below(head.likely_header if is_lower else row, column))
    variety, variety_down = distinct_share(across), distinct_share(down)
    numbers_down = number_share(down) > 0.5
    if (trails or before) and numbers_down:
        return False
    repeats = len(set(across)) <= _MOST_CLASSES and variety <= 0.75
    if repeats and row < head.likely_header and not before:
        return True
    if repeats and variety_down > max(variety, 0.5) and (is_lower or not numbers_down):
        return True
    if number_share(across) > 0.5 and variety_down > 0.8:
        upper = head.rows.get(head.likely_header, [])
        if not numbers_down or (is_lower and number_share(upper) < 0.5 < distinct_share(upper)):
            return True
        unclear = not _in_order(across)
    else:
        unclear = variety <= 0.5 and len(set(across)) < len(set(down))
    if unclear:
        raise InputError(
            f"The labels could be the cells beside {quoted(cells[column])} or those under it. "
            "Set `layout` to samples_in_rows or features_in_rows.",
            "layout",
        )
    return False


def _header(head: Head, row: int, column: int) -> int | None:
    """The header's row, if the label's cell can be part of one."""
    if not head.is_full(row, 0.5) and head.fullest > 2:  # of two columns, one may be row names
        lower = head.rows.get(row + 1)
        is_merged_down = lower and not lower[column] and not number_share(lower)
        return row + 1 if is_merged_down and head.is_full(row + 1, 0.5) else None
    # A class's name, given in mistake for its column's, must not make a header of a sample.
    cells, first = head.rows[row], head.likely_header
    if row > first and first in head.rows:
        is_numeric = number_share(cells) > 0.5 > number_share(head.rows[first])
        recurs = cells[column] in head.raw.column(column, head.unlike(row))
        if recurs or (is_numeric and head.fills[first] >= head.fills[row]):
            return None
    return row


def _fuller_header(head: Head, spot: Spot, label: str) -> Spot:
    """A line such as "Outcome, class" may stand above the true header of a narrow table."""
    fill = head.fills[spot.row]
    for row in range(spot.row + 1, spot.row + 20) if fill <= 3 else ():
        if head.fills.get(row, 0) > fill and (found := matching(label, head.rows[row])):
            return Spot(row, found[0], False)
    return spot


def _in_order(cells: list[str]) -> bool:
    """As wavelengths and masses are, when they name columns."""
    spelt = (cell.replace(",", ".") for cell in cells)
    steps = np.diff([float(cell) for cell in spelt if NUMBER.fullmatch(cell)])
    return bool((steps > 0).all() or (steps < 0).all())
