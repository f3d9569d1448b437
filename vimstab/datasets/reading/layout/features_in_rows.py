"""Tables with a row for each feature and a column for each sample."""

import re
from collections.abc import Container

import numpy as np

from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.columns.identifiers import named_as_identifiers
from vimstab.datasets.reading.layout.bands import keep_one_band
from vimstab.datasets.reading.layout.body import Body
from vimstab.datasets.reading.layout.head import (
    Head,
    counts_from_one,
    distinct_share,
    extent,
    filled,
    first_filled,
    number_share,
)
from vimstab.datasets.reading.layout.label_search import Spot
from vimstab.datasets.reading.names import (
    as_words,
    best_fitting,
    find_names,
    fits,
    fitting,
    matching,
)
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.raw_table import RawTable
from vimstab.datasets.reading.table import SAMPLE_NAMES, Table
from vimstab.errors import InputError

_HEADS_FEATURE_NAMES = re.compile(
    r"((gene|probe(set)?|feature|metabolite|protein|compound|snp|marker|otu|asv|taxon|variable|"
    r"analyte)s?)?[ ._-]*(id|id_ref|name|symbol|m/?z)?",
    re.IGNORECASE,
)
_JUDGED_ROWS = 200
_JUDGED_COLUMNS = 30
_MOST_DESCRIPTIONS = 200


def features_in_rows(
    head: Head,
    header: int,
    options: ReadOptions,
    label: Spot | None = None,
    sample_names: Container[str] = (),
) -> Table:
    """`label` is its row's name, if the file has one; `sample_names` are a sample sheet's."""
    raw = head.raw
    short = head.align_short_header(header)
    body = Body(raw, header, True, options)
    rows, headings = body.rows, raw.row(header)
    column = _names_column(head, headings, rows[:_JUDGED_ROWS], options, label, sample_names)
    samples = _sample_columns(head, headings, rows, column, label)
    ids = [headings[at] for at in samples]
    corner = "" if column is None else headings[column]
    has_ids = label is None or (
        label.row != header and _are_sample_names(ids, corner, label, header)
    )
    # A header that repeats the groups, as Metabolon's does, names no sample but is no feature.
    is_heading = label and label.row != header and (label.row < header or options.feature_names)
    describes = not has_ids and is_heading and number_share(ids) < 0.5
    if not has_ids and not describes:
        rows = np.r_[header, rows]

    names = [""] * len(rows) if column is None else raw.column(column, rows)
    for at, row in enumerate(rows.tolist()):
        if label and row == label.row:
            names[at] = raw.row(row)[label.column]
        names[at] = names[at] or f"row {raw.line_numbers[row]}"
    table = Table(raw, True, names, rows, samples, headings=headings)
    for row, cells in head.rows.items():
        if row < header and head.fills[row] > 2:
            table.annotations[cells[first_filled(cells)]] = [cells[at] for at in samples]
    if describes:
        table.annotations.setdefault(headings[samples[0] - 1] or "(header)", ids)
    if has_ids:
        table.annotations[SAMPLE_NAMES], table.id_name = ids, SAMPLE_NAMES
    table.facts = body.facts(short) | {
        "feature_names": None if column is None else corner or f"column {column + 1}",
        "annotation_columns": [name for name in headings[: samples[0]] if name and name != corner],
    }
    keep_one_band(table, head, header, options.values)
    return table


def fixed_features_in_rows(
    raw: RawTable, header: int, rows: np.ndarray, first_sample: int, options: ReadOptions
) -> Table:
    """For formats that say where the header, the features and the samples are."""
    headings = raw.row(header)
    wanted = options.feature_names
    column = find_names(wanted, headings[:first_sample], "feature_names")[0] if wanted else 0
    samples = np.arange(first_sample, extent(headings))
    table = Table(
        raw, True, raw.column(column, rows), rows, samples, id_name=SAMPLE_NAMES, headings=headings
    )
    table.annotations[SAMPLE_NAMES] = [headings[at] for at in samples]
    table.facts = {"header_row": int(raw.line_numbers[header]), "feature_names": headings[column]}
    return table


