"""The data that the forest's benchmarks run on, as a user would hold it in memory."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

Table = tuple[Any, Any]
Tables = dict[str, Callable[[], Table]]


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


def expression(n: int, p: int) -> Table:
    """Log ratios to three decimals, and a number that five of them shift."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, p)).round(3)
    return X, X[:, :5].sum(axis=1) + rng.normal(size=n)


def follow_up(n: int, p: int) -> Table:
    """Times in days, a third of them censored, whose hazard five features shift."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, p))
    ends, losses = rng.exponential(np.exp(-0.5 * X[:, :5].sum(axis=1))), rng.exponential(2, n)
    return X, _survival(np.ceil(365 * np.minimum(ends, losses)), ends < losses)


def _survival(times: np.ndarray, events: np.ndarray) -> np.ndarray:
    return np.rec.fromarrays([events.astype(bool), times.astype(float)], names="event,time")


def read_survival(path: Path) -> Table:
    frame = pl.read_csv(path, infer_schema_length=None)
    X = frame.drop("time", "event").to_numpy()
    return X, _survival(frame["time"].to_numpy(), frame["event"].to_numpy())


def read_table(path: Path) -> Table:
    frame = pl.read_csv(path, infer_schema_length=None)
    X = frame.drop("class")
    numeric = all(dtype.is_numeric() for dtype in X.dtypes)
    return X.to_numpy() if numeric else X, frame["class"].to_numpy()


def files(folder: Path, read: Callable[[Path], Table]) -> Tables:
    paths = sorted(folder.glob("*.csv.gz"))
    return {path.name.removesuffix(".csv.gz"): partial(read, path) for path in paths}


def tables(folder: Path) -> Tables:
    """Each NAME.csv.gz in the folder, with its label in `class`, then the simulations."""
    return files(folder, read_table) | {
        "snp_200": partial(snps, 2000, 200),
        "snp_50000": partial(snps, 2000, 50_000),
        "tall": partial(tall, 100_000, 30),
        "wide_regression": partial(expression, 240, 7399),
    }
