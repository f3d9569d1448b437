import pytest

from tests.datasets.reading.formats.test_formats import parquet
from tests.datasets.reading.tables import (
    CLASSES,
    FEATURES,
    IDS,
    N,
    assert_is_the_table,
    cells,
    rows,
    text,
    without,
    workbook,
)
from vimstab.datasets.reading.options import ReadLimits
from vimstab.errors import InputError, TooLargeError


def long(*header):
    body = [
        [IDS[n], CLASSES[n], f"P{n // 8}", name, values[n], len(name) / 10]
        for name, values in FEATURES.items()
        for n in range(N)
    ]
    return [list(header or ("SampleID", "class", "PlateID", "Assay", "NPX", "LOD")), *body]


@pytest.mark.parametrize(
    "content",
    [
        long(),
        long("Sample Name", "class", "Batch", "Component Name", "Result", "LLOQ"),
        long("patient", "class", "Batch", "analyte", "nmol", "limit"),
        long("sample", "class", "Batch", "what", "value", "limit"),
        long("tube", "class", "Batch", "variable", "value", "limit"),
        text(long(), ";").replace(".", ","),
        workbook(export=long()),
        parquet([long()[0], *([*row[:4], float(row[4]), row[5]] for row in long()[1:])]),
    ],
    ids=["olink", "lims", "by analyte", "by value", "melted", "commas", "xlsx", "parquet"],
)
def test_a_long_table_is_the_same_table(read, content):
    result = read(content)
    assert_is_the_table(result)
    assert (result.reading["layout"], len(result.reading["covariates"])) == ("long", 1)


def test_a_long_table_may_lack_rows_and_take_its_label_from_a_sheet(read):
    dataset = read(without(long(), "class")[:-1], [row[:2] for row in rows()]).dataset
    assert cells(dataset)["ratio"] == [*FEATURES["ratio"][:-1], None]


def test_any_headings_do_once_they_are_named(read):
    table = long("a", "class", "b", "c", "d", "e")
    assert_is_the_table(read(table, layout="long", id_column="a", feature_names="c", values="d"))


def test_two_columns_of_measurements_need_a_choice(read):
    table = [
        [*row, n / 3 if n else "height"]
        for n, row in enumerate(long("id", "class", "b", "gene", "d", "e"))
    ]
    with pytest.raises(InputError, match=r"`values`.*'d', 'height'"):
        read(table)
    assert_is_the_table(read(table, values="d"))


def test_a_repeat_is_refused_unless_it_is_a_control_or_on_another_panel(read):
    table = long()
    with pytest.raises(InputError, match=f"'{IDS[0]}' has 'glucose' more than once"):
        read([*table, [*table[1][:4], 99, 0.7]])
    controls = [["CONTROL_SAMPLE_1", "", f"P{n}", "mass", n, 0.4] for n in range(2)]
    assert read(table + controls).reading["covariates"] == ["PlateID"]
    panels = [[*row, "one" if n else "Panel"] for n, row in enumerate(table)]
    panels += [[*row[:4], row[4] + 1, 0.7, "two"] for row in table[1 : N + 1]]
    assert read(panels).reading["renamed"] == {"glucose #2": "glucose"}


def test_repeated_measures_in_a_wide_table_are_not_taken_for_a_long_one(read):
    people = {"id": [f"p{n // 4}" for n in range(N)], "class": [*"xxxxyyyy"] * 2}
    for name in "visit", "test":
        assert read(rows(**people, **{name: [*"abcd"] * 4})).dataset.n_samples == N


