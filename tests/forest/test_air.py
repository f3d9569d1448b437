"""The actual impurity reduction of Nembrini et al. 2018."""

import io
import subprocess

import numpy as np
import polars as pl
import pytest

import vimstab
from tests.forest.grown import cells_of, make_dataset
from tests.r import rscript_with
from vimstab.forest import Scores, Streams, derive_key, grow, prepare, resolve_params


def unequal_nulls(seed, n=150):
    """One real binary feature, then nulls with ever more values."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.integers(span, size=n) for span in (2, 2, 4, 20, 10_000)])
    return X, np.where(rng.random(n) < 0.3 + 0.4 * X[:, 0], "case", "control")


def test_air_is_mdg_less_that_of_shadows_added_by_hand():
    dataset, streams = make_dataset(*unequal_nulls(0), categorical=[2]), Streams.derive(1)
    params = resolve_params(dataset, outputs={"air"})
    air = Scores(grow(prepare(dataset), params, streams, 0, 50)).measure("air")
    own = Streams(*(derive_key(key, "air") for key in streams))
    X, donors = cells_of(dataset), np.random.default_rng(own.permutation).permutation(150)
    doubled = make_dataset(np.hstack([X, X[donors]]), dataset.y, categorical=[2, 7])
    params = resolve_params(doubled, mtry=params.mtry)
    mdg = Scores(grow(prepare(doubled), params, own, 0, 50)).measure("mdg")
    assert air == pytest.approx(mdg[:5] - mdg[5:])


def test_air_does_not_favour_features_with_many_values():
    runs = [vimstab.importance(*unequal_nulls(s), 50, seed=s, measures=["air"]) for s in range(60)]
    air, mdg = np.array([run.air for run in runs]), np.array([run.mdg for run in runs])
    assert mdg.mean(axis=0).argmax() == 4
    assert air.mean(axis=0).argmax() == 0
    assert (np.abs(air.mean(axis=0)) < 3.5 * air.std(axis=0) / np.sqrt(60))[1:].all()


RANGER = """
d <- read.csv("stdin", stringsAsFactors = TRUE)
one <- function(seed) ranger::ranger(
  y ~ ., d, num.trees = 100, importance = "impurity_corrected", seed = seed * 1000003,
  num.threads = 1)$variable.importance
write.csv(t(sapply(1:100, one)), row.names = FALSE)
"""


def test_air_cannot_be_told_from_rangers():
    rscript = rscript_with("ranger")
    X, y = unequal_nulls(1, n=300)
    table = pl.DataFrame(X).with_columns(y=y).write_csv()
    printed = subprocess.check_output([rscript, "-e", RANGER], input=table, text=True)
    theirs = pl.read_csv(io.StringIO(printed)).to_numpy()
    ours = np.array(
        [vimstab.importance(X, y, 100, seed=s, measures=["air"]).air for s in range(100)]
    )
    error = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / 100)
    assert (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 4 * error).all()
