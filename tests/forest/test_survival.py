"""Survival trees against the obvious computation, with tied times, and against ranger."""

import subprocess

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.forest import slow
from tests.forest.grown import GrownTree, cells_of, forest, make_dataset
from tests.r import rscript_with
from vimstab.forest import concordance, resolve_params
from vimstab.forest.kernels import concordance as kernels
from vimstab.forest.kernels import workspace

SEEDS = st.integers(0, 2**32)


def random_dataset(seed, n, spans, n_times, censored=0.3, categorical=()):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=span)[rng.integers(span, size=n)] for span in spans])
    times = (X @ rng.normal(size=len(spans)) + rng.normal(size=n)).argsort().argsort()
    return make_dataset(X, times * n_times // n, categorical, events=rng.random(n) > censored)


@st.composite
def datasets(draw):
    spans = [50, *draw(st.lists(st.sampled_from([1, 2, 3, 20, 1000]), max_size=6))]
    n, n_times = draw(st.integers(8, 90)), draw(st.sampled_from([2, 6, 1000]))
    return random_dataset(draw(SEEDS), n, spans, n_times, draw(st.sampled_from([0, 0.3, 0.8])))


def tried_splits(column, categorical, events, expected, weights):
    if categorical:
        levels = column.astype(int)
        observed, due = (np.bincount(levels, weights * counts) for counts in (events, expected))
        column = (observed / np.maximum(due, 1e-9))[levels]
    return slow.every_split(column, False)


def check_every_node(dataset, seed, rows=None, **asked):
    params = resolve_params(dataset, mtry=dataset.n_features, **asked)
    tree, X = GrownTree(dataset, params, seed, rows), cells_of(dataset)
    used = dataset.outcome if rows is None else dataset.outcome.take(rows)
    event_times = np.unique(used.values[used.events])
    mdg = np.zeros(dataset.n_features)
    for node in tree.root.descendants():
        own, weights = dataset.outcome.take(node.rows), tree.weights[node.rows]
        expected = slow.hazard(own.values, own.events, weights, own.values)
        least = max(min(params.nodesize, weights.sum()) // 2, 3)
        statistics = [
            slow.log_rank(own.events, expected, weights, left, least)
            for feature, column in enumerate(X[node.rows].T)
            for left in tried_splits(
                column, feature in dataset.levels, own.events, expected, weights
            )
        ]
        best = max((statistic for statistic in statistics if statistic is not None), default=None)
        too_small = weights.sum() <= params.nodesize and node is not tree.root
        alike = own.events.all() and np.ptp(own.values) == 0
        assert (not node.children) == (best is None or too_small or alike)
        if node.children:
            left = np.isin(node.rows, node.children[0].rows)
            assert slow.log_rank(own.events, expected, weights, left, least) == pytest.approx(
                best, 1e-5, 1e-9
            )
            mdg[node.feature] += best
        else:
            risk = slow.hazard(own.values, own.events, weights, event_times).sum()
            assert node.value == pytest.approx(risk)
    assert tree.scores.measure("mdg") == pytest.approx(mdg, 1e-5, 1e-8)
    return tree


@settings(max_examples=60)
@given(datasets(), SEEDS, st.sampled_from([None, 7, 16]), st.booleans())
def test_every_split_has_the_best_log_rank_statistic(dataset, seed, nodesize, replace):
    nodesize = nodesize and min(nodesize, dataset.n_samples - 1)
    check_every_node(dataset, seed, nodesize=nodesize, replace=replace)


@pytest.mark.parametrize(
    ("n", "used", "spans", "categorical", "nodesize", "route"),
    [
        (100, 100, [1000] * 5, [], 3, workspace.PAIRS),
        (400, 400, [3, 3, 1, 30], [], 3, workspace.GROUP_TABLES),
        (400, 400, [150], [], 20, workspace.ONE_TABLE),
        (5000, 300, [5000, 3], [], 20, workspace.LOCAL_RANKS),
        (600, 600, [5, 7, 40], [0, 1], 100, workspace.SORTED_LEVELS),
        # So many draws that expected events take a plane of their own.
        (5000, 5000, [5, 7, 40, 300], [0, 1], 1000, workspace.SORTED_LEVELS),
    ],
)
def test_every_route_finds_the_best_statistic(n, used, spans, categorical, nodesize, route):
    dataset = random_dataset(n, n, spans, 40, categorical=categorical)
    assert route in check_every_node(dataset, 1, np.arange(used), nodesize=nodesize).routes


def check_drops(dataset, seed, measure="mda"):
    tree = GrownTree(dataset, resolve_params(dataset, outputs={measure, "oob"}), seed)
    X, out = cells_of(dataset), dataset.outcome.take(tree.out_of_bag)

    def concordance_of(cells):
        risks = np.array([tree.predict(row) for row in cells])
        return slow.concordance(out.values, out.events, risks)

    whole, drops = concordance_of(X[tree.out_of_bag]), np.zeros(dataset.n_features)
    for feature in tree.features:
        permuted = X[tree.out_of_bag]
        permuted[:, feature] = X[tree.donors(feature), feature]
        drops[feature] = np.nan_to_num(whole - concordance_of(permuted))
    assert tree.scores.measure(measure) == pytest.approx(drops, abs=1e-9)
    assert tree.scores.concordance == pytest.approx(whole, abs=1e-3, nan_ok=True)


@settings(max_examples=60)
@given(datasets(), SEEDS, st.sampled_from(["mda", "mda_conditional"]))
def test_mda_is_the_drop_in_concordance_under_a_real_permutation(dataset, seed, measure):
    check_drops(dataset, seed, measure)


@pytest.mark.parametrize("room", [1, 1 << 23], ids=["windows of slots", "all slots at once"])
def test_mda_holds_where_many_rows_move(monkeypatch, room):
    monkeypatch.setattr(kernels, "_MOST_MOVES", room)
    check_drops(random_dataset(1, 1600, [900, 70, 3, 5000, 2, 9], 200, categorical=[1]), 1)


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.integers(0, 5)), min_size=1))
def test_concordance_counts_every_comparable_pair(samples):
    times, events, risks = map(np.array, zip(*samples, strict=True))
    known = risks < 5
    assume(known.any())
    expected = slow.concordance(times[known], events[known], risks[known])
    found = concordance(times, events, np.where(known, risks, np.nan))
    assert found == pytest.approx(expected, nan_ok=True)


