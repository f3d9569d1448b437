"""Encoding and filling against NumPy."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from tests.forest import slow
from tests.forest.grown import cells_of, make_dataset
from vimstab.datasets.dataset import build_dataset
from vimstab.datasets.encoding import encode
from vimstab.forest import prepare

COUNTS = st.sampled_from([0, 1, 2, 7, 255, np.nan])
ANYTHING = st.one_of(COUNTS, st.sampled_from([-0.0, -3, 256]), st.floats(allow_infinity=False))
NEIGHBOURS = st.sampled_from([0.3, 0.1 + 0.2, -0.3, -0.1 - 0.2, 5e-324, -5e-324, 0, -0.0, -np.nan])
SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=12)


@given(st.one_of(arrays(float, SHAPES, elements=kind) for kind in (COUNTS, ANYTHING, NEIGHBOURS)))
def test_encoding_keeps_every_cell_as_its_rank(cells):
    columns = encode(np.array_split(cells, min(len(cells), 2)), *cells.shape)
    np.testing.assert_array_equal(columns.decode(np.arange(len(cells))), cells)
    for codes, missing, column in zip(columns.codes, columns.missing, cells, strict=True):
        assert codes.tolist() == np.unique(column, return_inverse=True)[1].tolist()
        assert missing == np.isnan(column).sum()


@pytest.mark.parametrize(
    ("column", "dtype"),
    [([0, 1, np.nan] * 100, np.uint8), (range(256), np.uint8), ([*range(256), np.nan], np.uint16)],
)
def test_cells_take_the_narrowest_type(column, dtype):
    cells = np.array([np.arange(len(column)) % 3, column])
    columns = encode(np.split(cells, 2), *cells.shape)
    assert columns.codes.dtype == dtype
    np.testing.assert_array_equal(columns.decode(np.arange(2)), cells)


@given(
    arrays(float, (12, 3), elements=COUNTS, fill=st.nothing()),
    st.sets(st.integers(0, 11), min_size=2),
)
def test_missing_cells_take_the_median_or_commonest_level_of_the_rows_in_use(X, rows):
    rows = np.array(sorted(rows))
    assume((~np.isnan(X[rows])).any(axis=0).all() and np.ptp(X[~np.isnan(X[:, 0]), 0]) > 0)
    dataset = make_dataset(X, np.arange(12) % 2, categorical=[1])
    training, cells = prepare(dataset, rows), cells_of(dataset)
    for feature, column in enumerate(training.columns.decode(np.arange(3))):
        assert column.tolist() == slow.filled(cells[:, feature], rows, feature == 1).tolist()
        ranks = np.unique(column, return_inverse=True)[1]
        assert np.unique(training.columns.codes[feature], return_inverse=True)[1].tolist() == list(
            ranks
        )
    assert training.n_filled == np.isnan(X[rows]).sum()


def test_namesakes_get_the_same_names_in_any_column_order():
    names, cells = ["g", "g #2", "g", "g"], np.array([[5, 1], [0, 9], [2, 3], [4, 0]])
    forward = build_dataset(names, [cells], [0, 1], "ab")
    backward = build_dataset(names[::-1], [cells[::-1]], [0, 1], "ab")
    assert forward.features == backward.features == ("g", "g #3", "g #4", "g #2")
    assert cells_of(forward).tolist() == cells_of(backward).tolist()
