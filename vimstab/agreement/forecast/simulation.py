"""Forests simulated from true scores, and the indices between them."""

from typing import NamedTuple

import numpy as np

from vimstab.agreement.forecast.true_scores import TrueScores
from vimstab.jit import kernel

_PER_TREE, _PER_USE, _STANDARD_ERRORS = range(3)
AVERAGES = {"per_tree": _PER_TREE, "per_use": _PER_USE, "standard_errors": _STANDARD_ERRORS}
#: Up to so many scores are ranked faster by counting, a vector at a time, than by sorting.
_MOST_COUNTED = 600


class Scoring(NamedTuple):
    """As in `Pilot`."""

    average: int
    lasting_variance: float
    use_skewness: float


@kernel
def simulate(
    truth: TrueScores,
    scoring: Scoring,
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
            _set_uses(truth.rate, noise[forest, 0], sizes[at], scores[forest])
            _score(truth, scoring, noise[forest, 1], sizes[at], scores[forest])
            _update_top(scores[forest], tops[forest], places[forest])
            for other in range(forest):
                _add_indices(scores, places, tops, forest, other, n_features, indices[at])
    return indices / (forests * (forests - 1) / 2)


@kernel
def _set_uses(rates: np.ndarray, deviates: np.ndarray, ntree: int, uses: np.ndarray) -> None:
    """A binomial, by Cornish and Fisher's expansion; never 0, so that scores do not tie."""
    for one in range(len(uses)):
        expected, unused, deviate = ntree * rates[one], 1 - rates[one], deviates[one]
        skew = (deviate * deviate - 1) * (unused - rates[one]) * min(ntree * unused, 1.0) / 6
        drawn = expected + deviate * np.sqrt(expected * unused) + skew
        uses[one] = min(max(drawn, 0.01), float(ntree))


@kernel
def _score(
    truth: TrueScores, scoring: Scoring, deviates: np.ndarray, ntree: int, scores: np.ndarray
) -> None:
    """Turn each feature's uses, in `scores`, into its score up to a common factor."""
    _, gain, scatter = truth
    if scoring.average == _PER_USE:
        for one in range(len(scores)):
            uses, deviate = np.rint(scores[one]), deviates[one]
            share = 1 / max(uses, 1.0)
            skew = (deviate * deviate - 1) * scoring.use_skewness / 6 * share
            error = (deviate * np.sqrt(share) + skew) * np.sqrt(scatter[one])
            scores[one] = (gain[one] + error) * (1.0 if uses else 1e-9)
        return
    lasting, is_scaled = scoring.lasting_variance * ntree**2, scoring.average == _STANDARD_ERRORS
    for one in range(len(scores)):
        uses = scores[one]
        total = uses * gain[one] + deviates[one] * np.sqrt(uses * scatter[one] + lasting)
        if is_scaled:
            squares = total * total * (1 / uses - 1 / ntree) + max(uses - 1, 0.0) * scatter[one]
            total /= np.sqrt(squares + 1e-300)
        scores[one] = total


@kernel
def _update_top(scores: np.ndarray, top: np.ndarray, places: np.ndarray) -> None:
    """Replace `top` by the best of `scores`; the features that it held bound the new cut."""
    cut, count = scores[top].min(), 0
    for one in range(len(scores)):
        places[count] = one
        count += scores[one] >= cut
    passing = places[:count]
    own = scores[passing]
    if count > _MOST_COUNTED:
        top[:] = passing[np.argsort(-own)[: len(top)]]
    else:
        # Features that tie would count the same place, so each takes the next that is free.
        taken = np.zeros(count, np.int64)
        for at in range(count):
            better, score = 0, own[at]
            for other in range(count):
                better += own[other] > score
            if better + taken[better] < len(top):
                top[better + taken[better]] = passing[at]
            taken[better] += 1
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
