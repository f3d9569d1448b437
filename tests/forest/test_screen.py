"""The screen passes on every candidate that could win."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.forest.grown import make_dataset
from vimstab.forest import Streams, prepare, resolve_params
from vimstab.forest.growing import set_up
from vimstab.forest.kernels.entry import grow_trees
from vimstab.forest.kernels.workspace import SCREEN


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
    training, params = prepare(dataset), resolve_params(dataset, 77)
    totals = []
    for screened_span in 0, 1:
        _, tally, [(workspace, keys)] = set_up(training, params, Streams.derive(seed), 3)
        data = workspace.data._replace(screened_span=screened_span)
        grow_trees(workspace._replace(data=data), keys, 0, 1 if n > 300 else 3)
        assert workspace.search.routes_run[SCREEN] == screened_span
        totals.append(tally.totals[: tally.n_used[0]].tolist())
    assert totals[0] == totals[1]
