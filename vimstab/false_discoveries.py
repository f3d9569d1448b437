"""The share of a list of findings that is expected to be false."""

import numpy as np


def benjamini_hochberg(p: np.ndarray) -> np.ndarray:
    """Q-values. SciPy's function would bring in `scipy.stats`, which takes half a second."""
    falling = np.argsort(p)[::-1]
    q = np.empty(len(p))
    q[falling] = np.minimum.accumulate(p[falling] * (len(p) / np.arange(len(p), 0, -1)))
    return np.minimum(q, 1)
