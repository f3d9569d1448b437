"""P-values and q-values of scores against the scores under shuffled labels."""

import numpy as np

# Each stratum's smallest p-value must let one lone feature pass, which caps their number.
_MOST_STRATA = 4
_SMALLEST_STRATUM = 25


def p_values(observed: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    """Each feature against its own shuffles (a shuffle a row). Exact, and never 0."""
    return (1 + (shuffled >= observed).sum(axis=0)) / (1 + len(shuffled))


def q_values(observed: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    return benjamini_hochberg(pooled_p_values(observed, shuffled))


def pooled_p_values(observed: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    """Each feature against the standardised shuffles of the features whose nulls are like its own.

    Every step treats the real labels as one more shuffle. So if the labels mean nothing, the
    observed row is exchangeable with the others, however the features are correlated.
    """
    scores = np.vstack([observed, shuffled])
    pooled = np.ones(len(observed))
    for stratum in _strata(scores):
        standardised = _standardise(scores[:, stratum])
        null = np.sort(standardised[1:], axis=None)
        higher = len(null) - np.searchsorted(null, standardised[0])
        pooled[stratum] = (1 + higher) / (1 + len(null))
    # Pooling may refine a feature's own p-value, but not overrule more than one unlucky shuffle.
    return np.maximum(pooled, p_values(observed, shuffled) - 2 / len(scores))


def benjamini_hochberg(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p, kind="stable")
    rising = p[order] * len(p) / np.arange(1, len(p) + 1)
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate(rising[::-1])[::-1]
    return q


def _strata(scores: np.ndarray) -> list[np.ndarray]:
    """The features that vary, grouped by the size of their scores."""
    varying = np.flatnonzero(np.ptp(scores, axis=0) > 0)
    if not len(varying):
        return []
    # The root keeps one large score from moving a feature into another stratum.
    size = np.sqrt(np.abs(scores)).mean(axis=0)[varying]
    count = np.clip(len(varying) // _SMALLEST_STRATUM, 1, _MOST_STRATA)
    return np.array_split(varying[np.argsort(size, kind="stable")], count)


def _standardise(scores: np.ndarray) -> np.ndarray:
    """Each score by the mean and spread of the same feature's other scores."""
    others = len(scores) - 1
    centred = scores - scores.mean(axis=0)
    squares = centred**2
    total = squares.sum(axis=0)
    spread = np.maximum(total - squares * (others + 1) / others, 0)
    # A feature that few forests use shows little of its own spread, so it borrows the stratum's.
    spread += np.median(total) * ((scores == 0).mean(axis=0) + 1 / len(scores))
    return centred / np.sqrt(spread)
