import numpy as np
import pytest

from tests.datasets.reading.tables import (
    CLASSES,
    FEATURES,
    IDS,
    N,
    assert_is_the_table,
    cells,
    rows,
    text,
    transposed,
    warning,
    with_cell,
    without,
)
from vimstab.datasets.reading import raw_table
from vimstab.errors import InputError


@pytest.mark.parametrize("marker", ["NA", "NaN", "?", ".", "#N/A", "", " NA ", "n/a", "null"])
def test_the_usual_markers_are_missing(read, marker):
    table = with_cell(rows(site=["a", "b", "b", "b"] * (N // 4)), 1, "mass", marker)
    found = cells(read(with_cell(table, 2, "site", marker)).dataset)
    assert found["mass"] == [None if at == 1 else x for at, x in enumerate(FEATURES["mass"])]
    assert found["site"][:4] == ["a", "b", None, "b"]


@pytest.mark.parametrize("word", ["<LOD", "n.d.", "1,234", "inf", "-Infinity", "#DIV/0!", "1²"])
@pytest.mark.parametrize("flip", [list, transposed])
def test_stray_text_is_named_with_its_cell_and_mend(read, word, flip):
    table = flip(with_cell(rows(), 3, "mass", word))
    with pytest.raises(InputError, match="`missing_values`") as raised:
        read(table)
    assert all(part in str(raised.value) for part in (repr(word), "'mass'", "row 5"))
    assert ("`below_limit`" in str(raised.value)) == (word in ("<LOD", "n.d."))
    assert cells(read(table, missing_values=word).dataset)["mass"][3] is None


@pytest.mark.parametrize(
    "column",
    [["<LOD"] * N, ["n.d.", "<LOD"] * (N // 2), [f"{x} mg" for x in FEATURES["mass"]]],
    ids=["below the limit", "failed", "units"],
)
def test_a_column_of_spoilt_measurements_is_neither_a_category_nor_an_identifier(read, column):
    with pytest.raises(InputError, match="column 'spoilt'"):
        read(rows(spoilt=column))


@pytest.mark.parametrize(("word", "entry"), [("< lod", "<LOD"), ("<0.05", "<"), ("0", "0")])
@pytest.mark.parametrize("name", ["mass", "count", "negative"])
def test_below_the_limit_ranks_under_the_smallest_value(read, word, entry, name):
    table = rows(negative=[-x for x in FEATURES["mass"]])
    result = read(with_cell(with_cell(table, 0, name, word), 1, name, "NA"), below_limit=entry)
    low, missing, *others = cells(result.dataset)[name]
    assert low < min(others)
    assert missing is None
    assert result.reading["n_below_limit"] == 1


def test_below_limit_spares_the_levels_of_a_category(read):
    ages = ["<50", "over 50", "over 50", "<50"] * (N // 4)
    assert cells(read(rows(age=ages), below_limit="<").dataset)["age"] == ages


def test_a_number_can_mean_missing_without_costing_a_class(read):
    table = with_cell(rows(), 0, "count", "0.0")
    for sample in range(N):
        with_cell(table, sample, "class", sample % 3)
    dataset = read(table, missing_values="0,-999").dataset
    assert (dataset.classes, dataset.n_missing) == (("0", "1", "2"), 1)


def test_marks_that_could_be_thousands_need_the_decimal_option(read):
    table = text([["class", "a"], *zip("xyxy", ["1.234", "987", "12.500", "3"], strict=True)], ";")
    with pytest.raises(InputError, match=r"'1\.234'.*`decimal`"):
        read(table)
    assert cells(read(table, decimal="point").dataset)["a"] == [1.234, 987, 12.5, 3]
    assert cells(read(table, decimal="comma").dataset)["a"] == [1234, 987, 12500, 3]


def test_a_point_among_decimal_commas_is_refused(read):
    table = [["class", "a"], *zip("xyxy", ["1,5", "2,25", "1.234", "3"], strict=True)]
    with pytest.raises(InputError, match=r"'1\.234' at row 4"):
        read(text(table, ";"))


def test_per_cent_and_truth_values_are_numbers(read):
    found = cells(
        read(
            rows(share=["12.5%", 0.5, 1, 1] * 4, smoker=["TRUE", "false", "false", "true"] * 4)
        ).dataset
    )
    assert (found["share"][:2], found["smoker"][:2]) == ([0.125, 0.5], [1, 0])


@pytest.mark.parametrize("levels", [["Aa", "aa", "AA", "aA"], ["0/0", "0/1"], ["5 mg", "10 mg"]])
def test_levels_keep_their_text_and_are_ordered_by_it(read, levels):
    dataset = read(rows(kind=sorted(levels * (N // len(levels))))).dataset
    assert list(dataset.levels.values()) == [tuple(sorted(levels))]


@pytest.mark.parametrize("name", ["site", "site_id"])
def test_a_site_column_may_have_sixty_levels(read, name):
    sites = [f"site {number % 60}" for number in range(120)]
    table = transposed([[name, *sites], ["class", *"ab" * 60]])
    assert cells(read(table).dataset) == {name: sites}


def test_numbers_are_levels_when_declared(read):
    chromosomes = [1, "2.0", 10, "X"] * (N // 4)
    with pytest.raises(InputError, match="`categorical`"):
        read(rows(chromosome=chromosomes))
    dataset = read(rows(chromosome=chromosomes), categorical="Chromosome").dataset
    assert list(dataset.levels.values()) == [("1", "10", "2", "X")]


IDENTIFIERS = {
    "tube": ([f"T-{id_}" for id_ in IDS], "text that differs in every row"),
    "vial": (["V1", *[f"V{n}" for n in range(1, N)]], "text that differs in nearly every row"),
    "n": (range(1, N + 1), "a running number"),
    "countdown": (range(N, 0, -1), "a running number"),
    "gaps": ([1, 2, 3, 5, 6, 9, 10, 11, 14, 15, 16, 17, 20, 21, 22, 30], "a running number"),
    "by class": ([*range(201, 209), *range(101, 109)], "a running number"),
    "slot": ([int(id_[1:]) for id_ in IDS], "a running number, in another order"),
    "PatientID": ([7 * int(id_[1:]) for id_ in IDS], "named as an identifier"),
}


@pytest.mark.parametrize("name", IDENTIFIERS)
def test_an_identifier_is_no_feature_and_the_reading_says_why(read, name):
    column, reason = IDENTIFIERS[name]
    table = without(rows(**{name: column}), "id")
    result = read(table)
    assert_is_the_table(result)
    assert (result.reading["id_column"], result.reading["identifiers"]) == (name, {name: reason})
    assert name in read(table, keep=name).dataset.features


def test_whole_numbers_in_order_need_a_decision(read):
    table = rows(code=[n * n + 3 * n for n in range(N)])
    with pytest.raises(InputError, match=r"'code'.*`ignore`.*`keep`"):
        read(table)
    assert_is_the_table(read(table, id_column="code"))


def test_a_count_that_rises_amid_many_features_is_a_feature(read):
    genes = {f"g{k}": FEATURES["ratio"] for k in range(200)} | {"g50": [n * n for n in range(N)]}
    assert "g50" in read(rows(**genes)).dataset.features


def test_measurements_turned_into_ranks_stay_features(read):
    ranks = {f"rank {name}": np.argsort(np.argsort(x)) + 1 for name, x in FEATURES.items()}
    assert read(rows(**ranks)).dataset.n_features == 2 * len(FEATURES)


@pytest.mark.parametrize(
    "date", ["2021-03-1{}", "1{}.03.2021", "3/1{}/21 9:30", "1{} Mar 2021", "4427{}", "2021031{}"]
)
def test_dates_are_left_out_however_they_are_spelt(read, date):
    result = read(rows(visit_date=[date.format(n % 3) for n in range(N)]))
    assert_is_the_table(result)
    assert "'visit_date'" in warning(result, "dates_left_out")


def test_ignore_takes_columns_samples_and_names_with_commas(read):
    table = [*rows(**{"1,6-diol": CLASSES, "x": CLASSES}), ["QC", "case", 1, 2, 3, 4, 5, 6]]
    for entries in (["1,6-diol", "X,QC"], '["1,6-diol", "x", "QC"]'):
        assert_is_the_table(read(table, ignore=entries))
    with pytest.raises(InputError, match=r"`ignore` is 'glucos'.*Did you mean 'glucose'"):
        read(table, ignore="glucos")


def test_repeated_feature_names_are_kept_apart_whatever_their_order(read):
    table = rows()
    table[0][2:5] = ["TP53"] * 3
    result, reverse = read(table), read([row[::-1] for row in table])
    assert result.reading["renamed"] == {"TP53 #2": "TP53", "TP53 #3": "TP53"}
    assert "'TP53 #2'" in warning(result, "repeated_feature_names")
    assert cells(result.dataset) == cells(reverse.dataset)


def test_the_case_of_names_and_classes_changes_no_draw(read):
    body = [[at % 3, at % 5 + 0.5, ("ill", "Well")[at % 2]] for at in range(12)]
    mixed = read([["age", "CRP", "class"], *body]).dataset
    upper = read([["AGE", "CRP", "CLASS"], *([*row[:2], row[2].upper()] for row in body)]).dataset
    assert mixed.columns.codes.tolist() == upper.columns.codes.tolist()
    assert mixed.y.tolist() == upper.y.tolist()


def test_repeated_samples_are_reported_unless_grouped(read):
    table = [*rows(), rows()[3]]
    result = read(table)
    assert f"'{IDS[2]}'" in warning(result, "repeated_identifiers")
    assert "row 4 and row 18" in warning(result, "identical_rows")
    assert all("`group`" in notice.message for notice in result.warnings)
    grouped = read(table, group="ID")
    assert grouped.warnings == []
    assert grouped.dataset.design.subjects.tolist() == [*range(N), 2]


def test_a_sample_with_no_group_is_refused(read):
    with pytest.raises(InputError, match="row 3 has no 'id'"):
        read(with_cell(rows(), 1, "id", ""), group="id")


@pytest.mark.parametrize("flip", [list, transposed])
def test_counts_that_give_way_to_decimals_in_a_later_batch_are_all_kept(read, monkeypatch, flip):
    monkeypatch.setattr(raw_table, "_BATCH_CELLS", 8)
    columns = {"a": [3, None, 0, 32767] * 4, "b": [*"xyyx"] * 4, "c": [1, 7] * 7 + [-1, 0.5]}
    table = transposed([["class", *CLASSES], *([name, *x] for name, x in columns.items())])
    assert cells(read(flip(table)).dataset) == columns
