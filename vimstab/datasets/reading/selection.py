"""Which samples are studied: not those outside `only`, quality controls, or those with no label."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress

import numpy as np

from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.columns.cell_text import (
    NUMBER,
    Markers,
    folded,
    however_typed,
    number_text,
)
from vimstab.datasets.reading.columns.roles import Roles
from vimstab.datasets.reading.names import as_words, fits, fitting, no_such_name
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.record import LeftOutSamples
from vimstab.errors import InputError, Notice
from vimstab.wording import counted, listed, quoted

_MOST_NAMED = 100
_MOST_TYPES = 5
_CONTROL = "a quality control or blank"


class Selection:
    def __init__(self, roles: Roles, options: ReadOptions) -> None:
        self._roles, self._table, self._options = roles, roles.table, options
        self.left_out: list[LeftOutSamples] = []
        self.warnings: list[Notice] = []
        #: Values that the caller asked for, so that none is taken for a control.
        self._wanted = {
            folded(part) for entry in options.keep for part in [entry, *entry.split(",")]
        }

    def keep_only(self) -> None:
        roles, wanted = self._roles, defaultdict(list)
        for entry in self._options.only:
            for name, value in _conditions(entry):
                wanted[roles.find(name, "only")[0]].append(value)
        kept = np.ones(len(self._table.samples), bool)
        for name, entries in wanted.items():
            _, texts, variables = roles.find(name, "only")
            values = set().union(*(_values(entry, texts, name) for entry in entries))
            kept &= [text in values for text in texts]
            self._wanted |= set(map(folded, values))
            if len(values) == 1:
                roles.leave_out(variables, "the same in every sample")
        if wanted and kept.sum() < 2:
            raise InputError(f"`only` leaves {counted(int(kept.sum()), 'sample')}.", "only")
        self._drop(~kept, "not chosen by `only`")

    def drop_controls(self, label: str) -> None:
        roles, table = self._roles, self._table
        labels, ids = table.annotations[label], table.named_samples()
        is_control = _named_as_controls(ids, labels, table.missing)
        is_control |= _fit(conventions.QUALITY_CONTROLS, labels)
        columns, names = [labels, ids], roles.all_names
        for at in fitting(conventions.MAYBE_TYPES, as_words(names))[:_MOST_TYPES]:
            if names[at] == label:
                continue
            columns.append(roles.cells_of(at))
            is_control |= _fit(conventions.QUALITY_CONTROLS, columns[-1])
            if fits(conventions.SAMPLE_TYPES, names[at]):
                is_control |= _fit(conventions.OTHER_CONTROLS, columns[-1])
        for at in np.flatnonzero(is_control).tolist():
            is_control[at] = self._wanted.isdisjoint(folded(own[at]) for own in columns if own)
        # With one class left, it is the controls that are being compared with the samples.
        if is_control.any() and len(_classes(labels, ~is_control) - table.missing) > 1:
            names = self._drop(is_control, _CONTROL)
            message = (
                f"Left out {counted(len(names), 'sample')} as quality controls or blanks: "
                f"{listed(names)}. To study them, list them in `keep`."
            )
            self.warnings.append(Notice("control_samples", message))
        free, variables = roles.free(), fitting(conventions.MAYBE_TYPES, roles.words)
        constant = [
            at
            for at in variables[:_MOST_TYPES]
            if free[at] and len(set(map(however_typed, set(table.texts(at))))) == 1
        ]
        roles.leave_out(constant, "it only tells samples from controls")

    def drop_unlabelled(self, label: str, event: str | None) -> int:
        table, markers = self._table, Markers.of(self._options.missing_values)
        absent = np.zeros(len(table.samples), bool)
        for name in filter(None, [label, event]):
            texts = table.annotations[name]
            words = {
                text for text in set(texts) if text in table.missing or markers.match_code(text)
            }
            absent |= [text in words for text in texts]
            if (~absent).sum() < 2:
                raise InputError(
                    f"At least two samples need a label, but {quoted(name)} gives one to "
                    f"{(~absent).sum()} of {len(texts):,}.",
                    "label" if name == label else "event",
                )
        lacking = "no time or no status" if event else "no label"
        if names := self._drop(absent, lacking):
            message = f"Left out {counted(len(names), 'sample')} with {lacking}: {listed(names)}."
            self.warnings.append(Notice("unlabelled_samples", message))
        return len(names)

    def _drop(self, mask: np.ndarray, reason: str) -> list[str]:
        ids = self._table.named_samples() if mask.any() else []
        names = [
            (ids and ids[at]) or self._table.sample_place(at)
            for at in np.flatnonzero(mask).tolist()
        ]
        if names:
            self.left_out.append(
                {"reason": reason, "count": len(names), "samples": names[:_MOST_NAMED]}
            )
            self._table.keep_samples(~mask)
        return names


def _named_as_controls(ids: list[str], labels: list[str], missing: frozenset[str]) -> np.ndarray:
    """Where a whole class, or most samples, are named so, QC is a place or a treatment."""
    nobody = np.zeros(len(labels), bool)
    if not ids:
        return nobody
    named = _fit(conventions.CONTROL_IDS, ids)
    if named.mean() > 0.5:
        named = _fit(conventions.QUALITY_CONTROLS, ids)
    others = _classes(labels, ~named)
    own = list(_classes(labels, named) - others - missing)
    are_classes = 2 * len(others) <= (~named).sum()
    controls = f"{conventions.QUALITY_CONTROLS}|{conventions.OTHER_CONTROLS}"
    return nobody if are_classes and not _fit(controls, own).all() else named


def _fit(pattern: str, texts: list[str]) -> np.ndarray:
    mask = np.zeros(len(texts), bool)
    mask[fitting(pattern, as_words(texts))] = True
    return mask


def _classes(labels: list[str], mask: np.ndarray) -> set[str]:
    return set(compress(labels, mask.tolist()))


def _conditions(entry: str) -> Iterable[tuple[str, str]]:
    """One, as in class=a or class=a,b, or several, as in class=a,day=1."""
    parts = entry.split(",")
    for part in parts if all("=" in part for part in parts) else [entry]:
        name, equals, value = part.partition("=")
        if not equals:
            raise InputError(f"`only` takes COLUMN=VALUE, not {quoted(part)}.", "only")
        yield name, value


def _values(entry: str, texts: list[str], name: str) -> set[str]:
    """The column's spellings of the value, or of each of the values between its commas."""

    def key(text: str) -> str:
        return number_text(float(text)) if NUMBER.fullmatch(text.strip()) else folded(text)

    distinct, spellings = list(dict.fromkeys(texts)), defaultdict(set)
    for text in distinct:
        spellings[key(text)].add(text)
    found: set[str] = set()
    for value in [entry] if key(entry) in spellings else entry.split(","):
        if key(value) not in spellings:
            raise no_such_name(value, distinct, "only", f"{name} value")
        # Letter case may be all that tells genotypes apart.
        found |= (
            {value}
            if len(value) <= 2 and value.isalpha() and value in distinct
            else spellings[key(value)]
        )
    return found
