"""Fill missing cells with the median or the commonest level, blind to the label."""

import numpy as np

from vimstab.datasets.encoding import Columns
from vimstab.datasets.packing import PackedCodes
from vimstab.jit import inlined, kernel, read_only

#: For each feature with gaps, its fill's rank and value, and whether the feature lacked that value.
_Fills = tuple[np.ndarray, np.ndarray, np.ndarray]


def fill_missing(
    columns: Columns, categorical: np.ndarray, rows: np.ndarray
) -> tuple[Columns, int]:
    """The columns filled from `rows` alone, and how many cells of those rows were missing."""
    gapped = np.flatnonzero(columns.missing)
    if not len(gapped):
        return columns, 0
    codes, offsets = columns.codes, columns.offsets
    values, starts = read_only(columns.values), read_only(offsets)
    ranks, fills, is_new = np.empty_like(gapped), np.empty(len(gapped)), np.empty(len(gapped), bool)
    inputs = values, starts, categorical, gapped, (ranks, fills, is_new)
    if isinstance(codes, PackedCodes):
        recodings = codes.recodings()
        n_filled = _fill_recodings(recodings, codes.take(gapped).count_codes(rows), *inputs)
        codes = codes.recoded(recodings)
    else:
        codes = np.array(codes)
        n_filled = _fill_codes(codes, rows, *inputs)
    values = np.insert(columns.values, (offsets[gapped] + ranks)[is_new], fills[is_new])
    added = np.bincount(gapped[is_new] + 1, minlength=len(offsets))
    offsets = offsets + added.cumsum()
    return Columns(codes, values, offsets, np.zeros_like(columns.missing)), n_filled


@kernel
def _fill_codes(
    codes: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    categorical: np.ndarray,
    gapped: np.ndarray,
    fills: _Fills,
) -> int:
    n_filled = 0
    for at, feature in enumerate(gapped):
        column, known = codes[feature], values[offsets[feature] : offsets[feature + 1]]
        counts = np.zeros(len(known) + 1, np.int64)
        for row in rows:
            counts[column[row]] += 1
        n_filled += counts[-1]
        fills[0][at], fills[1][at], fills[2][at] = _fill(
            column, counts, known, categorical[feature]
        )
    return n_filled


@kernel
def _fill_recodings(
    recodings: np.ndarray,
    counts: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    categorical: np.ndarray,
    gapped: np.ndarray,
    fills: _Fills,
) -> int:
    n_filled = 0
    for at, feature in enumerate(gapped):
        codes, known = recodings[feature], values[offsets[feature] : offsets[feature + 1]]
        n_filled += counts[at, len(known)]
        fills[0][at], fills[1][at], fills[2][at] = _fill(
            codes, counts[at], known, categorical[feature]
        )
    return n_filled


@inlined
def _fill(
    codes: np.ndarray, counts: np.ndarray, known: np.ndarray, categorical: bool
) -> tuple[int, float, bool]:
    """Recode in place, given how often each code occurs in the rows that count."""
    observed = counts[: len(known)].sum()
    rank = upper = seen = 0
    for code in range(len(known)):
        if categorical:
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
    for at in range(len(codes)):
        held = np.int64(codes[at])
        codes[at] = rank if held >= len(known) else held + (is_new and held >= rank)
    return rank, fill, is_new
