import pytest

from tests.datasets.reading.tables import (
    FEATURES,
    IDS,
    N,
    assert_is_the_table,
    rows,
    transposed,
    with_cell,
    without,
)
from vimstab.errors import InputError

SHEET = [row[:2] for row in rows()]
MATRIX = transposed(without(rows(), "class"))


def shown(dataset):
    return {dataset.features[at]: name for at, name in dataset.display_names.items()}


@pytest.mark.parametrize("name", ["N_noFeature", "__ambiguous", "UNMAPPED", "rev_sp|P1", "CON__P2"])
def test_a_counter_decoy_or_contaminant_is_listed_and_no_feature_unless_kept(read, name):
    table = [*MATRIX, [name, *FEATURES["count"]]]
    result = read(table, SHEET)
    assert_is_the_table(result)
    assert [one["name"] for one in result.reading["columns"] if one["role"] == "left_out"] == [name]
    assert name in read(table, SHEET, keep=name).dataset.features


def test_genes_with_like_names_stay(read):
    genes = dict.fromkeys(
        ["REV1", "Reverse_T3", "CON1", "NOTE", "WELLS", "Label", "ER status"], FEATURES["mass"]
    )
    assert set(genes) < set(read(rows(**genes)).dataset.features)


@pytest.mark.parametrize("sheet", [SHEET, None])
def test_a_row_that_a_column_flags_is_no_feature(read, sheet):
    table = [*(MATRIX if sheet else transposed(rows())), ["P9", *FEATURES["count"]]]
    flags = ["Potential contaminant", *[""] * (len(table) - 2), "+"]
    result = read([[*row, flag] for row, flag in zip(table, flags, strict=True)], sheet)
    assert_is_the_table(result)
    assert result.warnings[0].code == "not_features"


