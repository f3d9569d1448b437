"""Public files, read as they are."""

import numpy as np
import polars as pl
import pytest

from tests.datasets.reading.tables import cells, labels
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.read import read_dataset
from vimstab.errors import InputError

BIOCRATES_COLUMNS = [
    "Plate Bar Code",
    "Sample Bar Code",
    "Sample Type",
    "Sample Description",
    "Tissue",
    "Sample Volume",
    "Measurement Time",
]
# The sample sheet, options, features, categorical features, missing cells and class sizes.
LAB_FILES = {
    "human_cachexia.csv": (None, {"label": "Muscle loss"}, 63, 0, 0, [47, 30]),
    "azodyn.csv": (None, {"label": "Variété"}, 19, 0, 0, [24, 44, 32, 44, 44]),
    "features.csv": ("metadata.csv", {"label": "Treatment"}, 1541, 0, 182 * 45, [15] * 3),
    "test_dataset_50x38.gct": ("all_aml_train.cls", {}, 50, 0, 0, [27, 11]),
    "GSE285754_series_matrix.txt.gz": (None, {"label": "ev treatment"}, 757, 0, 0, [8, 10]),
    "dermatology.arff": (None, {"label": "class"}, 34, 33, 8, [112, 61, 72, 49, 52, 20]),
}


@pytest.mark.parametrize("name", LAB_FILES)
def test_a_labs_file_is_read_correctly(shared, name):
    sheet, options, *expected = LAB_FILES[name]
    folder = shared / "labfiles"
    samples = sheet and folder / sheet
    dataset = read_dataset(folder / name, ReadOptions(**options), samples=samples).dataset
    sizes = list(dataset.class_counts.values())
    assert [dataset.n_features, len(dataset.levels), dataset.n_missing, sizes] == expected


def test_a_biocrates_export_loses_only_its_unlabelled_rows(shared):
    path = shared / "labfiles" / "extraction_data_MxP_Quant_500.xlsx"
    dataset, reading, _ = read_dataset(path, ReadOptions(label="Tissue", ignore=BIOCRATES_COLUMNS))
    assert (dataset.n_features, dataset.levels) == (862, {})
    assert list(dataset.class_counts.values()) == [18] * 4
    assert cells(dataset)["C0"][:3] == [203, 86.8, 246]
    assert (
        sum(entry["count"] for entry in reading["left_out_samples"]) + reading["n_skipped_rows"]
        == 10
    )


def test_a_plink_file_is_read_and_refused_only_for_its_single_class(shared, tmp_path):
    path = shared / "labfiles" / "plink.raw"
    with pytest.raises(InputError, match="one class"):
        read_dataset(path, ReadOptions(label="PHENOTYPE"))
    (tmp_path / "two").write_text(path.read_text().replace(" 0 0 1 1 ", " 0 0 1 2 ", 1))
    dataset = read_dataset(tmp_path / "two", ReadOptions()).dataset
    assert (dataset.n_samples, dataset.n_features, dataset.n_missing) == (1267, 5, 1661)


def test_every_public_dataset_has_the_cells_that_polars_reads(shared):
    paths = sorted((shared / "data").glob("*.csv.gz"))
    assert len(paths) == 22
    for path in paths:
        dataset = read_dataset(path, ReadOptions(label="class")).dataset
        frame = pl.read_csv(path, infer_schema=False)
        y, frame = frame["class"].to_list(), frame.drop("class")
        assert dataset.features == tuple(sorted(frame.columns, key=str.casefold)), path
        assert (
            (labels(dataset) == y) if dataset.classes else (dataset.y.tolist() == [*map(float, y)])
        )
        assert dataset.outcome.task == (
            "regression" if "triazines" in path.name else "classification"
        )
        if dataset.levels:
            assert cells(dataset) == frame.to_dict(as_series=False), path
        else:
            expected = (
                pl.concat(frame.get_columns()).cast(float).to_numpy().reshape(frame.width, -1)
            )
            found = dataset.columns.decode(np.arange(dataset.n_features))
            assert np.array_equal(found, expected[dataset.source_positions], equal_nan=True), path
