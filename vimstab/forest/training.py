"""The rows and labels that one forest learns from, with no cell missing."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import Columns
from vimstab.datasets.outcome import Outcome
from vimstab.forest.filling import fill_missing


@dataclass(frozen=True, eq=False)
class Training:
    """`columns`, `outcome` and `groups` cover all the dataset's rows; `rows` picks some."""

    columns: Columns
    categorical: np.ndarray
    rows: np.ndarray
    outcome: Outcome
    groups: np.ndarray | None
    n_filled: int

    @property
    def n_samples(self) -> int:
        return len(self.rows)


# A study of shuffled labels asks for the same filled cells hundreds of times.
_filled_on_all_rows: WeakKeyDictionary[Dataset, tuple[Columns, int]] = WeakKeyDictionary()


def prepare(
    dataset: Dataset, rows: np.ndarray | None = None, outcome: Outcome | None = None
) -> Training:
    """Train on some of the rows, or on other labels (one for each row of the dataset)."""
    categorical = np.zeros(dataset.n_features, bool)
    categorical[list(dataset.levels)] = True
    if rows is None:
        rows = np.arange(dataset.n_samples)
        if dataset not in _filled_on_all_rows:
            _filled_on_all_rows[dataset] = fill_missing(dataset.columns, categorical, rows)
        columns, n_filled = _filled_on_all_rows[dataset]
    else:
        rows = np.sort(rows).astype(np.int64)
        columns, n_filled = fill_missing(dataset.columns, categorical, rows)
    outcome = outcome or dataset.outcome
    return Training(columns, categorical, rows, outcome, dataset.design.subjects, n_filled)
