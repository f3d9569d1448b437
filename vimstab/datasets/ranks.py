"""Each feature's cells as ranks among its samples."""

import numpy as np

from vimstab.datasets.encoding import Columns
from vimstab.jit import kernel


def centred_ranks(
    columns: Columns, features: np.ndarray, rows: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """Cells below less cells above, a feature a row. A missing cell is 0; levels rank by text."""
    codes = np.ascontiguousarray(columns.codes[features][:, rows], np.uint32)
    return _centred_ranks(codes, n_values(columns, features))


def n_values(columns: Columns, features: np.ndarray) -> np.ndarray:
    return columns.offsets[features + 1] - columns.offsets[features]


def is_missing(columns: Columns, features: np.ndarray) -> np.ndarray:
    return columns.codes[features] == n_values(columns, features)[:, None]


@kernel
def _centred_ranks(codes: np.ndarray, n_values: np.ndarray) -> np.ndarray:
    ranks = np.empty(codes.shape)
    for feature in range(len(codes)):
        size = n_values[feature]
        table = np.zeros(size + 1, np.int64)
        for code in codes[feature]:
            table[code] += 1
        above, below = codes.shape[1] - table[size], 0
        table[size] = 0
        for code in range(size):
            count = table[code]
            above -= count
            table[code] = below - above
            below += count
        for row in range(codes.shape[1]):
            ranks[feature, row] = table[codes[feature, row]]
    return ranks
