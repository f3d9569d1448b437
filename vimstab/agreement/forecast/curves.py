"""The stability of larger forests, forecast from a pilot with no more trees grown.

Given the data, trees are independent, so a forest's score is its true score plus noise of the
per-tree variance over the number of trees. Sets of true scores are drawn from their
posterior, forests are simulated from each draw, and the indices are taken between them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vimstab.agreement.feature_correlation import first_twins
from vimstab.agreement.forecast.true_scores import Pilot, TrueScores, score_posterior
from vimstab.agreement.indices import INDICES
from vimstab.datasets.dataset import Dataset
from vimstab.jit import kernel

_FORESTS_PER_DRAW = 4
#: Features simulated for each place in the top list: so many from the top, and as many others.
_SIMULATED_PER_PLACE = 7
#: The half-width of a 95% interval, in standard deviations between draws. It is above Student's
#: 2.1 because the draws all take the fitted trends as known.
_HALF_WIDTH = 2.6


class Band(NamedTuple):
    """An index at each forest size, with its 95% interval."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def forecast(pilot: Pilot, sizes: Sequence[int], top_k: int, dataset: Dataset) -> dict[str, Band]:
    """Each index at the rising `sizes`; nothing if there is no ranking to forecast."""
    n_features = len(pilot.mean)
    if n_features < 2 or not (pilot.variance > 0).any():
        return {}
    depth = min(top_k, n_features)
    # A fixed seed: the forecast is a function of the pilot alone.
    rng = np.random.default_rng(0)
    by_draw = np.array(
        [
            _simulate(
                truth,
                pilot.lasting_variance,
                pilot.scaled,
                rng.standard_normal((_FORESTS_PER_DRAW, 2, len(truth.rate))),
                np.array(sizes),
                depth,
                n_features,
            )
            for truth in _draw_true_scores(pilot, dataset, depth, rng)
        ]
    )
    mean, margin = by_draw.mean(axis=0), _HALF_WIDTH * by_draw.std(axis=0, ddof=1)
    bands = {}
    for at, index in enumerate(INDICES):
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


def _draw_true_scores(
    pilot: Pilot, dataset: Dataset, depth: int, rng: np.random.Generator
) -> list[TrueScores]:
    """Posterior draws of the features that could reach the top.

    The features that score low are so many and so alike that they are drawn only once.
    """
    fitted = score_posterior(pilot)
    count = int(np.clip(1600 // depth, 6, 64))
    simulated = _SIMULATED_PER_PLACE * max(depth, 40)
    order = np.argsort(-fitted.expected_score, kind="stable")
    rest = np.array(fitted.draw(order[simulated:], rng))
    others = rest[:, np.argsort(-rest[0] * rest[1], kind="stable")[:simulated]]
    leaders = np.sort(order[:simulated])
    twins = first_twins(dataset, leaders)
    drawn = np.split(np.array(fitted.draw(np.tile(leaders, count), rng)), count, axis=1)
    return [TrueScores(*np.ascontiguousarray(np.hstack([one[:, twins], others]))) for one in drawn]


@kernel
def _simulate(
    truth: TrueScores,
    lasting_variance: float,
    scaled: bool,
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
            _score(truth, lasting_variance, scaled, noise[forest], sizes[at], scores[forest])
            _update_top(scores[forest], tops[forest], places[forest])
            for other in range(forest):
                _add_indices(scores, places, tops, forest, other, n_features, indices[at])
    return indices / (forests * (forests - 1) / 2)


@kernel
def _score(
    truth: TrueScores,
    lasting_variance: float,
    scaled: bool,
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
        variance = uses * scatter[one] + lasting_variance * ntree**2
        total = uses * gain[one] + for_gain[one] * np.sqrt(variance)
        if scaled:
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
