import pytest

from tests.datasets.reading.tables import (
    CLASSES,
    FEATURES,
    IDS,
    N,
    assert_is_the_table,
    cells,
    rows,
    transposed,
    warning,
    without,
)
from vimstab.errors import InputError

SHEET = [row[:2] for row in rows()]


def matrix(*patterns):
    """A block of columns for each pattern. Only the last holds the true values."""
    header = [pattern.format(id=id_, n=n) for pattern in patterns for n, id_ in enumerate(IDS)]
    others = [7] * (N * (len(patterns) - 1))
    return [["gene", *header], *([name, *others, *values] for name, values in FEATURES.items())]


@pytest.mark.parametrize(
    "pattern",
    [
        "Area: {id}.raw (F1)",
        "Norm{id}",
        "{id}_counts",
        "/data/{id}/Aligned.sortedByCoord.out.bam",
        "D:\\day{n}\\{id}.d",
        "day{n}/2024_{id}_pos.mzML Peak area",
        "[{n}] {id}.htrms.PG.Quantity",
        "{id}_S{n}_L001_R1_001",
    ],
)
@pytest.mark.parametrize("flip", [list, transposed])
def test_identifiers_match_through_a_tools_decoration(read, pattern, flip):
    assert_is_the_table(read(flip(matrix(pattern)), SHEET))


def test_the_sheets_identifiers_may_be_the_decorated_ones(read):
    sheet = [["file", "class"], *([f"run_{id_}_pos", name] for id_, name in SHEET[1:])]
    assert_is_the_table(read(matrix("{id}"), sheet))


def test_of_several_blocks_the_usual_one_is_taken_or_else_one_must_be_named(read):
    result = read(matrix("{id} Spectral Count", "{id} Intensity", "{id} MaxLFQ Intensity"), SHEET)
    assert_is_the_table(result)
    assert (result.reading["values"], result.warnings) == ("MaxLFQ Intensity", [])
    table = matrix("{id}_left", "{id}_right")
    with pytest.raises(InputError, match="'left', 'right'") as raised:
        read(table, SHEET)
    assert (raised.value.option, raised.value.choices) == ("values", ["left", "right"])
    assert_is_the_table(read(table, SHEET, values="right"))


def test_a_blocks_sample_that_the_sheet_lacks_is_named(read):
    result = read(matrix("iBAQ {id}", "LFQ intensity {id}"), SHEET[:-1])
    assert "1 sample." in warning(result, "unmatched_samples")


def test_numbered_features_are_not_taken_for_numbered_samples(read):
    numbers = range(1, N + 1)
    genes = {f"gene{n}": FEATURES["ratio"] for n in numbers}
    sheet = transposed([["sample", *numbers], ["class", *CLASSES]])
    assert set(genes) < set(
        read(without(rows(id=numbers, **genes), "class"), sheet).dataset.features
    )
    with pytest.raises(InputError, match="No sample identifier"):
        read(
            without(
                rows(id=list("abcdefghijklmnop"), gene1=FEATURES["mass"], gene2=FEATURES["mass"]),
                "class",
            ),
            sheet,
        )


def test_when_nothing_matches_the_nearest_pair_is_shown(read):
    sheet = [["id", "class"], *([f"tube {id_[1:]}", name] for id_, name in SHEET[1:])]
    with pytest.raises(InputError, match=r"nearest pair is 'tube (\d+)' and 'S\1'"):
        read(matrix("{id}"), sheet)


@pytest.mark.parametrize("label", ["class", "Group"])
def test_mothurs_shared_file_has_only_its_otus_as_features(read, label):
    table = [
        ["label", "Group", "numOtus", *FEATURES],
        *([0.03, row[0], 4, *row[2:]] for row in rows()[1:]),
    ]
    assert cells(read(table, [["id", label], *SHEET[1:]], label=label).dataset) == FEATURES


@pytest.mark.parametrize("pattern", ["{id}_liver{n}.CEL.gz", "2024_{n}_{id}_pos"])
def test_an_identifier_is_found_where_no_two_headers_are_decorated_alike(read, pattern):
    assert_is_the_table(read(matrix(pattern), SHEET))


def test_blocks_are_told_apart_despite_the_numbers_of_their_runs(read):
    table = matrix("Area: {id}.raw (F{n})", "Norm. Area: {id}.raw (F{n})")
    assert_is_the_table(read(table, SHEET))


def test_paths_on_both_sides_match(read):
    sheet = [["fastq", "class"], *([f"/raw/{id_}_R1.fastq.gz", name] for id_, name in SHEET[1:])]
    assert_is_the_table(read(matrix("/aligned/{id}.bam"), sheet))


def test_features_that_hold_some_identifiers_ask_for_no_choice(read):
    table = matrix("{id}_profile")
    table += [[f"{genus}_{id_}", *FEATURES["mass"]] for genus in "ab" for id_ in IDS[:3]]
    assert read(table, SHEET).dataset.n_features == len(table) - 1


def test_a_decorated_sample_is_ignored_by_its_name_in_the_sheet(read):
    result = read(matrix("LFQ intensity {id}"), SHEET, ignore=IDS[0])
    assert cells(result.dataset)["mass"] == FEATURES["mass"][1:]


def test_controls_and_descriptions_that_the_sheet_lacks_are_no_typing_slips(read):
    extra = [["QC1.mzML Peak area", "npeaks"], *[[5, 6]] * len(FEATURES)]
    table = [[*row, *more] for row, more in zip(matrix("{id}.mzML Peak area"), extra, strict=True)]
    assert_is_the_table(read(table, [*SHEET, ["S99", "case"]]))


def test_columns_outside_the_only_full_block_are_named(read):
    normal = [[f"{id_}-11" for id_ in IDS[:3]], *[[5, 6, 7]] * len(FEATURES)]
    result = read(
        [[*row, *more] for row, more in zip(matrix("{id}-01"), normal, strict=True)], SHEET
    )
    assert_is_the_table(result)
    assert "3 samples" in warning(result, "unmatched_samples")


@pytest.mark.parametrize("pattern", ["{id}", "Intensity {id}"])
def test_values_that_no_block_has_is_an_error(read, pattern):
    with pytest.raises(InputError, match="`values`"):
        read(matrix(pattern), SHEET, values="iBAQ")
