import numpy as np
import pytest

from tests.studies.genes import genes, study
from vimstab.agreement.variance import NestedVariance
from vimstab.studies.summaries.feature_table import score_matrix


def nested_design(runs, features):
    rng = np.random.default_rng(0)
    shapes = {1: (runs, 1, 1), 2: (runs, 3, 1), 3: (runs, 3, 2)}
    return 100 + sum(sd * rng.normal(size=(*shape, features)) for sd, shape in shapes.items())


def test_known_variances_are_recovered():
    parts = NestedVariance(nested_design(10, 4000)).parts()
    assert parts.mean(axis=1) == pytest.approx([1, 4, 9], abs=0.1)


def test_leaving_out_a_run_equals_starting_without_it():
    design = nested_design(5, 7)
    slow = [NestedVariance(np.delete(design, run, 0)).parts().sum(axis=1) for run in range(5)]
    assert NestedVariance(design).totals_without_each_run() == pytest.approx(np.array(slow).T)


def test_the_parts_add_up_to_the_variance_between_ordinary_runs():
    data, forest = genes(p=60, effect=1.0), {"ntree": 30}
    result = study(data, "sources", runs=60, forest=forest).result
    runs = study(data, "intrinsic", seed=2, runs=200, forest=forest).scores
    for measure in ("mda", "mda_scaled", "mdg"):
        parts = [part for part in result.variance_shares if part.measure == measure]
        ordinary = score_matrix(runs, measure).var(axis=0, ddof=1).sum()
        assert sum(part.variance for part in parts) == pytest.approx(ordinary, rel=0.1)
        assert sum(part.share for part in parts) == pytest.approx(1)


def test_a_source_that_cannot_act_has_no_share():
    forest = {"ntree": 30, "mtry": 4}
    X = genes(n=300, p=4, real=0)[0]
    result = study((X, X.sum(axis=1)), "sources", forest={**forest, "nodesize": 40}).result
    share = {(part.measure, part.source): part.share for part in result.variance_shares}
    assert share["mdg", "permutation"] == 0
    assert share["mdg", "bagging"] > 0.99
    assert share["mda", "permutation"] > 0.05
