"""Twenty forests of ours against twenty of R's randomForest, on the same public data."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import t as student

import vimstab

RUNS, NTREE = 20, 500
MEASURES = ["mda", "mda_scaled", "mdg"]
NUMERIC = ["asthma_snp", "colon", "glass", "ionosphere", "sonar", "srbct", "vehicle", "yeast"]


def both(shared, name):
    """Our runs and R's, as a matrix for each measure, and the out-of-bag errors."""
    data = pl.read_csv(shared / "data" / f"{name}.csv.gz", infer_schema_length=None)
    table = pl.read_csv(shared / "reference" / f"{name}.csv.gz", infer_schema_length=None)
    X, y = data.drop("class"), data["class"]
    assert table["feature"].to_list() == X.columns * RUNS
    runs = [vimstab.importance(X, y, NTREE, seed=seed) for seed in range(RUNS)]
    fields = [*MEASURES, "oob_error"]
    ours = {field: np.array([getattr(run, field) for run in runs]) for field in fields}
    return ours, {field: table[field].to_numpy().reshape(RUNS, -1) for field in fields}


def kuncheva_with_error(runs):
    index = vimstab.stability(runs).kuncheva
    return index.mean, (index.ci[1] - index.ci[0]) / 2 / student.ppf(0.975, RUNS - 1)


@pytest.mark.parametrize("name", NUMERIC)
def test_numeric_classification_cannot_be_told_from_r(shared, name):
    ours, theirs = both(shared, name)
    for measure in MEASURES:
        a, b = ours[measure], theirs[measure]
        error = np.sqrt((a.var(axis=0, ddof=1) + b.var(axis=0, ddof=1)) / RUNS)
        t = (a.mean(axis=0) - b.mean(axis=0))[error > 0] / error[error > 0]
        assert np.sqrt(np.mean(t**2)) <= 2, measure
        assert np.abs(t).max() <= 6, measure
        (mine, my_error), (rs, rs_error) = kuncheva_with_error(a), kuncheva_with_error(b)
        assert abs(mine - rs) <= 4 * np.hypot(my_error, rs_error), measure


@pytest.mark.parametrize("name", ["splice", "mushroom", "triazines"])
def test_categorical_data_and_regression_follow_r(shared, name):
    ours, theirs = both(shared, name)
    for measure in MEASURES:
        means = ours[measure].mean(axis=0), theirs[measure].mean(axis=0)
        assert np.corrcoef(*means)[0, 1] >= 0.98, measure
    within = {"rel": 0.05} if name == "triazines" else {"abs": 0.01}
    assert ours["oob_error"].mean() == pytest.approx(theirs["oob_error"].mean(), **within)
