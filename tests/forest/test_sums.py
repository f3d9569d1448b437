"""Forests merge exactly, and the measures follow from single trees as defined."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.forest.grown import forest, make_dataset
from vimstab.forest import Scores, Streams, Sums, grow, merge, prepare, resolve_params

EVERYTHING = {"mda", "mda_scaled", "mdg", "mda_conditional", "air", "oob", "mda_by_class"}


def uses_of(scores):
    moments = scores.moments("mdg")
    return np.bincount(moments.features, moments.uses, scores.sums.layout.n_features)


def mixed_dataset(regression):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(150, 12)), rng.integers(14, size=150)])
    y = X[:, 0] + X[:, 12] % 2 + rng.normal(size=150)
    return make_dataset(X, y if regression else np.digitize(y, [0, 1]), [12], regression=regression)


def grower(dataset, outputs=EVERYTHING):
    training, params = prepare(dataset), resolve_params(dataset, outputs=outputs)
    return lambda start, stop: grow(training, params, Streams.derive(7), start, stop)


@settings(max_examples=10)
@given(
    st.booleans(), st.sets(st.integers(1, 399), min_size=3, max_size=3), st.permutations(range(4))
)
def test_a_forest_in_four_parts_has_the_bits_of_the_whole(regression, cuts, order):
    trees, edges = grower(mixed_dataset(regression)), [0, *sorted(cuts), 400]
    parts = [Sums.from_bytes(trees(edges[at], edges[at + 1]).to_bytes()) for at in order]
    assert merge(parts).to_bytes() == trees(0, 400).to_bytes()


@pytest.mark.parametrize("regression", [False, True])
def test_measures_are_the_stated_functions_of_single_trees(regression):
    trees = grower(mixed_dataset(regression))
    whole, singles = Scores(trees(0, 40)), [Scores(trees(at, at + 1)) for at in range(40)]
    for name in "mdg", "air", "mda_conditional", "mda":
        each = np.array([single.measure(name) for single in singles])
        assert whole.measure(name) == pytest.approx(each.mean(axis=0))
        used, mean, variance, uses = whole.moments(name)
        assert mean == pytest.approx(each.mean(axis=0)[used])
        assert variance == pytest.approx(each.var(axis=0)[used])
    assert uses.tolist() == np.sum([uses_of(single) for single in singles], axis=0).tolist()
    assert whole.measure("mda_per_use") == pytest.approx(each.sum(axis=0) / uses)
    assert whole.measure("mda_scaled") == pytest.approx(each.mean(0) / np.sqrt(each.var(0) / 40))
    assert singles[0].measure("mda_scaled") == pytest.approx(each[0])


@pytest.mark.parametrize("name", ["mda", "mdg", "mda_conditional", "air"])
def test_asking_for_more_changes_no_measure(name):
    dataset = mixed_dataset(False)
    alone, together = (Scores(grower(dataset, asked)(0, 30)) for asked in ({name}, EVERYTHING))
    assert alone.measure(name).tolist() == together.measure(name).tolist()


def test_each_stream_moves_only_what_it_should():
    dataset = mixed_dataset(False)
    base = Streams.derive(1)

    def scores(**changed):
        return Scores(
            grow(prepare(dataset), resolve_params(dataset), base._replace(**changed), 0, 9)
        )

    assert scores(permutation=5).measure("mdg").tolist() == scores().measure("mdg").tolist()
    assert scores(permutation=5).measure("mda").tolist() != scores().measure("mda").tolist()
    for stream in "bagging", "candidates":
        assert scores(**{stream: 5}).measure("mdg").tolist() != scores().measure("mdg").tolist()


@pytest.mark.parametrize(("scale", "shift"), [(2.0**-80, 0), (2.0**90, 0), (1, 2.0**30)])
def test_regression_scores_follow_the_units_of_the_response(scale, shift):
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(80, 5)), rng.integers(1000, size=80).astype(float)
    plain = forest(make_dataset(X, y, regression=True), 20)
    moved = forest(make_dataset(X, y * scale + shift, regression=True), 20)
    for name in "mda", "mdg":
        assert (moved.measure(name) / scale**2).tolist() == plain.measure(name).tolist()
    assert moved.measure("mda_scaled") == pytest.approx(plain.measure("mda_scaled"))


@pytest.mark.parametrize("scale", [1e-320, 1e-300, 1e-100, 1e80, 1e300, 1.7e305])
def test_no_unit_of_the_response_changes_the_scores_but_for_their_scale(scale):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(200, 4))
    y = (X @ [200, 100, 50, 0]).round()
    plain, scaled = (forest(make_dataset(X, y * s, regression=True), 200) for s in (1, scale))
    assert scaled.measure("mda_scaled") == pytest.approx(plain.measure("mda_scaled"), abs=0.5)
    for name in "mda", "mdg":
        shares = scaled.measure(name) / scaled.measure(name).max()
        assert shares == pytest.approx(plain.measure(name) / plain.measure(name).max(), abs=0.01)
        if 1e-130 < scale < 1e130:
            assert scaled.measure(name)[0] / scale**2 == pytest.approx(plain.measure(name)[0], 0.01)


@pytest.mark.parametrize("huge", [3e5, 1e8, 1e10])
def test_a_huge_effect_leaves_the_scores_of_the_others_alone(huge):
    rng = np.random.default_rng(3)
    X = np.column_stack([rng.integers(2, size=300), rng.normal(size=(300, 2))])
    usual, beside_huge = (
        forest(make_dataset(X, X @ [size, 1, 0.3], regression=True), 300, mtry=3)
        for size in (100, huge)
    )
    for name in "mda", "mda_scaled", "mdg":
        assert beside_huge.measure(name)[1:] == pytest.approx(usual.measure(name)[1:], rel=0.02)


def test_regression_sums_of_the_first_format_keep_their_error():
    header = b'[1, [3, 0, ["oob"], {"uses": 0, "mdg": 1}, 5, 8.0, 16.0], 4, [0, 1, 4]]\n'
    sums = Sums.from_bytes(header + np.array([0, 2, 2**34, 0], "<i8").tobytes())
    assert Scores(sums).oob_error == 4


def test_sums_of_the_first_format_still_open():
    header = b'[1, [3, 2, ["mdg"], {"uses": 0, "mdg": 1}, 5, 8.0, 1.0], 4, [1, 0, 0]]\n'
    sums = Sums.from_bytes(header + np.array([2, 3, 2**34, 0, 2**33, 0], "<i8").tobytes())
    assert Scores(sums).measure("mdg").tolist() == [0, 0, 2]
    assert uses_of(Scores(sums)).tolist() == [0, 0, 3]


def test_a_forest_past_its_deadline_keeps_the_trees_of_its_first_batch():
    dataset = mixed_dataset(False)
    arguments = prepare(dataset), resolve_params(dataset), Streams.derive(1)
    cut_short = grow(*arguments, 5, 10**6, deadline=0)
    assert 0 < cut_short.n_trees < 10**4
    assert cut_short.to_bytes() == grow(*arguments, 5, 5 + cut_short.n_trees).to_bytes()
