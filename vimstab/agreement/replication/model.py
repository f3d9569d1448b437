"""How far two cohorts' top lists overlap, if each ranks features by a noisy effect.

A cohort sees |strength × effect + a standard normal| for each feature, as in Ein-Dor, Zuk &
Domany 2006. Strength rises with the number of samples. Nothing here is about forests: the effects
are whichever would give the overlaps that forests were measured to give.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from vimstab.jit import kernel

#: The logarithms of the strengths at which overlaps are worked out. The largest effect is 1.
LOG_STRENGTHS = np.linspace(-1.5, 5.5, 57)
#: How unequal the real features' effects are: from nearly equal to a long tail.
_SPREADS = (0.03, 0.12, 0.25, 0.45, 0.7, 1.0, 1.4)
_BINS = 24
#: The normal distribution function, tabulated: a look-up is five times as quick as erfc.
_REACH, _STEPS = 8, 128
_NORMAL = ndtr(np.linspace(-_REACH, _REACH + 1, (2 * _REACH + 1) * _STEPS + 1))


class Effects(NamedTuple):
    """Candidate sets of effects, a row each, with features of like effect in one bin."""

    sizes: np.ndarray
    counts: np.ndarray


def candidate_effects(n_features: int, k: int) -> Effects:
    """Some features are real, with effects that follow a Weibull curve; the rest have none."""
    # Finest about k, where one real feature more or less decides what overlap can be reached.
    steps = [*np.arange(-3, 2, 0.25), *np.arange(2, 5, 0.5), *range(5, 30)]
    numbers = np.unique(np.clip(np.rint(k * np.exp2(steps)), 1, n_features))
    sizes, counts = [], []
    for real in numbers:
        edges = np.append(0, np.geomspace(1, real, _BINS - 1))
        depth = -np.log((edges[1:] + edges[:-1]) / 2 / (real + 0.5))
        for spread in _SPREADS:
            sizes.append(np.append((depth / depth[0]) ** spread, 0))
            counts.append(np.append(np.diff(edges), n_features - real))
    return Effects(np.array(sizes), np.array(counts))


def expected_overlaps(effects: Effects, depths: np.ndarray) -> np.ndarray:
    """Candidates × `LOG_STRENGTHS` × depths: the share of two top lists that is in common."""
    return _overlaps(*effects, np.exp(LOG_STRENGTHS), depths.astype(np.float64), _NORMAL)


def passing(means: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """The chance that a feature with each of `means` is seen above each of `cuts`."""
    return ndtr(means - cuts) + ndtr(-means - cuts)


@kernel
def _overlaps(
    sizes: np.ndarray,
    counts: np.ndarray,
    strengths: np.ndarray,
    depths: np.ndarray,
    normal: np.ndarray,
) -> np.ndarray:
    """A list is the features above the cut that `depth` of them are expected to pass."""
    overlaps = np.empty((len(sizes), len(strengths), len(depths)))
    for candidate in range(len(sizes)):
        for at, depth in enumerate(depths):
            cut = 2.0
            for step, strength in enumerate(strengths):
                low, high = 0.0, strength + _REACH
                for _ in range(60):
                    once = twice = density = 0.0
                    for one in range(sizes.shape[1]):
                        mean, count = strength * sizes[candidate, one], counts[candidate, one]
                        upper, upper_density = _look_up(normal, mean - cut)
                        lower, lower_density = _look_up(normal, -mean - cut)
                        once += count * (upper + lower)
                        twice += count * (upper + lower) ** 2
                        density += count * (upper_density + lower_density)
                    if abs(once - depth) < 1e-3 * depth:
                        break
                    low, high = (cut, high) if once > depth else (low, cut)
                    # Newton's step on the logarithm of the count, or else bisection.
                    cut += once * math.log(once / depth + 1e-300) / (density + 1e-300)
                    if not low < cut < high:
                        cut = (low + high) / 2
                overlaps[candidate, step, at] = twice / once
    return overlaps


@kernel
def _look_up(normal: np.ndarray, z: float) -> tuple[float, float]:
    """The normal distribution function and density."""
    place = (min(max(z, -_REACH), _REACH) + _REACH) * _STEPS
    below = int(place)
    rise = normal[below + 1] - normal[below]
    return normal[below] + rise * (place - below), rise * _STEPS
