"""The stability of larger forests, forecast from a pilot with no more trees grown.

Given the data, trees are independent, so a forest's score is its true score plus noise of the
per-tree variance over the number of trees. Sets of true scores are drawn from their
posterior, forests are simulated from each draw, and the indices are taken between them.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vimstab.agreement.feature_correlation import first_twins
from vimstab.agreement.forecast.simulation import AVERAGES, Scoring, simulate
from vimstab.agreement.forecast.true_scores import Pilot, TrueScores, score_posterior
from vimstab.agreement.indices import INDICES, RANGES
from vimstab.datasets.dataset import Dataset
from vimstab.pauses import with_pauses

_FORESTS_PER_DRAW = 4
#: Features simulated for each place in the top list: so many from the top, and as many others.
_SIMULATED_PER_PLACE = 7
#: The half-width of a 95% interval, in standard deviations between draws. It is above Student's
#: 2.1 because the draws all take the fitted trends as known.
_HALF_WIDTH = 2.6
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
            simulate(
                truth,
                Scoring(
                    AVERAGES[pilot.average],
                    abs(rng.normal(pilot.lasting_variance, pilot.lasting_error)),
                    pilot.use_skewness,
                ),
                rng.standard_normal((_FORESTS_PER_DRAW, 2, len(truth.rate))),
                np.array(sizes),
                depth,
                n_features,
            )
            for truth in with_pauses(_draw_true_scores(pilot, dataset, depth, rng))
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
