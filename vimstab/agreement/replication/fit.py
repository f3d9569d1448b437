"""Weighs every candidate set of effects by how well it gives the overlaps that were measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vimstab.agreement.replication.model import (
    LOG_STRENGTHS,
    Effects,
    candidate_effects,
    expected_overlaps,
)

#: Strength goes as a power of the number of samples: ½ for a mean, more for interactions, less
#: where a measure's bias makes the overlap. These are the mean and deviation of its prior.
_POWER, _POWER_SD = 0.6, 0.12
#: How much of its departure from `_POWER` lasts beyond the sizes measured, and what is new there.
_POWER_LASTING, _POWER_DRIFT = 0.6, 0.08
#: The error of a measured overlap: this share of one pair's binomial variance is the luck of the
#: whole cohort, which no number of splits averages out; and the model's own, in radians.
_COHORT_SHARE, _MODEL_ERROR = 0.17, 0.015
#: The correlation of those errors between depths, and between sizes, that differ twofold.
_BETWEEN_DEPTHS, _BETWEEN_SIZES = 0.55, 0.75
#: What the prior of a strength keeps where a change in it would not move the overlap.
_FLAT_PRIOR = 0.1
_DRAWS = 400


class Measured(NamedTuple):
    """The top lists of disjoint parts, each with `fraction` of the samples."""

    fraction: float
    #: The mean share in common at each depth.
    overlap: np.ndarray
    n_pairs: int


class Fit(NamedTuple):
    """Draws from the posterior; each array has a row for each."""

    effects: Effects
    #: The logarithm of the strength with half of the samples, and its power from there on.
    log_strength: np.ndarray
    power: np.ndarray
    #: The overlap of the top k at each of `LOG_STRENGTHS`.
    overlaps: np.ndarray

    def log_strength_at(self, fractions: np.ndarray) -> np.ndarray:
        return self.log_strength[:, None] + self.power[:, None] * np.log(2 * fractions)

    def overlap_at(self, fractions: np.ndarray) -> np.ndarray:
        """Draws × cohort sizes, given as multiples of the one at hand."""
        rows = zip(self.log_strength_at(fractions), self.overlaps, strict=True)
        return np.array([np.interp(at, LOG_STRENGTHS, curve) for at, curve in rows])


def depths_for(k: int, n_features: int) -> np.ndarray:
    """Lists shorter and longer than k show how many features are real, and how unequal."""
    depths = np.rint(k * np.exp2(np.arange(-2, 4))).astype(np.int64)
    return np.union1d(depths[(depths >= 2) & (2 * depths <= n_features)], [k])


def angle(share: np.ndarray) -> np.ndarray:
    """The scale on which a share's variance does not depend on its mean."""
    return np.arcsin(np.sqrt(np.clip(share, 0, 1)))


def fit(measured: Sequence[Measured], depths: np.ndarray, k: int, n_features: int) -> Fit:
    effects = candidate_effects(n_features, k)
    expected = expected_overlaps(effects, depths)
    strengths = np.linspace(LOG_STRENGTHS[0], LOG_STRENGTHS[-1], 2 * len(LOG_STRENGTHS) - 1)
    deviates = np.linspace(-2.5, 2.5, 7)
    powers = _POWER + _POWER_SD * deviates

    # Candidates × strengths × powers × everything that was measured.
    angles, at_k = angle(expected), np.searchsorted(depths, k)
    misses = np.concatenate(
        [
            _interpolate(angles, strengths[:, None] + powers * np.log(2 * size.fraction))
            - angle(size.overlap)
            for size in measured
        ],
        axis=-1,
    )
    whitening = np.linalg.inv(np.linalg.cholesky(_error_covariance(measured, depths)))
    distance = ((misses.reshape(-1, len(whitening)) @ whitening.T) ** 2).sum(axis=1)
    # Where even the best candidate fits badly, the errors are larger than was assumed.
    distance /= max(distance.min() / max(len(whitening) - 3, 3), 1)
    log_weights = -(distance.reshape(misses.shape[:3]) + deviates**2) / 2
    # Jeffreys' prior, nearly. A flat one would pile up where strength makes no difference.
    rise = np.gradient(angles[:, :, at_k], LOG_STRENGTHS, axis=1)[..., None]
    whole = strengths[:, None] + powers * np.log(2)
    log_weights += np.log(np.abs(_interpolate(rise, whole)[..., 0]) + _FLAT_PRIOR)
    cumulative = np.cumsum(np.exp(log_weights - log_weights.max()))
    drawn = np.searchsorted(cumulative, (np.arange(_DRAWS) + 0.5) / _DRAWS * cumulative[-1])
    candidate, strength, power = np.unravel_index(drawn, log_weights.shape)

    # A fixed seed: the forecast is a function of what was measured.
    drift = _POWER_DRIFT * np.random.default_rng(0).standard_normal(_DRAWS)
    return Fit(
        Effects(effects.sizes[candidate], effects.counts[candidate]),
        strengths[strength],
        np.maximum(_POWER + _POWER_LASTING * (powers[power] - _POWER) + drift, 0.05),
        expected[candidate, :, at_k],
    )


def overlap_error(depths: np.ndarray, n_pairs: int) -> np.ndarray:
    """The standard error, as an `angle`, of the mean over pairs of parts of one cohort."""
    return np.sqrt((_COHORT_SHARE + 1 / n_pairs) / (4 * depths) + _MODEL_ERROR**2)


def _error_covariance(measured: Sequence[Measured], depths: np.ndarray) -> np.ndarray:
    def fading(correlation: float, values: np.ndarray) -> np.ndarray:
        return correlation ** np.abs(np.log2(values[:, None] / values))

    fractions = np.array([size.fraction for size in measured])
    errors = np.concatenate([overlap_error(depths, size.n_pairs) for size in measured])
    correlations = np.kron(fading(_BETWEEN_SIZES, fractions), fading(_BETWEEN_DEPTHS, depths))
    return correlations * np.outer(errors, errors)


def _interpolate(table: np.ndarray, log_strengths: np.ndarray) -> np.ndarray:
    """Along the second axis, which follows `LOG_STRENGTHS`."""
    places = np.interp(log_strengths, LOG_STRENGTHS, np.arange(len(LOG_STRENGTHS)))
    below = np.minimum(places.astype(np.int64), len(LOG_STRENGTHS) - 2)
    share = (places - below)[..., None]
    return table[:, below] * (1 - share) + table[:, below + 1] * share
