"""Matching the data's sample identifiers with a sample sheet's."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vimstab.datasets.reading.columns.cell_text import MISSING, folded
from vimstab.datasets.reading.conventions import RUN_FILE
from vimstab.datasets.reading.layout.head import counts_from_one, distinct_share, number_share
from vimstab.datasets.reading.names import choose_quantity, matching
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.sample_sheet.decoration import (
    Block,
    find_blocks,
)
from vimstab.datasets.reading.table import ROW_NAMES

Sheet = dict[str, list[str]]

# What R's make.names and the file names of a pipeline add to an identifier.
_ADDITIONS = re.compile(rf"^x(?=\d)|{RUN_FILE}")
#: With samples in rows, their identifiers are looked for in so many of the first columns.
LEADING_COLUMNS = 4
_MOST_SEARCHED = 10
_MOST_COLUMNS_EACH = 30
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(\.0)?")


class Match(NamedTuple):
    #: Text beats numbers, which also agree by chance; then the more complete match wins.
    quality: tuple[bool, float]
    sheet_column: str
    #: For each identifier in the data, its row of the sheet, or -1.
    rows: list[int]
    #: Whether it holds half the identifiers of the side that has fewer.
    is_good: bool
    #: The decoration that the data's identifiers matched through, and any other that would do.
    block: Block | None = None
    other_blocks: tuple[str, ...] = ()


class SheetIndex:
    """Those of a sheet's columns that could identify its samples."""

    def __init__(self, sheet: Sheet, options: ReadOptions) -> None:
        names, id_column, self._values = list(sheet), options.id_column, options.values
        named = matching(id_column, names)[:1] if id_column else []
        self.columns = [names[at] for at in named] or [
            name
            for name in names
            if distinct_share(sheet[name]) >= 0.3 and is_key(name, sheet[name])
        ]
        self._rows = {
            name: {text: row for row, text in enumerate(sheet[name]) if text not in MISSING}
            for name in self.columns
        }
        self._loose = {name: _by_loose_key(rows) for name, rows in self._rows.items()}

    def matches(self, candidates: list[list[str]]) -> list[list[Match]]:
        """For each list of identifiers. Decoration is looked through only if nothing else fits."""
        plain = [list(self._plain(ids)) for ids in candidates]
        if any(match.is_good for own in plain for match in own) and not self._values:
            return plain
        found = [self._blocks(ids) for ids in candidates]
        # Features' names may hold a few of the identifiers, in blocks that nobody need choose from.
        most = max((len(one[0].found) for own in found for one in own.values()), default=0)
        decorated = [
            list(self._decorated(ids, own, most))
            for ids, own in zip(candidates, found, strict=True)
        ]
        return decorated if any(decorated) else plain

    def _plain(self, ids: list[str]) -> Iterator[Match]:
        distinct = dict.fromkeys(id_ for id_ in ids if id_ not in MISSING)
        loose = _by_loose_key(distinct)
        for column, rows in self._rows.items():
            hits = {id_: id_ for id_ in distinct if id_ in rows}
            for key, id_ in loose.items():
                namesake = self._loose[column].get(key)
                if namesake is not None and namesake not in distinct:
                    hits.setdefault(id_, namesake)
            if len(hits) > 1:
                yield self._match(column, ids, hits, len(distinct))

    def _blocks(self, ids: list[str]) -> dict[str, list[Block]]:
        """By the sheet's column whose identifiers they hold."""
        distinct = dict.fromkeys(id_ for id_ in ids if id_ not in MISSING)
        return {
            column: blocks
            for column in self.columns[:_MOST_SEARCHED]
            if len(distinct) < _MOST_COLUMNS_EACH * len(self._rows[column]) + 1000
            and number_share(ids) < 0.5
            and (blocks := find_blocks(distinct, self._rows[column]))
        }

    def _decorated(
        self, ids: list[str], found: dict[str, list[Block]], most: int
    ) -> Iterator[Match]:
        distinct = dict.fromkeys(id_ for id_ in ids if id_ not in MISSING)
        for column in self.columns[:_MOST_SEARCHED]:
            rows, blocks = self._rows[column], found.get(column, [])
            if blocks and len(blocks[0].found) == most:
                titles = [one.title for one in blocks]
                block = blocks[choose_quantity(titles, self._values) if len(titles) > 1 else 0]
                others = tuple(other.title for other in blocks if other is not block)
                match = self._match(column, ids, block.found, len(block.members))
                yield match._replace(block=block, other_blocks=others)
            elif len(distinct) <= 2 * len(rows) and len(blocks := find_blocks(rows, distinct)) == 1:
                hits = {id_: in_sheet for in_sheet, id_ in blocks[0].found.items()}
                yield self._match(column, ids, hits, len(distinct))

    def _match(self, column: str, ids: list[str], hits: dict[str, str], n_distinct: int) -> Match:
        """`hits` has the sheet's spelling of each of the data's identifiers."""
        rows = self._rows[column]
        n_hit = sum(id_ in hits for id_ in ids)  # a column that repeats itself identifies less well
        share = len(hits) ** 2 / (len(rows) * max(n_distinct, n_hit / 2))
        is_text = number_share(list(hits)) < 0.5
        return Match(
            (is_text and share > 0.01, share),
            column,
            [rows[hits[id_]] if id_ in hits else -1 for id_ in ids],
            is_good=2 * len(hits) >= min(len(rows), n_distinct),
        )


def is_key(name: str, texts: list[str]) -> bool:
    """To join by the row numbers that R and pandas write would be to join by position."""
    return not (name == ROW_NAMES and counts_from_one(texts))


def _by_loose_key(ids: Iterable[str]) -> dict[str, str]:
    """Each identifier by a key that survives mangling, unless two share the key."""
    keys = {}
    for id_ in ids:
        key = _ADDITIONS.sub("", folded(id_.replace(" ", "."))[-200:])
        number = _WHOLE_NUMBER.fullmatch(key)
        keys[id_] = number[1] if number else re.sub(r"\W", ".", key)
    uses = Counter(keys.values())
    return {key: id_ for id_, key in keys.items() if uses[key] == 1}
