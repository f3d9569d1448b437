import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from tests.agreement import obvious
from tests.agreement.test_indices import tied_scores
from vimstab.agreement.ranks import mid_ranks, rank_spread
from vimstab.agreement.shortlists import Shortlists, top_frequency, top_membership
from vimstab.studies.summaries.feature_table import rank_columns


@given(tied_scores(rows=3))
def test_ties_share_their_mean_rank(scores):
    assert (mid_ranks(scores) == rankdata(-scores, axis=1)).all()


@given(tied_scores(rows=3), st.integers(1, 150))
def test_top_k_frequencies_are_mean_memberships(scores, k):
    expected = np.array([obvious.membership(row, k) for row in scores])
    assert top_membership(scores, k) == pytest.approx(expected)
    assert top_frequency(scores, k) == pytest.approx(expected.mean(axis=0))


@given(tied_scores(rows=3), st.integers(0, 5), st.integers(0, 5))
def test_unused_features_get_the_ranks_that_they_would_if_each_were_ranked(scores, before, after):
    scores = np.pad(scores, ((0, 0), (before, after)))
    columns, ranks = rank_columns(Shortlists(scores, [1])), rankdata(-scores, axis=1)
    assert (columns["rank_median"] == np.median(ranks, axis=0)).all()
    assert (columns["rank_max"] == ranks.max(axis=0)).all()
    assert columns["score_sd"] == pytest.approx(scores.std(axis=0, ddof=1))


def test_the_rank_interval_leaves_out_a_fortieth_at_each_end():
    ranks = np.random.default_rng(0).permutation(np.arange(1.0, 101))[:, None]
    assert {name: column[0] for name, column in rank_spread(ranks).items()} == {
        "rank_median": 50.5,
        "rank_min": 1,
        "rank_max": 100,
        "rank_low": 3,
        "rank_high": 98,
    }
