"""Which of a table's variables the caller's options name."""

import numpy as np

from vimstab.datasets.reading.names import find_listed, find_names, matching, nearest, no_such_name
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError
from vimstab.wording import listed, quoted


class Roles:
    def __init__(self, table: Table) -> None:
        self._table = table
        #: Variables that are no features, since they have another role or are to be ignored.
        self.taken: set[int] = set()
        self.ignored: list[str] = []

    def take(self, wanted: str, option: str) -> str:
        """Turn the variable of this name into an annotation, and return its exact name."""
        table = self._table
        annotations = list(table.annotations)
        names = annotations + table.names
        noun = "row" if table.transposed and len(annotations) < 2 else "column"
        in_sheet = matching(wanted, annotations)
        if len(annotations) > 1 and not in_sheet and not matching(wanted, table.names):
            raise no_such_name(wanted, names if nearest(wanted, names) else annotations, option)
        name = names[find_names(wanted, annotations if in_sheet else names, option, noun)[0]]
        variables = [at for at, other in enumerate(table.names) if other == name]
        if in_sheet:
            # The data's own "class" beside a sheet's "Class" would give the answer away.
            variables = variables or matching(name, table.names)
        else:
            copies = [table.texts(at) for at in variables[:10]]
            if any(texts != copies[0] for texts in copies):
                raise InputError(
                    f"`{option}` is {quoted(name)}, but {len(variables)} {noun}s have that name "
                    "and they differ. Rename all but one."
                )
            table.annotations[name] = copies[0]
            if variables[0] in table.categorical:
                table.nominal.add(name)
        self.taken.update(variables)
        return name

    def ignore(self, entries: list[str], sheet_names: list[str]) -> None:
        """Entries name variables, samples, or things that were no features anyway."""
        if not entries:
            return
        table = self._table
        ids = table.annotations[table.id_name] if table.id_name else []
        if not ids and not table.transposed and table.names:
            ids = table.texts(0)
            ids = ids if len(set(ids)) == len(ids) else []
        spare = [*table.annotations, *sheet_names, *table.facts.get("annotation_columns", [])]
        names = table.names + spare + ids
        found = find_listed(entries, names, "ignore")
        self.ignored = list(dict.fromkeys(names[at] for at in sorted(found)))
        self.taken.update(at for at in found if at < len(table.names))
        columns = {names[at] for at in found if at < len(names) - len(ids)}
        samples = set(self.ignored) - columns
        if samples:
            table.keep_samples(np.array([id_ not in samples for id_ in ids]))

    def features(self) -> np.ndarray:
        variables = np.delete(np.arange(len(self._table.names)), list(self.taken))
        if not len(variables):
            raise InputError("The data has no features beside its label and identifiers.")
        return variables

    def among(self, variables: np.ndarray, entries: list[str], option: str) -> list[int]:
        """The positions in `variables` of those that `entries` name."""
        names = self._table.names + list(self._table.annotations)
        return np.flatnonzero(
            np.isin(variables, list(find_listed(entries, names, option)))
        ).tolist()

    def label_name(self, options: ReadOptions) -> str:
        table = self._table
        wanted = options.label or table.default_label
        if wanted is None:
            names = [*table.annotations, *table.names[:3], *table.names[3:][-3:]]
            raise InputError(
                "Name the column to predict in `label`, or send labels as `samples`. The file "
                f"has {listed(names, 40)}."
            )
        return self.take(wanted, "label")
