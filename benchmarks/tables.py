"""The data that the forest's benchmarks run on, as a user would hold it in memory."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

Table = tuple[Any, Any]


def snps(n: int, p: int) -> Table:
    """Independent genotypes, of which five shift the risk."""
    rng = np.random.default_rng(1)
    X = np.empty((n, p), np.int8)
    frequencies = rng.uniform(0.05, 0.5, p).astype(np.float32)
    for row in X:
        row[:] = (rng.random((2, p), np.float32) < frequencies).sum(axis=0)
    risk = 0.5 * X[:, :5].sum(axis=1) + rng.logistic(size=n)
    return X, (risk > np.median(risk)).astype(int)


def tall(n: int, p: int) -> Table:
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, p))
    return X, (X[:, :5].sum(axis=1) + X[:, 5] * X[:, 6] + rng.logistic(size=n) > 0).astype(int)


def read_table(path: Path) -> Table:
    frame = pl.read_csv(path, infer_schema_length=None)
    X = frame.drop("class")
    numeric = all(dtype.is_numeric() for dtype in X.dtypes)
    return X.to_numpy() if numeric else X, frame["class"].to_numpy()


def tables(folder: Path) -> dict[str, Callable[[], Table]]:
    """Each NAME.csv.gz in the folder, with its label in `class`, then the simulations."""
    files = sorted(folder.glob("*.csv.gz"))
    return {path.name.removesuffix(".csv.gz"): partial(read_table, path) for path in files} | {
        "snp_200": partial(snps, 2000, 200),
        "snp_50000": partial(snps, 2000, 50_000),
        "tall": partial(tall, 100_000, 30),
    }
