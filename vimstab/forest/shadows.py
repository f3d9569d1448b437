"""For AIR: each feature again after the last, with the rows shuffled (Nembrini et al. 2018)."""

import numpy as np

from vimstab.datasets.encoding import Columns, block_slices
from vimstab.datasets.packing import PackedCodes, as_stored, new_words, pack


def with_shadows(columns: Columns, rows: np.ndarray, key: int) -> Columns:
    """A shadow shares its original's `values`, so `offsets` has only their starts."""
    (n_features, n_samples), own = columns.codes.shape, columns.codes
    donors = np.arange(n_samples)
    donors[rows] = np.random.default_rng(key).permutation(rows)
    is_packed = isinstance(own, PackedCodes)
    both = (
        new_words(2 * n_features, n_samples)
        if is_packed
        else np.empty((2 * n_features, n_samples), own.dtype)
    )
    for block in block_slices(n_features, n_samples):
        for half, codes in (
            (both[:n_features], own[block]),
            (both[n_features:], own[block].take(donors, axis=1)),
        ):
            half[block] = pack(codes) if is_packed else codes
    return columns._replace(
        codes=as_stored(both, n_samples) if is_packed else both,
        offsets=np.tile(columns.offsets[:-1], 2),
    )
