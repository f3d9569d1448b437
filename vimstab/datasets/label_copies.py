"""Features that only recode the label."""

import math
import re

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices
from vimstab.datasets.outcome import Survival

LABEL_WORDS = (
    "(.*[^a-z])?(class|label|group|status|case|control|outcome|diagnosis|dx|pheno|phenotype|"
    "disease|treatment|treated|response|responder|condition|target|event|code|coded|copy|y)"
    "([^a-z].*)?"
)
_NAMED_AS_LABEL = re.compile(LABEL_WORDS, re.IGNORECASE)
_NAMED_AS_VARIANT = re.compile(r"rs\d+.*|(chr)?(\d+|[XY])[:_]\d+.*|snp[-_ ]?\d+.*", re.IGNORECASE)
_GENOTYPE = re.compile(r"[ACGT][/| ]?[ACGT]|\d[/|]\d|[Aa]/?[Aa]|[AB]/?[AB]")
_MOST_VALUES = 30
#: The chance of taking any unrelated feature for a copy.
_CHANCE = 0.01
_FEWEST_MARKERS = 10
_FEWEST_RESCALED = 10


def label_copies(dataset: Dataset) -> tuple[str, ...]:
    """Few-valued features that map one to one onto the label, beyond what chance allows.

    A genotype or a measurement that separates the classes is a finding, not a copy. Nor is a
    feature in `design.kept` one. In survival, a copy of the status counts too.
    """
    outcome = dataset.outcome
    targets = [outcome.values, outcome.events] if isinstance(outcome, Survival) else [dataset.y]
    found = {at for target in targets for at in _copies_of(dataset, target)}
    names = (dataset.features[at] for at in sorted(found))
    return tuple(name for name in names if name not in dataset.design.kept)


def is_one_to_one(values: np.ndarray, y: np.ndarray) -> bool:
    """Among the samples whose value is not NaN."""
    known = ~np.isnan(values)
    own, labels = (np.unique(x[known], return_inverse=True)[1] for x in (values, y))
    if not known.any():
        return False
    return bool(own.max() == labels.max() == len(np.unique(own * len(y) + labels)) - 1 > 0)


def _copies_of(dataset: Dataset, target: np.ndarray) -> list[int]:
    distinct, codes = np.unique(target, return_inverse=True)
    alike = np.flatnonzero(dataset.columns.n_values == len(distinct))
    if len(distinct) > min(_MOST_VALUES, len(target) / 2) and not dataset.classes:
        return _rescalings(dataset, alike, target) if len(distinct) >= _FEWEST_RESCALED else []
    candidates = _no_genotypes(dataset, alike)
    found = []
    for part in block_slices(len(candidates), dataset.n_samples):
        cells = dataset.columns.decode(candidates[part])
        # Within a class, a copy's smallest and largest values are equal.
        flat = np.ones(len(cells), bool)
        for code in range(len(distinct)):
            own = cells[:, codes == code]
            flat &= np.fmin.reduce(own, axis=1) == np.fmax.reduce(own, axis=1)
        for at in np.flatnonzero(flat):
            log_chance = _log_chance(codes[~np.isnan(cells[at])]) + math.log(len(alike))
            if log_chance < math.log(_CHANCE):
                found.append(int(candidates[part][at]))
    return found


def _log_chance(codes: np.ndarray) -> float:
    """That shuffled values fall one to a class. Classes of one size may swap theirs."""
    sizes = np.bincount(codes)
    swaps = np.unique(sizes, return_counts=True)[1]
    return sum(math.lgamma(n + 1) for n in [*sizes, *swaps]) - math.lgamma(len(codes) + 1)


def _rescalings(dataset: Dataset, candidates: np.ndarray, target: np.ndarray) -> list[int]:
    """A measured label in another unit. No instrument follows it to the last digit."""

    def standard(cells: np.ndarray) -> np.ndarray:
        cells = cells / np.abs(cells).max(axis=-1, keepdims=True)
        centred = cells - cells.mean(axis=-1, keepdims=True)
        return centred / np.linalg.norm(centred, axis=-1, keepdims=True)

    found = []
    for part in block_slices(len(candidates), dataset.n_samples):
        likeness = np.abs(standard(dataset.columns.decode(candidates[part])) @ standard(target))
        found += candidates[part][likeness > 1 - 1e-9].tolist()
    return found


def _no_genotypes(dataset: Dataset, candidates: np.ndarray) -> np.ndarray:
    """Genotypes show by their names or levels, or by being one of many features of 0, 1 and 2."""
    columns = dataset.columns
    few = np.flatnonzero((columns.n_values > 0) & (columns.n_values <= 3))
    is_marker = np.zeros(dataset.n_features, bool)
    ends = columns.values[columns.offsets[few]], columns.values[columns.offsets[few + 1] - 1]
    is_marker[few] = np.isin(ends, (0, 1, 2)).all(axis=0)
    is_marker[list(dataset.levels)] = False
    markers = [dataset.features[at] for at in np.flatnonzero(is_marker)[:1000]]
    are_many = is_marker.sum() >= max(_FEWEST_MARKERS, dataset.n_features / 2)
    are_numbered = sum(map(_has_digit, markers)) >= 0.9 * len(markers)

    def is_genotype(at: int) -> bool:
        name = dataset.features[at]
        if _NAMED_AS_VARIANT.fullmatch(name):
            return True
        if at in dataset.levels:
            return all(map(_GENOTYPE.fullmatch, dataset.levels[at]))
        stands_out = _NAMED_AS_LABEL.fullmatch(name) or (are_numbered and not _has_digit(name))
        return bool(are_many and is_marker[at] and not stands_out)

    return np.array([at for at in candidates.tolist() if not is_genotype(at)], int)


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))
