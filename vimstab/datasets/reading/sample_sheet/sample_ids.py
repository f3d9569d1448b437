"""Matching the data's sample identifiers with a sample sheet's."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vimstab.datasets.reading.columns.cell_text import MISSING, folded
from vimstab.datasets.reading.layout.head import counts_from_one, distinct_share, number_share
from vimstab.datasets.reading.names import matching
from vimstab.datasets.reading.table import ROW_NAMES

Sheet = dict[str, list[str]]

# What R's make.names and the file names of a pipeline add to an identifier.
_ADDITIONS = re.compile(r"^x(?=\d)|^.*/(?=[^/]*\.(bam|cel)$)|\.(bam|cel|cel\.gz|mzml|raw)$")
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(\.0)?")


class Match(NamedTuple):
    #: Text beats numbers, which also agree by chance; then the more complete match wins.
    quality: tuple[bool, float]
    sheet_column: str
    #: For each identifier in the data, its row of the sheet, or -1.
    rows: list[int]


class SheetIndex:
    """Those of a sheet's columns that could identify its samples."""

    def __init__(self, sheet: Sheet, id_column: str | None) -> None:
        names = list(sheet)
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

    def matches(self, ids: list[str]) -> Iterator[Match]:
        distinct = dict.fromkeys(id_ for id_ in ids if id_ not in MISSING)
        loose = _by_loose_key(distinct)
        for column, rows in self._rows.items():
            hits = {id_: rows[id_] for id_ in distinct if id_ in rows}
            for key, id_ in loose.items():
                namesake = self._loose[column].get(key)
                if namesake is not None and namesake not in distinct:
                    hits.setdefault(id_, rows[namesake])
            if len(hits) > 1:
                share = len(hits) ** 2 / (len(rows) * max(len(distinct), len(ids) / 2))
                quality = number_share(list(hits)) < 0.5 and share > 0.01, share
                yield Match(quality, column, [hits.get(id_, -1) for id_ in ids])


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
