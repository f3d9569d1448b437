"""A file to a Dataset."""

from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.errors import InputError, Notice


class Read(NamedTuple):
    dataset: Dataset
    reading: dict[str, Any]
    warnings: list[Notice]


def read_dataset(
    file: Path,
    options: ReadOptions,
    *,
    samples: Path | None = None,
    limits: ReadLimits = ReadLimits(),  # noqa: B008
) -> Read:
    try:
        frame = pl.read_csv(file.read_bytes(), infer_schema_length=None)
        if frame.width == 1:
            frame = pl.read_csv(file.read_bytes(), infer_schema_length=None, separator="\t")
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The file cannot be read: {error}") from None
    if options.label is None or options.label not in frame.columns:
        raise InputError(f"The file has no column {options.label!r} to use as the `label`.")
    named = [options.label, options.group, options.id_column, *options.ignore]
    dataset = dataset_from_arrays(
        frame.drop(name for name in named if name),
        frame[options.label],
        task=options.task,
        groups=frame[options.group] if options.group else None,
        categorical=options.categorical,
    )
    return Read(dataset, {"format": "delimited", "label": options.label}, [])
