"""What the true values behind many noisy means could be.

Noise spreads the means, so their top looks better separated than it is. This is empirical Bayes
against that: a smooth density of true values is fitted to all of the means at once.
"""

from typing import NamedTuple

import numpy as np

from vimstab.jit import kernel

#: The distance between grid points, in standard errors.
_STEP = 0.25
#: The likelihood is cut off this many grid points from an observed mean.
_REACH = 24
_ITERATIONS = 80


class Posterior(NamedTuple):
    grid: np.ndarray
    #: Means that were observed alike share a cell, which is a row of `first` and `weights`.
    cell: np.ndarray
    #: The probabilities of the grid points from `first` on.
    first: np.ndarray
    weights: np.ndarray

    def expect(self, values: np.ndarray) -> np.ndarray:
        """For each mean, the expectation of a function with these `values` on the grid."""
        points = self.first[:, None] + np.arange(self.weights.shape[1])
        return (self.weights * values[points]).sum(axis=1)[self.cell]

    def draw(self, which: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cumulative = self.weights.cumsum(axis=1)
        return _draw(self.grid, self.first, cumulative, self.cell[which], rng.random(len(which)))


def posterior(
    means: np.ndarray,
    knots: np.ndarray,
    noise: np.ndarray,
    spread: np.ndarray,
    limits: tuple[float, float],
    smoothness: float,
) -> Posterior:
    """A mean's variance is its `spread` times a function of its true value: `noise` at `knots`.

    `smoothness` weighs a penalty on the second differences of the log density.
    """
    grid = _even_grid(knots, noise, *limits)
    nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, means)
    octave = np.clip(np.frexp(spread * np.sqrt(0.5))[1], -4, 3)
    keys = nearest * 8 + octave + 4
    counts = np.bincount(keys)
    cells = np.flatnonzero(counts)
    first, likelihood = _likelihoods(
        grid, np.interp(grid, knots, noise), cells // 8, np.ldexp(1.0, cells % 8 - 4)
    )
    penalty = np.sqrt(smoothness) * np.array([1.0, -2.0, 1.0])
    weights = _deconvolve(first, likelihood, counts[cells], len(grid), penalty)
    return Posterior(grid, (np.cumsum(counts > 0) - 1)[keys], first, weights)


@kernel
def _draw(
    grid: np.ndarray,
    first: np.ndarray,
    cumulative: np.ndarray,
    cells: np.ndarray,
    uniforms: np.ndarray,
) -> np.ndarray:
    """Spread over each point's width, so that no two tie."""
    values = np.empty(len(cells))
    for at, cell in enumerate(cells):
        row, step = cumulative[cell], 0
        for point in range(len(row) - 1):
            step += row[point] <= uniforms[at]
        before = row[step - 1] if step else 0.0
        share = min((uniforms[at] - before) / max(row[step] - before, 1e-300), 1.0)
        place = min(abs(first[cell] + step + share - 0.5), len(grid) - 1.0)
        below = min(int(place), len(grid) - 2)
        values[at] = grid[below] + (place - below) * (grid[below + 1] - grid[below])
    return values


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
    first: np.ndarray, likelihood: np.ndarray, counts: np.ndarray, size: int, difference: np.ndarray
) -> np.ndarray:
    """Each cell's posterior, under the density of penalised maximum likelihood, found by EM."""
    width = likelihood.shape[1]
    weights = np.empty_like(likelihood)
    expected = np.zeros(size)
    log_density = np.zeros(size)
    for iteration in range(_ITERATIONS):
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
        fitted = _whittaker(curvature, curvature * log_density + expected - density, difference)
        log_density = np.maximum(np.minimum(fitted, log_density + 1), -50.0)
    return weights


@kernel
def _whittaker(weights: np.ndarray, right: np.ndarray, difference: np.ndarray) -> np.ndarray:
    """Solve (diag(weights) + DᵀD) x = right, D taking the `difference`, by banded LDLᵀ."""
    size, order = len(weights), len(difference) - 1
    # band[i, k] is the matrix's entry (i, i + k). Rows past the end spare the loops their bounds.
    band = np.zeros((size + order, order + 1))
    band[:size, 0] = weights
    for at in range(size - order):
        for i in range(order + 1):
            for j in range(i, order + 1):
                band[at + i, j - i] += difference[i] * difference[j]
    x = np.zeros(size + order)
    x[:size] = right
    for at in range(size):
        for i in range(1, order + 1):
            factor = band[at, i] / band[at, 0]
            x[at + i] -= factor * x[at]
            for j in range(i, order + 1):
                band[at + i, j - i] -= factor * band[at, j]
    for at in range(size - 1, -1, -1):
        for i in range(1, order + 1):
            x[at] -= band[at, i] * x[at + i]
        x[at] /= band[at, 0]
    return x[:size]
