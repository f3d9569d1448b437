"""Stability across datasets."""

from typing import TYPE_CHECKING

import numpy as np

from vimstab.report.display import term
from vimstab.report.figures import canvas
from vimstab.report.figures.canvas import GREY, Plot
from vimstab.report.selection import depth_indices, distinct
from vimstab.report.study import FinishedStudy
from vimstab.studies.stored import CorrelationsResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def against_features_per_sample(study: FinishedStudy) -> Plot | None:
    """The relation behind Wang 2016, Tables 4 to 7."""
    if not isinstance(study.result, CorrelationsResult):
        return None
    points = [point for point in study.result.points if point.mean is not None]
    if not points:
        return None

    def paint(figure: "Figure") -> None:
        indices = depth_indices(point.index for point in points)
        ratios = [point.features_per_sample for point in points]
        low, high = min(ratios) / 1.6, max(ratios) * 1.6
        plots = canvas.panels(figure, len(indices), columns=2, height=1.9, left=0.5)
        for plot, index in zip(plots, indices, strict=True):
            for number, measure in enumerate(distinct(point.measure for point in points)):
                group = [p for p in points if (p.index, p.measure) == (index, measure)]
                x, y = np.array([(p.features_per_sample, p.mean) for p in group]).reshape(-1, 2).T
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
