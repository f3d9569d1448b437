"""The steps from a dataset as it was read to the one that a study grows its forests on."""

import math
from dataclasses import replace

import numpy as np

from vimstab.datasets.adjustment.centring import adjusted
from vimstab.datasets.adjustment.replicates import LIKENESS, grouped_by_likeness
from vimstab.datasets.adjustment.rewriting import rewritten
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.label_copies import label_copies
from vimstab.datasets.outcome import Numbers

#: The variance of a score holds the label's fourth power, which must stay a finite number.
_WIDEST_RANGE = 1e30


def with_workable_label(dataset: Dataset) -> Dataset:
    outcome = dataset.outcome
    if not isinstance(outcome, Numbers):
        return dataset
    half_range = outcome.values.max() / 2 - outcome.values.min() / 2
    if 1 / _WIDEST_RANGE <= half_range <= _WIDEST_RANGE or half_range == 0:
        return dataset
    unit = 10.0 ** math.floor(math.log10(half_range))
    return replace(dataset, outcome=Numbers(outcome.values / unit, unit=unit))


def without_label_copies(dataset: Dataset) -> Dataset:
    """A copy keeps its place among the features, as a constant."""
    copies = label_copies(dataset)
    if not copies:
        return dataset
    chosen = np.isin(dataset.features, copies)
    blanked = rewritten(dataset, chosen, lambda at: np.zeros((len(at), dataset.n_samples)))
    named = (*dataset.design.label_copies, *copies)
    return replace(blanked, design=replace(dataset.design, label_copies=named))


def with_replicates_grouped(dataset: Dataset) -> Dataset:
    if dataset.design.subjects is not None:
        return dataset
    # Adjusted, so that a small batch is not taken for one subject.
    subjects = grouped_by_likeness(adjusted(dataset))
    if subjects is None:
        return dataset
    design = replace(dataset.design, subjects=subjects, grouped_by=LIKENESS)
    return replace(dataset, design=design)
