"""A nested analysis of variance: which of a forest's random draws makes its scores vary."""

import numpy as np

from vimstab.pauses import with_pauses

SOURCES = ("bagging", "candidates", "permutation")


class NestedVariance:
    """Of scores laid out as runs × candidate draws × permutations × features."""

    def __init__(self, design: np.ndarray) -> None:
        self._runs, self._draws, self._permutations, _ = design.shape
        # Each is runs × features.
        by_run, self._between_permutations, self._between_draws = np.empty(
            (3, *design[:, 0, 0].shape)
        )
        for at, run in with_pauses(enumerate(design)):
            by_draw = run.mean(axis=1)
            by_run[at], self._between_draws[at] = by_draw.mean(axis=0), _variance(by_draw, 0)
            self._between_permutations[at] = _variance(run, 1).mean(axis=0)
        offsets = by_run - by_run[0]
        self._squares = (offsets - offsets.mean(axis=0)) ** 2

    def parts(self) -> np.ndarray:
        """Unbiased variances, sources × features. Noise can make one negative.

        They add up to an unbiased estimate of the variance between independent forests.
        """
        return self._solve(
            self._squares.sum(axis=0) / (self._runs - 1),
            self._between_draws.mean(axis=0),
            self._between_permutations.mean(axis=0),
        )

    def totals_without_each_run(self) -> np.ndarray:
        """Sources × runs: the parts summed over features. NaN with only two runs."""
        rest = self._runs - 1
        squares, draws, permutations = (
            table.sum(axis=1)
            for table in (self._squares, self._between_draws, self._between_permutations)
        )
        return self._solve(
            (squares.sum() - squares * self._runs / rest) / (rest - 1 or np.nan),
            (draws.sum() - draws) / rest,
            (permutations.sum() - permutations) / rest,
        )

    def _solve(self, runs: np.ndarray, draws: np.ndarray, permutations: np.ndarray) -> np.ndarray:
        """The variance between a level's means includes what their averaging left of the next's."""
        return np.array(
            [runs - draws / self._draws, draws - permutations / self._permutations, permutations]
        )


def _variance(scores: np.ndarray, axis: int) -> np.ndarray:
    """Exactly 0 where the scores are equal, which a rounded mean would spoil."""
    return (scores - scores.take([0], axis)).var(axis=axis, ddof=1)


def shares(parts: np.ndarray) -> np.ndarray:
    """Each source's share along the first axis, a negative part counting 0; NaN if none varies."""
    positive = np.maximum(parts, 0)
    with np.errstate(invalid="ignore"):
        return positive / positive.sum(axis=0)
