"""The rows, features and labels that one forest learns from, with no cell missing."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import Columns
from vimstab.datasets.outcome import Outcome
from vimstab.forest.filling import fill_missing
from vimstab.forest.response import Response, encode_response


@dataclass(frozen=True, eq=False)
class Training:
    """`columns`, `outcome` and `groups` cover all the dataset's rows; `rows` picks some."""

    #: Of the features in use only, as is `categorical`.
    columns: Columns
    categorical: np.ndarray
    rows: np.ndarray
    outcome: Outcome
    groups: np.ndarray | None
    n_filled: int
    #: Where the features in use stand in the dataset; None if they are all in use.
    features: np.ndarray | None
    #: In the dataset.
    n_features: int
    #: Rows that every tree predicts, and none learns from.
    held_out: np.ndarray

    @property
    def n_samples(self) -> int:
        return len(self.rows)

    @cached_property
    def response(self) -> Response:
        return encode_response(self.outcome, self.rows)

    @cached_property
    def spans(self) -> np.ndarray:
        """As `Data.spans`. Two levels can be split in one way only, as two numbers are."""
        spans = self.columns.n_values.astype(np.int32)
        return np.negative(spans, out=spans, where=self.categorical & (spans > 2))


# A study of shuffled labels asks for the same filled cells hundreds of times.
_filled_on_all_rows: WeakKeyDictionary[Dataset, tuple[Columns, int]] = WeakKeyDictionary()


def prepare(
    dataset: Dataset,
    rows: np.ndarray | None = None,
    outcome: Outcome | None = None,
    *,
    features: np.ndarray | None = None,
    held_out: np.ndarray | None = None,
) -> Training:
    """Train on some rows, on other labels (one for each row of the dataset), or on some features.

    `features` are rising positions, and the cost follows their number. By default `rows` are all
    but those `held_out`.
    """
    held_out = np.array(() if held_out is None else held_out, np.int64)
    is_whole = rows is None and features is None and not len(held_out)
    rows = _training_rows(dataset.n_samples, rows, held_out)
    if features is None:
        columns, categorical = dataset.columns, np.zeros(dataset.n_features, bool)
        categorical[list(dataset.levels)] = True
    else:
        features = np.asarray(features, np.int64)
        if not len(features) or features[0] < 0 or (features[1:] <= features[:-1]).any():
            raise ValueError("A forest's features must be one or more rising positions.")
        columns, categorical = dataset.columns.take(features), np.zeros(len(features), bool)
        if dataset.levels:
            categorical[:] = [feature in dataset.levels for feature in features.tolist()]
    filled = _filled_on_all_rows.get(dataset) if is_whole else None
    filled = filled or fill_missing(columns, categorical, rows)
    if is_whole:
        _filled_on_all_rows[dataset] = filled
    return Training(
        columns=filled[0],
        categorical=categorical,
        rows=rows,
        outcome=outcome or dataset.outcome,
        groups=dataset.design.subjects,
        n_filled=filled[1],
        features=features,
        n_features=dataset.n_features,
        held_out=held_out,
    )


def _training_rows(n_samples: int, rows: np.ndarray | None, held_out: np.ndarray) -> np.ndarray:
    is_free = np.ones(n_samples, bool)
    is_free[held_out] = False
    rows = np.flatnonzero(is_free) if rows is None else np.sort(rows).astype(np.int64)
    if is_free.sum() + len(held_out) != n_samples or not is_free[rows].all():
        raise ValueError("A held-out row must be listed once, and not be a training row.")
    return rows
