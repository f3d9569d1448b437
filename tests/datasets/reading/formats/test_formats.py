import datetime
import io

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from tests.datasets.reading.tables import (
    CLASSES,
    FEATURES,
    IDS,
    N,
    assert_is_the_table,
    cells,
    labels,
    rows,
    text,
    transposed,
    warning,
    with_cell,
    without,
    workbook,
)
from vimstab.errors import InputError

MATRIX = transposed(without(rows(), "class"))
CLS = f"{N} 2 1\n# case control\n{' 0 1' * (N // 2)}\n"
NOTES = [["Read me"], ["Made in May"]]


def parquet(table, **types):
    stream = io.BytesIO()
    pl.DataFrame(table[1:], schema=table[0], orient="row").cast(types).write_parquet(stream)
    return stream.getvalue()


def gct(n_features=4):
    described = [[row[0], "a gene, perhaps", *row[1:]] for row in MATRIX[1:]]
    return text([["#1.2"], [n_features, N], ["Name", "Description", *IDS], *described], "\t")


def geo(table=MATRIX):
    # Samples list their characteristics in different orders.
    pairs = [[f"class: {name}", "sex: f"][:: 1 if n % 3 else -1] for n, name in enumerate(CLASSES)]
    lines = [
        '!Series_title\t"A 5" dish"',
        "\t".join(["!Sample_title", *(f'"mouse {id_}"' for id_ in IDS)]),
        *("\t".join(["!Sample_characteristics_ch1", *line]) for line in transposed(pairs)),
        "!series_matrix_table_begin",
    ]
    return "\n".join(lines) + "\n" + text(table, "\t") + "!series_matrix_table_end\n"


def plink(phenotypes):
    lines = [f"F{n} I{n} 0 0 1 {p} {n % 3} {'NA' if n else 1}" for n, p in enumerate(phenotypes)]
    return "\n".join(["FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_T", *lines])


ARFF = "\n".join(
    ["% A comment", "@RELATION 'a table'", "@attribute id string", "@attribute class{case,control}"]
    + [f"@ATTRIBUTE '{name}'\tREAL" for name in FEATURES]
    + ["@data", text(rows()[1:]).replace("case", "'case'").replace(",", ", ")]
)
GCT_1_3 = text(
    [
        ["#1.3"],
        [4, N, 1, 1],
        ["id", "symbol", *IDS],
        ["class", "na", *CLASSES],
        *([row[0], "x", *row[1:]] for row in MATRIX[1:]),
    ],
    "\t",
)
FORMATS = {
    "xlsx": (workbook(data=rows()), None),
    "xlsx with margins": (workbook(top=3, left=2, data=[["Title"], [], *rows()]), None),
    "xlsx with features in rows": (workbook(left=1, data=transposed(rows())), None),
    "xlsx after notes": (workbook(notes=NOTES, data=rows()), None),
    "parquet": (parquet(rows()), None),
    "parquet with float32": (parquet(rows(), glucose=pl.Float32, id=pl.Categorical), None),
    "parquet with features in rows": (parquet(MATRIX), [row[:2] for row in rows()]),
    "arff": (ARFF, None),
    "gct with cls": (gct(), CLS),
    "gct with named cls": (gct(), f"{N} 2 1\n# control case\n{' '.join(CLASSES)}"),
    "gct with a sample sheet": (gct(), [row[:2] for row in rows()]),
    "gct 1.3": (GCT_1_3, None),
    "delimited with cls": (text(MATRIX, "\t"), CLS),
    "geo_series_matrix": (geo(), None),
    "delimited with a series matrix as its sheet": (MATRIX, geo(MATRIX[:1])),
}


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_table(read, form):
    result = read(*FORMATS[form])
    assert_is_the_table(result)
    assert result.reading["format"] == form.split()[0]


def test_a_workbook_with_two_tables_needs_the_sheet(read):
    content = workbook(raw=with_cell(rows(), 0, "mass", 1), clean=rows())
    with pytest.raises(InputError, match=r"'raw', 'clean'.*`sheet`"):
        read(content)
    assert_is_the_table(read(content, sheet="Clean"))
    assert_is_the_table(read(content, sheet=2))
    with pytest.raises(InputError, match="Did you mean 'clean'"):
        read(content, sheet="claen")


def test_labels_on_a_worksheet_of_their_own_are_not_taken_for_the_data(read):
    content = workbook(data=MATRIX, people=[row[:3] for row in rows()])
    with pytest.raises(InputError, match="`samples_sheet`"):
        read(content)
    assert_is_the_table(read(content, sheet="data", samples_sheet="people"))


def edited_workbook(table, edit):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "d-mmm"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(table):
            sheet.write_row(number, 0, row)
        edit(sheet)
    return stream.getvalue()


@pytest.mark.parametrize("across", [False, True])
def test_a_merged_label_holds_for_every_sample_that_it_spans(read, across):
    def merge(sheet):
        for first, name in (1, "a"), (9, "b"):
            corners = (1, first, 1, first + 7) if across else (first, 1, first + 7, 1)
            sheet.merge_range(*corners, name)

    content = edited_workbook(transposed(rows()) if across else rows(), merge)
    assert labels(read(content).dataset) == ["a"] * 8 + ["b"] * 8


def test_an_error_cell_is_stray_text_at_its_place_in_the_worksheet(read):
    content = edited_workbook(
        rows(), lambda sheet: sheet.write_formula("E4", "=1/0", None, "#DIV/0!")
    )
    with pytest.raises(InputError, match="'#DIV/0!' at row 4, column 'mass'"):
        read(content)
    with pytest.raises(InputError, match=r"row 7 \(feature 'mass'\), column 5"):
        read(workbook(top=2, left=2, data=transposed(with_cell(rows(), 1, "mass", "x"))))


