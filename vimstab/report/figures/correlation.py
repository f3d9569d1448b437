"""Stability across datasets."""

from typing import TYPE_CHECKING

from vimstab.report.display import term
from vimstab.report.figures import canvas
from vimstab.report.figures.canvas import GREY, Plot
from vimstab.report.selection import DEPTH_INDICES, distinct, where
from vimstab.report.study import FinishedStudy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def against_features_per_sample(study: FinishedStudy) -> Plot | None:
    """The relation behind Wang 2016, Tables 4 to 7."""
    points = [point for point in study.result.get("points", []) if point["mean"] is not None]
    if not points:
        return None

    def paint(figure: "Figure") -> None:
        indices = [index for index in DEPTH_INDICES if where(points, index=index)]
        ratios = [point["features_per_sample"] for point in points]
        low, high = min(ratios) / 1.6, max(ratios) * 1.6
        plots = canvas.panels(figure, len(indices), columns=2, height=1.9, left=0.5)
        for plot, index in zip(plots, indices, strict=True):
            for number, measure in enumerate(distinct(point["measure"] for point in points)):
                group = where(points, index=index, measure=measure)
                x, y = ([point[key] for point in group] for key in ("features_per_sample", "mean"))
                plot.plot(
                    x, y, ls="", alpha=0.85, label=term(measure), **canvas.series_style(number)
                )
            if low < 1 < high:
                plot.axvline(1, color=GREY, lw=0.8, ls=":", label="As many features as samples")
            canvas.log_axis(plot.xaxis, low, high)
            plot.set(title=term(index), xlabel="Features per sample", xlim=(low, high))
            plot.grid(axis="y")
            plot.locator_params(axis="y", nbins=5)
        canvas.legend(figure)

    caption = (
        "Each dataset's agreement between runs, against how wide the dataset is. Higher is "
        "steadier, except for MARD."
    )
    return Plot("Stability against features per sample", caption, paint)
