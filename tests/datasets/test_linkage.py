import numpy as np
import pytest
from scipy import stats

from tests.studies.making import table
from vimstab import InputError
from vimstab.datasets.linkage import class_p_values, linkage_around, r_squared
from vimstab.datasets.simulations import BinaryModel, simulate

Y = np.arange(80) % 2


@pytest.mark.parametrize("share_missing", [0, 0.2])
def test_r_squared_uses_the_rows_where_both_are_observed(share_missing):
    rng = np.random.default_rng(0)
    cells = rng.normal(1e6, 1, (4, 80)) + rng.normal(size=80)
    cells[rng.random(cells.shape) < share_missing] = np.nan
    found = r_squared(table(cells, Y), np.arange(4))
    for (i, j), value in np.ndenumerate(found):
        both = ~np.isnan(cells[i] + cells[j])
        assert value == pytest.approx(np.corrcoef(cells[i, both], cells[j, both])[0, 1] ** 2)


def test_unordered_levels_are_not_taken_as_numbers():
    site = np.arange(80) % 4
    other = np.random.default_rng(0).integers(3, size=80)
    dataset = table([site, site % 3 == 0, other], Y, levels={0: tuple("wxyz"), 2: tuple("abc")})
    r2 = r_squared(dataset, np.arange(3))
    assert r2[0, 1] == r2[1, 0] == pytest.approx(1)
    counts = stats.contingency.crosstab(site, other).count
    assert r2[0, 2] == pytest.approx(stats.contingency.association(counts) ** 2)


def test_a_constant_feature_has_no_r_squared():
    found = linkage_around(table([Y, np.full(80, 0.1), np.full(80, np.nan)], Y), "f00")
    assert found.r2 == [[1, None, None], [None] * 3, [None] * 3]


def test_neighbours_are_those_of_the_file():
    dataset = simulate(BinaryModel(seed=1))
    assert linkage_around(dataset, "X10", window=2).features == ["X8", "X9", "X10", "X11", "X12"]
    assert linkage_around(dataset, "X1", window=2).features == ["X1", "X2", "X3"]


def test_neighbours_can_be_the_most_correlated_instead():
    cells = np.random.default_rng(0).normal(size=(30, 80))
    cells[[3, 29]] += 2 * cells[15]
    found = linkage_around(table(cells, Y), "f15", window=1, by="correlation")
    assert found.features == ["f03", "f15", "f29"]


def test_a_wrong_name_gets_the_nearest_suggested():
    with pytest.raises(InputError, match="Did you mean 'f00'"):
        linkage_around(table([Y], Y), "f0")


def test_class_p_values_are_pearsons():
    cells = np.random.default_rng(0).integers(3, size=(3, 80))
    expected = [
        stats.chi2_contingency(stats.contingency.crosstab(row, Y).count).pvalue for row in cells
    ]
    assert class_p_values(table([*cells, np.zeros(80)], Y)) == pytest.approx([*expected, 1])
