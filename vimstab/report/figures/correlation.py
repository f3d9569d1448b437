"""Stability across datasets."""

from vimstab.report.charts.model import LARGE, Axis, Panel, Plot, series
from vimstab.report.display import term
from vimstab.report.selection import depth_indices, distinct
from vimstab.report.study import FinishedStudy
from vimstab.studies.stored import CorrelationsResult


def against_features_per_sample(study: FinishedStudy) -> Plot | None:
    """The relation behind Wang 2016, Tables 4 to 7."""
    if not isinstance(study.result, CorrelationsResult):
        return None
    points = [point for point in study.result.points if point.mean is not None]
    if not points:
        return None

    def panel(index: str) -> Panel:
        made = Panel(term(index), Axis("Features per sample", log=True), Axis(), width=LARGE)
        for number, measure in enumerate(distinct(point.measure for point in points)):
            own = [point for point in points if (point.index, point.measure) == (index, measure)]
            x, y = [point.features_per_sample for point in own], [point.mean for point in own]
            made.draw(x, y, series(number, term(measure), width=0)._replace(opacity=0.85))
        made.rule("x", 1, "As many features as samples")
        return made

    caption = (
        "Each dataset's agreement between runs, against how wide the dataset is. Higher is "
        "steadier, except for MARD."
    )
    indices = depth_indices(point.index for point in points)
    return Plot("Stability against features per sample", caption, lambda: list(map(panel, indices)))
