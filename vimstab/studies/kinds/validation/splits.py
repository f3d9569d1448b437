"""Which samples discover, which validate, and on which features."""

from typing import NamedTuple

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.design import Covariate
from vimstab.datasets.encoding import block_slices
from vimstab.datasets.ranks import is_missing
from vimstab.errors import InputError
from vimstab.studies.designs.sufficiency import shortfall
from vimstab.studies.kinds.validation.joining import DATASET, VALIDATION
from vimstab.studies.kinds.validation.matching import match_names
from vimstab.wording import listed, quoted

_MOST_COHORTS = 50


class Split(NamedTuple):
    name: str
    discovery: np.ndarray
    validation: np.ndarray
    #: Those that were measured on both sides.
    features: np.ndarray


def find_covariate(dataset: Dataset, name: str) -> Covariate:
    covariates = dataset.design.covariates
    (at,) = match_names([name], [one.name for one in covariates])
    if at < 0:
        known = f"has {listed(one.name for one in covariates)}" if covariates else "has none"
        raise InputError(
            f"cohort is {quoted(name)}, which is not a covariate: the dataset {known}. Read or "
            "upload it again with that column in `covariates`."
        )
    return covariates[at]


def cohort_rows(covariate: Covariate) -> dict[str, np.ndarray]:
    """By name. Samples whose cohort is missing are in none."""
    codes = np.unique(covariate.values[~np.isnan(covariate.values)])
    if not 2 <= len(codes) <= _MOST_COHORTS:
        raise InputError(
            f"cohort must name 2 to {_MOST_COHORTS} cohorts, and {quoted(covariate.name)} has "
            f"{len(codes):,}."
        )
    names = [covariate.levels[int(code)] if covariate.levels else f"{code:.15g}" for code in codes]
    return {
        name: np.flatnonzero(covariate.values == code)
        for name, code in zip(names, codes, strict=True)
    }


def find_splits(dataset: Dataset, cohort: str | None) -> tuple[list[Split], list[str]]:
    """The cohorts that can be left out, and why others cannot. No `cohort` means two datasets."""
    cohorts = cohort_rows(find_covariate(dataset, cohort or DATASET))
    if cohort is None:
        cohorts = {VALIDATION: cohorts[VALIDATION]}
    everyone, subjects = np.arange(dataset.n_samples), dataset.design.subjects
    subjects = everyone if subjects is None else subjects
    splits, reasons = [], []
    for name, rows in cohorts.items():
        # A subject who is in the cohort is left out wherever else they are.
        others = np.flatnonzero(~np.isin(subjects, subjects[rows]))
        own, rest = f"The cohort {quoted(name)}", f"Without {quoted(name)}, the data"
        if cohort is None:
            own, rest = "The validation dataset", "The first dataset"
        features = np.flatnonzero(_measured(dataset, rows) & _measured(dataset, others))
        if lacking := shortfall(dataset, 10, 3, rows):
            reasons.append(f"{own} needs {lacking}.")
        elif lacking := shortfall(dataset, 10, 3, others):
            reasons.append(f"{rest} needs {lacking}.")
        elif len(features) < 2:
            reasons.append(f"{own} has values for fewer than two of the others' features.")
        else:
            splits.append(Split(name, others, rows, features))
    return splits, reasons


def _measured(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    measured = dataset.columns.missing < len(rows)
    doubtful = np.flatnonzero(~measured)
    for part in block_slices(len(doubtful), dataset.n_samples):
        measured[doubtful[part]] = ~is_missing(dataset.columns, doubtful[part])[:, rows].all(axis=1)
    return measured
