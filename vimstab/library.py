"""The Python interface: one forest's scores, or a whole study, from arrays or data frames."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from vimstab.data_file import Data
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.outcome import Task
from vimstab.errors import InputError
from vimstab.forest import (
    MAX_TREES,
    ForestParams,
    Measure,
    Output,
    Scores,
    Streams,
    Sums,
    grow,
    merge,
    new_seed,
    prepare,
    resolve_params,
)

if TYPE_CHECKING:
    import polars as pl

    from vimstab.report.study import FinishedStudy


@dataclass(frozen=True, eq=False)
class Importance:
    """One forest's scores, in X's column order. Measures that were not asked for are None."""

    features: tuple[str, ...]
    mda: np.ndarray
    mda_scaled: np.ndarray
    mdg: np.ndarray
    mda_per_use: np.ndarray
    #: None unless the label names classes.
    mda_balanced: np.ndarray | None
    mda_conditional: np.ndarray | None
    air: np.ndarray | None
    #: Empty for regression and survival, as are the two arrays after it.
    classes: tuple[str, ...]
    #: A row for each class.
    mda_by_class: np.ndarray
    #: Out-of-bag counts, by true class and then by predicted class.
    confusion: np.ndarray
    #: The share misclassified, the mean squared error, or 1 less the concordance.
    oob_error: float
    #: Harrell's C, out of bag. None unless the label is a follow-up time.
    concordance: float | None
    #: Out of bag, for each sample: the classes' shares of the votes, a mean, or a risk.
    predictions: np.ndarray
    n_filled: int
    seed: int


def importance(
    X: Any,
    y: Any = None,
    ntree: int = 500,
    mtry: int | str = "def",
    seed: int | None = None,
    n_jobs: int = 1,
    *,
    nodesize: int | None = None,
    replace: bool = True,
    balance: bool = False,
    measures: Iterable[Measure] = (),
    event: Any = None,
    event_values: Iterable[Any] | None = None,
    groups: Any = None,
    task: Task | None = None,
    categorical: Iterable[str | int] | None = None,
    label_case: str | None = None,
) -> Importance:
    """Grow one forest: the first run of an `intrinsic` study with this seed.

    `measures` adds "mda_conditional" or "air", which cost extra. `n_jobs=-1` uses every core.
    """
    ntree = _whole_number("ntree", ntree, 1, MAX_TREES)
    seed = new_seed() if seed is None else _whole_number("seed", seed, 0, 2**53 - 1)
    outputs: set[Output] = {"mda", "oob", "mda_by_class", *_known(measures)}
    dataset, _ = _dataset(
        X,
        y,
        event=event,
        event_values=event_values,
        groups=groups,
        task=task,
        categorical=categorical,
        label_case=label_case,
    )
    outputs.update(["mda_balanced"] if dataset.classes else [])
    params = resolve_params(dataset, mtry, nodesize, replace, balance, outputs)
    sums, n_filled = _grow(dataset, params, Streams.derive(seed, 1), ntree, _threads(n_jobs))
    scores, order = Scores(sums), np.argsort(dataset.source_positions)
    return Importance(
        features=tuple(np.array(dataset.features, object)[order].tolist()),
        mda=scores.measure("mda")[order],
        mda_scaled=scores.measure("mda_scaled")[order],
        mdg=scores.measure("mdg")[order],
        mda_per_use=scores.measure("mda_per_use")[order],
        mda_balanced=scores.measure("mda_balanced")[order] if dataset.classes else None,
        mda_conditional=(
            scores.measure("mda_conditional")[order] if "mda_conditional" in outputs else None
        ),
        air=scores.measure("air")[order] if "air" in outputs else None,
        classes=dataset.classes,
        mda_by_class=scores.mda_by_class[:, order],
        confusion=scores.confusion,
        oob_error=scores.oob_error,
        concordance=scores.concordance if dataset.outcome.task == "survival" else None,
        predictions=scores.predictions,
        n_filled=n_filled,
        seed=seed,
    )


def _grow(
    dataset: Dataset, params: ForestParams, streams: Streams, ntree: int, threads: int
) -> tuple[Sums, int]:
    training = prepare(dataset)
    if threads == 1:  # which spares a quarter of a second of imports
        return grow(training, params, streams, 0, ntree), training.n_filled
    from vimstab.studies.runner import in_threads

    def grow_part(trees: tuple[int, int], on_trees: Callable[[int], None]) -> Sums:
        return grow(training, params, streams, *trees, on_trees)

    parts = pairwise(sorted({ntree * part // threads for part in range(threads + 1)}))
    return merge(in_threads(grow_part, parts, threads)), training.n_filled


class Study(Mapping[str, Any]):
    """A finished study. As a mapping it is the result that the service gives."""

    def __init__(self, finished: FinishedStudy) -> None:
        self._finished = finished
        self.result: dict[str, Any] = finished.documents.result
        #: With the seed and every default filled in.
        self.spec: dict[str, Any] = finished.documents.spec
        self.provenance: dict[str, Any] = finished.provenance.as_json()
        #: A row for each feature and measure, best first.
        self.features: pl.DataFrame = finished.features
        self.pairs: pl.DataFrame = finished.pairs

    def __getitem__(self, field: str) -> Any:
        return self.result[field]

    def __iter__(self) -> Iterator[str]:
        return iter(self.result)

    def __len__(self) -> int:
        return len(self.result)

    def __repr__(self) -> str:
        return f"<Study {self['kind']}, seed {self.spec['seed']}: {', '.join(self)}>"

    def write(self, folder: str | os.PathLike[str], overwrite: bool = False) -> list[Path]:
        """Write the report, its figures and the tables into a folder."""
        from vimstab.report.exports.folder import write_folder

        return write_folder(self._finished, Path(folder), overwrite)


def run_study(
    X: Any,
    y: Any = None,
    spec: Mapping[str, Any] | None = None,
    n_jobs: int = 1,
    *,
    event: Any = None,
    event_values: Iterable[Any] | None = None,
    groups: Any = None,
    covariates: Any = None,
    validation: Any = None,
    task: Task | None = None,
    categorical: Iterable[str | int] | None = None,
    keep: Iterable[str | int] | None = None,
    label_case: str | None = None,
) -> Study:
    """Run a study spec in this process, with the same numbers as the service gives.

    `validation` is a second cohort: `(X, y)`, `(X, y, event)`, or what `read` returns.
    """
    from vimstab.in_process import run_locally
    from vimstab.studies.kinds import parse_spec

    if isinstance(X, Data) and isinstance(y, Mapping) and spec is None:
        y, spec = None, y
    parsed = parse_spec(
        {"kind": "audit" if validation is None else "validation"} if spec is None else dict(spec)
    )
    alike = {"event_values": event_values, "categorical": categorical, "label_case": label_case}
    dataset, origin = _dataset(
        X, y, event=event, groups=groups, covariates=covariates, task=task, keep=keep, **alike
    )
    second, second_origin = None, None
    if isinstance(validation, Data):
        second, second_origin = validation.dataset, validation.origin
    elif isinstance(validation, tuple | list) and len(validation) in (2, 3):
        other_X, other_y, other_event = (*validation, None)[:3]
        second, _ = _dataset(
            other_X, other_y, event=other_event, task=dataset.outcome.task, **alike
        )
    elif validation is not None:
        raise InputError("`validation` must be (X, y), (X, y, event) or what `read` returns.")
    threads = _threads(n_jobs)
    return Study(run_locally(dataset, parsed, threads, None, origin, second, second_origin))


def _dataset(X: Any, y: Any, **keywords: Any) -> tuple[Dataset, dict[str, Any] | None]:
    """With where it came from, if that was a file."""
    given = {name: value for name, value in keywords.items() if value is not None}
    if not isinstance(X, Data):
        if y is None:
            raise InputError("`y` is needed, unless X is what `vimstab.read` returns.")
        return dataset_from_arrays(X, y, **given), None
    if y is not None or given:
        raise InputError(
            f"`{next(iter(given), 'y')}` does not apply to a file that has been read. Name the "
            "label and any other column in `vimstab.read`, and pass the rest by keyword."
        )
    return X.dataset, X.origin


def _whole_number(name: str, value: Any, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} is {value!r}, but must be a whole number from {least} to {most}.")
    return int(value)


def _threads(n_jobs: int) -> int:
    if n_jobs != -1:
        return _whole_number("n_jobs", n_jobs, 1, 1024)
    from joblib import cpu_count  # heeds a container's limit

    return int(cpu_count())


def _known(measures: Iterable[Measure]) -> list[Measure]:
    measures = list(measures)
    for measure in set(measures).difference(get_args(Measure)):
        raise InputError(f"{measure!r} is not one of the measures: {', '.join(get_args(Measure))}.")
    return measures
