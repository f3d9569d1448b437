"""Cohorts as one dataset, each adjusted for its own covariates and brought to its own ranks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vimstab.datasets.adjustment import adjusted
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.design import Covariate, Design
from vimstab.datasets.encoding import block_slices, encode
from vimstab.datasets.outcome import Survival, outcome_of
from vimstab.studies.kinds.validation.matching import match_features, match_outcome

#: The covariate that tells two joined datasets apart, and its levels.
DATASET, DISCOVERY, VALIDATION = "(dataset)", "discovery", "validation"
#: Genotypes, grades and the like mean the same in every cohort, and keep their values.
_FEW_VALUES = 5


class _Part(NamedTuple):
    dataset: Dataset
    #: Where its samples go, and where each of the joined features is in it, or −1.
    rows: np.ndarray
    places: np.ndarray


def take_samples(dataset: Dataset, rows: np.ndarray) -> Dataset:
    """Every feature and class keeps its place. Covariates that `rows` all lack are dropped."""
    shape = dataset.n_features, len(rows)
    everyone = np.arange(dataset.n_features)
    blocks = block_slices(dataset.n_features, dataset.n_samples)
    columns = encode((dataset.columns.decode(everyone[part])[:, rows] for part in blocks), *shape)
    levels = {}
    for at, own in dataset.levels.items():
        present = columns.values[columns.offsets[at] : columns.offsets[at + 1]]
        levels[at] = tuple(own[int(code)] for code in present)
        present[:] = np.arange(len(present))
    design = dataset.design
    subjects = None if design.subjects is None else design.subjects[rows]
    design = replace(
        design,
        subjects=None if subjects is None else _codes(subjects),
        covariates=tuple(
            replace(one, values=one.values[rows])
            for one in design.covariates
            if not np.isnan(one.values[rows]).all()
        ),
        sample_ids=tuple(design.sample_ids[row] for row in rows) if design.sample_ids else (),
    )
    outcome = dataset.outcome.take(rows)
    return replace(dataset, columns=columns, levels=levels, outcome=outcome, design=design)


def join_datasets(first: Dataset, second: Dataset) -> Dataset:
    """The first's features and then samples; features that the second lacks are missing there."""
    places, theirs = match_features(first, second), match_outcome(first, second)
    rows = np.split(np.arange(first.n_samples + second.n_samples), [first.n_samples])
    levels = {
        at: tuple(sorted({*own, *second.levels.get(places[at], ())}))
        for at, own in first.levels.items()
    }
    parts = [
        _Part(adjusted(first), rows[0], np.arange(first.n_features)),
        _Part(adjusted(second), rows[1], places),
    ]
    events = None
    if isinstance(first.outcome, Survival) and isinstance(theirs, Survival):
        events = np.append(first.outcome.events, theirs.events)
    return replace(
        _ranked(first, parts, levels),
        outcome=outcome_of(np.append(first.y, theirs.values), first.classes, events),
        design=_joined_design(first, second),
        simulation=None,
    )


def rank_within(dataset: Dataset, cohorts: Sequence[np.ndarray]) -> Dataset:
    """`cohorts` hold each row once."""
    everyone = np.arange(dataset.n_features)
    parts = [_Part(adjusted(take_samples(dataset, rows)), rows, everyone) for rows in cohorts]
    return _ranked(dataset, parts, dataset.levels)


def _ranked(
    model: Dataset, parts: Sequence[_Part], levels: Mapping[int, tuple[str, ...]]
) -> Dataset:
    shape = model.n_features, sum(len(part.rows) for part in parts)

    def block(features: np.ndarray) -> np.ndarray:
        cells, ranks = np.full((2, len(features), shape[1]), np.nan)
        most_values = np.zeros(len(features), np.int64)
        for dataset, rows, places in parts:
            present = np.flatnonzero(places[features] >= 0)
            own = dataset.columns.decode(places[features[present]])
            for cell_row, feature in zip(own, features[present].tolist(), strict=True):
                if feature in levels:
                    codes = np.searchsorted(levels[feature], dataset.levels[places[feature]])
                    seen = ~np.isnan(cell_row)
                    cell_row[seen] = codes[cell_row[seen].astype(np.int64)]
            cells[np.ix_(present, rows)] = own
            ranks[np.ix_(present, rows)], n_values = _shares_below(own)
            most_values[present] = np.maximum(most_values[present], n_values)
        alike = (most_values <= _FEW_VALUES) & (_shares_below(cells)[1] == most_values)
        kept = alike | np.isin(features, list(levels))
        ranks[kept] = cells[kept]
        return ranks

    everyone = np.arange(model.n_features)
    columns = encode((block(everyone[part]) for part in block_slices(*shape)), *shape)
    return replace(model, columns=columns, levels=levels)


def _shares_below(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's share of smaller ones in its row, and each row's number of distinct values.

    Ties take their lowest rank, so that a count of 0 is alike however common it is in a cohort.
    """
    order = np.argsort(cells, axis=1)
    rising = np.take_along_axis(cells, order, axis=1)
    is_new = ~np.isnan(rising)
    observed = is_new.sum(axis=1, keepdims=True)
    is_new[:, 1:] &= rising[:, 1:] != rising[:, :-1]
    below = np.empty(cells.shape)
    firsts = np.maximum.accumulate(is_new * np.arange(cells.shape[1]), axis=1)
    np.put_along_axis(below, order, firsts, axis=1)
    return np.where(np.isnan(cells), np.nan, below / np.maximum(observed - 1, 1)), is_new.sum(
        axis=1
    )


def _joined_design(first: Dataset, second: Dataset) -> Design:
    """Each dataset's covariates are missing in the other's samples."""
    ours, theirs, sizes = first.design, second.design, [first.n_samples, second.n_samples]
    subjects = None
    if ours.subjects is not None or theirs.subjects is not None:
        own, other = (
            np.arange(size) if design.subjects is None else design.subjects
            for design, size in zip((ours, theirs), sizes, strict=True)
        )
        subjects = _codes(np.append(own, other + own.max() + 1))
    covariates = [
        replace(one, values=np.pad(one.values, padding, constant_values=np.nan))
        for design, padding in ((ours, (0, sizes[1])), (theirs, (sizes[0], 0)))
        for one in design.covariates
    ]
    which = Covariate(DATASET, "other", np.repeat([0.0, 1.0], sizes), (DISCOVERY, VALIDATION))
    return replace(
        ours,
        subjects=subjects,
        covariates=(*covariates, which),
        sample_ids=(),
        normalised=theirs.normalised if ours.normalised == "none" else ours.normalised,
    )


def _codes(subjects: np.ndarray) -> np.ndarray:
    return np.unique(subjects, return_inverse=True)[1].astype(np.int32)
