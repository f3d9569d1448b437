"""Cells that go through rows come out as plain indexing gives them."""

from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from vimstab.forest.kernels.cells import copy_by_row, pick_rows
from vimstab.forest.kernels.simd.pointers import pointers
from vimstab.forest.kernels.simd.transposing import FEWEST_ROWS, ROW_BYTES


class Arrays(NamedTuple):
    codes: np.ndarray
    stride: int
    n_rows: int
    features: np.ndarray
    rows: np.ndarray
    by_row: np.ndarray
    picked: np.ndarray


@njit
def pick(arrays):
    bare, count = pointers(arrays), len(arrays.rows)
    copy_by_row(bare, bare.features, bare.by_row)
    pick_rows(bare.by_row, bare.rows, count, bare.picked, count)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.uint32])
@given(st.integers(0, 2**32), st.integers(FEWEST_ROWS, 130), st.integers(FEWEST_ROWS, 130))
def test_any_rows_of_any_features_are_picked(dtype, seed, n_rows, count):
    rng, width = np.random.default_rng(seed), ROW_BYTES // np.dtype(dtype).itemsize
    codes = rng.integers(np.iinfo(dtype).max, size=(40, n_rows), dtype=dtype)
    features, rows = rng.integers(40, size=width, dtype=np.int32), rng.integers(n_rows, size=count)
    by_row, picked = np.zeros((n_rows, width), dtype), np.zeros((width, count), dtype)
    pick(Arrays(codes, n_rows, n_rows, features, rows.astype(np.int32), by_row, picked))
    assert (by_row == codes[features].T).all()
    assert (picked == codes[features][:, rows]).all()
