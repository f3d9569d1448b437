import pytest

from tests.datasets.reading.tables import (
    CLASSES,
    FEATURES,
    IDS,
    N,
    assert_is_the_table,
    rows,
    text,
    transposed,
    warning,
    without,
    workbook,
)
from vimstab.errors import InputError

DATA = without(rows(), "class")
MATRIX = transposed(DATA)


def sheet(ids=IDS, classes=CLASSES):
    """In another order than the data, with R's row numbers and a column that is no feature."""
    entries = sorted(zip(ids, classes, strict=True))
    numbered = [[n, id_, name, 30 + n % 7] for n, (id_, name) in enumerate(entries, 1)]
    return [["", "tube", "class", "age"], *numbered]


def renamed(ids):
    return [["gene", *ids], *MATRIX[1:]]


FORMS = {
    "samples in rows": DATA,
    "identifiers last": [row[::-1] for row in DATA],
    "features in rows": MATRIX,
    "short header": text([IDS, *MATRIX[1:]], "\t"),
    "names last": [[*row[1:], row[0]] for row in MATRIX],
    "title": "Counts, batch 2\n\n" + text(MATRIX),
    "biom": "# Constructed from biom file\n" + text([["#OTU ID", *IDS], *MATRIX[1:]], "\t"),
    "featureCounts": text(
        [
            ["# Program:featureCounts v2.0; Command:" + '"featureCounts" "-a" "genes.gtf"'],
            ["Geneid", "Chr", "Length", *[f"bam/{id_}.bam" for id_ in IDS]],
            *([row[0], "1;1", 900, *row[1:]] for row in MATRIX[1:]),
        ],
        "\t",
        quotechar="'",
    ),
    "numbered rows": [[n or "", *row] for n, row in enumerate(MATRIX)],
    "the label in both": rows(**{"class": [1, 0] * (N // 2)}),
    "workbook": workbook(data=MATRIX),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_sheet_is_joined_by_identifier_and_rows_stay_in_the_datas_order(read, form):
    assert_is_the_table(read(FORMS[form], sheet()))


@pytest.mark.parametrize(
    "form", [text(sheet(), "\t"), workbook(samples=sheet()), transposed([r[1:] for r in sheet()])]
)
def test_a_sheet_may_be_in_any_form(read, form):
    assert_is_the_table(read(MATRIX, form))


@pytest.mark.parametrize(
    "heading",
    [[["class"]], [["", "class"]], [["#SampleID", "class"], ["#q2:types", "categorical"]]],
)
def test_a_sheet_may_have_only_row_names_and_labels(read, heading):
    assert_is_the_table(read(MATRIX, [*heading, *zip(IDS, CLASSES, strict=True)]))


def test_a_matrix_with_no_names_keeps_its_first_sample(read):
    dataset = read([row[1:] for row in MATRIX], sheet()).dataset
    assert (dataset.n_samples, dataset.features[0]) == (N, "row 2")


def test_another_column_may_name_the_features(read):
    table = [[f"probe{n}" if n else "probe", *row] for n, row in enumerate(MATRIX)]
    assert read(table, sheet()).dataset.features[0] == "probe1"
    assert_is_the_table(read(table, sheet(), feature_names="id"))


@pytest.mark.parametrize(
    ("in_data", "in_sheet"), [("X{}.a", "{}-A"), ("{}", "{:03}"), ("{}", "{}")]
)
def test_identifiers_match_through_rs_and_excels_mangling(read, in_data, in_sheet):
    numbers = [7 * int(id_[1:]) for id_ in IDS]
    data, samples = renamed(map(in_data.format, numbers)), sheet(map(in_sheet.format, numbers))
    assert_is_the_table(read(data, samples))


def test_samples_on_one_side_only_are_named(read):
    result = read(MATRIX, sheet([*IDS, "S99"], [*CLASSES, "case"]))
    assert_is_the_table(result)
    assert "'S99'" in warning(result, "unmatched_samples")
    result = read(MATRIX, sheet(IDS[:-1], CLASSES[:-1]))
    assert result.dataset.n_samples == N - 1
    assert f"'{IDS[-1]}'" in warning(result, "unmatched_samples")


def test_a_mistyped_identifier_is_refused_with_both_spellings(read):
    data = renamed([*IDS[:-1], "S1O"])
    with pytest.raises(InputError, match=f"'S1O'.*'{IDS[-1]}'"):
        read(data, sheet())
    assert read(data, sheet(), ignore="S1O").dataset.n_samples == N - 1


def test_samples_are_never_joined_by_position(read):
    data = [[n or "", *row[1:]] for n, row in enumerate(DATA)]
    with pytest.raises(InputError, match="never joined by position"):
        read(data, sheet())


def test_a_column_that_both_files_have_is_no_identifier(read):
    data = transposed([["age", *[30 + n % 7 for n in range(N)]], *MATRIX[1:]])
    with pytest.raises(InputError, match="No sample identifier"):
        read(data, sheet())


def test_two_ways_to_join_need_the_id_column(read):
    samples = transposed([["planned", *IDS[::-1]], ["actual", *IDS], ["class", *CLASSES]])
    with pytest.raises(InputError, match="`id_column`"):
        read(MATRIX, samples)
    assert_is_the_table(read(MATRIX, samples, id_column="actual"))


def test_identifiers_that_match_both_ways_need_a_layout(read):
    square = [["", *IDS], *([id_, *FEATURES["mass"]] for id_ in IDS)]
    with pytest.raises(InputError, match="`layout`"):
        read(square, sheet())
    assert read(square, sheet(), layout="features_in_rows").dataset.n_samples == N


def test_a_sample_listed_twice_with_two_labels_is_refused(read):
    with pytest.raises(InputError, match=f"lists '{IDS[0]}' twice"):
        read(MATRIX, sheet([*IDS, IDS[0]], [*CLASSES, "control"]))


def test_the_group_may_be_in_the_sheet_and_the_label_in_the_data(read):
    samples = transposed([["id", *IDS], ["mouse", *[f"m{n // 2}" for n in range(N)]]])
    result = read(rows(), samples, group="mouse")
    assert_is_the_table(result)
    assert result.dataset.design.subjects.tolist() == [n // 2 for n in range(N)]


def test_faults_of_the_sheet_are_said_to_be_there(read):
    with pytest.raises(InputError, match="In the sample sheet: The file is empty"):
        read(MATRIX, "")
    with pytest.raises(InputError, match="Did you mean 'class'"):
        read(MATRIX, sheet(), label="clas")


def test_a_sheets_header_may_start_with_a_hash_though_no_label_points_to_it(read):
    mapping = [["#SampleID", "class"], *zip(IDS, CLASSES, strict=True)]
    with pytest.raises(InputError) as refusal:
        read(MATRIX, samples=mapping, label=None)
    assert "class" in refusal.value.choices
