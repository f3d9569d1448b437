"""A Dataset from arrays or data frames, by the same rules as from a file."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.labels import (
    Labels,
    first_seen_codes,
    labels_from_numbers,
    labels_from_texts,
)
from vimstab.datasets.outcome import Task
from vimstab.datasets.reading.columns.cell_text import MISSING, NUMBER, tidy
from vimstab.datasets.reading.columns.features import ColumnRules, Features
from vimstab.datasets.reading.columns.frames import Frame, as_frame, as_texts, frame_cells
from vimstab.errors import InputError
from vimstab.wording import counted, quoted


def dataset_from_arrays(
    X: Any,
    y: Any,
    *,
    task: Task | None = None,
    groups: Any = None,
    categorical: Iterable[str | int] | None = None,
    label_case: str | None = None,
) -> Dataset:
    """Every column of X becomes a feature; those of a bare array are named x0, x1 and so on.

    Text columns are categorical, as are those that `categorical` gives by name or position.
    Samples with no label are left out, with a warning.
    """
    if task not in (None, "classification", "regression"):
        raise InputError(f"`task` must be classification or regression, not {task!r}.")
    frame = as_frame(X)
    if task is None and str(getattr(y, "dtype", "")).lower().startswith(("categor", "enum")):
        task = "classification"
    samples, labels = _read_labels(_vector(y, "y", frame), task, label_case)
    names = frame.names or [f"x{at}" for at in range(len(frame.is_numeric))]
    rules = ColumnRules(
        categorical=_positions(categorical, names),
        typed_categorical=frame.categorical,
        numbers_can_identify=False,
    )

    def stray(word: str, column: int, sample: int) -> InputError:
        return InputError(
            f"X holds the text {quoted(word)} among numbers, at row {samples[sample]}, column "
            f"{quoted(names[column])}. Replace it with a number or NaN, or list the column in "
            "`categorical`."
        )

    features = Features(names, frame_cells(frame, samples), rules, stray)
    # Dropping it, as an upload does, would put the scores out of step with X's columns.
    for column, reason in features.identifiers.items():
        raise InputError(
            f"Column {quoted(names[column])} seems to identify samples ({reason}). "
            "Drop it from X, or list it in `categorical` if it is a feature."
        )
    codes = None if groups is None else _read_groups(_vector(groups, "groups", frame)[samples])
    return features.to_dataset(labels, codes, keep_order=frame.names is None)


def _vector(given: Any, name: str, frame: Frame) -> np.ndarray:
    vector = np.asarray(given)
    if vector.shape not in ((frame.n_samples,), (frame.n_samples, 1)):
        raise InputError(
            f"{name} must have one entry for each of the {frame.n_samples} rows of X, "
            f"but its shape is {vector.shape}."
        )
    return vector.ravel()


def _read_labels(
    y: np.ndarray, task: Task | None, label_case: str | None
) -> tuple[np.ndarray, Labels]:
    if y.dtype.kind in "iuf":
        samples = _labelled(~np.isnan(y))
        return samples, labels_from_numbers(y[samples].astype(np.float64), task)
    texts = [tidy(text) for text in as_texts(y)]
    samples = _labelled(np.array([text not in MISSING for text in texts], bool))
    texts = [texts[sample] for sample in samples.tolist()]
    numbers = np.array([float(text) if NUMBER.fullmatch(text) else np.nan for text in texts])
    return samples, labels_from_texts(texts, numbers, task, label_case)


def _labelled(has_label: np.ndarray) -> np.ndarray:
    samples = np.flatnonzero(has_label)
    if len(samples) < 2:
        raise InputError(f"The data has {counted(len(samples), 'sample')} with a label; too few.")
    if len(samples) < len(has_label):
        left_out = counted(len(has_label) - len(samples), "sample")
        warnings.warn(f"Left out {left_out} with no label.", stacklevel=5)
    return samples


def _read_groups(groups: np.ndarray) -> np.ndarray:
    names = [tidy(text) for text in as_texts(groups)]
    if not MISSING.isdisjoint(names):
        raise InputError("`groups` has a missing entry. Every sample needs a group.")
    return first_seen_codes(names)


def _positions(wanted: Iterable[str | int] | None, names: list[str]) -> list[int]:
    entries: list[Any] = (
        [wanted] if isinstance(wanted, str) else list(() if wanted is None else wanted)
    )
    if entries and all(isinstance(entry, bool | np.bool_) for entry in entries):
        entries = np.flatnonzero(entries).tolist()
    by_name = {name: at for at, name in enumerate(names)} if entries else {}
    positions = [by_name.get(entry, -1) if isinstance(entry, str) else entry for entry in entries]
    for entry, position in zip(entries, positions, strict=True):
        if not 0 <= position < len(names):
            raise InputError(f"`categorical` lists {entry!r}, which is not a column of X.")
    return [int(position) for position in positions]
