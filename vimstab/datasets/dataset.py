"""A dataset in the one form that everything downstream takes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np

from vimstab.datasets.design import Design
from vimstab.datasets.encoding import Columns, Genotypes, encode
from vimstab.datasets.name_order import alphabetical_order
from vimstab.datasets.outcome import Outcome, outcome_of
from vimstab.errors import InputError, TooLargeError
from vimstab.wording import could_be_lineage, short_name

#: Every split of a categorical feature costs a step for each of its levels.
MAX_LEVELS = 10_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features are ordered by name, classes and levels by their text, rows as in the file."""

    features: tuple[str, ...]
    columns: Columns
    #: The levels of each categorical feature, by the feature's position. Codes index them.
    levels: Mapping[int, tuple[str, ...]]
    #: Where each feature stood among the features of the file or array.
    source_positions: np.ndarray
    outcome: Outcome
    design: Design = field(default_factory=Design)
    #: The JSON spec of the simulation that made this dataset, if one did.
    simulation: Mapping[str, Any] | None = None
    #: Names for readers, such as gene symbols, by position, where they differ from `features`.
    display_names: Mapping[int, str] = field(default_factory=dict)

    @property
    def y(self) -> np.ndarray:
        return self.outcome.values

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outcome.classes

    @property
    def n_samples(self) -> int:
        return len(self.y)

    @property
    def n_features(self) -> int:
        return len(self.features)

    @property
    def n_missing(self) -> int:
        return int(self.columns.missing.sum())

    @property
    def class_counts(self) -> dict[str, int]:
        counts = np.bincount(self.y).tolist() if self.classes else []
        return dict(zip(self.classes, counts, strict=True))

    def without(self, names: Iterable[str]) -> Dataset:
        """The others keep their `source_positions`."""
        unwanted = set(names)
        if not unwanted:
            return self
        kept = [at for at, name in enumerate(self.features) if name not in unwanted]
        places = {old: new for new, old in enumerate(kept)}
        return replace(
            self,
            features=tuple(self.features[at] for at in kept),
            columns=self.columns.take(np.array(kept, np.int64)),
            levels={places[at]: own for at, own in self.levels.items() if at in places},
            source_positions=self.source_positions[kept],
            display_names={
                places[at]: own for at, own in self.display_names.items() if at in places
            },
        )


def build_dataset(
    names: Sequence[str],
    blocks: Iterable[np.ndarray | Genotypes],
    y: np.ndarray,
    classes: Sequence[str],
    *,
    levels: Mapping[int, tuple[str, ...]] | None = None,
    events: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    keep_order: bool = False,
) -> Dataset:
    """Encode `blocks` (a feature a row, in the order of `names`) and put them in order.

    A categorical feature's cells are positions in its sorted `levels`, each of which occurs.
    The second and later features of one name become "name #2", "name #3" and so on.
    """
    if not names:
        raise InputError("The data has no features.")
    columns = encode(blocks, len(names), len(y))
    if columns.n_values.max() < 2:
        raise InputError("No feature varies between samples, so no tree could split.")
    levels = levels or {}
    for source, own in levels.items():
        if len(own) > MAX_LEVELS:
            raise TooLargeError(
                f"The categorical feature {names[source]!r} has {len(own):,} levels, and the limit "
                f"is {MAX_LEVELS:,}. Leave it out, or merge its rare levels."
            )
    repeat = len(set(names)) < len(names)
    order = np.arange(len(names)) if keep_order else _order_by_name(names, columns, levels, repeat)
    ordered = names
    if (np.diff(order) < 0).any():
        columns, ordered = columns.take(order), [names[source] for source in order.tolist()]
    features = _distinct_names(ordered) if repeat else tuple(ordered)
    places = np.argsort(order) if levels else order
    return Dataset(
        features=features,
        display_names=display_names(features, {}),
        columns=columns,
        levels=dict(sorted((int(places[source]), own) for source, own in levels.items())),
        source_positions=order,
        outcome=outcome_of(y, tuple(classes), events),
        design=Design(None if groups is None else np.array(groups, np.int32)),
    )


def display_names(features: Sequence[str], given: Mapping[int, str]) -> dict[int, str]:
    """Lineages are shortened. Features that would be shown alike are told apart."""
    if not given and not could_be_lineage("".join(features)):
        return {}
    shown = [short_name(given.get(at, name)) for at, name in enumerate(features)]
    uses = Counter(shown)
    for at in given:
        if uses[shown[at]] > 1 and shown[at] != features[at]:
            shown[at] = f"{shown[at]} ({features[at]})"
    return {at: name for at, name in enumerate(_distinct_names(shown)) if name != features[at]}


def _order_by_name(
    names: Sequence[str], columns: Columns, levels: Mapping[int, tuple[str, ...]], repeat: bool
) -> np.ndarray:
    """By name, then content, so that the order of a file's columns changes no result."""

    def content(source: int) -> tuple[tuple[str, ...], bytes]:
        return levels.get(source, ()), columns.decode(np.array([source])).astype(">f8").tobytes()

    if not repeat:
        return alphabetical_order(names)
    order: list[int] = []
    for _, run in groupby(alphabetical_order(names).tolist(), names.__getitem__):
        namesakes = list(run)
        order += namesakes if len(namesakes) == 1 else sorted(namesakes, key=content)
    return np.array(order)


def _distinct_names(names: Sequence[str]) -> tuple[str, ...]:
    taken = set(names)
    last_number: dict[str, int] = {}
    distinct = []
    for name in names:
        number = last_number.get(name, 0) + 1
        while number > 1 and f"{name} #{number}" in taken:
            number += 1
        last_number[name] = number
        distinct.append(name if number == 1 else f"{name} #{number}")
    return tuple(distinct)
