"""The last steps of every kind's summary."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from vimstab.datasets.checks import dataset_notices
from vimstab.datasets.dataset import Dataset
from vimstab.errors import Notice
from vimstab.pauses import with_pauses
from vimstab.studies.plan import Readoff
from vimstab.studies.result import OutOfBag, Summary
from vimstab.studies.spec import StudySpec
from vimstab.studies.summaries.feature_table import join_measures
from vimstab.studies.summaries.stability_table import StabilityTable


def build_summary(
    spec: StudySpec,
    dataset: Dataset,
    table: StabilityTable,
    features: Iterable[pl.DataFrame],
    scores: Sequence[Readoff],
    warnings: Sequence[Notice] = (),
    **fields: Any,
) -> Summary:
    """`features` holds each measure's rows; `fields` are the result's other fields."""
    result = spec.result_type(
        kind=spec.kind,
        warnings=[*dataset_notices(dataset), *table.warnings, *warnings],
        stability=table.rows,
        contrasts=table.contrasts,
        n_filled=dataset.n_missing,
        **fields,
    )
    return Summary(result, join_measures(features), table.pairs(), scores)


def out_of_bag(dataset: Dataset, runs: Sequence[Readoff]) -> OutOfBag:
    """The mean over forests that were asked for the output "oob"."""
    errors = np.array([run.scores.oob_error for run in with_pauses(runs)], np.float64)
    errors = errors[~np.isnan(errors)]
    error = float(errors.mean()) if len(errors) else None
    if not dataset.classes:
        return OutOfBag(error=error)
    return OutOfBag(
        error=error,
        accuracy=None if error is None else 1 - error,
        classes=list(dataset.classes),
        confusion=np.mean([run.scores.confusion for run in with_pauses(runs)], axis=0).tolist(),
    )


def mda_by_class(dataset: Dataset, runs: Sequence[Readoff]) -> dict[str, np.ndarray]:
    """Columns for the features table, from forests that were asked for "mda_by_class"."""
    mean = reduce(np.add, (run.scores.mda_by_class for run in with_pauses(runs))) / len(runs)
    return {f"mda_class_{name}": row for name, row in zip(dataset.classes, mean, strict=True)}