def test_a_subjects_samples_may_differ_only_in_their_visit(read):
    body = [[f"p{IDS.index(row[0]) // 2}", row[1], *row[3:5]] for row in long()[1:]]
    result = read([["patient", "class", "analyte", "result"], *body])
    assert_is_the_table(result)
    assert result.dataset.design.subjects.tolist() == [n // 2 for n in range(N)]


def test_the_pivoted_table_is_limited(read):
    body = [[f"s{n // 2}", "ab"[n // 2 % 2], f"m{(n + 1) // 2}", n] for n in range(200)]
    with pytest.raises(TooLargeError, match="cells"):
        read([["id", "class", "analyte", "value"], *body], limits=ReadLimits(max_cells=2000))


def test_a_samples_label_may_be_typed_unevenly_but_must_not_differ(read):
    table = long()
    table[1][1], table[1 + 2 * N][1] = "", "Case."
    assert_is_the_table(read([table[0], ["", "", "", "", "log2", ""], *table[1:]]))
    table[1][1] = "control"
    with pytest.raises(InputError, match="'class' differs between the rows of one sample"):
        read(table)


@pytest.mark.parametrize(
    "header",
    [
        ("R.FileName", "class", "Batch", "PG.ProteinGroups", "PG.Quantity", "PG.Qvalue"),
        ("USUBJID", "class", "Batch", "LBTESTCD", "LBSTRESN", "LBSTNRLO"),
        ("Probe", "class", "Batch", "Stoff", "Messwert", "Grenze"),
    ],
    ids=["spectronaut", "cdisc", "by shape"],
)
def test_a_long_table_is_told_by_a_tools_headings_or_by_its_shape_alone(read, header):
    assert_is_the_table(read(long(*header)))


def test_the_sheet_tells_a_melted_matrixs_samples_from_its_features(read):
    table = [["Var1", "Var2", "x"], *([row[3], row[0], row[4]] for row in long()[1:])]
    assert_is_the_table(read(table, [row[:2] for row in rows()]))


def test_a_long_table_may_have_rs_row_names_and_short_header(read):
    header, *body = long()
    assert_is_the_table(read([header, *([n, *row] for n, row in enumerate(body, 1))]))


def test_repeats_under_unknown_headings_are_refused(read):
    table = long("a", "class", "b", "c", "d", "e")
    with pytest.raises(InputError, match="more than once"):
        read(table + [[*row[:4], 0, row[5]] for row in table[1:]])


def test_a_wide_table_of_subjects_and_regions_stays_wide(read):
    table = rows(id=[f"p{n // 4}" for n in range(N)], region=[*"abcd"] * 4)
    table += [[f"q{n // 4}", *row[1:]] for n, row in enumerate(table[1:])]
    for row in table[1:]:
        row[1] = row[0][0]
    assert read(table).dataset.n_samples == 2 * N


def test_an_analyte_in_two_units_is_refused(read):
    table = [[*row, "mg/dL" if n else "Unit"] for n, row in enumerate(long())]
    assert_is_the_table(read(table))
    table[3][-1] = "mmol/L"
    with pytest.raises(InputError, match="'glucose' is in 'mg/dL', but in 'mmol/L' in row 4"):
        read(table)


def test_counts_that_have_no_row_are_zero(read):
    dataset = read(long("sample", "class", "Batch", "taxon", "count", "limit")[:-1]).dataset
    assert cells(dataset)["ratio"][-1] == 0


def test_a_score_of_quality_is_not_taken_for_the_measurement(read):
    table = long("Sample ID", "class", "Batch", "SNP Name", "GC Score", "Allele")
    for n, row in enumerate(table[1:]):
        row[5] = "AGG"[n % 3]
    with pytest.raises(InputError, match="`values`"):
        read(table)


@pytest.mark.parametrize("pattern", ["{}", "run_{}_pos"])
def test_values_names_a_long_tables_column_beside_a_sheet_too(read, pattern):
    header, *body = without(long(), "class")
    table = [header, *([pattern.format(row[0]), *row[1:]] for row in body)]
    result = read(table, [row[:2] for row in rows()], values="NPX")
    assert_is_the_table(result)
    assert result.reading["values"] == "NPX"


def test_two_categories_that_cross_many_times_over_are_no_long_table(read):
    body = [[f"v{n % 30}", "ab"[n % 2], f"d{n % 23}", n % 97 / 7] for n in range(3000)]
    assert read([["village", "class", "crop", "yield"], *body]).dataset.n_samples == 3000
