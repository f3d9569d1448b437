"""Every node of a fast tree, and every score, against the obvious computation."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.forest import slow
from tests.forest.grown import GrownTree, cells_of, make_dataset
from vimstab.forest import Streams, prepare, resolve_params
from vimstab.forest.growing import set_up
from vimstab.forest.kernels import workspace

SEEDS = st.integers(0, 2**32)


def random_dataset(seed, n, spans, n_classes, categorical=()):
    """Features with the given numbers of values, and labels that follow them loosely."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=span)[rng.integers(span, size=n)] for span in spans])
    signal = X @ rng.normal(size=len(spans)) + rng.normal(size=n)
    y = signal.argsort().argsort() * n_classes // n if n_classes else signal.round(1)
    assume(np.ptp(X, axis=0).any() and np.ptp(y) > 0)
    return make_dataset(X, y, categorical, regression=not n_classes)


@st.composite
def datasets(draw, most_rows=90):
    """With ties, constant columns and repeated rows."""
    spans = draw(st.lists(st.sampled_from([1, 2, 3, 6, 20, 1000]), min_size=1, max_size=9))
    categorical = [f for f, span in enumerate(spans) if span <= 6 and draw(st.booleans())]
    n, n_classes = draw(st.integers(6, most_rows)), draw(st.sampled_from([0, 2, 3, 7]))
    return random_dataset(draw(SEEDS), n, spans, n_classes, categorical)


def check_every_node(dataset, seed, rows=None, **asked):
    params = resolve_params(dataset, mtry=dataset.n_features, **asked)
    tree, X, regression = (
        GrownTree(dataset, params, seed, rows),
        cells_of(dataset),
        not dataset.classes,
    )
    mdg = np.zeros(dataset.n_features)
    for node in tree.root.descendants():
        y, weights = dataset.y[node.rows], tree.weights[node.rows]
        best = slow.best_gain(X[node.rows], dataset.levels, y, weights, regression)
        too_small = (weights.sum() if regression else len(y)) <= params.nodesize
        too_small &= node is not tree.root
        assert (not node.children) == (best is None or too_small or np.ptp(y) == 0)
        if node.children:
            left = np.isin(node.rows, node.children[0].rows)
            assert slow.gain(y, weights, left, regression) == pytest.approx(best, abs=1e-9)
            mdg[node.feature] += best
        elif not regression:
            votes = np.bincount(y, weights)
            assert votes[int(node.value)] == votes.max()
    assert tree.scores.measure("mdg") == pytest.approx(mdg, abs=1e-8)
    return tree


@settings(max_examples=120)
@given(datasets(), SEEDS, st.sampled_from([None, 1, 4]), st.booleans())
def test_every_split_has_the_best_gain(dataset, seed, nodesize, replace):
    check_every_node(dataset, seed, nodesize=nodesize, replace=replace)


# Shapes that send the larger nodes down each route: rows in all, rows used, values per feature,
# the categorical features, and the route. With five classes, levels are searched by subsets.
ROUTES = {
    "pairs of rows, up to the heaviest node": (200, 200, [1000] * 5, [], workspace.PAIRS),
    "four tables at once": (400, 400, [3, 3, 1, 30], [], workspace.GROUP_TABLES),
    "three tables": (400, 400, [3, 40, 30], [], workspace.GROUP_TABLES),
    "two tables": (400, 400, [150, 2], [], workspace.GROUP_TABLES),
    "pairs of rows, sixteen at a time": (200, 200, [1000] * 2, [], workspace.PAIRS),
    "many candidates": (400, 400, [20] * 48, [], workspace.SCREEN_TABLES),
    "one table": (400, 400, [150], [], workspace.ONE_TABLE),
    "local ranks": (5000, 300, [5000, 3], [], workspace.LOCAL_RANKS),
    "local ranks in two steps, four bytes a cell": (
        80_000,
        240,
        [10**6, 4],
        [],
        workspace.LOCAL_RANKS_TWICE,
    ),
    "levels beside numbers": (300, 300, [5, 6, 40, 2, 3], [0, 1, 3], workspace.SORTED_LEVELS),
    "ten levels": (120, 120, [10], [0], workspace.SORTED_LEVELS),
    "a few of many levels": (3000, 11, [900, 700], [0, 1], workspace.LOCAL_RANKS),
}


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("route", ROUTES)
@settings(max_examples=2)
@given(seed=SEEDS)
def test_every_route_finds_the_best_gain(route, n_classes, seed):
    n, used, spans, categorical, expected = ROUTES[route]
    dataset = random_dataset(seed, n, spans, n_classes, categorical)
    assume(np.bincount(dataset.outcome.codes()[:used]).max() < used - 3)
    tree = check_every_node(dataset, seed, rows=np.arange(used), nodesize=1 if n_classes else 5)
    by_subsets = expected == workspace.SORTED_LEVELS and n_classes > 2
    assert (workspace.LEVEL_SUBSETS if by_subsets else expected) in tree.routes


@pytest.mark.parametrize("n_classes", [2, 3, 6])
@settings(max_examples=3)
@given(seed=SEEDS)
def test_the_screen_by_pairs_finds_the_best_gain(n_classes, seed):
    dataset = random_dataset(seed, 70, [70, 200, 4] * 17, n_classes, [])
    assume(np.bincount(dataset.outcome.codes()).max() < 67)
    assert workspace.SCREEN_PAIRS in check_every_node(dataset, seed).routes


@settings(max_examples=10)
@given(seed=SEEDS)
def test_two_rows_are_parted_if_any_feature_differs(seed):
    rng = np.random.default_rng(seed)
    dataset = make_dataset(rng.integers(3, size=(200, 5)), rng.integers(3, size=200))
    assert workspace.TWO_ROWS in check_every_node(dataset, seed).routes


