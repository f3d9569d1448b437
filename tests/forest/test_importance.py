"""`vimstab.importance`, and the faults that users have met in other forest tools."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import vimstab
from tests.forest.grown import GrownTree, make_dataset
from vimstab.forest import resolve_params

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(120, 8)), columns=list("hgfedcba"))
Y = np.where(X["g"] + RNG.normal(size=120) / 3 > 0, "case", "control")


def bits(scores, order=slice(None)):
    return [getattr(scores, name)[order].tolist() for name in ("mda", "mda_scaled", "mdg")]


def test_scores_come_in_the_order_of_the_columns():
    scores = vimstab.importance(X, Y, seed=1)
    assert scores.features == tuple(X.columns)
    assert scores.mda.argmax() == scores.mdg.argmax() == scores.mda_by_class[0].argmax() == 1
    assert scores.confusion.sum(axis=1).tolist() == [(name == Y).sum() for name in scores.classes]
    assert scores.oob_error == pytest.approx(1 - scores.confusion.trace() / 120)


def test_a_drawn_seed_repeats_the_forest_and_its_permutations():
    first = vimstab.importance(X, Y, 50)
    assert bits(vimstab.importance(X, Y, 50, seed=first.seed + 1)) != bits(first)
    assert bits(vimstab.importance(X, Y, 50, seed=first.seed)) == bits(first)


@pytest.mark.parametrize("y", [Y, X["a"] * X["b"]], ids=["classes", "regression"])
def test_the_number_of_threads_changes_no_bit(y):
    one, two, four = (vimstab.importance(X, y, 101, seed=3, n_jobs=jobs) for jobs in (1, 2, 4))
    assert bits(one) == bits(two) == bits(four)
    assert one.oob_error == two.oob_error == four.oob_error


def test_the_order_of_named_columns_changes_no_bit():
    reversed_columns = vimstab.importance(X.iloc[:, ::-1], Y, seed=3)
    assert bits(reversed_columns, slice(None, None, -1)) == bits(vimstab.importance(X, Y, seed=3))


def test_one_forest_is_the_first_run_of_a_study():
    study = vimstab.run_study(X, Y, {"kind": "intrinsic", "runs": 2, "seed": 5})
    first = vimstab.importance(X, Y, seed=5).mdg
    mdg = study.features.filter(measure="mdg").sort("feature", descending=True)
    assert np.abs(first - mdg["score"].to_numpy()) == pytest.approx(mdg["score_sd"] / np.sqrt(2))
    assert study["stability"] == study.result["stability"]


@pytest.mark.parametrize("rows", [40, 2000])
@pytest.mark.parametrize("mtry", [2, 4])
def test_copies_of_a_perfect_feature_share_its_importance(mtry, rows):
    y = np.arange(rows) % 2
    mdg = vimstab.importance(np.column_stack([y] * 4), y, 2000, mtry, seed=1).mdg
    assert mdg / mdg.sum() == pytest.approx([0.25] * 4, abs=0.04)


def test_equal_cuts_and_equal_votes_are_settled_by_chance():
    dataset = make_dataset([[0], [1], [2], [2], [2], [2]], [0, 1, 0, 0, 1, 1])
    params = resolve_params(dataset, replace=False)
    trees = [GrownTree(dataset, params, seed) for seed in range(600)]
    tied = [tree for tree in trees if tree.weights[2:4].sum() == tree.weights[4:].sum()]
    assert np.mean([tree.predict([2]) for tree in tied]) == pytest.approx(0.5, abs=0.1)
    dataset = make_dataset([[0], [1], [1], [2], [3]], [0, 1, 1, 0, 0])
    params = resolve_params(dataset, replace=False)
    roots = [GrownTree(dataset, params, seed).root for seed in range(600)]
    symmetric = [root.threshold < 1 for root in roots if root.rows.tolist() == [0, 1, 2, 3]]
    assert np.mean(symmetric) == pytest.approx(0.5, abs=0.15)


def test_tiny_data_and_columns_without_information_give_finite_scores():
    scores = vimstab.importance(
        [[1, 5, np.nan], [2, 5, np.nan], [3, 5, np.nan]], list("aab"), seed=1
    )
    assert np.isfinite(bits(scores)).all()
    assert not np.any(bits(scores, slice(1, None)))
    assert scores.mdg[0] > 0


def test_a_noise_column_with_many_gaps_stays_near_zero():
    gapped = X.assign(a=X["a"].mask(np.arange(120) % 5 < 2))
    scores = vimstab.importance(gapped, Y, 2000, seed=1)
    assert scores.n_filled == 48
    assert scores.mdg[-1] >= 0
    assert abs(scores.mda[-1]) < 0.005


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_levels", [60, 300])
def test_a_column_of_many_levels_works(n_levels, n_classes):
    sites = np.arange(3000) % n_levels
    frame = pl.DataFrame({"site": [f"s{at}" for at in sites], "noise": np.sin(np.arange(3000))})
    scores = vimstab.importance(frame, sites % n_classes, 30, mtry=2, seed=1)
    assert scores.mda[0] > 0.3
    assert scores.oob_error < 0.05


def test_one_split_parts_levels_that_are_not_neighbours():
    levels = np.arange(80) % 4
    dataset = make_dataset(levels[:, None], levels % 2, categorical=[0])
    (split,) = GrownTree(dataset, resolve_params(dataset), 1).splits()
    assert split.right_levels in ({0, 2}, {1, 3})


def test_an_absent_level_follows_the_larger_child_more_often():
    levels = np.array([0] * 75 + [1] * 25 + [2])
    dataset = make_dataset(levels[:, None], levels == 1, categorical=[0])
    trees = [
        GrownTree(dataset, resolve_params(dataset), seed, np.arange(100)) for seed in range(500)
    ]
    assert np.mean([tree.predict([2]) for tree in trees]) == pytest.approx(0.25, abs=0.06)


def test_memory_does_not_grow_with_the_trees():
    def peak(ntree):
        tracemalloc.start()
        try:
            vimstab.importance(X, Y, ntree, seed=1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(20_000) <= 1.05 * peak(200)


@pytest.mark.parametrize(
    ("cells", "asked", "cause"),
    [
        (np.ones((120, 3)), {}, "No feature varies"),
        (X, {"nodesize": 120}, "nodesize is 120"),
        (X, {"mtry": 9}, "8 features"),
        (X, {"mtry": "sqrt"}, "dwdef"),
        (X, {"ntree": 0}, "ntree is 0"),
        (X, {"seed": -1}, "seed is -1"),
        (X, {"n_jobs": 0}, "n_jobs is 0"),
        (X, {"measures": ["gini"]}, "'gini' is not one of the measures"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(cells, asked, cause):
    with pytest.raises(vimstab.InputError, match=cause):
        vimstab.importance(cells, Y, **asked)


def test_the_python_interface_loads_no_service_framework():
    script = (
        "import sys, vimstab; vimstab.importance, vimstab.stability;"
        "vimstab.run_study([[1], [2], [3], [4]], list('aabb'), {'kind': 'intrinsic'});"
        "print({'fastapi', 'celery', 'sqlalchemy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
