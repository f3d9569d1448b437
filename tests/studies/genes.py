import numpy as np
import polars as pl

from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.studies.kinds import parse_spec
from vimstab.studies.runner import run


def genes(n=60, p=300, real=5, effect=2.0, seed=0):
    """Two classes that differ in the first `real` columns."""
    y = np.arange(n) % 2
    X = np.random.default_rng(seed).normal(size=(n, p))
    X[:, :real] += effect * y[:, None]
    return X, y


def study(data, kind, n_jobs=1, **fields):
    dataset = dataset_from_arrays(*data) if isinstance(data, tuple) else data
    spec = parse_spec({"kind": kind, "seed": 1, **fields})
    data = spec.study_data(dataset)
    return run(data, spec.resolve(data), n_jobs)


def feature_row(summary, feature, measure="mda"):
    mine = (pl.col("feature") == feature) & (pl.col("measure") == measure)
    return summary.features.row(by_predicate=mine, named=True)


def index_row(rows, measure="mda", index="kuncheva", **wanted):
    """The last row of that measure and index."""
    wanted |= {"measure": measure, "index": index}
    return [row for row in rows if all(getattr(row, k) == v for k, v in wanted.items())][-1]
