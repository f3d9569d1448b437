import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from vimstab.datasets.outcome import outcome_of
from vimstab.report.charts import layout, svg
from vimstab.report.figures.relation import against_label, kaplan_meier

CLASSES = outcome_of(np.arange(12) % 2, ("ill", "well"))
OUTCOMES = [
    CLASSES,
    outcome_of(np.arange(12.0), ()),
    outcome_of(np.arange(12.0) // 2, (), np.arange(12) % 3 > 0),
]


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1))
def test_kaplan_meier_is_scipys_with_tied_and_censored_times(samples):
    times, events = map(np.array, zip(*samples, strict=True))
    expected = stats.ecdf(stats.CensoredData.right_censored(times, ~events)).sf
    steps, free = kaplan_meier(times, events)
    assert steps.tolist() == expected.quantiles.tolist()
    np.testing.assert_allclose(free, expected.probabilities)


def test_a_feature_whose_high_values_die_first_has_the_lower_curve_for_them():
    times = np.arange(1.0, 21)
    panel = against_label("f", -times, (), outcome_of(times, (), times > 0), "months")
    ends = {mark.style.label: (mark.x[0, -1], mark.y[0, -1]) for mark in panel.marks}
    assert ends == {"Higher (10)": (10, 0), "Lower (10)": (20, 0)}


def test_genotypes_are_drawn_as_shares_of_each_class():
    genotypes = np.array([2, 0, 2, 0, 2, 0, 1, 1, 1, 1, np.nan, 1])
    panel = against_label("rs1", genotypes, (), CLASSES, "class")
    shares = [(mark.style.label, round(np.ptp(mark.x), 9)) for mark in panel.marks]
    assert shares == [("0", 0), ("1", 0.4), ("2", 0.6), ("0", 0.5), ("1", 0.5), ("2", 0)]
    assert "1 missing" in panel.x.title


def test_counts_get_a_log_scale_that_keeps_their_zeros():
    counts = np.array([0, 0, 0, 1, 1, 2, 3, 5, 8, 40, 900, 20_000.0])
    panel = against_label("taxon", counts, (), CLASSES, "class")
    labels = [shape.text for shape in layout.picture(panel).shapes if hasattr(shape, "text")]
    assert panel.x.log
    assert "0" in labels


@pytest.mark.parametrize("outcome", OUTCOMES, ids=lambda outcome: outcome.task)
@pytest.mark.filterwarnings("error")
@given(st.lists(st.floats(-1e300, 1e300) | st.just(np.nan), min_size=12, max_size=12))
def test_any_column_is_drawn_at_finite_places(outcome, cells):
    picture = layout.picture(against_label("f", np.array(cells), (), outcome, "y"))
    assert "nan" not in svg.inline(picture)
    assert "inf" not in svg.inline(picture)
