"""Joining a sample sheet to the data, by identifier and never by position."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vimstab.datasets.reading.head import Head, counts_from_one, distinct_share, number_share
from vimstab.datasets.reading.identifiers import named_as_identifiers
from vimstab.datasets.reading.layout import features_in_rows, samples_in_rows
from vimstab.datasets.reading.names import find_names, matching
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import ROW_NAMES, Table
from vimstab.datasets.reading.wording import counted, listed, quoted
from vimstab.datasets.reading.words import MISSING, folded, number_text
from vimstab.errors import InputError, Notice

Columns = dict[str, list[str]]
_MOST_SHEET_COLUMNS = 2000
_LEADING_COLUMNS = 4
# What R's make.names, a spreadsheet or a pipeline's file names do to an identifier.
_MANGLING = re.compile(r"^x(?=\d)|^.*/(?=.*\.(bam|cel)$)|\.(bam|cel|cel\.gz|mzml|raw)$")


class Match(NamedTuple):
    #: Text beats numbers, which also agree by chance; then the more complete match wins.
    quality: tuple[bool, float]
    sheet_column: str
    #: For each identifier in the data, its row of the sheet, or -1.
    rows: list[int]


def sheet_columns(sheet: Table) -> Columns:
    if len(sheet.names) > _MOST_SHEET_COLUMNS:
        raise InputError(
            f"It has over {_MOST_SHEET_COLUMNS:,} columns. Were `file` and `samples` swapped?"
        )
    columns = dict(sheet.annotations)
    for at, name in enumerate(sheet.names):
        texts = sheet.texts(at)
        columns[name if columns.get(name, texts) == texts else f"{name} #{at + 1}"] = texts
    return columns


def table_by_identifiers(head: Head, sheet: Columns, options: ReadOptions) -> Table:
    """The sheet's identifiers stand either along the header or down a column."""
    header, keys = head.likely_header, _key_columns(sheet, options)
    layout, across = options.layout, []
    if layout != "samples_in_rows":
        near = [row for row in head.rows if row <= header + 5 and head.is_full(row, 0.5)]
        across = [
            (match.quality, -row)
            for row in near
            if row == header or number_share(head.rows[row]) < 0.5
            for match in _matches([cell for cell in head.rows[row] if cell], keys)
        ]
    if layout is None and across:
        rows = np.arange(header + 1, len(head.grid))
        down = [
            match.quality
            for column in range(min(_LEADING_COLUMNS, head.grid.width))
            for match in _matches(head.grid.column(column, rows), keys)
        ]
        best_across, best_down = max(across)[0], max(down, default=(False, 0.0))
        if best_across[0] == best_down[0] and min(best_across[1], best_down[1]) > 0.5:
            raise InputError(
                "The sample sheet's identifiers match both the header and the first columns. "
                "Set `layout` to samples_in_rows or features_in_rows."
            )
        layout = "features_in_rows" if best_across > best_down else None
    if layout == "features_in_rows":
        return features_in_rows(head, -max(across)[1] if across else header, options)
    return samples_in_rows(head, header, options)


def join(table: Table, sheet: Columns, options: ReadOptions) -> list[Notice]:
    """Give `table` the sheet's columns as annotations, and keep the samples that the sheet has."""
    name, ids, match = _best_match(table, sheet, options)
    rows, sheet_ids = np.array(match.rows), sheet[match.sheet_column]
    _check_repeats(sheet, match.sheet_column, options)
    found = rows >= 0
    matched = {sheet_ids[row] for row in rows[found].tolist()}
    only_sheet = [id_ for id_ in dict.fromkeys(sheet_ids) if id_ not in matched and id_]
    only_data = [ids[at] for at in np.flatnonzero(~found)]
    # Columns before the first sample, such as gene symbols and lengths, describe the features.
    leading = min(int(found.argmax()), 40) if table.transposed else 0
    in_data = f"In the data but not in the sample sheet: {listed(only_data, 20)}."
    in_sheet = f"In the sample sheet but not in the data: {listed(only_sheet, 20)}."
    if only_sheet and len(only_data) > leading:
        raise InputError(
            f"Some samples do not match. {in_data} {in_sheet} Correct the identifiers, or list "
            "the data's samples in `ignore` to leave them out."
        )
    table.annotations[name], table.id_name = ids, name
    table.keep_samples(found)
    for column, texts in sheet.items():
        if column != name:
            table.annotations[column] = [texts[row] for row in rows[found].tolist()]
    table.facts["sample_sheet"] = {
        "id_column": match.sheet_column,
        "n_matched": int(found.sum()),
        "only_in_data": only_data[:1000],
        "only_in_sheet": only_sheet[:1000],
    }
    notices = []
    if only_data:
        left_out = counted(len(only_data), "column" if table.transposed else "row")
        notices.append(Notice("unmatched_samples", f"Left out {left_out}. {in_data}"))
    if only_sheet:
        notices.append(Notice("unmatched_samples", in_sheet))
    return notices


