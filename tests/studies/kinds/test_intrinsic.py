import json

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.studies.making import feature, row, signal_data, study, table, warnings
from vimstab import stability
from vimstab.agreement.indices import INDICES
from vimstab.studies.summaries.feature_table import score_matrix
from vimstab.studies.summaries.stability_table import notched_box


@pytest.fixture(scope="module")
def summary():
    return study(signal_data(), "intrinsic", ntree=100, runs=5)


def test_the_rows_are_the_indices_of_the_kept_scores(summary):
    for measure in "mda", "mda_scaled", "mdg":
        expected = stability(score_matrix(summary.scores, measure))
        for index in INDICES:
            found, wanted = (
                row(summary.result, "intrinsic", measure, index, ntree=100),
                getattr(expected, index),
            )
            assert (found.mean, found.variance, found.ci) == (
                wanted.mean,
                wanted.variance,
                wanted.ci,
            )
            pairs = summary.pairs.filter(measure=measure, index=index)
            assert pairs["value"].to_list() == wanted.values.tolist()
        found = row(summary.result, "intrinsic", measure, "nogueira", ntree=100, k=5)
        assert found.mean == expected.nogueira[5].mean


def test_features_come_best_first_with_their_mean_score(summary):
    mdg = summary.features.filter(measure="mdg")
    assert mdg["feature"].to_list()[:2] == ["f00", "f01"]
    assert mdg["rank"].to_list() == list(range(1, 13))
    assert mdg["top_5_frequency"].sum() == pytest.approx(5)
    assert mdg["score"][0] == pytest.approx(score_matrix(summary.scores, "mdg")[:, 0].mean())


def test_the_result_says_how_well_the_forests_predict(summary):
    oob = summary.result.oob
    assert oob.accuracy > 0.9
    assert np.sum(oob.confusion, axis=1).tolist() == pytest.approx([30, 30])
    assert np.trace(oob.confusion) / 60 == pytest.approx(oob.accuracy)
    assert not summary.result.warnings


def test_mda_by_class_shows_which_class_a_feature_marks():
    y = np.repeat([0, 1, 2], 25)
    cells = np.random.default_rng(0).normal(size=(4, 75)) + 5 * np.array(
        [y == 0, y == 1, y == 2, y < 0]
    )
    marker = feature(study(table(cells, y, "abc"), "intrinsic", 100, runs=2), "f02")
    assert marker["mda_class_c"] > 1.5 * max(marker["mda_class_a"], marker["mda_class_b"])


def test_regression_reports_its_error_and_no_accuracy():
    cells = np.random.default_rng(0).normal(size=(4, 80))
    summary = study(table(cells, 3 * cells[1], classes=""), "intrinsic", runs=3)
    assert 0 < summary.result.oob.error < 9
    assert summary.result.oob.accuracy is None
    assert summary.features["feature"][0] == "f01"


def test_scores_that_all_tie_bring_a_warning_and_no_stability():
    summary = study(table([[0, 1], [1, 0], [0, 1]], [0, 1]), "intrinsic", runs=3)
    assert "mda" in warnings(summary)["all_scores_tied"]
    assert row(summary.result, "intrinsic", ntree=30).mean == 0
    assert row(summary.result, "intrinsic", index="spearman", ntree=30).mean is None


@pytest.mark.parametrize("cells", [[[0, 1, 2], [5, 5, 5]], [[0, 1, 2]]])
def test_three_rows_give_valid_json_and_finite_scores(cells):
    summary = study(table(cells, [0, 1, 1]), "intrinsic", ntree=2, runs=3)
    json.dumps(summary.result.model_dump(), allow_nan=False)
    assert summary.features["score"].is_finite().all()
    assert ("one_feature" in warnings(summary)) == (len(cells) == 1)


@pytest.mark.parametrize(("missing", "warned"), [(slice(0, 20), True), (slice(0, 60, 3), False)])
def test_filled_cells_are_counted_and_uneven_gaps_named(missing, warned):
    cells = np.random.default_rng(0).normal(size=(3, 60))
    cells[1, missing] = np.nan
    summary = study(table(cells, np.repeat([0, 1], 30)), "intrinsic", runs=2)
    assert summary.result.n_filled == 20
    assert ("f01" in warnings(summary).get("missingness_differs_by_class", "")) == warned


def test_a_box_has_its_whiskers_and_notch_where_wang_draws_them():
    box = notched_box(np.array([1, 2, 3, 4, 5, 6, 7, 8, 100, np.nan]))
    assert (box.whisker_low, box.q1, box.median, box.q3, box.whisker_high) == (1, 3, 5, 7, 8)
    assert box.notch == pytest.approx((5 - 1.57 * 4 / 3, 5 + 1.57 * 4 / 3))


@given(st.floats(-1, 2), st.lists(st.integers(0, 4), min_size=1, max_size=4))
@example(0.5, [1, 3])
def test_values_that_differ_only_by_rounding_still_make_a_box(value, steps):
    box = notched_box(value + np.spacing(value) * np.array(steps))
    assert box.whisker_low <= box.q1 <= box.median <= box.q3 <= box.whisker_high
