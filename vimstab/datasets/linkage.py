"""How strongly features go together (r²), and go with the class (χ²)."""

from difflib import get_close_matches
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import chdtrc

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices
from vimstab.errors import InputError

MAX_WINDOW = 100


class Linkage(BaseModel):
    feature: str
    features: list[str] = Field(description="The feature and its neighbours, in the file's order.")
    r2: list[list[float | None]] = Field(description="Null where one of a pair is constant.")


def linkage_around(
    dataset: Dataset,
    feature: str,
    window: int = 12,
    by: Literal["position", "correlation"] = "position",
) -> Linkage:
    """Pairwise r² among a feature and `window` on each side, or the 2 × `window` most like it."""
    if not 1 <= window <= MAX_WINDOW:
        raise InputError(f"window must be from 1 to {MAX_WINDOW}, not {window}.")
    if feature not in dataset.features:
        near = get_close_matches(feature[:100], dataset.features[:20_000], n=3)
        mend = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
        raise InputError(f"The dataset has no feature {feature[:100]!r}.{mend}")
    centre = dataset.features.index(feature)
    places = dataset.source_positions
    if by == "position":
        chosen = np.flatnonzero(np.abs(places - places[centre]) <= window)
    else:
        everything = np.arange(dataset.n_features)
        blocks = block_slices(dataset.n_features, dataset.n_samples)
        likeness = np.concatenate(
            [r_squared(dataset, np.array([centre]), everything[block])[0] for block in blocks]
        )
        likeness[centre] = np.inf
        chosen = np.argsort(-likeness, kind="stable")[: 2 * window + 1]
    chosen = chosen[np.argsort(places[chosen])]
    r2 = r_squared(dataset, chosen)
    return Linkage(
        feature=feature,
        features=[dataset.features[position] for position in chosen],
        r2=np.where(np.isnan(r2), np.array(None), r2).tolist(),
    )


def r_squared(dataset: Dataset, rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
    """r² of features `rows` with `columns` (by default themselves), where both are observed.

    Unordered levels have no r, so they get its counterparts: η² with a number, Cramér's V² with
    other levels. NaN where either feature is constant.
    """
    columns = rows if columns is None else columns
    x, y = dataset.columns.decode(rows), dataset.columns.decode(columns)
    r2 = _pearson_squared(x, y)
    unordered_x, unordered_y = (
        np.array([len(dataset.levels.get(feature, ())) > 2 for feature in side.tolist()])
        for side in (rows, columns)
    )
    for i, j in np.argwhere(unordered_x[:, None] | unordered_y):
        both = ~np.isnan(x[i] + y[j])
        a, b = (x[i, both], y[j, both]) if unordered_x[i] else (y[j, both], x[i, both])
        if not both.any() or np.ptp(a) == 0 or np.ptp(b) == 0:
            r2[i, j] = np.nan
        elif unordered_x[i] and unordered_y[j]:
            statistic, shape = _chi_square(a, b)
            r2[i, j] = statistic / (len(a) * (min(shape) - 1))
        else:
            r2[i, j] = _explained_share(a.astype(np.int64), b)
    return np.clip(r2, 0, 1)


def _pearson_squared(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    def products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.einsum("in,jn->ij", a, b)  # not BLAS, whose sums depend on its threads

    (x, seen_x), (y, seen_y) = _centred(x), _centred(y)
    with np.errstate(invalid="ignore", divide="ignore"):
        if seen_x.all() and seen_y.all():
            return products(x, y) ** 2 / np.outer((x * x).sum(axis=1), (y * y).sum(axis=1))
        n, sum_x, sum_y = products(seen_x, seen_y), products(x, seen_y), products(seen_x, y)
        squares_x, squares_y = products(x * x, seen_y), products(seen_x, y * y)
        spread_x, spread_y = squares_x - sum_x**2 / n, squares_y - sum_y**2 / n
        varies = (spread_x > 1e-12 * squares_x) & (spread_y > 1e-12 * squares_y)
        r2 = (products(x, y) - sum_x * sum_y / n) ** 2 / (spread_x * spread_y)
        return np.where(varies, r2, np.nan)


def _centred(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row less its mean and 0 where missing, and 1 where it is not missing."""
    seen = ~np.isnan(cells)
    # Less the least value first, so that a constant row becomes exactly 0.
    cells = np.where(seen, cells - np.fmin.reduce(cells, axis=1, keepdims=True), 0)
    means = cells.sum(axis=1, keepdims=True) / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    return (cells - means) * seen, seen.astype(np.float64)


def _explained_share(levels: np.ndarray, numbers: np.ndarray) -> float:
    centred = numbers - numbers.mean()
    between = np.bincount(levels, centred) ** 2 / np.maximum(np.bincount(levels), 1)
    return between.sum() / (centred * centred).sum()


def _chi_square(a: np.ndarray, b: np.ndarray) -> tuple[float, tuple[int, int]]:
    """Pearson's statistic for two vectors of small whole numbers, and their table's shape."""
    a, b = a.astype(np.int64), b.astype(np.int64)
    totals_a, totals_b = np.bincount(a), np.bincount(b)
    cells, counts = np.unique(a * len(totals_b) + b, return_counts=True)
    row, column = np.divmod(cells, len(totals_b))
    statistic = len(a) * ((counts**2 / (totals_a[row] * totals_b[column])).sum() - 1)
    return max(statistic, 0), (int(np.count_nonzero(totals_a)), int(np.count_nonzero(totals_b)))


def class_p_values(dataset: Dataset) -> np.ndarray:
    """Each feature's χ² test against the class, taking its values as categories; 1 if constant."""
    p_values = np.ones(dataset.n_features)
    for feature, codes in enumerate(dataset.columns.codes):
        statistic, (values, classes) = _chi_square(codes, dataset.y)
        if values > 1:
            p_values[feature] = chdtrc((values - 1) * (classes - 1), statistic)
    return p_values
