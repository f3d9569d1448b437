"""The stability indices of Wang, Yang & Luo 2016 and of Nogueira, Sechidis & Brown 2018."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vimstab.agreement.jackknife import Agreement, average_pairs
from vimstab.agreement.pairing import Pairing, all_pairs
from vimstab.agreement.tops import (
    Tops,
    find_tops,
    overlap_curve,
    place_weights,
    relative_difference,
)
from vimstab.datasets.encoding import block_slices
from vimstab.errors import InputError
from vimstab.jit import kernel

INDICES = ("spearman", "jaccard", "kuncheva", "mard")
RANGES = {
    **dict.fromkeys(["spearman", "kuncheva", "nogueira"], (-1.0, 1.0)),
    **dict.fromkeys(["jaccard", "overlap"], (0.0, 1.0)),
    "mard": (0.0, 2.0),
}


class Stability(NamedTuple):
    spearman: Agreement
    jaccard: Agreement
    kuncheva: Agreement
    mard: Agreement
    #: By list size.
    nogueira: dict[int, Agreement]


class Rankings:
    """Finite score vectors, one a row, ready to be compared in pairs."""

    def __init__(self, matrix: np.ndarray, top_k: int, select_k: Sequence[int] = ()) -> None:
        self.n_features = matrix.shape[1]
        self.sizes = [k for k in select_k if k < self.n_features]
        d = min(top_k, self.n_features)
        self._tops = find_tops(matrix, d, max([d, *self.sizes]))
        self._weights = place_weights(self._tops)
        #: About the steps that one comparison takes.
        self._effort = self._weights.shape[1] + self.n_features // 64
        self._spreads = np.full(len(matrix), np.nan)
        for rows in block_slices(len(matrix), self._effort):
            _set_spreads(self._tops, self._weights, rows.start, rows.stop, self._spreads)

    @property
    def all_tied(self) -> np.ndarray:
        """Whether each row gives every feature the same score."""
        return self._tops.tie_stop[:, 0] == self.n_features

    def compare(self, pairing: Pairing) -> dict[tuple[str, int | None], np.ndarray]:
        """Each comparison's value, NaN where undefined, by index and (if it has one) list size."""
        values = np.full((len(INDICES) + len(self.sizes), len(pairing.left)), np.nan)
        if self.n_features > 1:
            sizes = np.array(self.sizes, np.int64)
            for part in block_slices(len(pairing.left), self._effort):
                sides = pairing.left[part], pairing.right[part]
                values[:, part] = _compare(self._tops, self._weights, self._spreads, *sides, sizes)
        found: dict[tuple[str, int | None], np.ndarray] = {
            (index, None): row for index, row in zip(INDICES, values, strict=False)
        }
        for k, shared in zip(self.sizes, values[len(INDICES) :], strict=True):
            chance = k * k / self.n_features
            found["nogueira", k] = (shared - chance) / (k - chance)
            found["overlap", k] = shared / k
        return found


def stability(
    matrix: ArrayLike, top_k: int = 100, select_k: Sequence[int] = (5, 10, 20)
) -> Stability:
    """How well the rows of `matrix` agree: one run a row, one feature a column, high is good."""
    scores = checked_scores(matrix)
    if top_k < 2 or min(select_k, default=1) < 1:
        raise InputError("top_k must be at least 2, and each size in select_k at least 1.")
    rankings = Rankings(scores, top_k, select_k)
    pairing = all_pairs(len(scores))
    found = {
        (index, k): average_pairs(values, pairing, RANGES[index])
        for (index, k), values in rankings.compare(pairing).items()
    }
    spearman, jaccard, kuncheva, mard = (found[index, None] for index in INDICES)
    nogueira = {k: found["nogueira", k] for k in rankings.sizes}
    return Stability(spearman, jaccard, kuncheva, mard, nogueira)


def checked_scores(matrix: ArrayLike) -> np.ndarray:
    try:
        scores = np.asarray(matrix, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("Scores must be numbers, in rows of equal length.") from error
    if scores.ndim != 2 or len(scores) < 2 or not scores.size:
        raise InputError(
            f"Scores need a row for each of at least two runs and a column for each feature, "
            f"not the shape {scores.shape}."
        )
    if not np.isfinite(scores).all():
        run, feature = np.argwhere(~np.isfinite(scores))[0] + 1
        raise InputError(f"The score of feature {feature} in run {run} is missing or infinite.")
    return scores


@kernel
def _covariance(
    tops: Tops, weights: np.ndarray, a: int, b: int, entries: np.ndarray, overlap: np.ndarray
) -> float:
    """Of two rows' `place_weights`, as a sum over the features."""
    centre = (tops.d * (tops.d + 1) / 2) ** 2 / tops.scores.shape[1]
    return overlap_curve(tops, weights, a, b, entries, overlap) - centre


@kernel
def _set_spreads(
    tops: Tops, weights: np.ndarray, start: int, stop: int, spreads: np.ndarray
) -> None:
    entries, overlap = np.empty((weights.shape[1] + 1, 4), np.int64), np.empty(weights.shape[1])
    for row in range(start, stop):
        if tops.tie_stop[row, 0] < tops.scores.shape[1]:
            spreads[row] = _covariance(tops, weights, row, row, entries, overlap)


@kernel
def _compare(
    tops: Tops,
    weights: np.ndarray,
    spread: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    sizes: np.ndarray,
) -> np.ndarray:
    """A row for each of the four indices, then for the overlap at each of `sizes`."""
    d, p, depth = tops.d, tops.scores.shape[1], weights.shape[1]
    entries, overlap = np.empty((depth + 1, 4), np.int64), np.empty(depth)
    values = np.empty((4 + len(sizes), len(left)))
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        covariance = _covariance(tops, weights, a, b, entries, overlap)
        correlation = covariance / np.sqrt(spread[a] * spread[b])
        values[0, pair] = np.sign(correlation) if abs(correlation) > 1 else correlation
        if tops.tie_stop[a, 0] == p or tops.tie_stop[b, 0] == p:
            # Exactly the overlap of chance, which rounding would miss.
            for j in range(1, depth + 1):
                overlap[j - 1] = j * j / p
        jaccard = kuncheva = 0.0
        for j in range(1, d):
            shared, chance = overlap[j - 1], j * j / p
            jaccard += shared / (2 * j - shared)
            kuncheva += (shared - chance) / (j - chance)
        values[1, pair] = jaccard / (d - 1)
        values[2, pair] = kuncheva / (d - 1)
        values[3, pair] = relative_difference(tops, a, b)
        for size in range(len(sizes)):
            values[4 + size, pair] = overlap[sizes[size] - 1]
    return values
