"""Stability between runs as a parameter changes: as measured, and as forecast."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from vimstab.report.charts.model import INK, SMALL, Axis, Panel, Plot, Style, series
from vimstab.report.display import term
from vimstab.report.selection import between_runs, depth_indices, measures
from vimstab.report.study import FinishedStudy
from vimstab.studies.kinds.converge import ConvergeResult
from vimstab.studies.result import Interval

_AXES = {
    "ntree": Axis("Trees in the forest", log=True, whole=True),
    "mtry": Axis("Candidates (mtry)", whole=True),
}
_DIRECTION = "Higher is steadier, except for MARD."


class Estimate(NamedTuple):
    x: float
    mean: float
    ci: Interval | None


#: By index and measure, each by rising x.
_Curves = dict[tuple[str, str], list[Estimate]]


def draw_curve(panel: Panel, points: Sequence[Estimate], style: Style) -> None:
    """A line in the band of its intervals."""
    x = [point.x for point in points]
    panel.band(x, [point.ci or (point.mean, point.mean) for point in points], style.colour)
    panel.draw(x, [point.mean for point in points], style)


def against_parameter(study: FinishedStudy, parameter: str) -> Plot | None:
    """After Wang 2016, Figs. 2 and 3."""
    measured = _measured(study, parameter)
    in_the_forecast = parameter == "ntree" and _forecast(study)
    if max(map(len, measured.values()), default=0) < 2 or in_the_forecast:
        return None
    name = "the number of trees" if parameter == "ntree" else parameter
    caption = f"Agreement between runs that differ only by chance, with 95% intervals. {_DIRECTION}"
    return Plot(f"Stability against {name}", caption, partial(_panels, study, parameter, {}))


def forecast(study: FinishedStudy) -> Plot | None:
    if not (ahead := _forecast(study)):
        return None
    caption = (
        "Agreement between runs that differ only by chance. Marks were measured, dashed lines are "
        f"the forecast for larger forests, and bands are 95% intervals. {_DIRECTION}"
    )
    return Plot("What more trees would give", caption, partial(_panels, study, "ntree", ahead))


def _forecast(study: FinishedStudy) -> _Curves:
    curves: _Curves = {}
    for row in sorted(study.result.forecast, key=lambda row: row.ntree):
        if row.mean is not None:
            point = Estimate(row.ntree, row.mean, row.ci)
            curves.setdefault((row.index, row.measure), []).append(point)
    return curves


def _measured(study: FinishedStudy, parameter: str) -> _Curves:
    curves: _Curves = {}
    for row in between_runs(study, parameter):
        if row.mean is not None:
            point = Estimate(row.setting[parameter], row.mean, row.ci)
            curves.setdefault((row.index, row.measure), []).append(point)
    return curves


def _panels(study: FinishedStudy, parameter: str, ahead: _Curves) -> list[Panel]:
    measured = _measured(study, parameter)
    targets = {need.index: need.target for need in study.result.trees_needed}
    if isinstance(study.result, ConvergeResult):
        targets[study.result.convergence.index] = study.result.convergence.target
    panels = []
    for index in depth_indices(index for index, _ in measured | ahead):
        panel = Panel(term(index), _AXES[parameter], Axis(), width=SMALL)
        for number, measure in enumerate(measures(study)):
            style, past = series(number, term(measure)), measured.get((index, measure), [])
            draw_curve(panel, past, style._replace(radius=2.6))
            if future := ahead.get((index, measure)):
                draw_curve(panel, past[-1:] + future, Style(style.colour, width=1.8, dashed=True))
        if index in targets:
            panel.rule("y", targets[index], "Target", INK)
        panels.append(panel)
    return panels
