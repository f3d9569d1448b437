"""Leaving out what tools write beside their measurements, by the table of conventions."""

import numpy as np
import polars as pl

from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.columns.cell_text import MISSING, folded, is_free_text
from vimstab.datasets.reading.columns.features import Features
from vimstab.datasets.reading.columns.roles import Roles
from vimstab.datasets.reading.names import as_words, fitting

_MARKS = {"+", "true", "yes", "x", "1"}
_MOST_READ = 20


def leave_out_bookkeeping(roles: Roles) -> None:
    """Whatever shows before the cells are parsed."""
    table = roles.table
    headings = table.descriptions()
    proteins = fitting(conventions.PROTEIN_IDS, as_words(headings))
    names = [table.names, *(table.description(headings[at]) for at in proteins)]
    written = [pl.Series(own, dtype=pl.String) for own in names]
    for one in conventions.NOT_FEATURES:
        if one.on == "flag":
            found = []
            for at in fitting(one.pattern, as_words(headings)):
                cells = table.description(headings[at])
                found += [row for row, cell in enumerate(cells) if folded(cell) in _MARKS]
        else:
            columns = written if one.on == "name" else [roles.words]
            found = [at for column in columns for at in fitting(one.pattern, column)]
        if one.on == "constant":
            found = [at for at in found[:_MOST_READ] if len(set(table.texts(at))) == 1]
        elif one.on == "text":
            found = [at for at in found[:_MOST_READ] if _is_wordy(table.texts(at))]
        roles.leave_out(found, one.reason)


def leave_out_described_annotations(roles: Roles) -> None:
    names = [name for name in roles.table.annotations if name not in roles.parts]
    for one in conventions.NOT_FEATURES:
        for at in fitting(one.pattern, as_words(names)) if one.on in ("words", "text") else ():
            if names[at] not in roles.spared:
                roles.assign(names[at], "left_out", one.reason)


class TextColumns:
    """Judges a column by its words, as the survey of the cells comes upon them."""

    def __init__(self, roles: Roles, variables: np.ndarray) -> None:
        self._n_samples = len(roles.table.samples)
        named = fitting(conventions.STATUS_NAMES, roles.words)
        self._named = set(np.flatnonzero(np.isin(variables, named)).tolist())

    def __call__(self, column: int, words: list[str], n_filled: int) -> str | None:
        if column in self._named and len(fitting(conventions.STATUSES, as_words(words))) == len(
            words
        ):
            return "the status of a measurement"
        return "free text" if is_free_text(words, n_filled, self._n_samples) else None


def constant_texts(features: Features, protected: list[int]) -> list[int]:
    """Among text features, such as genotypes, one that never varies is still one of them."""
    constant = [at for at, levels in features.levels.items() if len(levels) == 1]
    are_odd = 2 * (len(features.levels) - len(constant)) < len(features.names) - len(constant)
    return [at for at in constant if at not in protected] if are_odd else []


def _is_wordy(texts: list[str]) -> bool:
    cells = set(texts) - MISSING
    return 2 * sum(any(map(str.isalpha, cell.lower().replace("e", ""))) for cell in cells) >= len(
        cells
    )
