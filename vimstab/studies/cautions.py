"""What in a dataset can mislead any ranking made from it."""

import numpy as np
from scipy.special import chdtrc, xlogy

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices
from vimstab.errors import Notice

_FEW_SAMPLES = 5
_FAMILY_ERROR = 0.01
_NAMES_SHOWN = 10


def data_warnings(dataset: Dataset) -> list[Notice]:
    return [*_one_feature(dataset), *_rare_classes(dataset), *_uneven_missingness(dataset)]


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _one_feature(dataset: Dataset) -> list[Notice]:
    message = "One feature makes no ranking, so the stability indices are undefined."
    return [Notice("one_feature", message)] if dataset.n_features == 1 else []


def _rare_classes(dataset: Dataset) -> list[Notice]:
    counts = dataset.class_counts
    largest = max(counts.values(), default=0)
    rare = [
        f"'{name}' ({count} of {dataset.n_samples} samples)"
        for name, count in counts.items()
        if count < _FEW_SAMPLES or 20 * count < largest
    ]
    message = (
        f"{'A class is' if len(rare) == 1 else 'Some classes are'} rare: {_listed(rare)}. "
        "Features that mark only a rare class can score near 0 however well they mark it. "
        "Look at MDA by class; forest.balance gives each class an equal share of every bag."
    )
    return [Notice("rare_class", message)] if rare else []


def _uneven_missingness(dataset: Dataset) -> list[Notice]:
    """A G-test per feature: Pearson's χ² would raise alarms over one cell of a small class."""
    columns = dataset.columns
    gappy = np.flatnonzero((columns.missing > 0) & (columns.missing < dataset.n_samples))
    if not dataset.classes or not len(gappy):
        return []
    sizes = np.bincount(dataset.y)
    by_class = np.argsort(dataset.y, kind="stable")
    missing_code = columns.n_values
    p_values = np.empty(len(gappy))
    for block in block_slices(len(gappy), dataset.n_samples):
        features = gappy[block]
        absent = columns.codes[features][:, by_class] == missing_code[features, None]
        missing = np.add.reduceat(absent, np.cumsum(sizes) - sizes, axis=1, dtype=np.int64)
        rate = columns.missing[features, None] / dataset.n_samples
        terms = xlogy(missing, missing / (sizes * rate))
        terms += xlogy(sizes - missing, (sizes - missing) / (sizes * (1 - rate)))
        p_values[block] = chdtrc(len(sizes) - 1, np.maximum(2 * terms.sum(axis=1), 0))
    order = np.argsort(p_values, kind="stable")
    uneven = gappy[order[p_values[order] < _FAMILY_ERROR / len(gappy)]]
    message = (
        f"Cells are missing more often in some classes than in others for "
        f"{_listed([dataset.features[feature] for feature in uneven])}. They were filled with the "
        "median or the commonest level, which can hide such a feature or make it look important."
    )
    return [Notice("missingness_differs_by_class", message)] if len(uneven) else []