def _key_columns(sheet: Columns, options: ReadOptions) -> Columns:
    names = list(sheet)
    if options.id_column and (found := matching(options.id_column, names)):
        return {names[found[0]]: sheet[names[found[0]]]}
    return {
        name: texts
        for name, texts in sheet.items()
        if distinct_share(texts) >= 0.5 and not (name == ROW_NAMES and counts_from_one(texts))
    }


def _id_candidates(
    table: Table, sheet: Columns, options: ReadOptions
) -> Iterator[tuple[str, list[str]]]:
    names = [*table.annotations, *table.names]
    if options.id_column and (found := matching(options.id_column, names)):
        wanted = found[:1]
    else:
        if options.id_column and not table.transposed:
            find_names(options.id_column, [*names, *sheet], "id_column")
        wanted = list(range(len(table.annotations)))
        if not table.transposed:
            wanted += range(len(wanted), min(len(wanted) + _LEADING_COLUMNS, len(names)))
            alike = [at for at, name in enumerate(names) if name in sheet]
            wanted += [*named_as_identifiers(names)[:10], *alike[:10], len(names) - 1]
    for at in dict.fromkeys(wanted):
        variable = at - len(table.annotations)
        texts = table.texts(variable) if variable >= 0 else table.annotations[names[at]]
        if not (names[at] == ROW_NAMES and counts_from_one(texts)):
            yield names[at], texts


def _best_match(table: Table, sheet: Columns, options: ReadOptions) -> tuple[str, list[str], Match]:
    keys, candidates = _key_columns(sheet, options), list(_id_candidates(table, sheet, options))
    found = [(name, ids, match) for name, ids in candidates for match in _matches(ids, keys)]
    if not found:
        in_data = listed(candidates[0][1][:3]) if candidates else "none"
        in_sheet = listed(next(iter(keys.values()))[:3]) if keys else "none"
        header = listed(table.names[:4])
        raise InputError(
            "No sample identifier is in both the data and the sample sheet, and samples are never "
            f"joined by position. The sheet has {in_sheet}; the data has {in_data} one way and "
            f"{header} the other. Correct them, or name their column in `id_column`."
        )
    best = max(found, key=lambda entry: entry[2].quality)
    for name, _, match in found:
        if match.quality == best[2].quality and match.rows != best[2].rows:
            choices = listed(
                dict.fromkeys([best[2].sheet_column, match.sheet_column, best[0], name])
            )
            raise InputError(
                f"The sample sheet can be joined in two ways, by {choices}. Name the samples' "
                "identifier in `id_column`."
            )
    return best


def _matches(ids: list[str], keys: Columns) -> Iterator[Match]:
    distinct = dict.fromkeys(id_ for id_ in ids if id_ not in MISSING)
    loose = _loose_keys(distinct)
    for column, texts in keys.items():
        rows = {text: row for row, text in enumerate(texts) if text not in MISSING}
        spare = _loose_keys({text: None for text in rows if text not in distinct})
        n_sheet = len(rows)
        rows |= {
            id_: rows[spare[key]] for key, id_ in loose.items() if key in spare and id_ not in rows
        }
        hits = [id_ for id_ in distinct if id_ in rows]
        if len(hits) > 1:
            share = len(hits) ** 2 / (n_sheet * max(len(distinct), len(ids) / 2))
            quality = number_share(hits) < 0.5 and share > 0.1, share
            yield Match(quality, column, [rows.get(id_, -1) for id_ in ids])


def _loose_keys(ids: dict[str, None]) -> dict[str, str]:
    """Each identifier by a key that survives mangling, unless two share the key."""
    keys = {}
    for id_ in ids:
        key = _MANGLING.sub("", folded(id_.replace(" ", ".")))
        keys[id_] = (
            number_text(float(key))
            if re.fullmatch(r"\d{1,15}(\.0)?", key)
            else re.sub(r"\W", ".", key)
        )
    uses = Counter(keys.values())
    return {key: id_ for id_, key in keys.items() if uses[key] == 1}


def _check_repeats(sheet: Columns, key: str, options: ReadOptions) -> None:
    names = list(sheet)
    for wanted in filter(None, [options.label, options.group]):
        for at in matching(wanted, names):
            seen: dict[str, str] = {}
            for id_, text in zip(sheet[key], sheet[names[at]], strict=True):
                if id_ not in MISSING and seen.setdefault(id_, text) != text:
                    raise InputError(
                        f"The sample sheet lists {quoted(id_)} twice, with {quoted(names[at])} as "
                        f"{listed([seen[id_], text])}."
                    )
