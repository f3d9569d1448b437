"""Draws the features' true scores from their posterior, given a pilot forest."""

from typing import Literal, NamedTuple

import numpy as np

from vimstab.agreement.forecast.posterior import posterior

#: A feature's own variance counts as much as the trend's once this many trees have used it.
_USES_FOR_HALF_WEIGHT = 10
#: With so many uses a score is near normal, and its uses say little more.
_MANY_USES = 50
#: Rates thin out steadily toward the top, while well-measured scores come in clusters.
_RATE_SMOOTHNESS, _SCORE_SMOOTHNESS = 5_000, 30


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
        self._knots = bins.ratio(uses * log_rate, uses)
        self._gain = bins.ratio(total, uses)
        # Each bin borrows a little, for one whose features were all used once.
        pooled = scatter.sum() / max(repeats.sum(), 1)
        self._scatter = (bins.sum(scatter) + pooled) / (bins.sum(repeats) + 1)
        self._own_scatter, self._repeats = scatter, repeats

        trend = np.interp(log_grid, self._knots, self._gain)
        expected = rates.expect(trend)
        explained = rates.expect(trend**2) - expected**2
        chance = np.interp(log_rate, self._knots, self._scatter)
        excess = bins.ratio(uses * ((gain - expected) ** 2 - explained) - chance, uses)
        # An estimate of a variance that is under its own standard error says only that it is small.
        error = np.sqrt(2 * bins.sum(chance**2)) / bins.sum(uses)
        self._between = np.maximum(excess, error)
        self._rates, self._uses, self._total = rates, uses, total
        self.expected_score = np.exp(log_rate) * self._gains(slice(None), log_rate)[0]

    def _gains(
        self, features: np.ndarray | slice, log_rate: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The posterior mean and variance of the gain per use, and the scatter between uses."""
        prior, between, trend = (
            np.interp(log_rate, self._knots, heights)
            for heights in (self._gain, self._between, self._scatter)
        )
        scatter = self._own_scatter[features] + _USES_FOR_HALF_WEIGHT * trend
        scatter /= self._repeats[features] + _USES_FOR_HALF_WEIGHT
        uses = self._uses[features]
        weight = between / np.maximum(scatter + uses * between, np.finfo(float).tiny)
        mean = prior + np.where(uses > 0, weight, 0) * (self._total[features] - uses * prior)
        return mean, between * np.maximum(1 - weight * uses, 0), scatter

    def draw(self, features: np.ndarray, rng: np.random.Generator) -> TrueScores:
        rate = np.clip(self._rates.draw(features, rng), 1e-12, 1)
        expected, gain_variance, scatter = self._gains(features, np.log(rate))
        gain = expected + np.sqrt(gain_variance) * rng.standard_normal(len(features))
        return TrueScores(rate, gain, scatter)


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
