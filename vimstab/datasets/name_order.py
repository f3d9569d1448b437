"""Order decides the random draws, so a name typed in another case must keep its place."""

from collections.abc import Sequence

import numpy as np

#: Names that agree in so many bytes are left to Python's sort.
_MOST_BYTES = 32


def alphabetical_order(names: Sequence[str]) -> np.ndarray:
    """Python sorts a gene array's names no faster than its forest grows, so NumPy tries first."""
    text = np.frombuffer("\0".join([*names, ""]).casefold().encode(errors="surrogatepass"), "u1")
    ends = np.flatnonzero(text == 0)
    if len(ends) == len(names) > 0:
        places, ranks = np.append(0, ends[:-1] + 1), np.zeros(len(names), np.int64)
        for _ in range(_MOST_BYTES // 4):
            for _ in range(4):
                ranks, places = ranks << 8 | text[places], np.minimum(places + 1, ends)
            distinct, ranks = np.unique(ranks, return_inverse=True)
            if len(distinct) == len(names):
                return np.argsort(ranks)
    keys = [(name.casefold(), name) for name in names]
    return np.array(sorted(range(len(names)), key=keys.__getitem__), np.int64)
