"""Stability between runs as a parameter changes: as measured, and as forecast."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from vimstab.report.display import term
from vimstab.report.figures import canvas
from vimstab.report.figures.canvas import INK, Plot
from vimstab.report.selection import DEPTH_INDICES, along, between_runs, distinct, where
from vimstab.report.study import FinishedStudy, Json

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_AXIS_TITLES = {"ntree": "Trees in the forest", "mtry": "Candidates (mtry)"}
_DIRECTION = "Higher is steadier, except for MARD."


def against_parameter(study: FinishedStudy, parameter: str) -> Plot | None:
    """After Wang 2016, Figs. 2 and 3."""
    measured = between_runs(study, parameter)
    in_the_forecast = parameter == "ntree" and _forecast(study)
    if len({row[parameter] for row in measured}) < 2 or in_the_forecast:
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
    paint = partial(_paint, study, "ntree", between_runs(study, "ntree"), ahead)
    return Plot("What more trees would give", caption, paint)


def _forecast(study: FinishedStudy) -> list[Json]:
    return along(study.result.get("forecast", []), "ntree")


def _paint(
    study: FinishedStudy, parameter: str, measured: list[Json], ahead: list[Json], figure: "Figure"
) -> None:
    rows = measured + ahead
    values = [row[parameter] for row in rows]
    indices = [index for index in DEPTH_INDICES if where(rows, index=index)]
    plots = canvas.panels(figure, len(indices), columns=4, left=0.5, gap=0.55, right=0.3)
    aims = [*study.result.get("trees_needed", []), study.result.get("convergence") or {}]
    for index, plot in zip(indices, plots, strict=True):
        for number, measure in enumerate(distinct(row["measure"] for row in rows)):
            style = canvas.series_style(number)
            past, future = (where(part, index=index, measure=measure) for part in (measured, ahead))
            _curve(plot, past, parameter, label=term(measure), **style)
            if future:
                _curve(plot, past[-1:] + future, parameter, ls="--", color=style["color"])
        for aim in where(aims, index=index)[-1:]:
            plot.axhline(aim["target"], color=INK, lw=0.9, ls=":", label="Target")
        plot.set(title=term(index), xlabel=_AXIS_TITLES[parameter])
        plot.grid(axis="y")
        plot.locator_params(axis="y", nbins=5)
        if parameter == "ntree":
            canvas.log_axis(plot.xaxis, min(values), max(values), narrow=True)
        else:
            plot.locator_params(axis="x", integer=True, nbins=4)
    canvas.legend(figure)


def _curve(plot: "Axes", rows: list[Json], parameter: str, **style: Any) -> None:
    x = [row[parameter] for row in rows]
    low, high = np.array([row["ci"] or [row["mean"]] * 2 for row in rows]).reshape(-1, 2).T
    plot.fill_between(x, low, high, color=style["color"], alpha=0.15, lw=0)
    plot.plot(x, [row["mean"] for row in rows], **style)
