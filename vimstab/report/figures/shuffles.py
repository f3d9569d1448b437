"""Real scores beside what the same features score when the labels mean nothing."""

from typing import TYPE_CHECKING, Any

import polars as pl

from vimstab.report.display import term
from vimstab.report.figures import canvas
from vimstab.report.figures.canvas import BLUE, INK, VERMILION, Plot
from vimstab.report.selection import distinct, is_spurious, leading_features, measures, rows_of
from vimstab.report.study import FinishedStudy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIGNIFICANT = pl.col("flags").list.contains("significant")
_MARKS: dict[str, dict[str, Any]] = {
    "Real labels: significant": {"marker": "o", "color": BLUE},
    "Real labels: not significant": {"marker": "o", "color": INK, "markerfacecolor": "white"},
    "Stable but spurious": {"marker": "X", "color": VERMILION, "markersize": 6.5},
}


def real_against_shuffled(study: FinishedStudy) -> Plot | None:
    if "null_high" not in study.features.columns:
        return None
    shown, spurious = measures(study), is_spurious(study)
    conditions = _SIGNIFICANT, ~_SIGNIFICANT & ~spurious, spurious

    def paint(figure: "Figure") -> None:
        worst = study.features.filter(spurious).sort("rank", maintain_order=True).head(5)
        names = distinct([*leading_features(study), *worst["feature"]])
        plots = canvas.named_panels(figure, len(shown), names)
        for plot, measure in zip(plots, shown, strict=True):
            table = rows_of(study, measure, names).with_row_index("row")
            band = table["row"], table["null_low"], table["null_high"]
            plot.hlines(
                *band, "#aab3bf", lw=6, capstyle="round", label="Shuffled labels, middle 95%"
            )
            for (label, style), condition in zip(_MARKS.items(), conditions, strict=True):
                if (part := table.filter(condition)).height:
                    plot.plot(part["tested_score"], part["row"], ls="", label=label, **style)
            plot.set(title=term(measure), xlabel="Score")
            plot.locator_params(axis="x", nbins=4)
        canvas.legend(figure)

    caption = (
        "The grey bar is what a feature scores when the labels are shuffled, so that it can mean "
        "nothing. A real effect lies well to the right of its bar; among many features some do so "
        "by chance, which the test of significance allows for. A bar to the right of the others "
        "shows a measure that favours the feature whatever the labels."
    )
    return Plot("Real scores against scores with shuffled labels", caption, paint)
