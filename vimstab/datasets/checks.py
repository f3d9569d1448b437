"""Warnings about a dataset that hold however it was made."""

import numpy as np
from scipy.special import gammaln

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices
from vimstab.datasets.outcome import Numbers
from vimstab.errors import Notice
from vimstab.false_discoveries import benjamini_hochberg
from vimstab.wording import counted, listed, quoted

_RARE_SIZE = 5
_RARE_SHARE = 1 / 20  # of the largest class
_FALSE_DISCOVERY_RATE = 0.05


def dataset_notices(dataset: Dataset) -> list[Notice]:
    return rare_class_notices(dataset) + missingness_notices(dataset) + _unit_notices(dataset)


def _unit_notices(dataset: Dataset) -> list[Notice]:
    outcome = dataset.outcome
    if not isinstance(outcome, Numbers) or outcome.unit == 1:
        return []
    message = f"Scores and errors are for the label in units of {outcome.unit:g}. No rank changes."
    return [Notice("label_rescaled", message)]


def rare_class_notices(dataset: Dataset) -> list[Notice]:
    largest = max(dataset.class_counts.values(), default=0)
    rare = [
        f"{quoted(name)} has {counted(count, 'sample')}"
        for name, count in dataset.class_counts.items()
        if count < max(_RARE_SIZE, _RARE_SHARE * largest)
    ]
    if not rare:
        return []
    more = f", and {len(rare) - 10} more classes are as rare" if len(rare) > 10 else ""
    message = (
        f"Class {'; class '.join(rare[:10])}{more}. Trees seldom both learn from and test on so "
        "few, so features that mark a rare class may score near 0. In a study, `forest.balance` "
        "draws every class equally."
    )
    return [Notice("rare_class", message)]


def missingness_notices(dataset: Dataset) -> list[Notice]:
    """Fisher's exact test of each class against the rest, with Benjamini-Hochberg over features."""
    missing = dataset.columns.missing
    features = np.flatnonzero((missing > 0) & (missing < dataset.n_samples))
    if not dataset.classes or not len(features):
        return []
    p_values = _missingness_p_values(dataset, features)
    order = np.argsort(p_values, kind="stable")
    flagged = features[order[benjamini_hochberg(p_values[order]) <= _FALSE_DISCOVERY_RATE]]
    if not len(flagged):
        return []
    message = (
        f"Missing values are more common in some classes than in others for "
        f"{counted(len(flagged), 'feature')}: {listed(dataset.features[at] for at in flagged)}. "
        "Filling them in may hide a real difference or make a false one. If they mean below the "
        "detection limit, read them with `below_limit`."
    )
    return [Notice("missingness_differs_by_class", message)]


def _missingness_p_values(dataset: Dataset, features: np.ndarray) -> np.ndarray:
    columns, n_samples, n_classes = dataset.columns, dataset.n_samples, len(dataset.classes)
    n_values, sizes = columns.n_values, np.bincount(dataset.y)
    counts = np.empty((len(features), n_classes), np.int64)
    for part in block_slices(len(features), n_samples):
        at, samples = np.nonzero(columns.codes[features[part]] == n_values[features[part], None])
        cells = at * n_classes + dataset.y[samples]
        counts[part] = np.bincount(cells, minlength=counts[part].size).reshape(-1, n_classes)

    totals, smallest = columns.missing[features], np.ones(len(features))
    log_factorial = gammaln(np.arange(1, n_samples + 2))
    for total in np.unique(totals).tolist():
        alike = np.flatnonzero(totals == total)
        for label, size in enumerate(sizes.tolist()):
            low, rest = max(0, total + size - n_samples), n_samples - size
            inside = np.arange(low, min(total, size) + 1)
            cells = np.array([inside, size - inside, total - inside, rest - total + inside])
            log_weights = -log_factorial[cells].sum(axis=0)
            weights = np.exp(log_weights - log_weights.max())
            at_least = np.cumsum(weights[::-1])[::-1] / weights.sum()
            smallest[alike] = np.minimum(smallest[alike], at_least[counts[alike, label] - low])
    return np.minimum(smallest * n_classes, 1)
