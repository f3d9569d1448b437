import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.datasets.reading.tables import CLASSES, FEATURES, IDS, N, cells, rows, without
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.store import serialise
from vimstab.errors import InputError

EXTRA = {
    "site": ["b", "A", None, "c"] * (N // 4),
    "smoker": [True, False, None, True] * (N // 4),
    "dose": [1, None, 10, 2] * (N // 4),
}
COLUMNS = FEATURES | EXTRA


def stored(dataset):
    return b"".join(serialise(dataset))


@pytest.mark.parametrize(
    "frame", [pd.DataFrame(COLUMNS), pd.DataFrame(COLUMNS).convert_dtypes(), pl.DataFrame(COLUMNS)]
)
@pytest.mark.parametrize("y", [CLASSES, [2, 10] * (N // 2), FEATURES["ratio"][::-1]])
def test_a_frame_gives_the_same_dataset_as_its_upload(read, frame, y):
    subjects = [f"m{n // 2}" for n in range(N, 0, -1)]
    table = without(rows(**EXTRA, **{"class": y, "mouse": subjects}), "id")
    upload = read(table, group="mouse", categorical="dose").dataset
    dataset = dataset_from_arrays(
        frame, y, groups=pd.Series(subjects, name="mouse"), categorical=["dose"]
    )
    assert stored(dataset) == stored(upload)


@pytest.mark.parametrize(
    "convert", [list, lambda X: np.array(X, object), lambda X: np.array(X, str)]
)
def test_a_bare_array_keeps_its_column_order(convert):
    X = [[*[n % (k + 2) for k in range(11)], "ab"[n % 2], 0.1 * n] for n in range(N)]
    found = cells(dataset_from_arrays(convert(X), CLASSES))
    assert list(found) == [f"x{k}" for k in range(13)]
    assert list(found.values()) == [list(column) for column in zip(*X, strict=True)]


@pytest.mark.parametrize("order", "CF")
def test_genotypes_are_never_copied_whole_as_floats(order):
    X = np.random.default_rng(0).integers(3, size=(500, 20_000), dtype=np.int8).copy(order)
    y = np.arange(500) % 2
    dataset_from_arrays(X[:, :5], y)
    tracemalloc.start()
    dataset = dataset_from_arrays(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * X.size
    assert np.array_equal(dataset.columns.codes, X.T)


def test_a_frames_own_categories_are_categorical():
    frame = pd.DataFrame({"plate": pd.Categorical([10, 2] * 3, [2, 10, 99])})
    assert dataset_from_arrays(frame, [0, 1] * 3).levels == {0: ("10", "2")}


def test_masked_cells_and_nans_of_any_bits_are_missing():
    odd_nan = np.array([0x7FF8_0000_0000_0005], np.uint64).view(np.float64)[0]
    X = np.ma.masked_equal([[1, odd_nan], [9, 1], [3, 2]], 9)
    dataset = dataset_from_arrays(X, [0, 1, 0], categorical=[1])
    assert cells(dataset) == {"x0": [1, None, 3], "x1": [None, "1", "2"]}


def test_samples_with_no_label_are_left_out_with_a_warning():
    with pytest.warns(UserWarning, match="1 sample with no label"):
        dataset = dataset_from_arrays([[1], [2], [3], [4]], ["a", None, "b", "a"])
    assert cells(dataset) == {"x0": [1, 3, 4]}


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        (np.ones(N), {}, "a row per sample"),
        (np.ones((N - 1, 2)), {}, "one entry for each of the 15 rows"),
        ([[1, 2]] * (N - 1) + [[1]], {}, "differ in length"),
        (np.ones((N, 0)), {}, "no features"),
        (np.full((N, 1), np.inf), {}, "infinity at row 0"),
        ([["<LOD"]] + [[n] for n in range(1, N)], {}, "'<LOD' among numbers, at row 0"),
        (pd.DataFrame({"tube": IDS}), {}, "'tube' seems to identify samples"),
        (np.eye(N), {"categorical": ["age"]}, "'age', which is not a column"),
        (np.eye(N), {"groups": [None] * N}, "Every sample needs a group"),
        (np.eye(N), {"task": "regression"}, "'case' is not a number"),
    ],
)
def test_bad_arrays_are_refused_with_their_cause(X, options, cause):
    with pytest.raises(InputError, match=cause):
        dataset_from_arrays(X, CLASSES, **options)


def test_numeric_arrays_need_no_frame_library():
    script = (
        "import sys; from vimstab.datasets.arrays import dataset_from_arrays as make;"
        "make([[1], [2]], ['a', 'b']); print({'pandas', 'polars', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
