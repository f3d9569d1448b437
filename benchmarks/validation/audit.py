"""`audit` on pure noise, and its allowance for the forests' own noise on real data."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.validation.common import datasets, is_wide, print_table, study
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.dataset import Dataset

DRAWS = 10
LARGE_FOREST = 50_000


def noise(shape: str, seed: int) -> Dataset:
    rng = np.random.default_rng(seed)
    y, groups = np.arange(60) % 2, None
    X = rng.normal(size=(60, 1_000 if shape == "correlated genes" else 30))
    if shape == "correlated genes":
        X += np.repeat(rng.normal(size=(60, 20)), 50, axis=1)
    elif shape == "mixed levels":
        X[:, 3:] = rng.random((60, 27)) < rng.uniform(0.05, 0.5, 27)
    elif shape == "regression":
        y = rng.normal(size=60)
    elif shape == "three samples a subject":
        groups = np.arange(60) // 3
        X, y = X + 3 * rng.normal(size=(20, 30))[groups], groups % 2
    return dataset_from_arrays(X, y, groups=groups)


def on_noise() -> Iterator[list]:
    shapes = ["correlated genes", "mixed levels", "regression", "three samples a subject"]
    for number, shape in enumerate(shapes):
        seeds = range(number * DRAWS, (number + 1) * DRAWS)
        verdicts = [study(noise(shape, seed), "audit", seed).result.verdict for seed in seeds]
        trusting = sum(bool(verdict.trusted or verdict.trusted_blocks) for verdict in verdicts)
        yield [shape, DRAWS, trusting, sum(verdict.predicts for verdict in verdicts)]


def on_real_data(folder: Path) -> Iterator[list]:
    for name, dataset in datasets(folder):
        if not is_wide(dataset) or dataset.n_samples * dataset.n_features > 4e5:
            continue
        verdict = study(dataset, "audit", 0).result.verdict
        fields = {
            "subsamples": 10,
            "measures": [verdict.measure],
            "forest": {"ntree": LARGE_FOREST},
        }
        rows = study(dataset, "subsample", 0, **fields).result.stability
        large = next(row.mean for row in rows if (row.source, row.index) == ("data", "kuncheva"))
        yield [
            name,
            verdict.measure,
            len(verdict.trusted),
            verdict.data_stability,
            verdict.data_stability_without_forest_noise,
            large,
        ]


def main(folder: Path) -> None:
    print_table(["pure noise", "datasets", "anything trusted", "said to predict"], on_noise())
    header = ["dataset", "measure", "trusted", "data stability", "without forest noise"]
    print_table([*header, f"measured at {LARGE_FOREST:,} trees"], on_real_data(folder))