RANGER = """
d <- read.csv("stdin")
forest <- ranger::ranger(
  x = d[seq_len(ncol(d) - 2)], y = cbind(d$time, d$event), num.trees = 1000,
  importance = "permutation", seed = 1, num.threads = 1)
cat(forest$variable.importance, rowSums(forest$chf))
"""


def simulated(_):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(200, 12))
    ends, losses = rng.exponential(np.exp(-X[:, :4] @ [1, 0.7, 0.5, 0.3])), rng.exponential(2, 200)
    return pl.DataFrame(X).with_columns(time=np.minimum(ends, losses).round(1), event=ends < losses)


def breast_cancer(shared):
    table = pl.read_csv(shared / "survival" / "vdv.csv.gz")
    return table.select(*table.drop("time", "event").columns[:25], "time", "event")


@pytest.mark.parametrize("source", [simulated, breast_cancer])
def test_mda_and_concordance_follow_rangers(shared, source):
    table = source(shared).cast({"event": pl.Int8})
    command = [rscript_with("ranger"), "-e", RANGER]
    printed = subprocess.check_output(command, input=table.write_csv(), text=True)
    X, events = table.drop("time", "event").to_numpy(), table["event"].to_numpy()
    their_mda, their_risks = np.split(np.array(printed.split(), float), [X.shape[1]])
    # ranger's own figure counts a censoring at the time of an event as discordant.
    their_concordance = slow.concordance(table["time"].to_numpy(), events > 0, their_risks)
    ours = forest(
        make_dataset(X, table["time"].to_numpy(), events=events), 20_000, outputs={"mda", "oob"}
    )
    assert np.corrcoef(ours.measure("mda"), their_mda)[0, 1] >= 0.95
    assert ours.concordance == pytest.approx(their_concordance, abs=0.02)
