"""Datasets, studies and tables for the checks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from vimstab.datasets.dataset import Dataset, build_dataset
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.read import read_dataset
from vimstab.studies.designs.sampling import Sampler
from vimstab.studies.designs.shuffles import LabelShuffles
from vimstab.studies.kinds import parse_spec
from vimstab.studies.result import Summary
from vimstab.studies.runner import run

#: Significance rests mostly on the rank tests, so small forests save time and change little.
QUICK = {"runs": 2, "subsamples": 2, "forest": {"ntree": 400}, "measures": ["mda"]}


def datasets(folder: Path) -> Iterator[tuple[str, Dataset]]:
    for file in sorted(folder.glob("*.csv.gz")):
        yield (
            file.name.removesuffix(".csv.gz"),
            read_dataset(file, ReadOptions(label="class")).dataset,
        )


def is_wide(dataset: Dataset) -> bool:
    """Gene expression, spectra and the like."""
    return dataset.n_features >= 10 * dataset.n_samples


def half(dataset: Dataset) -> Dataset:
    rows = Sampler(dataset).subsample(0.5, 1)
    cells = dataset.columns.decode(np.arange(dataset.n_features))[:, rows]
    return build_dataset(dataset.features, [cells], dataset.y[rows], dataset.classes)


def shuffled(dataset: Dataset, seed: int) -> Dataset:
    return replace(dataset, outcome=LabelShuffles(dataset, seed).outcome(0))


def study(dataset: Dataset, kind: str, seed: int, **fields: Any) -> Summary:
    spec = parse_spec({"kind": kind, "seed": seed, **fields})
    data = spec.study_data(dataset)
    return run(data, spec.resolve(data))


def rows_of(summary: Summary, measure: str) -> pl.DataFrame:
    return summary.features.filter(pl.col("measure") == measure)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
