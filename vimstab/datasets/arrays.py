"""A Dataset from arrays or data frames, by the same rules as from a file."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.design import Covariate, Design
from vimstab.datasets.events import MOST_STATUSES, censoring_ignored, check_task, survival_labels
from vimstab.datasets.labels import (
    Labels,
    first_seen_codes,
    labels_from_numbers,
    labels_from_texts,
)
from vimstab.datasets.outcome import Task
from vimstab.datasets.reading.columns.cell_text import MISSING, NUMBER, Markers, tidy
from vimstab.datasets.reading.columns.features import ColumnRules, Features
from vimstab.datasets.reading.columns.frames import Frame, as_frame, as_texts, frame_cells
from vimstab.datasets.reading.columns.stray_text import other_strays
from vimstab.errors import InputError
from vimstab.wording import counted, listed, quoted


def dataset_from_arrays(
    X: Any,
    y: Any,
    *,
    task: Task | None = None,
    event: Any = None,
    event_values: Iterable[Any] = (),
    groups: Any = None,
    covariates: Any = None,
    categorical: Iterable[str | int] | None = None,
    keep: Iterable[str | int] | None = None,
    label_case: str | None = None,
) -> Dataset:
    """Every column of X becomes a feature; those of a bare array are named x0, x1 and so on.

    Text columns are categorical, as are those that `categorical` gives by name or position.
    With `event`, y is follow-up times; it may also hold both, as scikit-survival's does.
    Samples with no label are left out, with a warning.
    """
    if task not in (None, *get_args(Task)):
        raise InputError(f"`task` must be one of {listed(get_args(Task))}, not {task!r}.", "task")
    frame = as_frame(X)
    if (
        event is None
        and len(fields := getattr(getattr(y, "dtype", None), "names", None) or ()) == 2
    ):
        status, time = sorted(fields, key=lambda field: y.dtype[field].kind != "b")
        y, event = y[time], y[status]
    check_task(task, event is not None)
    if task is None and _is_categorical(y):
        task = "classification"
    if event is None:
        samples, labels = _read_labels(_vector(y, "y", frame), task, label_case)
        if task is None and not labels.classes:
            _refuse_censored_times(str(getattr(y, "name", "") or ""), frame)
    else:
        samples, labels = _read_survival(y, event, event_values, frame)
    names = frame.names or [f"x{at}" for at in range(len(frame.is_numeric))]
    rules = ColumnRules(
        categorical=_positions(categorical, names, "categorical"),
        keep=_positions(keep, names, "keep"),
        typed_categorical=frame.categorical,
        numbers_can_identify=False,
    )

    def stray(word: str, column: int, sample: int, words: list[str]) -> InputError:
        return InputError(
            f"X holds the text {quoted(word)} among numbers, at row {samples[sample]}, column "
            f"{quoted(names[column])}. {other_strays(words)}Replace it with a number or NaN, or "
            "list the column in `categorical`.",
            "categorical",
        )

    features = Features(names, frame_cells(frame, samples), rules, stray)
    # Dropping it, as an upload does, would put the scores out of step with X's columns.
    for column, reason in features.identifiers.items():
        raise InputError(
            f"Column {quoted(names[column])} seems to identify samples ({reason}). "
            "Drop it from X, or list it in `categorical` if it is a feature."
        )
    codes = None if groups is None else _read_groups(_vector(groups, "groups", frame)[samples])
    design = Design(
        subjects=codes,
        grouped_by=None if groups is None else _name_of(groups),
        covariates=() if covariates is None else _read_covariates(covariates, frame, samples),
        kept=tuple(sorted(names[at] for at in rules.keep)),
    )
    if design.covariates and frame.names:
        adjusted = {one.name for one in design.covariates}
        for column in (at for at, name in enumerate(names) if name in adjusted):
            features.leave_out(column, "a covariate")
    return replace(features.to_dataset(labels, keep_order=frame.names is None), design=design)


def _name_of(vector: Any) -> str | None:
    name = getattr(vector, "name", None)
    return name if name and isinstance(name, str) else None


def _read_survival(
    y: Any, event: Any, event_values: Iterable[Any], frame: Frame
) -> tuple[np.ndarray, Labels]:
    times, statuses = (
        [tidy(text) for text in as_texts(_vector(given, name, frame))]
        for given, name in ((y, "y"), (event, "event"))
    )
    samples = _labelled(
        np.array([MISSING.isdisjoint(pair) for pair in zip(times, statuses, strict=True)])
    )
    times, statuses = ([texts[at] for at in samples.tolist()] for texts in (times, statuses))
    if unread := [text for text in dict.fromkeys(times) if not NUMBER.fullmatch(text)]:
        raise InputError(f"With `event`, y must be follow-up times, but it holds {listed(unread)}.")
    wanted = [str(value) for value in np.atleast_1d(np.array(event_values, object))]
    name = _name_of(event) or "event"
    return samples, survival_labels(np.array(times, float), statuses, name, wanted)


def _refuse_censored_times(label: str, frame: Frame) -> None:
    if not (label and frame.names):
        return
    from vimstab.datasets.reading.columns import design_names
    from vimstab.datasets.reading.names import as_words, fits, fitting

    if fits(design_names.TIMES, label):
        named = fitting(design_names.STATUSES, as_words(frame.names))[:50]
        columns = {frame.names[at]: frame.objects(np.array([at])) for at in named}
        statuses = [
            name for name in columns if 1 < len(set(as_texts(columns[name]))) <= MOST_STATUSES
        ]
        if statuses:
            raise censoring_ignored(label, statuses)


def _read_covariates(given: Any, frame: Frame, samples: np.ndarray) -> tuple[Covariate, ...]:
    """From a frame, a mapping of names to vectors, or one vector."""
    from vimstab.datasets.reading.columns.covariate_values import read_covariate
    from vimstab.datasets.reading.columns.numbers import NumberStyle

    if hasattr(given, "columns") or isinstance(given, Mapping):
        columns = {str(name): given[name] for name in getattr(given, "columns", given)}
    elif np.ndim(given) == 2:
        columns = {f"covariate {at + 1}": own for at, own in enumerate(np.asarray(given).T)}
    else:
        columns = {_name_of(given) or "covariate": given}
    covariates = []
    for name in sorted(columns, key=lambda name: (name.casefold(), name)):
        cells = _vector(columns[name], f"The covariate {quoted(name)}", frame)[samples]
        texts = [
            tidy(text) for text in as_texts(cells.astype(str) if cells.dtype.kind == "M" else cells)
        ]
        covariate = read_covariate(
            name, "asked", texts, NumberStyle(), Markers(), _is_categorical(columns[name])
        )
        if len(covariate.levels) > max(2, 0.9 * len(samples)):
            raise InputError(
                f"The covariate {quoted(name)} differs in nearly every sample, as an identifier "
                "does, so no two could be compared.",
                "covariates",
            )
        covariates.append(covariate)
    return tuple(covariates)


def _is_categorical(vector: Any) -> bool:
    return str(getattr(vector, "dtype", "")).lower().startswith(("categor", "enum"))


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


def _positions(wanted: Iterable[str | int] | None, names: list[str], option: str) -> list[int]:
    entries: list[Any] = (
        [wanted] if isinstance(wanted, str) else list(() if wanted is None else wanted)
    )
    if entries and all(isinstance(entry, bool | np.bool_) for entry in entries):
        entries = np.flatnonzero(entries).tolist()
    by_name = {name: at for at, name in enumerate(names)} if entries else {}
    positions = [by_name.get(entry, -1) if isinstance(entry, str) else entry for entry in entries]
    for entry, position in zip(entries, positions, strict=True):
        if not 0 <= position < len(names):
            raise InputError(f"`{option}` lists {entry!r}, which is not a column of X.", option)
    return [int(position) for position in positions]
