"""Parsing a table's remaining variables, and giving those that prove no features their part."""

import numpy as np

from vimstab.datasets.reading import notices
from vimstab.datasets.reading.columns.bookkeeping import TextColumns, constant_texts
from vimstab.datasets.reading.columns.cell_text import Markers
from vimstab.datasets.reading.columns.features import ColumnRules, Features
from vimstab.datasets.reading.columns.identifiers import DATES, RUNNING
from vimstab.datasets.reading.columns.numbers import NumberStyle
from vimstab.datasets.reading.columns.roles import Roles
from vimstab.datasets.reading.columns.stray_text import stray_text_error
from vimstab.datasets.reading.layout.head import counts_from_one
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import ROW_NAMES
from vimstab.errors import InputError

_MOST_READ = 5
_MOST_DATES = 20


class Survey:
    def __init__(self, roles: Roles, style: NumberStyle, options: ReadOptions) -> None:
        table, variables = roles.table, roles.features()
        self.features = features = _features(roles, variables, style, options)
        for column in constant_texts(
            features, roles.among(variables, roles.kept | roles.categorical)
        ):
            features.leave_out(column, "the same in every sample")
        for column, reason in features.left_out.items():
            roles.leave_out([int(variables[column])], reason)
        #: Those that are features.
        self.variables = variables[features.kept]
        self.dates: list[str] = []
        #: Each identifier's name, and why it was taken for one.
        self.identifiers: dict[str, str] = {}
        ids = {}
        if table.id_name:
            self.identifiers[table.id_name] = "it names the samples"
            ids[table.id_name] = table.annotations[table.id_name]
        for column, reason in sorted(features.identifiers.items()):
            name, variable = features.names[column], int(variables[column])
            if reason == DATES:
                self.dates.append(name)
                if len(self.dates) <= _MOST_DATES:
                    roles.move(variable)
                continue
            self.identifiers[name] = reason
            if name not in table.annotations:
                roles.assign(name, "identifier", reason)
            if len(ids) < _MOST_READ:
                ids[name] = table.texts(variable)
        self.repeated_identifiers = [
            notice for name in ids for notice in notices.repeated_identifiers(name, ids[name])
        ]
        # Row numbers would match those of any other dataset.
        naming = (
            texts
            for name, texts in ids.items()
            if self.identifiers[name] != RUNNING
            and not (name == ROW_NAMES and counts_from_one(texts))
        )
        self.sample_ids = tuple(next(naming, ()))


def _features(
    roles: Roles, variables: np.ndarray, style: NumberStyle, options: ReadOptions
) -> Features:
    table = roles.table

    def stray(word: str, column: int, sample: int, words: list[str]) -> InputError:
        variable = int(variables[column])
        place = table.cell_place(variable, sample)
        return stray_text_error(word, place, table.names[variable], words)

    rules = ColumnRules(
        categorical=roles.among(variables, roles.categorical),
        typed_categorical=np.flatnonzero(np.isin(variables, table.categorical)).tolist(),
        keep=roles.among(variables, roles.kept),
        missing=Markers.of(options.missing_values),
        below_limit=Markers.of(options.below_limit),
        usual_missing=table.missing,
        judge_text=TextColumns(roles, variables),
    )
    names = [table.names[variable] for variable in variables.tolist()]
    return Features(names, table.cells(variables, style), rules, stray)
