"""A second dataset in the terms of the first: its features, levels and classes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.outcome import Outcome
from vimstab.errors import InputError
from vimstab.wording import counted, listed

#: Two samples that agree in so many finely measured features are one sample.
_TELLING_FEATURES, _MOST_COMPARED = 8, 200


def match_names(ours: Sequence[str], theirs: Sequence[str]) -> np.ndarray:
    """Where each of `ours` is in `theirs`, or −1.

    Tools change case and punctuation, so those may differ where that leaves only one match.
    """

    def loose(names: Sequence[str]) -> dict[str, int]:
        keys = [re.sub(r"\W|_", ".", name.strip().casefold()) for name in names]
        times = Counter(keys)
        return {key: at for at, key in enumerate(keys) if times[key] == 1}

    exact = {name: at for at, name in enumerate(theirs)}
    places = np.array([exact.get(name, -1) for name in ours], np.int64)
    if (places < 0).any():
        there = loose(theirs)
        for key, at in loose(ours).items():
            places[at] = there.get(key, places[at])
    return places


def match_features(first: Dataset, second: Dataset) -> np.ndarray:
    """A feature that is a category in one and a number in the other does not match."""
    places = match_names(first.features, second.features)
    is_category = np.isin(np.arange(first.n_features), list(first.levels))
    places[is_category != np.isin(places, list(second.levels))] = -1
    if (places >= 0).sum() < 2:
        raise InputError(
            f"The two datasets have {counted(int((places >= 0).sum()), 'feature')} in common, "
            f"matched by name. The first has {listed(first.features, 3)}; the second has "
            f"{listed(second.features, 3)}. Give both the same names."
        )
    return places


def match_outcome(first: Dataset, second: Dataset) -> Outcome:
    """The second's labels, with the first's classes."""
    if first.outcome.task != second.outcome.task:
        raise InputError(
            f"The first dataset is read for {first.outcome.task} and the validation dataset for "
            f"{second.outcome.task}. Read both with the same label and task."
        )
    if not first.classes:
        return second.outcome
    places = match_names(second.classes, first.classes)
    if (places < 0).any():
        unknown = [name for name, at in zip(second.classes, places, strict=True) if at < 0]
        raise InputError(
            f"The validation dataset has classes that the first lacks: {listed(unknown)}. The "
            f"first has {listed(first.classes)}. Name them alike, or leave them out with `only`."
        )
    values = places[second.y].astype(np.int32)
    return replace(second.outcome, values=values, classes=first.classes)


def check_disjoint(first: Dataset, second: Dataset) -> None:
    """A sample that is in both would vouch for itself."""
    places = match_features(first, second)
    matched = np.flatnonzero(places >= 0)
    finest = matched[np.argsort(-first.columns.n_values[matched], kind="stable")[:_MOST_COMPARED]]
    ours, theirs = (
        [row.tobytes() for row in np.nan_to_num(dataset.columns.decode(features)).T + 0.0]
        for dataset, features in ((first, finest), (second, places[finest]))
    )
    # Where cells are coarse, different samples agree by chance, within a dataset as between two.
    patterns = np.log(np.maximum(first.columns.n_values[finest], 1)).sum()
    telling = patterns >= _TELLING_FEATURES * np.log(first.n_samples)
    shared = set(ours) & set(theirs)
    within = len(ours) - len(set(ours)) + len(theirs) - len(set(theirs))
    if (set(ours) == set(theirs) and len(ours) == len(theirs)) or (
        telling and len(shared) > 5 * within
    ):
        raise InputError(
            f"The validation dataset shares {counted(len(shared), 'sample')} "
            "with the first, with the same value in every feature compared. A validation needs "
            "samples that had no part in the discovery: leave those out of one of the two."
        )
