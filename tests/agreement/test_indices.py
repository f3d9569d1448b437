import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.agreement import obvious
from vimstab import InputError, stability
from vimstab.agreement.indices import INDICES


def means(found):
    return {index: getattr(found, index).mean for index in INDICES}


@st.composite
def tied_scores(draw, rows=2):
    """From no ties to nearly all zeros, with more features than one bitset word holds."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = rows, draw(st.integers(2, 140))
    values = draw(st.sampled_from([1, 3, 10, 10**6]))
    density = draw(st.sampled_from([0.02, 0.3, 1]))
    return rng.integers(-values // 2, values + 1, shape) * (rng.random(shape) < density) / 7


def test_the_indices_equal_the_worked_values(shared):
    for case in json.loads((shared / "reference" / "indices.json").read_text()):
        found = means(stability([case["a"], case["b"]], case["top_k"]))
        assert found == pytest.approx({index: case[index] for index in INDICES}, abs=1e-11)


@given(tied_scores(), st.integers(2, 150), st.integers(1, 139))
def test_the_indices_equal_their_definitions(scores, top_k, k):
    found = stability(scores, top_k, [k])
    assert means(found) == pytest.approx(obvious.indices(*scores, top_k), abs=1e-10)
    expected = {k: obvious.corrected_overlap(*scores, k)} if k < scores.shape[1] else {}
    assert {k: each.mean for k, each in found.nogueira.items()} == pytest.approx(
        expected, abs=1e-10
    )


@given(tied_scores(rows=4), st.integers(2, 150))
def test_the_order_of_runs_and_of_features_does_not_matter(scores, top_k):
    expected = means(stability(scores, top_k))
    assert means(stability(scores[::-1, ::-1], top_k)) == pytest.approx(expected, abs=1e-10)


def test_a_tie_of_thousands_of_zeros_across_the_cut_is_no_agreement():
    scores = np.zeros((2, 3000))
    scores[0, :5], scores[1, -5:] = 1, 1
    found = means(stability(scores, top_k=20))
    assert found == pytest.approx(obvious.indices(*scores, 20))
    assert abs(found["kuncheva"]) < 0.01
    assert found["mard"] == 2


def test_scores_that_all_tie_do_not_look_stable():
    found = stability(np.zeros((5, 300)))
    assert found.kuncheva.mean == 0
    assert found.nogueira[10].mean == 0
    assert (found.spearman.mean, found.spearman.n_pairs, found.mard.mean) == (None, 0, None)


def test_one_feature_has_no_indices():
    assert set(means(stability([[1], [2], [3]])).values()) == {None}


def test_huge_scores_do_not_overflow():
    assert stability([[1.5e308, 1], [0.5e308, 1]]).mard.mean == pytest.approx(0.5)


def test_without_ties_nogueira_is_the_published_formula():
    runs, p, k = 12, 60, 10
    scores = np.random.default_rng(0).normal(np.linspace(0, 4, p), 1, (runs, p))
    q = (scores >= np.sort(scores)[:, -k, None]).mean(axis=0)
    published = 1 - runs / (runs - 1) * (q * (1 - q)).mean() / (k / p * (1 - k / p))
    assert stability(scores).nogueira[k].mean == pytest.approx(published)


@pytest.mark.parametrize(
    ("scores", "top_k", "cause"),
    [
        ([[1, 2, 3]], 100, "at least two runs"),
        ([1, 2, 3], 100, "at least two runs"),
        ([[1, 2], [1]], 100, "equal length"),
        ([[1, 2], [1, "x"]], 100, "numbers"),
        ([[1, 2], [1, np.nan]], 100, "feature 2 in run 2"),
        ([[1, 2], [2, 1]], 1, "top_k"),
    ],
)
def test_bad_scores_are_refused_with_the_cause(scores, top_k, cause):
    with pytest.raises(InputError, match=cause):
        stability(scores, top_k)
