"""Fill missing cells with the median or the commonest level, blind to the label."""

import numpy as np

from vimstab.datasets.encoding import Columns
from vimstab.jit import kernel, read_only


def fill_missing(
    columns: Columns, categorical: np.ndarray, rows: np.ndarray
) -> tuple[Columns, int]:
    """The columns filled from `rows` alone, and how many cells of those rows were missing."""
    gapped = np.flatnonzero(columns.missing)
    if not len(gapped):
        return columns, 0
    codes, offsets = np.array(columns.codes), columns.offsets
    ranks, fills, is_new = np.empty_like(gapped), np.empty(len(gapped)), np.empty(len(gapped), bool)
    inputs = read_only(columns.values), read_only(offsets), categorical
    n_filled = _fill(codes, *inputs, gapped, rows, (ranks, fills, is_new))
    values = np.insert(columns.values, (offsets[gapped] + ranks)[is_new], fills[is_new])
    added = np.bincount(gapped[is_new] + 1, minlength=len(offsets))
    return Columns(
        codes, values, offsets + added.cumsum(), np.zeros_like(columns.missing)
    ), n_filled


@kernel
def _fill(
    codes: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    categorical: np.ndarray,
    gapped: np.ndarray,
    rows: np.ndarray,
    fills: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> int:
    """Recode in place; give each fill's rank and value, and whether the column lacked it."""
    n_filled = 0
    for at in range(len(gapped)):
        feature = gapped[at]
        column, known = codes[feature], values[offsets[feature] : offsets[feature + 1]]
        counts = np.zeros(len(known) + 1, np.int64)
        for row in rows:
            counts[column[row]] += 1
        n_filled += counts[-1]
        observed = len(rows) - counts[-1]
        rank = upper = seen = 0
        for code in range(len(known)):
            if categorical[feature]:
                rank = upper = code if counts[code] > counts[rank] else rank
            elif counts[code]:
                rank = code if seen <= (observed - 1) // 2 else rank
                upper = code if seen <= observed // 2 else upper
                seen += counts[code]
        fill = known[rank] if len(known) else 0.0
        if upper > rank:
            fill = fill / 2 + known[upper] / 2
            while known[rank] < fill:
                rank += 1
        is_new = len(known) == 0 or known[rank] != fill
        for row in range(len(column)):
            held = np.int64(column[row])
            column[row] = rank if held == len(known) else held + (is_new and held >= rank)
        fills[0][at], fills[1][at], fills[2][at] = rank, fill, is_new
    return n_filled
