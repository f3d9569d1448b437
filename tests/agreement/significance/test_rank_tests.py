import numpy as np
import pytest
from scipy import stats

from tests.studies.cohorts import cohort, draw
from vimstab.agreement.significance.partial_correlation import PartialCorrelation
from vimstab.agreement.significance.rank_tests import rank_tests
from vimstab.datasets.adjustment import adjusted
from vimstab.datasets.ranks import centred_ranks

SLOW = {
    "two classes": lambda x, y: stats.mannwhitneyu(x[y == 0], x[y == 1]).pvalue,
    "three classes": lambda x, y: stats.kruskal(*(x[y == one] for one in range(3))).pvalue,
    "regression": lambda x, y: stats.spearmanr(x, y).pvalue,
}


def noise(seed, n=80, p=2_000):
    return np.random.default_rng(seed).normal(size=(p, n))


def test_ranks_are_scipys_about_their_mean_and_a_gap_is_0():
    cells = np.random.default_rng(0).integers(0, 6, (5, 30)) * 1.0
    cells[1, ::4] = np.nan
    ranks = stats.rankdata(cells, axis=1, nan_policy="omit")
    slow = np.nan_to_num(2 * (ranks - np.nanmean(ranks, axis=1, keepdims=True)))
    assert np.array_equal(
        centred_ranks(cohort(cells, np.arange(30) % 2).columns, np.arange(5)), slow
    )


def test_the_design_is_taken_out_as_by_least_squares():
    cells, y, batch = noise(0, p=5), np.arange(80) % 2, np.arange(80) % 8 < 3
    y[:30] = batch[:30]
    correlation = PartialCorrelation(cohort(cells, y, covariates={"batch": batch}))
    terms = np.column_stack([np.ones(80), batch])
    left = [row - terms @ np.linalg.lstsq(terms, row)[0] for row in (y, *cells)]
    products = correlation.products(correlation.rows(cells.copy()))
    assert products[:, 1] == pytest.approx(np.array(left[1:]) @ left[0], abs=0.05)


@pytest.mark.parametrize("task", SLOW)
def test_a_shift_has_the_p_value_of_the_usual_rank_test(task):
    cells, label = draw(n=120, p=300, effects=[0.3] * 20, task=task)
    slow = np.array([SLOW[task](row, label["y"]) for row in cells])
    found = rank_tests(cohort(cells, **label), 1).p_shift
    assert found[slow > 1e-3] == pytest.approx(slow[slow > 1e-3], rel=0.2)


def test_a_shift_in_survival_follows_the_log_rank_test():
    cells, label = draw(n=200, p=100, effects=[0.2] * 10, task="survival")
    high = cells > 0
    times = stats.CensoredData.right_censored
    groups = (
        [times(label["y"][own], ~label["events"][own]) for own in (row, ~row)] for row in high
    )
    slow = np.array([stats.logrank(*pair).pvalue for pair in groups])
    found = rank_tests(cohort(high, **label), 1).p_shift
    assert np.corrcoef(np.log(found), np.log(slow))[0, 1] > 0.99


def test_the_effect_is_cliffs_delta_for_the_higher_class():
    cells, label = draw(effects=[1, -1])
    tests, y = rank_tests(cohort(cells, **label), 1), label["y"]
    slow = [np.sign(row[y == 1, None] - row[y == 0]).mean() for row in cells]
    assert tests.effect == pytest.approx(np.abs(slow), abs=0.002)
    assert tests.higher[:2].tolist() == [1, 0]


def with_design(name, seed):
    cells, y, rng = noise(seed), np.arange(80) % 2, np.random.default_rng(seed + 1)
    if name in ("light censoring", "heavy censoring"):
        events = rng.random(80) < (0.9 if name == "light censoring" else 0.25)
        return cohort(cells, rng.exponential(size=80).round(1), "", events=events)
    if name in ("batch", "age"):
        values = y ^ (rng.random(80) < 0.2) if name == "batch" else y + rng.normal(size=80)
        return adjusted(cohort(cells + 2 * values, y, covariates={name: values}))
    subjects = np.arange(80) // (2 if name == "paired" else 4)
    y = y if name == "paired" else subjects % 2
    y[:20:4] ^= name == "mixed"
    return cohort(cells + 2 * rng.normal(size=cells.shape)[:, subjects], y, groups=subjects)


@pytest.mark.parametrize(
    "design", ["paired", "nested", "mixed", "batch", "age", "light censoring", "heavy censoring"]
)
def test_p_values_are_calibrated(design):
    tests = rank_tests(with_design(design, 3), 1, pairs=False)
    # Three standard errors of a share of 2,000.
    assert (tests.p_shift <= 0.05).mean() == pytest.approx(0.05, abs=0.015)
    assert (tests.p_spread <= 0.05).mean() == pytest.approx(0.05, abs=0.015)


def test_spread_gaps_and_a_pair_are_each_found_by_their_own_test():
    cells, y = noise(0, 120, 200), np.arange(120) % 2
    cells[0] *= 1 + 4 * y
    cells[1, (y == 1) & (np.arange(120) < 80)] = np.nan
    cells[2] = (2 * y - 1) * cells[3] + 0.3 * cells[2]
    tests = rank_tests(cohort(cells, y), 1)
    found = (tests.p_shift, tests.p_spread, tests.p_missing, tests.p_pair)
    assert [np.flatnonzero(p < 1e-5).tolist() for p in found] == [[], [0], [1], [2, 3]]


def test_two_features_with_shifts_are_no_pair():
    cells, label = draw(n=200, effects=[3] * 10)
    assert rank_tests(cohort(cells, **label), 1).p_pair[10:].min() > 0.01
