"""A row above the header whose titles each span several columns, so that the headings repeat."""

from itertools import accumulate

import numpy as np

from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.layout.head import Head, filled
from vimstab.datasets.reading.names import as_words, best_fitting, choose_quantity, fitting
from vimstab.datasets.reading.table import Table

_MOST_ROWS_ABOVE = 3


def keep_one_band(table: Table, head: Head, header: int, wanted: str | None) -> None:
    """Of several quantities, each with a column for every sample, as Progenesis writes them."""
    ids = [table.headings[at] for at in table.samples]
    for titles in _bands(head, header) if len(set(ids)) < len(ids) else ():
        own = [titles[at] for at in table.samples]
        if best_fitting(conventions.USUAL_VALUES, own):
            table.keep_samples(_chosen(table, own, wanted))
            return


def name_by_band(table: Table, head: Head, header: int, wanted: str | None) -> None:
    """Each feature has a column for every quantity, under its name, as MassHunter writes them."""
    for titles in _bands(head, header)[-1:]:
        names = np.array(table.names, object)
        _, alike, uses = np.unique(names, return_inverse=True, return_counts=True)
        repeated = np.flatnonzero(uses[alike] > 1)
        features = np.array(titles, object)[table.variables[repeated]]
        if len(set(features)) > 1 and _are_of_one_measurement(set(names[repeated])):
            is_chosen = _chosen(table, names[repeated].tolist(), wanted)
            names[repeated] = [name.removesuffix(conventions.BAND_ENDING) for name in features]
            table.names = np.delete(names, repeated[~is_chosen]).tolist()
            table.variables = np.delete(table.variables, repeated[~is_chosen])


def _bands(head: Head, header: int) -> list[list[str]]:
    """For each such row, every column's title."""
    above = map(head.raw.row, range(max(header - _MOST_ROWS_ABOVE, 0), header))
    return [list(accumulate(cells, _carried)) for cells in above if len(filled(cells)) > 1]


def _carried(title: str, cell: str) -> str:
    return cell or title


def _are_of_one_measurement(headings: set[str]) -> bool:
    """As RT and Area are. Under Visit 1 and Visit 2, weight and count are two."""
    words = as_words(list(headings))
    quantities = fitting("|".join(conventions.USUAL_VALUES), words)
    n_known = len({*quantities, *fitting(conventions.DESCRIPTIONS, words)})
    return bool(quantities) and n_known >= min(len(headings), 2)


def _chosen(table: Table, titles: list[str], wanted: str | None) -> np.ndarray:
    choices = filled(list(dict.fromkeys(titles)))
    title = choices.pop(choose_quantity(choices, wanted))
    table.facts |= {"values": title, "other_values": choices}
    return np.array(titles, object) == title
