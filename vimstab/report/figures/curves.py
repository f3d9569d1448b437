"""Stability between runs as a parameter changes: as measured, and as forecast."""

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vimstab.report.display import term
from vimstab.report.figures import canvas
from vimstab.report.figures.canvas import INK, Plot
from vimstab.report.selection import between_runs, depth_indices, distinct
from vimstab.report.study import FinishedStudy
from vimstab.studies.kinds.converge import ConvergeResult
from vimstab.studies.result import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_AXIS_TITLES = {"ntree": "Trees in the forest", "mtry": "Candidates (mtry)"}
_DIRECTION = "Higher is steadier, except for MARD."


class _Point(NamedTuple):
    measure: str
    index_name: str
    x: int
    mean: float
    ci: Interval | None


def against_parameter(study: FinishedStudy, parameter: str) -> Plot | None:
    """After Wang 2016, Figs. 2 and 3."""
    measured = _measured(study, parameter)
    in_the_forecast = parameter == "ntree" and _forecast(study)
    if len({row.x for row in measured}) < 2 or in_the_forecast:
        return None
    name = "the number of trees" if parameter == "ntree" else parameter
    caption = f"Agreement between runs that differ only by chance, with 95% intervals. {_DIRECTION}"
    paint = partial(_paint, study, parameter, measured, [])
    return Plot(f"Stability against {name}", caption, paint)


def forecast(study: FinishedStudy) -> Plot | None:
    if not (ahead := _forecast(study)):
        return None
    caption = (
        "Agreement between runs that differ only by chance. Marks were measured, dashed lines are "
        f"the forecast for larger forests, and bands are 95% intervals. {_DIRECTION}"
    )
    paint = partial(_paint, study, "ntree", _measured(study, "ntree"), ahead)
    return Plot("What more trees would give", caption, paint)


def _forecast(study: FinishedStudy) -> list[_Point]:
    rows = sorted(study.result.forecast, key=lambda row: row.ntree)
    return [_Point(r.measure, r.index, r.ntree, r.mean, r.ci) for r in rows if r.mean is not None]


def _measured(study: FinishedStudy, parameter: str) -> list[_Point]:
    rows = between_runs(study, parameter)
    return [_Point(r.measure, r.index, r.setting[parameter], r.mean or 0, r.ci) for r in rows]


def _paint(
    study: FinishedStudy,
    parameter: str,
    measured: list[_Point],
    ahead: list[_Point],
    figure: "Figure",
) -> None:
    rows = measured + ahead
    values = [row.x for row in rows]
    indices = depth_indices(row.index_name for row in rows)
    plots = canvas.panels(figure, len(indices), columns=4, left=0.5, gap=0.55, right=0.3)
    targets = {need.index: need.target for need in study.result.trees_needed}
    if isinstance(study.result, ConvergeResult):
        targets[study.result.convergence.index] = study.result.convergence.target
    for index, plot in zip(indices, plots, strict=True):
        for number, measure in enumerate(distinct(row.measure for row in rows)):
            style = canvas.series_style(number)
            past, future = (
                [row for row in part if (row.index_name, row.measure) == (index, measure)]
                for part in (measured, ahead)
            )
            _curve(plot, past, label=term(measure), **style)
            if future:
                _curve(plot, past[-1:] + future, ls="--", color=style["color"])
        if index in targets:
            plot.axhline(targets[index], color=INK, lw=0.9, ls=":", label="Target")
        plot.set(title=term(index), xlabel=_AXIS_TITLES[parameter])
        plot.grid(axis="y")
        plot.locator_params(axis="y", nbins=5)
        if parameter == "ntree":
            canvas.log_axis(plot.xaxis, min(values), max(values), narrow=True)
        else:
            plot.locator_params(axis="x", integer=True, nbins=4)
    canvas.legend(figure)


def _curve(plot: "Axes", rows: list[_Point], **style: Any) -> None:
    x = [row.x for row in rows]
    low, high = np.array([row.ci or [row.mean] * 2 for row in rows]).reshape(-1, 2).T
    plot.fill_between(x, low, high, color=style["color"], alpha=0.15, lw=0)
    plot.plot(x, [row.mean for row in rows], **style)
