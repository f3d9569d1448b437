"""Draws the features' true scores from their posterior, given a pilot forest."""

from typing import Literal, NamedTuple

import numpy as np

from vimstab.agreement.forecast.posterior import posterior
from vimstab.jit import kernel

#: A feature's own variance counts as much as the trend's once this many trees have used it.
_USES_FOR_HALF_WEIGHT = 10
#: With so many uses a score is near normal, and its uses say little more.
_MANY_USES = 50
#: Even noise is used at about this share of the median rate, which a small pilot cannot see.
_LEAST_RATE = 0.5
#: Rates thin out steadily toward the top, while well-measured scores come in clusters.
_RATE_SMOOTHNESS, _SCORE_SMOOTHNESS = 5_000, 30
_TINY = float(np.finfo(float).tiny)


class Pilot(NamedTuple):
    """One measure over the trees of several forests: arrays of a value per feature."""

    mean: np.ndarray
    variance: np.ndarray
    #: The trees that use each feature; None if the measure comes from other trees.
    uses: np.ndarray | None
    n_trees: int
    #: Variance between forests that more trees would not lower, and its standard error.
    lasting_variance: float = 0.0
    lasting_error: float = 0.0
    #: Of what one use adds, among the features that are seldom used.
    use_skewness: float = 0.0
    #: What a feature's total over the trees is divided by to give its score.
    average: Literal["per_tree", "per_use", "standard_errors"] = "per_tree"


class TrueScores(NamedTuple):
    """For some features: the share of trees that use each, and the mean and variance per use."""

    rate: np.ndarray
    gain: np.ndarray
    scatter: np.ndarray


class RateAndGainPosterior:
    """For features that only a handful of trees used, and for scores that are ratios.

    A score is a rate of use times a gain per use. Uses are binomial, so rates can be deconvolved
    exactly; gains are normal about a trend in the rate.
    """

    def __init__(self, pilot: Pilot, uses: np.ndarray) -> None:
        n_trees = pilot.n_trees
        knots = np.linspace(0, 1, 33)
        noise = np.maximum(knots * (1 - knots), 0.02 / n_trees) / n_trees
        rates = posterior(
            uses / n_trees,
            knots,
            noise,
            np.ones(len(uses)),
            (0, uses.max() / n_trees),
            _RATE_SMOOTHNESS,
        )
        log_grid = np.log(np.maximum(rates.grid, 0.01 / n_trees))
        log_rate = rates.expect(log_grid)
        total = pilot.mean * n_trees
        gain = total / np.maximum(uses, 1)
        repeats = np.maximum(uses - 1, 0)
        scatter = np.maximum((pilot.variance + pilot.mean**2) * n_trees - total * gain, 0)

        used = np.flatnonzero(uses)
        bins = _Bins(used[np.argsort(-uses[used], kind="stable")], 16, 4)
        knots, gains = bins.ratio(uses * log_rate, uses), bins.ratio(total, uses)
        # Each bin borrows a little, for one whose features were all used once.
        pooled = scatter.sum() / max(repeats.sum(), 1)
        scatters = (bins.sum(scatter) + pooled) / (bins.sum(repeats) + 1)

        trend = np.interp(log_grid, knots, gains)
        expected = rates.expect(trend)
        explained = rates.expect(trend**2) - expected**2
        chance = np.interp(log_rate, knots, scatters)
        excess = bins.ratio(uses * ((gain - expected) ** 2 - explained) - chance, uses)
        # An estimate of a variance that is under its own standard error says only that it is small.
        error = np.sqrt(2 * bins.sum(chance**2)) / bins.sum(uses)
        self._trends = np.array([knots, gains, np.maximum(excess, error), scatters])
        self._own, self._rates = np.array([uses, total, scatter]), rates
        typical = np.median(rates.expect(rates.grid))
        most = (uses + 1 + 2 * np.sqrt(uses + 1)) / n_trees
        self._least_rates = np.minimum(_LEAST_RATE * typical, most)
        #: Unused where others were used often, as a constant is: it scores 0 in every forest.
        self._is_idle = (uses == 0) & (typical * n_trees > _MANY_USES)
        everyone = np.arange(len(uses))
        self.expected_score = (
            np.exp(log_rate) * _gains(self._trends, self._own, everyone, log_rate)[0]
        )

    def draw(self, features: np.ndarray, rng: np.random.Generator) -> TrueScores:
        rate = np.maximum(self._rates.draw(features, rng), self._least_rates[features])
        rate = np.clip(rate, 1e-12, 1)
        expected, deviation, scatter = _gains(self._trends, self._own, features, np.log(rate))
        gain = expected + deviation * rng.standard_normal(len(features))
        # Not quite 0, so that no scores tie.
        scale = np.where(self._is_idle[features], 1e-9, 1)
        return TrueScores(rate, gain * scale, scatter * scale * scale)


