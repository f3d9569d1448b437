"""Joining a sample sheet to the data, by identifier and never by position."""

from collections.abc import Iterator

import numpy as np

from vimstab.datasets.reading.columns.cell_text import MISSING
from vimstab.datasets.reading.columns.identifiers import named_as_identifiers
from vimstab.datasets.reading.layout.features_in_rows import features_in_rows
from vimstab.datasets.reading.layout.head import Head, number_share
from vimstab.datasets.reading.layout.samples_in_rows import samples_in_rows
from vimstab.datasets.reading.names import find_names, matching
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.record import MOST_LISTED
from vimstab.datasets.reading.sample_sheet.sample_ids import Match, Sheet, SheetIndex, is_key
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError, Notice
from vimstab.wording import counted, listed, quoted

_MOST_SHEET_COLUMNS = 2000
_LEADING_COLUMNS = 4
_MOST_ANNOTATION_COLUMNS = 40


def as_sheet(table: Table) -> Sheet:
    if len(table.names) > _MOST_SHEET_COLUMNS:
        raise InputError(
            f"It has over {_MOST_SHEET_COLUMNS:,} columns. Were `file` and `samples` swapped?"
        )
    sheet = dict(table.annotations)
    for at, name in enumerate(table.names):
        texts = table.texts(at)
        sheet[name if sheet.get(name, texts) == texts else f"{name} #{at + 1}"] = texts
    return sheet


def table_by_identifiers(head: Head, sheet: Sheet, options: ReadOptions) -> Table:
    """The sheet's identifiers stand either along the header or down a column."""
    header, index = head.likely_header, SheetIndex(sheet, options.id_column)
    if options.layout == "samples_in_rows":
        return samples_in_rows(head, header, options)
    across = [
        (match, row, ids)
        for row, cells in head.rows.items()
        if row == header or (row <= header + 5 and number_share(cells) < 0.5)
        for ids in [[cell for cell in cells if cell]]
        for match in index.matches(ids)
    ]
    if not across:
        lay_out = features_in_rows if options.layout else samples_in_rows
        return lay_out(head, header, options)
    best, row, ids = max(across, key=lambda found: found[0].quality)
    if options.layout is None:
        n_judged = 2 * len(sheet[best.sheet_column]) + 1000
        columns = range(min(_LEADING_COLUMNS, head.raw.width))
        down = [
            m.quality for at in columns for m in index.matches(head.below(header, at, n_judged))
        ]
        is_text, share = max(down, default=(False, 0.0))
        if is_text == best.quality[0] and min(share, best.quality[1]) > 0.5:
            raise InputError(
                "The sample sheet's identifiers match both the header and the first columns. "
                "Set `layout` to samples_in_rows or features_in_rows.",
                "layout",
            )
        if (is_text, share) > best.quality:
            return samples_in_rows(head, header, options)
    matched = {id_ for id_, sheet_row in zip(ids, best.rows, strict=True) if sheet_row >= 0}
    return features_in_rows(head, row, options, sample_names=matched)


def join(table: Table, sheet: Sheet, options: ReadOptions) -> list[Notice]:
    """Give `table` the sheet's columns as annotations, and keep the samples that the sheet has."""
    name, ids, match = _best_match(table, sheet, options)
    rows, sheet_ids = np.array(match.rows), sheet[match.sheet_column]
    _check_repeats(sheet, match.sheet_column, options)
    found = rows >= 0
    matched = {sheet_ids[row] for row in rows[found].tolist()} | {*options.ignore, ""}
    only_sheet = [id_ for id_ in dict.fromkeys(sheet_ids) if id_ not in matched]
    only_data = [ids[at] for at in np.flatnonzero(~found)]
    # Columns before the first sample, such as gene symbols and lengths, describe the features.
    leading = min(int(found.argmax()), _MOST_ANNOTATION_COLUMNS) if table.transposed else 0
    in_data = f"In the data but not in the sample sheet: {listed(only_data, 20)}."
    in_sheet = f"In the sample sheet but not in the data: {listed(only_sheet, 20)}."
    if only_sheet and len(only_data) > leading:
        raise InputError(
            f"Some samples do not match. {in_data} {in_sheet} Correct the identifiers, or list "
            "the data's samples in `ignore` to leave them out.",
            "ignore",
        )
    table.annotations[name], table.id_name = ids, name
    table.keep_samples(found)
    for column, texts in sheet.items():
        if column != name:
            table.annotations[column] = [texts[row] for row in rows[found].tolist()]
            table.from_sheet.add(column)
    table.facts["sample_sheet"] = {
        "id_column": match.sheet_column,
        "n_matched": int(found.sum()),
        "only_in_data": only_data[:MOST_LISTED],
        "only_in_sheet": only_sheet[:MOST_LISTED],
    }
    left_out = counted(len(only_data), "column" if table.transposed else "row")
    messages = [f"Left out {left_out}. {in_data}"] * bool(only_data) + [in_sheet] * bool(only_sheet)
    return [Notice("unmatched_samples", message) for message in messages]


