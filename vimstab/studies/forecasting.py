"""From a study's runs to its forecast and the trees that its target needs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from vimstab.agreement.forecast import FORECAST_INDICES, Band, forecast, size_reaching
from vimstab.agreement.forecast_posterior import Pilot
from vimstab.forest import MAX_TREES, Measure, Scores
from vimstab.studies.result import ForecastRow, StabilityRow, TreesNeeded

#: The forest sizes of Wang 2016.
PAPER_SIZES = (50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000)
_FAR_SIZES = (100_000, 300_000, MAX_TREES)


class Targeted(Protocol):
    @property
    def measures(self) -> Sequence[Measure]: ...
    @property
    def top_k(self) -> int: ...
    @property
    def target(self) -> float: ...


def forecast_study(
    spec: Targeted, runs: Sequence[Scores], stability: Sequence[StabilityRow]
) -> tuple[list[ForecastRow], list[TreesNeeded]]:
    """`runs` are forests of one size on the same data; `stability` ends at that size."""
    return forecast_measures(spec.measures, spec.top_k, spec.target, runs, stability)


def forecast_measures(
    measures: Sequence[Measure],
    top_k: int,
    target: float,
    runs: Sequence[Scores],
    stability: Sequence[StabilityRow],
) -> tuple[list[ForecastRow], list[TreesNeeded]]:
    """MARD is a distance, so its target is 1 − `target`."""
    ntree = runs[0].n_trees
    sizes = [size for size in (*PAPER_SIZES, *_FAR_SIZES) if size > ntree]
    shown = [size for size in sizes if size in PAPER_SIZES] or sizes
    measured = defaultdict(list)
    for row in stability:
        if row.source == "intrinsic":
            measured[row.measure, row.index].append(row)
    rows, needs = [], []
    for measure in measures:
        bands = forecast(pilot_of(runs, measure), sizes, top_k) if sizes else {}
        for index in FORECAST_INDICES:
            band = bands.get(index)
            rows += [
                ForecastRow(
                    measure=measure,
                    index=index,
                    ntree=size,
                    mean=band.mean[at] if band else None,
                    ci=(band.low[at], band.high[at]) if band else None,
                )
                for at, size in enumerate(shown)
            ]
            needs.append(_trees_needed(measured[measure, index], sizes, band, target))
    return rows, needs


def pilot_of(runs: Sequence[Scores], measure: Measure) -> Pilot:
    """The runs pooled into one forest, with the measure written as a mean over its trees."""
    base: Measure = "mda" if measure in ("mda_scaled", "mda_per_use") else measure
    means = np.array([run.measure(base) for run in runs])
    within = sum(run.tree_variance(base) for run in runs) / np.float64(len(runs))
    uses = np.sum([run.uses for run in runs], axis=0)
    ntree = runs[0].n_trees
    pilot = Pilot(means.mean(axis=0), within + means.var(axis=0), uses, ntree * len(runs))
    if measure == "air":
        # All of a forest's trees share one set of shadows, whose luck does not average out.
        excess = means.var(axis=0, ddof=1) - within / max(ntree - 1, 1)
        return pilot._replace(lasting_variance=max(float(excess.mean()), 0.0))
    return pilot if base == measure else _derived_from_mda(pilot, measure)


def _derived_from_mda(mda: Pilot, measure: Measure) -> Pilot:
    """The delta method, taking a feature's falls in the trees that use it as normal."""
    used = mda.tree_variance > 0
    mean, variance, rate = mda.mean[used], mda.tree_variance[used], mda.uses[used] / mda.n_trees
    per_use = mean / rate
    scatter = np.maximum((variance + mean**2) / rate - per_use**2, 0)
    scores, variances = np.zeros((2, len(used)))
    if measure == "mda_per_use":
        # One use shows no scatter, so each feature gets the pooled scatter as one more use.
        repeats = mda.uses[used] - 1
        pooled = (scatter * (repeats + 1)).sum() / max(repeats.sum(), 1)
        scores[used], variances[used] = per_use, (scatter + pooled / (repeats + 1)) / rate
    else:
        gap, rest = per_use - mean, 1 - rate
        third = rate * gap * (gap**2 + 3 * scatter) - rest * mean * mean**2
        fourth = rate * ((gap**2 + 3 * scatter) ** 2 - 6 * scatter**2) + rest * (mean**2) ** 2
        scores[used] = mean / np.sqrt(variance)
        variances[used] = np.maximum(
            1 - mean * third / variance**2 + mean**2 / variance * (fourth / variance**2 - 1) / 4, 0
        )
    return mda._replace(mean=scores, tree_variance=variances)


def _trees_needed(
    measured: list[StabilityRow], sizes: list[int], band: Band | None, target: float
) -> TreesNeeded:
    """Read off the curve that passes through the measured sizes and then follows the forecast."""
    last = measured[-1]
    sign, goal = (-1, round(1 - target, 12)) if last.index == "mard" else (1, target)
    points = {
        row.setting["ntree"]: (row.mean, *(row.ci or (row.mean, row.mean)))
        for row in measured
        if row.mean is not None
    }
    if band:
        points.update(zip(sizes, zip(*band, strict=True), strict=True))

    def reached(curve: int) -> int | None:
        values = np.array([sign * point[curve] for point in points.values()])
        size = size_reaching(list(points), values, sign * goal) if points else None
        if size is None:
            return None
        return min(round_up(size), next(known for known in points if known >= int(size)))

    ntree = reached(0)
    return TreesNeeded(
        measure=last.measure,
        index=last.index,
        target=goal,
        ntree=ntree,
        ci=(reached(2), reached(1)) if sign > 0 else (reached(1), reached(2)),
        reachable=ntree is not None,
    )


def round_up(size: float) -> int:
    """To two significant digits."""
    unit = 10 ** max(len(str(int(size))) - 2, 0)
    return math.ceil(size / unit) * unit