@kernel
def _gains(
    trends: np.ndarray, own: np.ndarray, features: np.ndarray, log_rates: np.ndarray
) -> np.ndarray:
    """Rows of the posterior mean and deviation of the gain per use, and the scatter between uses.

    `trends` has rows of log rates, and at those the mean gain, its variance between features, and
    the scatter. `own` has rows of each feature's uses, total gain and summed scatter.
    """
    found, knots = np.empty((3, len(features))), trends[0]
    for at, feature in enumerate(features):
        above = 0
        for knot in knots:
            above += knot <= log_rates[at]
        low, high = max(above - 1, 0), min(above, len(knots) - 1)
        share = (log_rates[at] - knots[low]) / (knots[high] - knots[low]) if high > low else 0.0
        prior = trends[1, low] + share * (trends[1, high] - trends[1, low])
        between = trends[2, low] + share * (trends[2, high] - trends[2, low])
        trend = trends[3, low] + share * (trends[3, high] - trends[3, low])
        uses, total = own[0, feature], own[1, feature]
        scatter = own[2, feature] + _USES_FOR_HALF_WEIGHT * trend
        scatter /= max(uses - 1, 0.0) + _USES_FOR_HALF_WEIGHT
        weight = between / max(scatter + uses * between, _TINY) if uses else 0.0
        found[0, at] = prior + weight * (total - uses * prior)
        found[1, at], found[2, at] = np.sqrt(between * max(1 - weight * uses, 0.0)), scatter
    return found


class NormalPosterior:
    """For scores that are near normal, which are deconvolved as they stand."""

    def __init__(self, pilot: Pilot) -> None:
        bins = _Bins(np.argsort(-pilot.mean, kind="stable"), 4, 2)
        ones = np.ones(len(pilot.mean))
        self._knots = bins.ratio(pilot.mean, ones)
        heights = np.maximum.accumulate(bins.ratio(pilot.variance, ones))
        self._variance = np.maximum(heights, pilot.variance.mean() / 20)
        weight = 0.5 if pilot.uses is None else pilot.uses / (pilot.uses + _USES_FOR_HALF_WEIGHT)
        trend = np.interp(pilot.mean, self._knots, self._variance)
        self._spread = 1 + weight * (pilot.variance / trend - 1)
        noise = self._variance / pilot.n_trees
        limits = pilot.mean.min() - 3 * np.sqrt(noise[0]), pilot.mean.max()
        self._means = posterior(
            pilot.mean, self._knots, noise, self._spread, limits, _SCORE_SMOOTHNESS
        )
        self.expected_score = pilot.mean

    def draw(self, features: np.ndarray, rng: np.random.Generator) -> TrueScores:
        mean = self._means.draw(features, rng)
        variance = np.interp(mean, self._knots, self._variance) * self._spread[features]
        return TrueScores(np.ones(len(mean)), mean, variance)


class _Bins:
    """Features in bins that widen down `order`. Results run from the last bin to the first."""

    def __init__(self, order: np.ndarray, first: int, growth: int) -> None:
        edges = first * growth ** np.arange(24)
        self._order = order
        self._starts = np.append(0, edges[edges <= len(order) / 1.5])

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[self._order], self._starts)[::-1]

    def ratio(self, above: np.ndarray, below: np.ndarray) -> np.ndarray:
        return self.sum(above) / self.sum(below)


def score_posterior(pilot: Pilot) -> RateAndGainPosterior | NormalPosterior:
    """Some feature's variance must be positive."""
    # A ratio's two parts rise and fall together with the uses, however many those are. Taken as
    # independent, they understate the stability of scaled MDA on genes by up to 0.1.
    is_ratio = pilot.average != "per_tree"
    if pilot.uses is not None and (is_ratio or np.median(pilot.uses) < _MANY_USES):
        return RateAndGainPosterior(pilot, pilot.uses)
    return NormalPosterior(pilot)
