"""The screen passes on every candidate that could win."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.forest.grown import make_dataset
from vimstab.forest import Streams, prepare, resolve_params
from vimstab.forest.growing import set_up
from vimstab.forest.kernels.entry import grow_trees
from vimstab.forest.kernels.workspace import SCREEN_PAIRS, SCREEN_TABLES


@settings(max_examples=60)
@given(
    st.integers(0, 2**32),
    st.sampled_from([12, 60, 300, 3000]),
    st.sampled_from([3, 40, 500]),
    st.sampled_from(["2", "3", "8", "normal", "skewed", "whole"]),
    st.booleans(),
)
def test_the_screen_changes_no_split(seed, n, span, label, with_levels):
    rng = np.random.default_rng(seed)
    X = rng.integers(span, size=(n, 50))
    # Near copies, whose scores the screen cannot tell apart.
    X = np.hstack([X, X + (rng.random(X.shape) < 0.02)])
    X[:, :3] %= 12
    y = X[:, 3] / span + rng.normal(size=n)
    forms = {"normal": y, "skewed": np.exp(4 * y), "whole": y.round()}
    y = forms[label] if label in forms else y.argsort().argsort() * int(label) // n
    dataset = make_dataset(X, y, range(3 * with_levels), regression=label in forms)
    check_against_no_screen(dataset, seed, 1 if n > 300 else 3, SCREEN_TABLES)


@settings(max_examples=60)
@given(
    st.integers(0, 2**32),
    st.sampled_from([32, 33, 95, 255, 400]),
    st.sampled_from([2, 5, 256]),
    st.sampled_from([2, 3, 8]),
    st.sampled_from([1, 4]),
    st.booleans(),
)
def test_the_screen_by_pairs_changes_no_split(seed, n, span, n_classes, imbalance, with_levels):
    rng = np.random.default_rng(seed)
    X = rng.integers(span, size=(n, 50))
    X = np.hstack([X, np.where(rng.random(X.shape) < 0.02, 0, X)])
    X[:, :3] %= 12
    order = (X[:, 3] / span + rng.normal(size=n)).argsort().argsort()
    y = ((order / n) ** imbalance * n_classes).astype(int)
    check_against_no_screen(make_dataset(X, y, range(3 * with_levels)), seed, 3, SCREEN_PAIRS)


def check_against_no_screen(dataset, seed, n_trees, route):
    training, params = prepare(dataset), resolve_params(dataset, 77)
    totals = []
    # A sweep of few ranks is the cheapest route, and one of many dearer than the screen by pairs.
    for screened_span in 0, 1 if route == SCREEN_TABLES else 1000:
        _, tally, [(workspace, keys)] = set_up(training, params, Streams.derive(seed), n_trees)
        data = workspace.data._replace(screened_span=screened_span)
        grow_trees(workspace._replace(data=data), keys, 0, n_trees)
        assert workspace.search.routes_run[route] == (screened_span > 0)
        totals.append(tally.totals[: tally.n_used[0]].tolist())
    assert totals[0] == totals[1]