@pytest.mark.parametrize(
    "extra",
    [
        {"mass_flag": ["Valid", "< LOD", "< LOD", "ISTD Out of Range"] * 4},
        {"species": ["mouse"] * N},
        {"misc": ["tube was cracked", "late draw"] + [""] * (N - 2)},
        {"Well": [f"A{n % 5}" for n in range(N)]},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_statuses_constant_descriptions_and_remarks_are_no_features(read, extra):
    assert_is_the_table(read(rows(**extra)))


def test_a_refusal_names_every_stray_text_at_once(read):
    table = with_cell(
        with_cell(with_cell(rows(), 0, "count", "n.d."), 1, "mass", "Filtered"), 2, "mass", "<LOD"
    )
    with pytest.raises(InputError, match=r"'n\.d\.'.*'Filtered', '<LOD'") as raised:
        read(table)
    assert read(table, missing_values=raised.value.choices).dataset.n_missing == 3


@pytest.mark.parametrize(
    "option",
    [
        {"feature_names": "mass"},
        {"values": "mass"},
        {"cls_order": "numbered"},
        {"display_names": "mass"},
    ],
)
def test_an_option_that_cannot_apply_is_an_error(read, option):
    with pytest.raises(InputError, match=f"`{next(iter(option))}` (cannot apply|needs)"):
        read(rows(), **option)


@pytest.mark.parametrize("header", [[["ID", "Title", "Gene Symbol"]], []])
def test_annotations_give_display_names_and_change_no_feature(read, header):
    entries = [
        ["mass", "a", "TP53"],
        ["COUNT", "b", "TP53"],
        ["ratio", "c", "EGFR"],
        ["glucose", "d", "---"],
    ]
    result = read(rows(), annotations=header + [row if header else row[::2] for row in entries])
    assert_is_the_table(result)
    assert shown(result.dataset) == {
        "count": "TP53 (count)",
        "mass": "TP53 (mass)",
        "ratio": "EGFR",
    }


def test_annotations_that_name_no_feature_are_refused(read):
    with pytest.raises(InputError, match=r"In `annotations`.*none of the data's features"):
        read(rows(), annotations=transposed([IDS, IDS]))


def test_a_lineage_is_shown_as_its_last_named_rank(read):
    lineage = "k__Bacteria; p__Firmicutes; c__"
    assert shown(read(rows(**{lineage: FEATURES["mass"]})).dataset) == {lineage: "Firmicutes"}


def test_a_leading_column_of_flags_does_not_name_the_features(read):
    table = [*MATRIX, ["P9", *FEATURES["count"]]]
    flags = ["Reverse", "", "", "", "", "+"]
    assert_is_the_table(
        read([[flag, *row[1:], row[0]] for row, flag in zip(table, flags, strict=True)], SHEET)
    )


@pytest.mark.parametrize(
    "name",
    ["X__no_feature", "__ambiguous[A+B]", "POS_A(128)", "ERCC-00002", "REVERSED_P1", "unmapped"],
)
def test_other_tools_counters_controls_and_decoys_are_no_features(read, name):
    assert_is_the_table(read([*MATRIX, [name, *FEATURES["count"]]], SHEET))


@pytest.mark.parametrize("name", ["NormScale_0_005", "Subarray", "BOX_NUMBER", "Dilution Factor"])
def test_numbers_about_the_preparation_are_no_features(read, name):
    assert_is_the_table(read(rows(**{name: [1, 2, 2, 3] * 4})))


@pytest.mark.parametrize(
    ("heading", "cells"),
    [("Checked", ["False"] * 4), ("Class", ["Endogenous"] * 4), ("PATHWAY_SORTORDER", range(4))],
)
def test_a_first_column_that_names_nothing_is_passed_over(read, heading, cells):
    table = [[cell, *row] for cell, row in zip([heading, *cells], MATRIX, strict=True)]
    assert_is_the_table(read(table, SHEET))


def test_precursors_are_named_by_themselves_and_not_by_their_protein(read):
    described = [["Protein.Group", "Sequence"], *(["P1", f"AAK{n}"] for n in range(4))]
    table = [[*left, *row] for left, row in zip(described, MATRIX, strict=True)]
    table[0][2] = "Precursor.Id"
    assert_is_the_table(read(table, SHEET))


def test_rows_between_the_identifiers_and_the_header_are_no_features(read):
    above = [["", "", "CLIENT_IDENTIFIER", *IDS], ["", "", "RUN_DAY", *[1, 1, 2, 2] * 4]]
    header = ["BIOCHEMICAL", "PATHWAY", "Group HMDB", *(row[1] for row in SHEET[1:])]
    body = [[name, "lipid", "H1", *values] for name, values in FEATURES.items()]
    above = [[*[""] * 8, *row] for row in above]
    padded = [[row[0], *["text"] * 8, *row[1:]] for row in [header, *body]]
    result = read(above + padded, SHEET)
    assert_is_the_table(result)
    assert [one.name for one in result.dataset.design.covariates] == ["RUN_DAY"]
    assert result.warnings == []


def test_lineages_semicolons_do_not_split_a_file_of_tabs(read):
    lines = [f"{name}\tBacteria(100);Firmicutes(99);G{name}(98);" for name in FEATURES]
    result = read(rows(), annotations="\n".join(["OTU\tTaxonomy", *lines]))
    assert shown(result.dataset)["mass"] == "Gmass"


@pytest.mark.parametrize(
    ("id_", "label", "kind"),
    [
        ("20240101_QC_{}", "case", "study"),
        ("QC{}", "Pool", "study"),
        ("x{}", "Blanks", "study"),
        ("x{}", "none", "QC"),
    ],
)
def test_a_control_is_told_by_its_identifier_its_label_or_its_category(read, id_, label, kind):
    controls = [[id_.format(n), label, 1, 2, 3, 4, kind] for n in range(2)]
    assert_is_the_table(read(rows(Category=["study"] * N) + controls))


def test_controls_are_left_out_of_a_regression_too(read):
    table = rows(**{"class": FEATURES["ratio"]}) + [[f"QC{n}", 0, 1, 2, 3, 4] for n in range(2)]
    assert read(table, keep="ratio").dataset.n_samples == N


def test_a_decoy_is_told_by_its_protein_where_genes_name_the_features(read):
    table = [*MATRIX, ["TP53", *FEATURES["count"]]]
    proteins = ["Protein IDs", "P1", "P2", "P3", "P4", "REV__P5"]
    assert_is_the_table(
        read([[*row, id_] for row, id_ in zip(table, proteins, strict=True)], SHEET)
    )
