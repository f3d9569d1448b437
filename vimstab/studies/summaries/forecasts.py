"""From a study's runs to its forecast and the trees that its target needs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from typing import Protocol

import numpy as np

from vimstab.agreement.forecast.curves import Band, forecast, size_reaching
from vimstab.agreement.forecast.true_scores import Pilot
from vimstab.agreement.indices import INDICES
from vimstab.datasets.dataset import Dataset
from vimstab.forest import MAX_TREES, MEASURES, ForestParams, Measure, Scores
from vimstab.pauses import with_pauses
from vimstab.studies.result import ForecastRow, StabilityRow, TreesNeeded

#: The forest sizes of Wang 2016.
PAPER_SIZES = (50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000)
_FAR_SIZES = (100_000, 300_000, MAX_TREES)
#: The share of features that count as seldom used, and how many single uses show their skewness.
_SELDOM_USED, _FEWEST_FOR_SKEWNESS = 0.75, 50


class Targeted(Protocol):
    @property
    def measures(self) -> Sequence[Measure]: ...
    @property
    def top_k(self) -> int: ...
    @property
    def target(self) -> float: ...


def smaller_sizes(ntree: int, dataset: Dataset, params: ForestParams) -> tuple[int, ...]:
    """Where to read off forests on their way to `ntree`, in case fewer trees would do.

    Each read-off costs a pass over the features, so none is made while most are still untried.
    """
    sizes = [size for size in (1, 2, 5, 10, 20, *PAPER_SIZES, *_FAR_SIZES) if size < ntree]
    enough = dataset.n_features / params.mtry / 2
    return tuple(size for size in sizes if size >= min(enough, sizes[-1]))


def forecast_study(
    spec: Targeted, runs: Sequence[Scores], stability: Sequence[StabilityRow], dataset: Dataset
) -> tuple[list[ForecastRow], list[TreesNeeded]]:
    """`runs` are forests of one size on the same data; `stability` ends at that size."""
    return forecast_measures(spec.measures, spec.top_k, spec.target, runs, stability, dataset)


def forecast_measures(
    measures: Sequence[Measure],
    top_k: int,
    target: float,
    runs: Sequence[Scores],
    stability: Sequence[StabilityRow],
    dataset: Dataset,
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
    pooled = cache(partial(_pool, runs))
    for measure in measures:
        own = {index: measured[measure, index][-1].mean for index in INDICES}
        known = {index: mean for index, mean in own.items() if mean is not None}
        pilot = pooled(MEASURES[measure].tally)._replace(average=MEASURES[measure].average)
        bands = forecast(pilot, [ntree, *sizes], top_k, dataset, known)
        for index in INDICES:
            band = Band(*(end[1:] for end in bands[index])) if bands and sizes else None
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
            need = _trees_needed(measured[measure, index], sizes, band, target)
            # With no forecast, a target that was missed is not known to be out of reach.
            if band or need.reachable or not sizes:
                needs.append(need)
    return rows, needs


def forecast_runs(
    runs: Sequence[Scores], measure: Measure, sizes: Sequence[int], top_k: int, dataset: Dataset
) -> dict[str, Band]:
    """Each index at `sizes`; nothing where the runs are no ground for a forecast."""
    facts = MEASURES[measure]
    pilot = _pool(runs, facts.tally)._replace(average=facts.average)
    return forecast(pilot, sizes, top_k, dataset)


def _pool(runs: Sequence[Scores], measure: Measure) -> Pilot:
    count, ntree = len(runs), runs[0].n_trees
    total, squares, within, uses = np.zeros((4, runs[0].sums.layout.n_features))
    singles = []
    for run in with_pauses(runs):
        used, means, variances, own_uses = run.moments(measure)
        total[used] += means
        squares[used] += means * means
        within[used] += variances / count
        uses[used] += own_uses
        singles.append((used[own_uses == 1], means[own_uses == 1]))
    mean = total / count
    between = np.maximum(squares / count - mean * mean, 0)
    pilot = Pilot(mean, within + between, None, ntree * count)
    if measure != "air":
        features, gains = map(np.concatenate, zip(*singles, strict=True))
        seldom = uses[features] <= max(np.quantile(uses, _SELDOM_USED), 1)
        return pilot._replace(uses=uses.astype(np.int64), use_skewness=_skewness(gains[seldom]))
    # All of a forest's trees share one set of shadows, whose luck does not average out.
    excess = between * count / (count - 1) - within / max(ntree - 1, 1)
    # The features that vary most between trees say least about it.
    weights = 1 / (within + within.mean() + np.finfo(float).tiny ** 0.25) ** 2
    weights /= weights.sum()
    lasting = float((weights * excess).sum())
    error = float(np.sqrt(((weights * (excess - lasting)) ** 2).sum()))
    return pilot._replace(lasting_variance=max(lasting, 0.0), lasting_error=error)


def _skewness(values: np.ndarray) -> float:
    if len(values) < _FEWEST_FOR_SKEWNESS or not (spread := values.std()):
        return 0.0
    scaled = (values - values.mean()) / spread
    return float((scaled * scaled * scaled).mean())


def may_reach(row: StabilityRow, target: float) -> bool:
    """Whether the better end of a forecast index's interval is at its target."""
    if row.index not in INDICES or row.mean is None:
        return False
    low, high = row.ci or (row.mean, row.mean)
    return low <= round(1 - target, 12) if row.index == "mard" else high >= target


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
