"""The stability of larger forests, forecast from a pilot with no more trees grown.

Given the data, trees are independent, so a forest's score is its true score plus noise of the
per-tree variance over the number of trees. Sets of true scores are drawn from their
posterior, forests are simulated from each draw, and the indices are taken between them.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vimstab.agreement.feature_correlation import first_twins
from vimstab.agreement.forecast.true_scores import Pilot, TrueScores, score_posterior
from vimstab.agreement.indices import INDICES, RANGES
from vimstab.datasets.dataset import Dataset
from vimstab.jit import kernel

_FORESTS_PER_DRAW = 4
#: Features simulated for each place in the top list: so many from the top, and as many others.
_SIMULATED_PER_PLACE = 7
#: The half-width of a 95% interval, in standard deviations between draws. It is above Student's
#: 2.1 because the draws all take the fitted trends as known.
_HALF_WIDTH = 2.6
#: Of a mean per use: the skewness of one use, as seen on gene expression.
_USE_SKEWNESS = 0.12
#: With a median of fewer uses, a pilot cannot tell how rare its rarest features are, and those
#: crowd the top of a mean per use.
_FEWEST_USES = 3
#: What no draw shows, the error of the model itself, as a shift along the logarithm of the size.
_SIZE_ERROR = {"per_tree": 0.08, "standard_errors": 0.08, "per_use": 0.45}
_LEAST_MARGIN = 0.005
#: Shadows disturb AIR's best features more than the rest, which the simulation leaves out.
_SHADOW_ERROR = 0.3
#: The share of a miss at the pilot's own size that is still there at larger sizes.
_LASTING_MISS = 0.4
_PER_TREE, _PER_USE, _STANDARD_ERRORS = range(3)
_AVERAGES = {"per_tree": _PER_TREE, "per_use": _PER_USE, "standard_errors": _STANDARD_ERRORS}


class Band(NamedTuple):
    """An index at each forest size, with its 95% interval."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def forecast(
    pilot: Pilot,
    sizes: Sequence[int],
    top_k: int,
    dataset: Dataset,
    measured: Mapping[str, float] | None = None,
) -> dict[str, Band]:
    """Each index at the rising `sizes`; nothing if the pilot is no ground for a forecast.

    `measured` has the indices between real forests of the first size, to correct the rest by.
    """
    n_features = len(pilot.mean)
    if n_features < 2 or not (pilot.variance > 0).any():
        return {}
    if (
        pilot.average == "per_use"
        and pilot.uses is not None
        and np.median(pilot.uses) < _FEWEST_USES
    ):
        return {}
    depth = min(top_k, n_features)
    # A fixed seed: the forecast is a function of the pilot alone.
    rng = np.random.default_rng(0)
    by_draw = np.array(
        [
            _simulate(
                truth,
                abs(rng.normal(pilot.lasting_variance, pilot.lasting_error)),
                _AVERAGES[pilot.average],
                rng.standard_normal((_FORESTS_PER_DRAW, 2, len(truth.rate))),
                np.array(sizes),
                depth,
                n_features,
            )
            for truth in _draw_true_scores(pilot, dataset, depth, rng)
        ]
    )
    mean, margin = by_draw.mean(axis=0), _HALF_WIDTH * by_draw.std(axis=0, ddof=1)
    if len(sizes) > 1:
        slope = np.gradient(mean, np.log(sizes), axis=0)
        margin = np.hypot(margin, _SIZE_ERROR[pilot.average] * slope)
    margin = np.hypot(margin, _LEAST_MARGIN)
    return {
        index: _band(pilot, index, mean[:, at], margin[:, at], (measured or {}).get(index))
        for at, index in enumerate(INDICES)
    }


def _band(
    pilot: Pilot, index: str, mean: np.ndarray, margin: np.ndarray, measured: float | None
) -> Band:
    if measured is not None:
        # Misses of MARD or of AIR in small forests were found to say nothing of large ones.
        if pilot.uses is not None and index != "mard":
            room = np.minimum((1 - mean) / max(1 - mean[0], 1e-9), 1).clip(0)
            mean = mean + _LASTING_MISS * (measured - mean[0]) * np.sqrt(room)
        # More trees only lower the noise, except that they bring more features a lucky first use.
        if pilot.average != "per_use":
            mean = np.minimum(mean, measured) if index == "mard" else np.maximum(mean, measured)
    if pilot.uses is None and index == "mard":
        margin = np.hypot(margin, _SHADOW_ERROR * mean)
    # Rounded, so that a last bit of exp or log on another processor cannot show.
    return Band(*np.clip(mean + np.outer([0, -1, 1], margin), *RANGES[index]).round(4))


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