def test_a_gene_that_became_a_date_is_reported(read):
    content = edited_workbook(rows(), lambda sheet: sheet.write("C1", datetime.date(2020, 9, 2)))
    assert "2020-09-02" in warning(read(content), "names_like_dates")


def test_parquet_keeps_categories_and_meets_infinity_like_any_format(read):
    table = with_cell(rows(grade=[*"1222"] * (N // 4)), 1, "mass", np.inf)
    content = parquet(table, grade=pl.Categorical)
    with pytest.raises(InputError, match="'inf' at row 2, column 'mass'"):
        read(content)
    found = cells(read(content, missing_values="inf").dataset)
    assert (found["grade"][:2], found["mass"][:2]) == (["1", "2"], [FEATURES["mass"][0], None])


def test_arff_has_nominal_digits_sparse_rows_and_missing_cells(read):
    content = """@relation r
        @attribute "grade 1" {3, 1, 2}
        @attribute size numeric
        @attribute class {'no, never', yes}
        @data
        1,?,yes % checked
        {1 2.5}
        {0 2, 2 yes}
        2, 7, 'no, never'"""
    dataset = read(content).dataset
    assert cells(dataset) == {"grade 1": ["1", "3", "2", "2"], "size": [None, 2.5, 0, 7]}
    assert labels(dataset) == ["yes", "no, never", "yes", "no, never"]


def test_a_nominal_label_has_classes_however_many_numbers_name_them(read):
    heading = f"@relation r\n@attribute a real\n@attribute class {set(range(12))}\n@data\n"
    assert len(read(heading + text([n / 7, n % 12] for n in range(24))).dataset.classes) == 12


def test_plink_has_only_snps_as_features_and_its_own_missing_phenotypes(read):
    result = read(plink([1, 2, -9, 0, 1, 2]), label=None)
    assert cells(result.dataset) == {"rs1_A": [0, 1, 1, 2], "rs2_T": [1, None, None, None]}
    assert (result.dataset.classes, result.reading["n_unlabelled"]) == (("1", "2"), 2)
    assert read(plink([0, 1, 0, 1]), label="phenotype").dataset.classes == ("0", "1")
    assert read(plink([0, 1.5, -9, 2]), label=None).dataset.y.tolist() == [0, 1.5, 2]


def test_a_numeric_cls_means_regression(read):
    content = "#numeric\n#dose\n" + " ".join(map(str, FEATURES["glucose"]))
    assert read(gct(), content, label=None).dataset.y.tolist() == FEATURES["glucose"]


FAULTS = {
    "promises 5 features and 16 samples, but it holds 4": (gct(5), CLS),
    "has 2 labels, but the data has 16": (gct(), "2 2 1\n# a b\n0 1"),
    "series matrix is cut short": (geo()[:-60], None),
    "holds no measurements": (geo(MATRIX[:1]), None),
    "Row 26 has 2 fields": (ARFF + "S99, case", None),
    "Parquet file is damaged": (parquet(rows())[:-40], None),
    "archive is damaged": (workbook(data=rows())[:-40], None),
    "holds lists or records": (parquet([["class", "a"], ["x", [1]], ["y", [2]]]), None),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_file_is_refused_with_its_cause(read, cause):
    with pytest.raises(InputError, match=cause):
        read(*FAULTS[cause])


def test_a_cls_whose_two_readings_differ_needs_the_order(read):
    content = f"{N} 2 1\n# case control\n{' 1 0' * (N // 2)}"
    with pytest.raises(InputError, match="`cls_order`"):
        read(gct(), content)
    assert labels(read(gct(), content, cls_order="first_seen").dataset) == CLASSES
    assert labels(read(gct(), content, cls_order="numbered").dataset) == CLASSES[::-1]


def test_of_a_numeric_cls_files_profiles_the_label_picks_one(read):
    content = "#numeric\n#dose\n" + "1.5 2 " * 8 + "\n#time\n" + "0.5 3 4 4 " * 4
    assert read(gct(), content, label="time").dataset.y.tolist() == [0.5, 3, 4, 4] * 4
    with pytest.raises(InputError, match="profiles 'dose', 'time'"):
        read(gct(), content, label=None)


def test_minus_666_is_missing_in_a_gcts_annotations(read):
    result = read(GCT_1_3.replace("na\tcase", "na\t-666"))
    assert (labels(result.dataset), result.reading["n_unlabelled"]) == (CLASSES[1:], 1)


def test_a_series_matrix_may_repeat_a_characteristic_and_have_long_lines(read):
    again = "\t".join(["!Sample_characteristics_ch1", *["class: x"] * 8, *["class: y"] * 8])
    content = geo().replace("!series_matrix_table_begin", f"{again}\n!series_matrix_table_begin")
    content = f'!Series_sample_id\t"{"GSM1234567 " * 20_000}"\n{content}'
    assert_is_the_table(read(content))
    assert labels(read(content, label="class #2").dataset) == ["x"] * 8 + ["y"] * 8


def test_arff_rows_are_read_as_weka_reads_them(read):
    content = """@relation r
        @attribute size numeric
        @attribute place {'a b', "it's", NA} % three
        @attribute class {yes, NA}
        @data
        1,'a b',yes % note, and 'more
        2,'a b',"yes"
        4\t'a b'\tNA
        NA, "it's" NA
        3,NA,yes,{2}
        {0 7, 2 NA} % 1 NA
        5,?,?"""
    dataset = read(content).dataset
    assert cells(dataset) == {
        "place": ["a b"] * 3 + ["it's", "NA", "a b"],
        "size": [1, 2, 4, None, 3, 7],
    }
    assert labels(dataset) == ["yes", "yes", "NA", "NA", "yes", "NA"]