def describes_features(
    raw: RawTable, headings: list[str], rows: np.ndarray, columns: np.ndarray
) -> set[int]:
    """Those of these columns that are no sample's: they hold text, or are named as descriptions."""
    judged, rows = columns[:_MOST_DESCRIPTIONS].tolist(), rows[:_JUDGED_ROWS]
    named = fitting(conventions.DESCRIPTIONS, as_words([headings[at] for at in judged]))
    wordy = {at for at in judged if number_share(raw.column(at, rows)) < 0.2}
    return wordy | {judged[at] for at in named}


def header_beside(head: Head, label: Spot) -> int:
    """The samples' names may stand above the labels or just under them."""
    header = head.likely_header
    if header == label.row and header + 1 in head.rows:
        cells = head.rows[header + 1][label.column + 1 :]
        if number_share(cells) < 0.5 and distinct_share(cells) > 0.9:
            return header + 1
    return header


def _names_column(
    head: Head,
    headings: list[str],
    rows: np.ndarray,
    options: ReadOptions,
    label: Spot | None,
    sample_names: Container[str],
) -> int | None:
    """None for a bare matrix, whose every column is a sample."""
    raw, last = head.raw, extent(headings) - 1

    def holds_names(column: int) -> bool:
        if column > last or headings[column] in sample_names:
            return False
        cells = raw.column(column, rows)
        return number_share(cells) < 0.5 and 2 * len(set(filled(cells))) > len(cells)

    if options.feature_names:
        return find_names(options.feature_names, headings, "feature_names")[0]
    if options.id_column and (found := matching(options.id_column, headings)):
        return found[0]
    leading = range(min(last, _JUDGED_COLUMNS))
    first = next((at for at in leading if any(raw.column(at, rows))), 0)
    if label and label.column in (first + 1, last) and holds_names(label.column):
        return label.column
    if headings[first] in sample_names:
        trailing = range(max(last - _JUDGED_COLUMNS, 0), last + 1)
        return next(filter(holds_names, trailing), None)
    cells = raw.column(first, rows)
    # Flags, classes of probes, or the proteins that several precursors belong to.
    if 2 * len(set(filled(cells))) < len(rows) or fits(conventions.NOT_NAMES, headings[first]):
        edges = [*leading, *range(max(last - _JUDGED_COLUMNS, 0), last + 1)[::-1]]
        edges = list(filter(holds_names, edges))
        usual = best_fitting(conventions.FEATURE_NAMES, [headings[at] for at in edges])
        return edges[usual[0]] if usual else next(iter(edges), first)
    is_numbering = not headings[first] and counts_from_one(cells)
    return first + 1 if is_numbering and holds_names(first + 1) else first


def _sample_columns(
    head: Head, headings: list[str], rows: np.ndarray, names: int | None, label: Spot | None
) -> np.ndarray:
    """Those after the names and the label's cell; all others, if the names come late."""
    stop = extent(headings)
    margin = [at for at in (names, label.column if label else None) if at is not None]
    start = max(
        (at + 1 for at in margin if at <= 1 or (label and at == label.column < stop - 1)), default=0
    )
    unnamed = [at for at in range(start, stop) if not headings[at]][:_JUDGED_COLUMNS]
    empty = [at for at in unnamed if not any(head.raw.column(at, rows))]
    samples = np.setdiff1d(np.arange(start, stop), margin + empty)
    if label:
        labels = head.raw.row(label.row)
        unlabelled = np.array([at for at in samples.tolist() if not labels[at]], int)
        samples = samples[
            ~np.isin(samples, list(describes_features(head.raw, headings, rows, unlabelled)))
        ]
    if not len(samples):
        raise InputError("The file has no columns of samples beside the features' names.")
    return samples


def _are_sample_names(cells: list[str], corner: str, label: Spot, header: int) -> bool:
    """Whether the first row names the samples, or is already a feature."""
    if _HEADS_FEATURE_NAMES.fullmatch(corner) or named_as_identifiers([corner]):
        return True
    if number_share(cells) < 0.5:
        return distinct_share(cells) > 0.75 or (distinct_share(cells) > 0.3 and len(set(cells)) > 5)
    return label.row == header + 1 and distinct_share(cells) == 1 and all(map(str.isdigit, cells))
