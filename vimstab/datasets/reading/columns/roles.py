"""The part that each of a table's columns plays."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from vimstab.datasets.reading.layout.label_search import label_choices
from vimstab.datasets.reading.names import (
    as_words,
    find_listed,
    find_names,
    matching,
    nearest,
    no_such_name,
    says_none,
)
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.record import MOST_LISTED, Column, Part
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError
from vimstab.wording import listed, quoted

_MOST_FEATURES_LISTED = 100


class Roles:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.words = as_words(table.names)
        #: Variables that are no features.
        self.taken: set[int] = set()
        #: What is no feature, by name.
        self.parts: dict[str, Column] = {}
        self.ignored: list[str] = []
        #: The names in `keep` and in `categorical`.
        self.kept: set[str] = set()
        self.categorical: set[str] = set()
        #: Names that the caller gave a part, which no convention then overrules.
        self.spared: set[str] = set()
        self._protected: set[int] = set()

    @property
    def all_names(self) -> list[str]:
        return [*self.table.annotations, *self.table.names]

    def cells_of(self, at: int) -> list[str]:
        """By position in `all_names`."""
        annotations = list(self.table.annotations.values())
        return annotations[at] if at < len(annotations) else self.table.texts(at - len(annotations))

    def assign(self, name: str, part: Part, reason: str) -> None:
        in_sheet = name in self.table.from_sheet
        self.parts[name] = {
            "name": name, "source": "sheet" if in_sheet else "file", "role": part, "reason": reason
        }  # fmt: skip

    def find(self, wanted: str, option: str) -> tuple[str, list[str], list[int]]:
        """A column's exact name, its cells, and the variables that go by that name."""
        table = self.table
        annotations, names = list(table.annotations), self.all_names
        noun = "row" if table.transposed and len(annotations) < 2 else "column"
        in_sheet = matching(wanted, annotations)
        if len(annotations) > 1 and not in_sheet and not matching(wanted, table.names):
            raise no_such_name(wanted, names if nearest(wanted, names) else annotations, option)
        name = names[find_names(wanted, annotations if in_sheet else names, option, noun)[0]]
        variables = [at for at, other in enumerate(table.names) if other == name]
        if in_sheet:
            # The data's own "class" beside a sheet's "Class" would give the answer away.
            # The gene SEX beside a sheet's "sex" has more values than that.
            texts = table.annotations[name]
            alike = [
                at
                for at in matching(name, table.names)
                if not table.names[at].isupper() or len(set(table.texts(at))) <= len(set(texts)) + 1
            ]
            return name, texts, variables or alike
        copies = [table.texts(at) for at in variables[:10]]
        if any(texts != copies[0] for texts in copies):
            raise InputError(
                f"`{option}` is {quoted(name)}, but {len(variables)} {noun}s have that name and "
                "they differ. Rename all but one."
            )
        return name, copies[0], variables

    def take(self, wanted: str, option: str) -> str:
        """Turn the variable of this name into an annotation, and return its exact name."""
        name, _, variables = self.find(wanted, option)
        if name not in self.table.annotations:
            self._annotate(name, variables[0])
        self.taken.update(variables)
        self.spared.add(name)
        return name

    def move(self, variable: int) -> str:
        """Make an annotation of a variable, unless a sample sheet has one of that name."""
        table, name = self.table, self.table.names[variable]
        self.taken.add(variable)
        for at in matching(name, sheet := sorted(table.from_sheet)):
            return sheet[at]
        if table.annotations.get(name, texts := table.texts(variable)) != texts:
            name = f"{name} #{variable + 1}"
        self._annotate(name, variable)
        return name

    def leave_out(self, variables: Iterable[int], reason: str) -> None:
        for at in variables:
            if at not in self.taken and at not in self._protected:
                self.taken.add(at)
                if self.table.names[at] not in self.table.annotations:
                    self.assign(self.table.names[at], "left_out", reason)

    def free(self) -> np.ndarray:
        """A mask of the variables that have no part yet, and that the caller does not insist on."""
        mask = np.ones(len(self.table.names), bool)
        mask[list(self.taken | self._protected)] = False
        return mask

    def protect(self, options: ReadOptions, label: str) -> None:
        """`keep` may also name samples, by their identifier or their label."""
        table = self.table
        names = table.names + list(table.annotations)
        ids = (
            self._sample_ids() + list(dict.fromkeys(table.annotations[label]))
            if options.keep
            else []
        )
        kept = find_listed(options.keep, names + ids, "keep")
        categorical = find_listed(options.categorical, names, "categorical")
        self.kept = {names[at] for at in kept if at < len(names)}
        self.categorical = {names[at] for at in categorical}
        self._protected = {at for at in kept | categorical if at < len(table.names)}

    def ignore(self, entries: list[str], in_sheet: list[str]) -> None:
        """Entries name variables, samples, or things that were no features anyway.

        `in_sheet` are the sample sheet's headings and identifiers.
        """
        if not entries:
            return
        table, ids = self.table, self._sample_ids()
        spare = [*table.annotations, *in_sheet, *table.facts.get("annotation_columns", [])]
        names = table.names + spare + ids
        found = find_listed(entries, names, "ignore")
        self.ignored = list(dict.fromkeys(names[at] for at in sorted(found)))
        self.taken.update(at for at in found if at < len(table.names))
        samples = set(self.ignored) - {names[at] for at in found if at < len(table.names)}
        samples &= set(ids)
        if samples:
            table.keep_samples(np.array([id_ not in samples for id_ in ids]))

    def features(self) -> np.ndarray:
        variables = np.delete(np.arange(len(self.table.names)), list(self.taken))
        if not len(variables):
            raise InputError(
                "The data has no features beside its label, identifiers and covariates. To make a "
                "feature of a covariate, list it in `keep`."
            )
        return variables

    def among(self, variables: np.ndarray, names: set[str]) -> list[int]:
        """The positions in `variables` of those with these names."""
        named = [at for at in self._protected if self.table.names[at] in names]
        return np.flatnonzero(np.isin(variables, named)).tolist()

    def take_named(self, options: ReadOptions) -> tuple[str, str | None, str | None]:
        """The exact names of the label, the event and the group."""
        table = self.table
        columns = set(self.all_names) if self.ignored else set()
        for name in filter(columns.__contains__, self.ignored):
            self.assign(name, "left_out", "listed in `ignore`")
        key = table.facts.get("sample_sheet", {}).get("id_column")
        for name in filter(None, [table.id_name, key]):
            self.assign(name, "identifier", "it names the samples")
        wanted = options.label or table.default_label
        try:
            if wanted is None:
                names = [*table.annotations, *table.names[:3], *table.names[3:][-3:]]
                raise InputError(
                    "Name the column to predict in `label`, or send labels as `samples`. The file "
                    f"has {listed(names, 40)}."
                )
            label = self.take(wanted, "label")
        except InputError as error:
            raise InputError(str(error), "label", label_choices(table)) from None
        self.assign(label, "label", "the label")
        event = self.take(options.event, "event") if options.event else None
        if event == label:
            raise InputError("`label` must name the time, and `event` its status.", "event")
        if event:
            self.assign(event, "event", "the status at the end of follow-up")
        is_grouped = options.group and not says_none([options.group], self.all_names)
        group = self.take(options.group, "group") if options.group and is_grouped else None
        if group and group not in (label, event):
            self.assign(group, "group", "the `group`")
        return label, event, group

    def columns(self, features: Iterable[str]) -> list[Column]:
        """For the record. What was left out comes last, since it may be thousands of rows."""
        parts = sorted(self.parts.values(), key=lambda part: part["role"] == "left_out")
        return parts[:MOST_LISTED] + [
            {"name": name, "source": "file", "role": "feature", "reason": ""}
            for name in islice(features, _MOST_FEATURES_LISTED)
        ]

    def _annotate(self, name: str, variable: int) -> None:
        self.table.annotations[name] = self.table.texts(variable)
        if variable in self.table.categorical:
            self.table.nominal.add(name)

    def _sample_ids(self) -> list[str]:
        table = self.table
        if ids := table.named_samples():
            return ids
        ids = table.texts(0) if not table.transposed and table.names else []
        return ids if len(set(ids)) == len(ids) else []