def _draw_true_scores(
    pilot: Pilot, dataset: Dataset, depth: int, rng: np.random.Generator
) -> list[TrueScores]:
    """Posterior draws of the features that could reach the top.

    The features that score low are so many and so alike that they are drawn only once.
    """
    fitted = score_posterior(pilot)
    count = int(np.clip(1600 // depth, 6, 64))
    simulated = _SIMULATED_PER_PLACE * max(depth, 40)
    is_leader = _highest(fitted.expected_score, simulated)
    others = np.array(fitted.draw(np.flatnonzero(~is_leader), rng))
    # Any feature can top a mean per use, by luck in its only use.
    if pilot.average != "per_use":
        others = others[:, _highest(others[0] * others[1], simulated)]
    leaders = np.flatnonzero(is_leader)
    twins = first_twins(dataset, leaders)
    drawn = np.split(np.array(fitted.draw(np.tile(leaders, count), rng)), count, axis=1)
    return [TrueScores(*np.ascontiguousarray(np.hstack([one[:, twins], others]))) for one in drawn]


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """A mask of the `count` highest, found without a sort. Of equals, the first are taken."""
    if len(values) <= count:
        return np.ones(len(values), bool)
    cut = np.partition(values, -count)[-count]
    chosen = values > cut
    chosen[np.flatnonzero(values == cut)[: count - chosen.sum()]] = True
    return chosen


@kernel
def _simulate(
    truth: TrueScores,
    lasting_variance: float,
    average: int,
    noise: np.ndarray,
    sizes: np.ndarray,
    depth: int,
    n_features: int,
) -> np.ndarray:
    """Sizes × indices. Every size uses the same normal deviates, which keeps the curves smooth."""
    forests, _, simulated = noise.shape
    scores = np.empty((forests, simulated))
    places = np.empty((forests, simulated), np.int64)
    tops = np.empty((forests, depth), np.int64)
    tops[:] = np.arange(depth)
    indices = np.zeros((len(sizes), 4))
    for at in range(len(sizes) - 1, -1, -1):
        for forest in range(forests):
            _score(truth, lasting_variance, average, noise[forest], sizes[at], scores[forest])
            _update_top(scores[forest], tops[forest], places[forest])
            for other in range(forest):
                _add_indices(scores, places, tops, forest, other, n_features, indices[at])
    return indices / (forests * (forests - 1) / 2)


@kernel
def _score(
    truth: TrueScores,
    lasting_variance: float,
    average: int,
    noise: np.ndarray,
    ntree: int,
    scores: np.ndarray,
) -> None:
    """One forest's scores, up to a common factor, from two normal deviates a feature."""
    rate, gain, scatter = truth
    for_uses, for_gain = noise[0], noise[1]
    for one in range(len(scores)):
        expected, unused, deviate = ntree * rate[one], 1 - rate[one], for_uses[one]
        # A binomial, by Cornish and Fisher's expansion; never 0, so that scores do not tie.
        skew = (deviate**2 - 1) * (unused - rate[one]) * min(ntree * unused, 1) / 6
        uses = min(max(expected + deviate * np.sqrt(expected * unused) + skew, 0.01), ntree)
        if average == _PER_USE:
            uses, deviate = np.rint(uses), for_gain[one]
            share = 1 / max(uses, 1.0)
            error = deviate * np.sqrt(share) + (deviate**2 - 1) * _USE_SKEWNESS / 6 * share
            scores[one] = (gain[one] + error * np.sqrt(scatter[one])) * (1.0 if uses else 1e-9)
            continue
        variance = uses * scatter[one] + lasting_variance * ntree**2
        total = uses * gain[one] + for_gain[one] * np.sqrt(variance)
        if average == _STANDARD_ERRORS:
            squares = total**2 * (1 / uses - 1 / ntree) + max(uses - 1, 0) * scatter[one]
            total /= np.sqrt(squares + 1e-300)
        scores[one] = total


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
