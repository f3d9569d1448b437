"""The stability of larger forests, forecast from a pilot with no more trees grown.

Given the data, trees are independent, so a forest's score is its true score plus noise of the
per-tree variance over the number of trees. Sets of true scores ("worlds") are drawn from the
pilot's posterior, forests are simulated in each, and the indices are taken between them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vimstab.agreement.forecast_posterior import Pilot, Posterior, posterior
from vimstab.jit import kernel

FORECAST_INDICES = ("spearman", "jaccard", "kuncheva", "mard")

_FORESTS_PER_WORLD = 4
#: Only so many features per place in the top list are simulated; the others cannot get there.
_CONTENDERS_PER_PLACE = 15
#: The half-width of a 95% interval, in standard deviations between worlds.
_HALF_WIDTH = 2.1


class Band(NamedTuple):
    """An index at each forest size, with its 95% interval."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def forecast(pilot: Pilot, sizes: Sequence[int], top_k: int) -> dict[str, Band]:
    """Each index at the rising `sizes`; nothing if there is no ranking to forecast."""
    n_features = len(pilot.mean)
    if n_features < 2 or not (pilot.tree_variance > 0).any():
        return {}
    depth = min(top_k, n_features)
    fitted = posterior(pilot)
    worlds = int(np.clip(2000 // depth, 6, 64))
    # A fixed seed: the forecast is a function of the pilot alone.
    rng = np.random.default_rng(0)
    by_world = np.array([_world(fitted, pilot, np.array(sizes), depth, rng) for _ in range(worlds)])
    mean, margin = by_world.mean(axis=0), _HALF_WIDTH * by_world.std(axis=0, ddof=1)
    bands = {}
    for at, index in enumerate(FORECAST_INDICES):
        limits = {"mard": (0, 2), "jaccard": (0, 1)}.get(index, (-1, 1))
        ends = mean[:, at] + np.outer([0, -1, 1], margin[:, at])
        # Rounded, so that a last bit of exp or log on another processor cannot show.
        bands[index] = Band(*np.clip(ends, *limits).round(4))
    return bands


def size_reaching(sizes: Sequence[int], values: np.ndarray, target: float) -> float | None:
    """The size from which `values` stay at or above `target`, or None if they end below it."""
    short = np.flatnonzero(values < target)
    if not len(short):
        return sizes[0]
    at = short[-1]
    if at == len(sizes) - 1:
        return None
    share = (target - values[at]) / (values[at + 1] - values[at])
    return float(sizes[at] * (sizes[at + 1] / sizes[at]) ** share)


def _world(
    fitted: Posterior, pilot: Pilot, sizes: np.ndarray, depth: int, rng: np.random.Generator
) -> np.ndarray:
    """The indices in one world: sizes × indices."""
    n_features = len(pilot.mean)
    from_top = np.cumsum(fitted.expected[::-1])
    enough = np.searchsorted(from_top, _CONTENDERS_PER_PLACE * max(depth, 40))
    floor = max(len(from_top) - 1 - int(enough), 0)
    truth, variance, slope = _draw_contenders(fitted, floor, rng.random(n_features))
    noise = rng.standard_normal((_FORESTS_PER_WORLD, len(truth)))
    world = truth, variance, slope, pilot.lasting_variance
    return _simulate(world, noise, sizes, depth, n_features)


@kernel
def _draw_contenders(fitted: Posterior, floor: int, uniforms: np.ndarray) -> np.ndarray:
    """True scores from grid point `floor` up, with their variances and those variances' slopes."""
    drawn = np.empty((3, len(uniforms)))
    count = 0
    last = fitted.cumulative.shape[1] - 1
    for feature in range(len(uniforms)):
        cell, uniform = fitted.cell[feature], uniforms[feature]
        step = max(floor - fitted.first[cell], 0)
        below = fitted.cumulative[cell, min(step - 1, last)] if step else 0.0
        if step > last or uniform < below:
            continue
        while step < last and fitted.cumulative[cell, step] <= uniform:
            below = fitted.cumulative[cell, step]
            step += 1
        at = fitted.first[cell] + step
        # Spread over the grid point's width, or features there would tie.
        within = (uniform - below) / (fitted.cumulative[cell, step] - below) - 0.5
        width = fitted.grid[max(at, 1)] - fitted.grid[max(at, 1) - 1]
        drawn[0, count] = fitted.grid[at] + within * width
        drawn[1, count] = fitted.variance[at] * fitted.spread[feature]
        drawn[2, count] = fitted.slope[at] * fitted.spread[feature]
        count += 1
    return drawn[:, :count].copy()


@kernel
def _simulate(
    world: tuple[np.ndarray, np.ndarray, np.ndarray, float],
    noise: np.ndarray,
    sizes: np.ndarray,
    depth: int,
    n_features: int,
) -> np.ndarray:
    """Every size uses the same normal deviates, which keeps the curves smooth."""
    truth, variance, slope, lasting = world
    forests, contenders = noise.shape
    scores = np.empty((forests, contenders))
    places = np.empty((forests, contenders), np.int64)
    tops = np.empty((forests, depth), np.int64)
    tops[:] = np.argsort(-truth)[:depth]
    indices = np.zeros((len(sizes), 4))
    for at in range(len(sizes) - 1, -1, -1):
        sd, skew = np.sqrt(variance / sizes[at] + lasting), slope / (6 * sizes[at])
        for forest in range(forests):
            for one in range(contenders):
                deviate = noise[forest, one]
                # Cornish and Fisher's first correction.
                scores[forest, one] = truth[one] + deviate * sd[one] + (deviate**2 - 1) * skew[one]
            _update_top(scores[forest], tops[forest], places[forest])
            for other in range(forest):
                _add_indices(scores, places, tops, forest, other, n_features, indices[at])
    return indices / (forests * (forests - 1) / 2)


@kernel
def _update_top(scores: np.ndarray, top: np.ndarray, places: np.ndarray) -> None:
    """Replace `top` by the best of `scores`; the features that it held bound the new cut."""
    passing = np.flatnonzero(scores >= scores[top].min())
    top[:] = passing[np.argsort(-scores[passing])[: len(top)]]
    places[:] = len(top)
    for place in range(len(top)):
        places[top[place]] = place


@kernel
def _add_indices(
    scores: np.ndarray,
    places: np.ndarray,
    tops: np.ndarray,
    a: int,
    b: int,
    n_features: int,
    totals: np.ndarray,
) -> None:
    """The indices of two rankings with no ties, in time that depends on the depth alone."""
    depth = tops.shape[1]
    overlap = union = 0
    products = jaccard = kuncheva = mard = 0.0
    for place in range(depth):
        one, other = tops[a, place], tops[b, place]
        products += (depth - place) * (depth - places[b, one])
        overlap += int(places[b, one] <= place) + int(places[a, other] < place)
        size = place + 1
        if size < depth:
            chance = size * size / n_features
            jaccard += overlap / (2 * size - overlap)
            kuncheva += (overlap - chance) / (size - chance)
        for feature, counted in ((one, True), (other, places[a, other] == depth)):
            if counted:
                x, y = scores[a, feature], scores[b, feature]
                mard += 2 * abs(x - y) / (abs(x) + abs(y))
                union += 1
    centring = (depth * (depth + 1) / 2) ** 2 / n_features
    totals[0] += (products - centring) / (depth * (depth + 1) / 6 * (2 * depth + 1) - centring)
    totals[1] += jaccard / (depth - 1)
    totals[2] += kuncheva / (depth - 1)
    totals[3] += mard / union
