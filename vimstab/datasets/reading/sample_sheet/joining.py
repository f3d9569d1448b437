"""Joining a sample sheet to the data, by identifier and never by position."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.columns.cell_text import MISSING
from vimstab.datasets.reading.columns.identifiers import named_as_identifiers
from vimstab.datasets.reading.layout.features_in_rows import describes_features
from vimstab.datasets.reading.names import (
    as_words,
    best_fitting,
    choose_quantity,
    find_names,
    fitting,
    matching,
    nearest_pair,
)
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.record import MOST_LISTED
from vimstab.datasets.reading.sample_sheet.plink import FULL_ID
from vimstab.datasets.reading.sample_sheet.sample_ids import (
    LEADING_COLUMNS,
    Match,
    Sheet,
    SheetIndex,
    is_key,
)
from vimstab.datasets.reading.table import SAMPLE_NAMES, Table
from vimstab.errors import InputError, Notice
from vimstab.wording import counted, listed, quoted

_MOST_SHEET_COLUMNS = 2000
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


def join(table: Table, sheet: Sheet, options: ReadOptions) -> list[Notice]:
    """Give `table` the sheet's columns as annotations, and keep the samples that the sheet has."""
    name, ids, match = _best_match(table, sheet, options)
    rows, sheet_ids = np.array(match.rows), sheet[match.sheet_column]
    _check_repeats(sheet, match.sheet_column, options)
    found = rows >= 0
    matched = {sheet_ids[row] for row in rows[found].tolist()} | {*options.ignore, ""}
    only_sheet = [id_ for id_ in dict.fromkeys(sheet_ids) if id_ not in matched]
    unmatched = _unmatched(table, ids, match)
    if match.block and match.block.title and "values" not in table.facts:
        titles = [match.block.title, *match.other_blocks]
        choose_quantity(titles, options.values)  # refuses a `values` that a lone block is not
        table.facts |= {"values": titles[0], "other_values": titles[1:]}
    only_data = [ids[at] for at in unmatched]
    # Columns before the first sample, such as gene symbols and lengths, describe the features.
    first = min(int(found.argmax()), _MOST_ANNOTATION_COLUMNS) if table.transposed else 0
    is_control = set(fitting(conventions.CONTROL_IDS, as_words(only_data)))
    are_strays = any(at >= first and n not in is_control for n, at in enumerate(unmatched))
    in_data = f"In the data but not in the sample sheet: {listed(only_data, 20)}."
    in_sheet = f"In the sample sheet but not in the data: {listed(only_sheet, 20)}."
    if only_sheet and are_strays:
        raise InputError(
            f"Some samples do not match. {in_data} {in_sheet} Correct the identifiers, or list "
            "the data's samples in `ignore` to leave them out.",
            "ignore",
        )
    if name in sheet and name != match.sheet_column:  # mothur calls its samples Group
        name = SAMPLE_NAMES
    if match.block and table.transposed:
        ids = [sheet_ids[row] for row in match.rows]
    if name != SAMPLE_NAMES:  # then the header names no samples, and may repeat their groups
        table.annotations.pop(SAMPLE_NAMES, None)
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
    left_out = counted(len(only_data), "sample")
    messages = [f"Left out {left_out}. {in_data}"] * bool(only_data) + [in_sheet] * bool(only_sheet)
    return [Notice("unmatched_samples", message) for message in messages]


def _unmatched(table: Table, ids: list[str], match: Match) -> list[int]:
    """The samples that the sheet lacks. Another block's columns and descriptions are none."""
    unmatched = [at for at, row in enumerate(match.rows) if row < 0]
    if not table.transposed:
        return unmatched
    matched = [id_.split() for id_, row in zip(ids, match.rows, strict=True) if row >= 0]
    shared = takewhile(lambda words: len(set(words)) == 1, zip(*matched, strict=False))
    quantity = " ".join(words[0] for words in shared)
    unmatched = [at for at in unmatched if ids[at] or not table.headings[table.samples[at]]]
    block = match.block
    # Beside a lone block such as "-01", the other columns may be samples: "-11" is normal tissue.
    if block and (match.other_blocks or best_fitting(conventions.USUAL_VALUES, [block.title])):
        unmatched = [at for at in unmatched if ids[at] in block.members]
    elif best_fitting(conventions.USUAL_VALUES, [quantity]):
        unmatched = [at for at in unmatched if ids[at].startswith(quantity)]
    columns = table.samples[unmatched]
    described = describes_features(table.raw, table.headings, table.variables, columns)
    return [at for at in unmatched if table.samples[at] not in described]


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
            wanted += range(n_annotations, min(n_annotations + LEADING_COLUMNS, len(names)))
            shared = [at for at, name in enumerate(names) if name in sheet]
            wanted += [*named_as_identifiers(names)[:10], *shared[:10], len(names) - 1]
    for at in dict.fromkeys(wanted):
        is_variable = at >= n_annotations
        texts = table.texts(at - n_annotations) if is_variable else table.annotations[names[at]]
        if is_key(names[at], texts):
            yield names[at], texts


def _best_match(table: Table, sheet: Sheet, options: ReadOptions) -> tuple[str, list[str], Match]:
    candidates = list(_id_candidates(table, sheet, options))
    if set(table.annotations.get(FULL_ID, ())) & set(sheet.get(FULL_ID, ())):
        candidates, sheet = [(FULL_ID, table.annotations[FULL_ID])], {FULL_ID: sheet[FULL_ID]}
    index = SheetIndex(sheet, options)
    found = [
        (name, ids, match)
        for (name, ids), own in zip(
            candidates, index.matches([ids for _, ids in candidates]), strict=True
        )
        for match in own
        # A column that both files have, such as age, agrees without identifying anyone.
        if options.id_column or _identifies(name, match, sheet)
    ]
    if not found:
        in_data = listed(candidates[0][1][:3]) if candidates else "none"
        in_sheet = listed(sheet[index.columns[0]][:3]) if index.columns else "none"
        in_file = [
            *(candidates[0][1][:500] if candidates else ()),
            *table.names[:500],
            *table.headings[:500],
        ]
        pair = nearest_pair(sheet[index.columns[0]] if index.columns else [], in_file)
        closest = f"The nearest pair is {quoted(pair[0])} and {quoted(pair[1])}. " if pair else ""
        raise InputError(
            "No sample identifier is in both the data and the sample sheet, and samples are never "
            f"joined by position. The sheet has {in_sheet}; the data has {in_data} one way and "
            f"{listed(table.names[:4])} the other. {closest}Correct them, or name their column in "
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
                choices,
            )
    return best


def _identifies(name: str, match: Match, sheet: Sheet) -> bool:
    if match.sheet_column == FULL_ID or named_as_identifiers([match.sheet_column]):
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
