import pytest

from tests.datasets.reading.tables import FEATURES, IDS, N, assert_is_the_table, cells, rows

SHEET = [row[:2] for row in rows()]
GAP = [""] * (N - 1)


def test_of_two_bands_of_the_same_samples_one_is_read(read):
    table = [
        ["", "Raw abundance", *GAP, "Normalised abundance", *GAP],
        ["Compound", *IDS, *IDS],
        *([name, *range(N), *values] for name, values in FEATURES.items()),
    ]
    result = read(table, SHEET)
    assert_is_the_table(result)
    assert result.reading["other_values"] == ["Raw abundance"]
    assert cells(read(table, SHEET, values="raw", keep=list(FEATURES)).dataset)["mass"][3] == 3


@pytest.mark.parametrize("sheet", [SHEET, None])
def test_a_band_names_the_features_whose_columns_repeat_their_headings(read, sheet):
    table = [
        ["Sample", "", *(cell for name in FEATURES for cell in (f"{name} Results", ""))],
        ["id", "class", *["RT", "Area"] * len(FEATURES)],
        *([*row[:2], *(cell for area in row[2:] for cell in (1.5, area))] for row in rows()[1:]),
    ]
    assert_is_the_table(read(table, sheet))


def test_different_measurements_under_each_visit_all_stay(read):
    table = [["", "", "Visit 1", "", "Visit 2", ""], ["id", "class", *["weight", "count"] * 2]]
    assert read(table + rows()[1:]).dataset.n_features == 4
