"""What the scores of an endless forest could be, given a pilot forest.

A pilot's noise spreads its means, so its top looks better separated than it is. This is empirical
Bayes against that: a smooth density of true scores is fitted to all features at once, through a
likelihood that has the skew of scores which most trees leave at 0.
"""

from typing import NamedTuple

import numpy as np

from vimstab.jit import kernel

#: The distance between grid points, in standard errors of the pilot.
_STEP = 0.25
#: The likelihood is cut off this many grid points from an observed score.
_REACH = 24
#: A feature's own variance counts as much as the trend's once this many trees have used it.
_USES_FOR_HALF_WEIGHT = 10
#: The penalty on the log density's second differences.
_SMOOTHNESS = 300.0
_ITERATIONS = 60


class Pilot(NamedTuple):
    """One measure of one forest, or of several pooled: arrays of a value per feature."""

    mean: np.ndarray
    tree_variance: np.ndarray
    uses: np.ndarray
    n_trees: int
    #: Variance between forests that more trees would not lower.
    lasting_variance: float = 0.0


class Posterior(NamedTuple):
    #: Possible true scores, with the per-tree variance and its slope at each.
    grid: np.ndarray
    variance: np.ndarray
    slope: np.ndarray
    #: Per feature: its variance over the trend's, and its row in `first` and `cumulative`.
    spread: np.ndarray
    cell: np.ndarray
    #: Cumulative probabilities of the grid points from `first` on.
    first: np.ndarray
    cumulative: np.ndarray
    #: The expected number of features at each grid point.
    expected: np.ndarray


def posterior(pilot: Pilot) -> Posterior:
    """Some feature's `tree_variance` must be positive."""
    knots, heights = _variance_trend(pilot)
    grid = _even_grid(knots, heights / pilot.n_trees, pilot.mean.min(), pilot.mean.max())
    variance = np.interp(grid, knots, heights)
    nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, pilot.mean)
    weight = pilot.uses / (pilot.uses + _USES_FOR_HALF_WEIGHT)
    spread = 1 + weight * (pilot.tree_variance / variance[nearest] - 1)

    # Features at one grid point whose spreads are within a factor of two share a likelihood.
    octave = np.clip(np.frexp(spread * np.sqrt(0.5))[1], -4, 3)
    keys, cell, counts = np.unique(
        nearest * 8 + octave + 4, return_inverse=True, return_counts=True
    )
    first, likelihood = _likelihoods(
        grid, variance / pilot.n_trees, keys // 8, np.ldexp(1.0, keys % 8 - 4)
    )
    cumulative, expected = _deconvolve(
        first, likelihood, counts, len(grid), _SMOOTHNESS, _ITERATIONS
    )
    slope = np.gradient(variance, grid)
    return Posterior(grid, variance, slope, spread, cell, first, cumulative, expected)


def _variance_trend(pilot: Pilot) -> tuple[np.ndarray, np.ndarray]:
    """Knots of the per-tree variance as a rising function of the score, finest at the top."""
    order = np.argsort(-pilot.mean, kind="stable")
    mean, variance = pilot.mean[order], pilot.tree_variance[order]
    positive = int((mean > 0).sum())
    edges = np.round(4 * (2.0 ** np.arange(32) - 1))
    starts = edges[edges <= positive / 2].astype(int) if positive else np.zeros(0, int)
    if positive < len(mean):
        starts = np.append(starts, positive)
    sizes = np.diff(starts, append=len(mean))
    knots = np.maximum(np.add.reduceat(mean, starts) / sizes, 0)[::-1]
    heights = np.maximum.accumulate((np.add.reduceat(variance, starts) / sizes)[::-1])
    # Unused features show no variance, yet would score in a larger forest.
    heights = np.maximum(heights, heights[heights > 0].min() / 20)
    if knots[-1] > 0:
        knots, heights = np.append(knots, 100 * knots[-1]), np.append(heights, 100 * heights[-1])
    return knots, heights


@kernel
def _even_grid(knots: np.ndarray, noise: np.ndarray, low: float, high: float) -> np.ndarray:
    points = [low]
    beyond = 0
    while beyond < _REACH // 2:
        last = points[-1]
        halfway = last + _STEP / 2 * np.sqrt(np.interp(last, knots, noise))
        points.append(last + _STEP * np.sqrt(np.interp(halfway, knots, noise)))
        beyond += last >= high
    return np.array(points)


@kernel
def _likelihoods(
    grid: np.ndarray, noise: np.ndarray, observed: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Wedderburn's quasi-likelihood of the grid points around each observed one."""
    width = min(2 * _REACH + 1, len(grid))
    first = np.minimum(np.maximum(observed - _REACH, 0), len(grid) - width)
    likelihood = np.empty((len(observed), width))
    for cell in range(len(observed)):
        row = likelihood[cell]
        row[0] = 0.0
        for step in range(1, width):
            at = first[cell] + step
            residual = grid[observed[cell]] - (grid[at] + grid[at - 1]) / 2
            precision = 2 / ((noise[at] + noise[at - 1]) * spread[cell])
            row[step] = row[step - 1] + residual * precision * (grid[at] - grid[at - 1])
        row[:] = np.exp(row - row.max())
    return first, likelihood


@kernel
def _deconvolve(
    first: np.ndarray,
    likelihood: np.ndarray,
    counts: np.ndarray,
    size: int,
    smooth: float,
    its: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Penalised maximum likelihood by EM: each cell's posterior, and their sum over features."""
    width = likelihood.shape[1]
    weights = np.empty_like(likelihood)
    expected = np.zeros(size)
    log_density = np.zeros(size)
    for iteration in range(its):
        density = np.exp(log_density)
        expected[:] = 0
        for cell in range(len(first)):
            start, total = first[cell], 0.0
            for step in range(width):
                weights[cell, step] = likelihood[cell, step] * density[start + step]
                total += weights[cell, step]
            for step in range(width):
                weights[cell, step] /= total
                expected[start + step] += counts[cell] * weights[cell, step]
        if iteration == 0:
            log_density = np.log(expected + 1e-3)
            density = np.exp(log_density)
        # One Newton step of a penalised Poisson fit, bounded so that it cannot overshoot.
        curvature = density + 1e-6
        fitted = _whittaker(curvature, curvature * log_density + expected - density, smooth)
        log_density = np.maximum(np.minimum(fitted, log_density + 1), -50.0)
    for cell in range(len(first)):
        weights[cell] = np.cumsum(weights[cell])
    return weights, expected


@kernel
def _whittaker(weights: np.ndarray, right: np.ndarray, smooth: float) -> np.ndarray:
    """Solve (diag(weights) + λ DᵀD) x = right, D taking second differences, by banded LDLᵀ."""
    size = len(weights)
    main, near, far = weights.copy(), np.zeros(size), np.zeros(size)
    for at in range(size - 2):
        main[at] += smooth
        main[at + 1] += 4 * smooth
        main[at + 2] += smooth
        near[at] -= 2 * smooth
        near[at + 1] -= 2 * smooth
        far[at] = smooth
    x = np.zeros(size + 2)
    x[:size] = right
    for at in range(size - 1):
        one, two = near[at] / main[at], far[at] / main[at]
        main[at + 1] -= one * near[at]
        near[at + 1] -= one * far[at]
        main[min(at + 2, size - 1)] -= two * far[at]
        x[at + 1] -= one * x[at]
        x[at + 2] -= two * x[at]
    for at in range(size - 1, -1, -1):
        x[at] = (x[at] - near[at] * x[at + 1] - far[at] * x[at + 2]) / main[at]
    return x[:size]
