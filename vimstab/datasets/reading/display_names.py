"""The names that readers know features by, from `annotations` or from the data file itself."""

import numpy as np

from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.columns.cell_text import MISSING, folded
from vimstab.datasets.reading.formats.format import Source
from vimstab.datasets.reading.formats.registry import format_of
from vimstab.datasets.reading.layout.head import Head, number_share
from vimstab.datasets.reading.names import best_fitting, find_names, nearest_pair
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError
from vimstab.wording import quoted

_UNNAMED = MISSING | {"-", "--", "---", "na"}
_MOST_KEYS = 10


def names_in_table(table: Table, wanted: str | None) -> tuple[str | None, list[str]]:
    """The heading, and a name for each variable."""
    headings = [name for name in table.descriptions() if name and name != table.feature_names]
    if wanted and not headings:
        raise InputError(
            "`display_names` needs `annotations`: the data has no such columns.", "annotations"
        )
    found = _column(wanted, headings)
    return (headings[found[0]], table.description(headings[found[0]])) if found else (None, [])


def names_in_annotations(source: Source, features: list[str]) -> tuple[str, list[str]]:
    """Its column that holds the features is found by their names."""
    raw = format_of(source).load(source)
    if isinstance(raw, Table) or raw.width < 2:
        raise InputError("It must be a table with a column of features and one of their names.")
    header = Head(raw).likely_header
    headings, rows = raw.row(header), np.arange(header, len(raw))  # it may have no header
    wanted = set(map(folded, features))
    hits = [
        len(wanted.intersection(map(folded, raw.column(at, rows))))
        for at in range(min(raw.width, _MOST_KEYS))
    ]
    key = int(np.argmax(hits))
    if not hits[key]:
        pair = nearest_pair(features, raw.column(0, rows)) or ("", "")
        raise InputError(
            "It names none of the data's features. The nearest pair is "
            f"{quoted(pair[0])} and {quoted(pair[1])}.",
            "annotations",
        )
    others = [at for at in range(raw.width) if at != key]
    found = _column(source.options.display_names, [headings[at] for at in others])
    wordy = (at for at in others if number_share(raw.column(at, rows[:1000])) < 0.5)
    column = others[found[0]] if found else next(wordy, others[0])
    named: dict[str, str] = {}
    for feature, name in zip(raw.column(key, rows), raw.column(column, rows), strict=True):
        if name not in _UNNAMED:
            named.setdefault(feature, name)
    loosely = {folded(feature): name for feature, name in named.items()}
    return headings[column], [named.get(name) or loosely.get(folded(name), "") for name in features]


def by_position(names: list[str], variables: np.ndarray) -> dict[int, str]:
    """For the dataset's features, each of which was one of the `variables`."""
    found = enumerate(names[at] for at in variables.tolist()) if names else ()
    return {at: name for at, name in found if name not in _UNNAMED}


def _column(wanted: str | None, headings: list[str]) -> list[int]:
    if wanted:
        return find_names(wanted, headings, "display_names")
    return best_fitting(conventions.DISPLAY_NAMES, headings)
