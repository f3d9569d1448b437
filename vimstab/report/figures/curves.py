"""Stability between runs as a parameter changes: as measured, and as forecast."""

from typing import TYPE_CHECKING, Any

import numpy as np

from vimstab.report.figures import canvas
from vimstab.report.figures.canvas import INK, Plot
from vimstab.report.selection import DEPTH_INDICES, distinct, overall_rows, where
from vimstab.report.study import FinishedStudy, Json
from vimstab.report.words import term

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_AXIS_TITLES = {"ntree": "Trees in the forest", "mtry": "Candidates at each node (mtry)"}


def against_parameter(study: FinishedStudy, parameter: str) -> Plot | None:
    """After Wang 2016, Figs. 2 and 3."""
    rows = [
        row | {"x": row["setting"][parameter]}
        for row in where(study.result.get("stability", []), source="intrinsic")
        if parameter in row["setting"] and row["index"] in DEPTH_INDICES and row["mean"] is not None
    ]
    if len({row["x"] for row in rows}) < 2:
        return None

    def paint(figure: "Figure") -> None:
        for index, plot in _index_panels(study, figure, rows, parameter).items():
            for number, measure in enumerate(distinct(row["measure"] for row in rows)):
                curve = where(rows, index=index, measure=measure)
                _curve(plot, curve, label=term(measure), **canvas.series_style(number))
        canvas.legend(figure)

    caption = (
        "Agreement between runs that differ only by chance, with 95% intervals. Higher is "
        "steadier, but for MARD, where lower is."
    )
    name = "the number of trees" if parameter == "ntree" else parameter
    return Plot(f"Stability against {name}", caption, paint)


def forecast(study: FinishedStudy) -> Plot | None:
    ahead = [
        row | {"x": row["ntree"]}
        for row in study.result.get("forecast", [])
        if row["index"] in DEPTH_INDICES and row["mean"] is not None
    ]
    if not ahead:
        return None
    measured = [
        row | {"x": row["setting"].get("ntree", study.spec["forest"]["ntree"])}
        for row in where(overall_rows(study), source="intrinsic")
        if row["mean"] is not None
    ]

    def paint(figure: "Figure") -> None:
        indices = {row["index"] for row in ahead}
        rows = ahead + [row for row in measured if row["index"] in indices]
        for index, plot in _index_panels(study, figure, rows, "ntree").items():
            for number, measure in enumerate(distinct(row["measure"] for row in ahead)):
                now = where(measured, index=index, measure=measure)
                curve = now + where(ahead, index=index, measure=measure)
                marked = list(range(len(now)))
                style = canvas.series_style(number)
                _curve(plot, curve, label=term(measure), ls="--", markevery=marked, **style)
        canvas.legend(figure)

    caption = (
        "The marks at the left were measured. The dashed lines forecast the agreement between runs "
        "of larger forests, and the bands are 95% intervals. Higher is steadier, but for MARD."
    )
    return Plot("What more trees would give", caption, paint)


def _index_panels(
    study: FinishedStudy, figure: "Figure", rows: list[Json], parameter: str
) -> dict[str, "Axes"]:
    indices = [index for index in DEPTH_INDICES if where(rows, index=index)]
    grid = canvas.panels(figure, len(indices), columns=4, left=0.5, gap=0.55)
    plots = dict(zip(indices, grid, strict=True))
    values = sorted({row["x"] for row in rows})
    for index, plot in plots.items():
        plot.set(title=term(index), xlabel=_AXIS_TITLES[parameter])
        plot.grid(axis="y")
        plot.locator_params(axis="y", nbins=5)
        if parameter == "ntree" or values[-1] > 1000:
            canvas.log_axis(plot.xaxis, values[0], values[-1], most=4)
        else:
            plot.locator_params(axis="x", integer=True, nbins=5)
    aims = [*study.result.get("trees_needed", []), study.result.get("convergence") or {}]
    for index, target in distinct((aim.get("index"), aim.get("target")) for aim in aims):
        if index in plots:
            plots[index].axhline(target, color=INK, lw=0.9, ls=":", label=f"Target, {target:g}")
    return plots


def _curve(plot: "Axes", rows: list[Json], **style: Any) -> None:
    rows = sorted(rows, key=lambda row: row["x"])
    x = [row["x"] for row in rows]
    low, high = np.array([row["ci"] or [row["mean"]] * 2 for row in rows]).reshape(-1, 2).T
    plot.fill_between(x, low, high, color=style["color"], alpha=0.15, lw=0)
    plot.plot(x, [row["mean"] for row in rows], **style)