@pytest.mark.parametrize("regression", [False, True])
def test_many_levels_are_ordered_as_well_as_any_subset_could_be(regression):
    rng = np.random.default_rng(1)
    levels = rng.integers(13, size=300)
    y = rng.random(300) < rng.random(13)[levels]
    dataset = make_dataset(levels[:, None], y * 1, [0], regression=regression)
    check_every_node(dataset, 1, nodesize=150)


@settings(max_examples=3)
@given(seed=SEEDS)
def test_regression_holds_where_the_draws_need_a_plane_of_their_own(seed):
    # Whole labels, since so many rows leave fewer bits than a tenth needs.
    drawn = random_dataset(seed, 5000, [5, 6, 40, 300, 3], 9, [0, 1])
    dataset = make_dataset(cells_of(drawn), drawn.y, [0, 1], regression=True)
    check_every_node(dataset, seed, nodesize=1000)


def test_regression_holds_where_one_group_outweighs_the_rows():
    y, groups = [0.0] * 8 + [0.999] * 7, [*range(8)] + [8] * 7
    dataset = make_dataset(np.arange(15)[:, None], y, groups=groups, regression=True)
    for seed in range(30):
        check_every_node(dataset, seed, nodesize=1)


def check_permutation(dataset, seed, measure):
    also = {"mda_balanced"} if dataset.classes else set()
    params = resolve_params(dataset, outputs={measure, "mda_by_class", "oob"} | also)
    tree, X = GrownTree(dataset, params, seed), cells_of(dataset)
    assume(len(tree.out_of_bag))
    rises = np.zeros((dataset.n_features, len(tree.out_of_bag)))
    for feature in tree.features:
        donors = tree.donors(feature)
        assert sorted(donors) == sorted(tree.out_of_bag)
        rises[feature] = slow.loss_rises(tree, X, dataset.y, feature, donors, not dataset.classes)
    assert tree.scores.measure(measure) == pytest.approx(rises.mean(axis=1), abs=1e-8)
    return tree, rises


@given(datasets(), SEEDS)
def test_mda_is_the_rise_in_loss_under_a_real_permutation(dataset, seed):
    tree, rises = check_permutation(dataset, seed, "mda")
    truth = dataset.y[tree.out_of_bag]
    for label, by_class in enumerate(tree.scores.mda_by_class):
        own = truth == label
        assert by_class == pytest.approx(rises[:, own].sum(axis=1) / max(own.sum(), 1), abs=1e-9)
    if dataset.classes:
        balanced = tree.scores.mda_by_class.mean(axis=0)
        assert tree.scores.measure("mda_balanced") == pytest.approx(balanced, abs=1e-9)
    errors = np.array([tree.predict(row) for row in cells_of(dataset)[tree.out_of_bag]]) - truth
    assert tree.scores.oob_error == pytest.approx(
        np.mean(errors != 0 if dataset.classes else errors**2)
    )


@pytest.mark.parametrize("n_classes", [0, 3])
@settings(max_examples=2)
@given(seed=SEEDS)
def test_mda_holds_over_several_batches_of_rows(n_classes, seed):
    check_permutation(random_dataset(seed, 1600, [900, 70, 3, 5000], n_classes, [1]), seed, "mda")


@pytest.mark.parametrize("span", [30, 900])
@settings(max_examples=2)
@given(seed=SEEDS)
def test_mda_holds_over_several_blocks_of_features(span, seed):
    tree, _ = check_permutation(random_dataset(seed, 400, [5, *[span] * 39], 3, [0]), seed, "mda")
    assert len(tree.features) > 16


@settings(max_examples=40)
@given(SEEDS, st.integers(20, 200), st.sampled_from([0, 2, 4]))
def test_conditional_mda_permutes_within_the_cells_of_associated_features(seed, n, n_classes):
    check_conditional(seed, n, n_classes, decimals=0)


@settings(max_examples=1)
@given(SEEDS)
def test_conditional_mda_holds_for_features_of_many_bins(seed):
    check_conditional(seed, 700, 0, decimals=2)


def test_conditional_mda_needs_room_in_proportion_to_the_rows():
    def scratch_bytes(n):
        X = np.random.default_rng(1).normal(size=(n, 4))
        dataset = make_dataset(X, X.sum(axis=1), regression=True)
        params = resolve_params(dataset, outputs={"mda_conditional"})
        [(space, _)] = set_up(prepare(dataset), params, Streams.derive(1), 1)[2]
        return sum(array.nbytes for array in space.conditioning)

    assert scratch_bytes(50_000) <= 10 * scratch_bytes(5000)


def check_conditional(seed, n, n_classes, decimals):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n, 1)) * [3, 3, 1, 0, 2] + rng.normal(size=(n, 5))).round(decimals)
    X[:, 4] = X[:, 4].round()
    y = X.sum(axis=1) + rng.normal(size=n)
    y = y.argsort().argsort() * n_classes // n if n_classes else y
    dataset = make_dataset(X, y, [4], regression=not n_classes)
    tree, _ = check_permutation(dataset, seed, "mda_conditional")
    for feature, cells in slow.conditioning_cells(tree, cells_of(dataset)).items():
        cell_of = dict(zip(tree.out_of_bag, cells, strict=True))
        assert [cell_of[donor] for donor in tree.donors(feature)] == cells
        # Unless nearly every row is alone in its cell, some must move.
        moved = tree.donors(feature) != tree.out_of_bag
        assert moved.any() or len(set(cells)) > len(cells) - 8
