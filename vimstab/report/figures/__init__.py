"""A study's figures. Each is drawn wherever a result holds what it needs, whatever the kind."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from vimstab.report.charts import layout, png, svg
from vimstab.report.charts.model import Panel, Plot
from vimstab.report.figures import (
    cohorts,
    correlation,
    curves,
    design,
    linkage,
    ranks,
    shuffles,
    sources,
    values,
)
from vimstab.report.study import FinishedStudy

FORMATS = {"svg": "image/svg+xml", "png": "image/png"}

Section = Literal["result", "features", "design", "replication", "stability"]

#: In the report's order. Each gives None for a study that lacks what it shows.
FIGURES: dict[str, tuple[Section, Callable[[FinishedStudy], Plot | None]]] = {
    "stability-by-ntree": ("result", partial(curves.against_parameter, parameter="ntree")),
    "stability-by-mtry": ("result", partial(curves.against_parameter, parameter="mtry")),
    "variance-shares": ("result", sources.variance_shares),
    "first-ranks": ("result", ranks.first_ranks),
    "features-per-sample": ("result", correlation.against_features_per_sample),
    "validation": ("result", cohorts.validation),
    "panel": ("result", cohorts.panel_sizes),
    "roc": ("result", cohorts.roc),
    "held-out": ("result", cohorts.held_out),
    "values": ("features", values.top_values),
    "covariates": ("design", design.covariates),
    "adjustment": ("design", design.adjustment),
    "replication": ("replication", cohorts.replication),
    "top-features": ("stability", ranks.top_features),
    "shuffled-labels": ("stability", shuffles.real_against_shuffled),
    "forecast": ("stability", curves.forecast),
    "sources": ("stability", sources.notched_boxes),
    "subsample-ranks": ("stability", ranks.subsample_against_full),
    "r-squared": ("stability", linkage.heat_map),
}


class Drawing(NamedTuple):
    """A figure that is laid out."""

    name: str
    plot: Plot
    panels: list[Panel]
    pictures: list[layout.Picture]

    @property
    def section(self) -> Section:
        return FIGURES[self.name][0]

    def image(self, suffix: str) -> bytes:
        sheet = layout.sheet(self.panels, self.pictures)
        return png.file(sheet) if suffix == "png" else svg.file(sheet)


def plots(study: FinishedStudy) -> dict[str, Plot]:
    """The figures that this study has, not yet drawn."""
    return {name: plot for name, (_, find) in FIGURES.items() if (plot := find(study))}


def draw(name: str, plot: Plot) -> Drawing:
    panels = plot.panels()
    return Drawing(name, plot, panels, [layout.picture(panel) for panel in panels])


def draw_all(study: FinishedStudy) -> list[Drawing]:
    return [draw(name, plot) for name, plot in plots(study).items()]
