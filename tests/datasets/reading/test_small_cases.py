"""Small files as omics tools write them, each with its options and its right reading."""

import shlex

import pytest

from tests.datasets.reading.tables import cells
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.read import read_dataset

PROTEINS = [f"ZP00{n}" for n in range(1, 5)]
COUNTERS = ["no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"]
# The size of each of the two classes, the features, and what must be listed as no feature.
CASES = {
    "biocrates-status": (5, ["Aaa", "Bbb"], ["Well Position", "Aaa Status", "Bbb Status"]),
    "diann-dot-d": (5, [f"ZP00{n}" for n in range(5)], []),
    "htseq-summary-rows": (5, [f"GX{n}" for n in range(1, 7)], [f"__{name}" for name in COUNTERS]),
    "maxquant-decoys": (5, PROTEINS, ["REV__ZP005", "CON__ZP006"]),
    "maxquant-prefix": (5, PROTEINS, ["REV__ZP005", "CON__ZP006"]),
    "metabolon-header-leak": (5, [f"cmpd-{letter}" for letter in "abcdef"], ["Group  REF_ID"]),
    "mwtab": (5, [f"cmpd-{letter}" for letter in "abcdefgh"], []),
    "olink-wide": (5, [f"PR{letter}" for letter in "ABCDE"], ["Plate ID", "QC Warning"]),
    "qc-rows": (10, ["m1", "m2", "m3"], ["SampleType"]),
    "remarks-column": (6, ["Aaa", "Bbb", "Ccc"], ["Remarks"]),
    "vcf-names": (5, [f"var{n}" for n in range(8)], []),
}


def read_case(shared, name, **changes):
    folder = shared / "small-cases" / name
    file, *words = shlex.split((folder / "options.txt").read_text())
    options = {
        word[2:].replace("-", "_"): value
        for word, value in zip(words[::2], words[1::2], strict=True)
    }
    options.pop("seed", None)
    samples = options.pop("samples", None)
    return read_dataset(
        folder / file, ReadOptions(**options | changes), samples=samples and folder / samples
    )


@pytest.mark.parametrize("name", CASES)
def test_a_tools_file_has_only_its_measurements_as_features(shared, name):
    size, features, others = CASES[name]
    dataset, reading, warnings = read_case(shared, name)
    assert (list(dataset.features), dataset.levels) == (features, {})
    assert list(dataset.class_counts.values()) == [size, size]
    assert set(others) <= {one["name"] for one in reading["columns"] if one["reason"]}
    assert not {"unmatched_samples", "unlabelled_samples"} & {notice.code for notice in warnings}


def test_maxquants_usual_block_is_taken_and_recorded_and_another_can_be_named(shared):
    dataset, reading, _ = read_case(shared, "maxquant-prefix")
    assert (reading["values"], reading["other_values"]) == ("LFQ intensity", ["Intensity"])
    assert (cells(dataset)["ZP001"][0], dataset.display_names[0]) == (8188, "GX0")
    assert (
        cells(read_case(shared, "maxquant-prefix", values="intensity").dataset)["ZP001"][0] == 4278
    )


def test_olinks_assays_name_the_features_unasked_and_its_plates_are_adjusted_for(shared):
    dataset, reading, _ = read_case(shared, "olink-wide", feature_names=None)
    assert (dataset.features[0], reading["covariates"]) == ("PRA", ["Plate ID"])
    assert (
        read_case(shared, "olink-wide", feature_names="OlinkID").dataset.features[0] == "OID99000"
    )


def test_quality_controls_are_counted(shared):
    (left_out,) = read_case(shared, "qc-rows").reading["left_out_samples"]
    lines = (shared / "small-cases" / "qc-rows" / "data.csv").read_text().splitlines()
    assert left_out["samples"] == [line.split(",")[0] for line in lines if ",QC," in line]


def test_replicates_are_grouped_by_the_sheets_subject_unasked(shared):
    design = read_case(shared, "replicates-in-sheet").dataset.design
    assert design.grouped_by == "subject"
    assert design.subjects.tolist() == [n // 3 for n in range(len(design.subjects))]
