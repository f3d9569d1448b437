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