def _id_candidates(
    table: Table, sheet: Sheet, options: ReadOptions
) -> Iterator[tuple[str, list[str]]]:
    names, n_annotations = [*table.annotations, *table.names], len(table.annotations)
    if options.id_column:
        find_names(options.id_column, [*names, *sheet, table.feature_names], "id_column")
    wanted = matching(options.id_column, names)[:1] if options.id_column else []
    if not wanted:
        wanted = list(range(n_annotations))
        if not table.transposed:
            wanted += range(n_annotations, min(n_annotations + _LEADING_COLUMNS, len(names)))
            shared = [at for at, name in enumerate(names) if name in sheet]
            wanted += [*named_as_identifiers(names)[:10], *shared[:10], len(names) - 1]
    for at in dict.fromkeys(wanted):
        is_variable = at >= n_annotations
        texts = table.texts(at - n_annotations) if is_variable else table.annotations[names[at]]
        if is_key(names[at], texts):
            yield names[at], texts


def _best_match(table: Table, sheet: Sheet, options: ReadOptions) -> tuple[str, list[str], Match]:
    index = SheetIndex(sheet, options.id_column)
    candidates = list(_id_candidates(table, sheet, options))
    found = [
        (name, ids, match)
        for name, ids in candidates
        for match in index.matches(ids)
        # A column that both files have, such as age, agrees without identifying anyone.
        if options.id_column or _identifies(name, match, sheet)
    ]
    if not found:
        in_data = listed(candidates[0][1][:3]) if candidates else "none"
        in_sheet = listed(sheet[index.columns[0]][:3]) if index.columns else "none"
        raise InputError(
            "No sample identifier is in both the data and the sample sheet, and samples are never "
            f"joined by position. The sheet has {in_sheet}; the data has {in_data} one way and "
            f"{listed(table.names[:4])} the other. Correct them, or name their column in "
            "`id_column`.",
            "id_column",
        )
    best = max(found, key=lambda entry: entry[2].quality)
    for name, _, match in found:
        if match.quality == best[2].quality and match.rows != best[2].rows:
            choices = dict.fromkeys([best[2].sheet_column, match.sheet_column, best[0], name])
            raise InputError(
                f"The sample sheet can be joined in two ways, by {listed(choices)}. Name the "
                "samples' identifier in `id_column`.",
                "id_column",
            )
    return best


def _identifies(name: str, match: Match, sheet: Sheet) -> bool:
    if named_as_identifiers([match.sheet_column]):
        return True
    keys = [key for key in sheet[match.sheet_column] if key not in MISSING]
    if len(set(keys)) < 0.9 * len(keys):
        return False
    is_text, share = match.quality
    return is_text or share > 0.5 or name == match.sheet_column


def _check_repeats(sheet: Sheet, key: str, options: ReadOptions) -> None:
    names = list(sheet)
    for wanted in filter(None, [options.label, options.event, options.group]):
        for at in matching(wanted, names):
            seen: dict[str, str] = {}
            for id_, text in zip(sheet[key], sheet[names[at]], strict=True):
                if id_ not in MISSING and seen.setdefault(id_, text) != text:
                    raise InputError(
                        f"The sample sheet lists {quoted(id_)} twice, with {quoted(names[at])} as "
                        f"{listed([seen[id_], text])}."
                    )
