"""A study's figures. Each is drawn wherever a result holds what it needs, whatever the kind."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from vimstab.report.figures import correlation, curves, linkage, ranks, shuffles, sources
from vimstab.report.figures.canvas import Plot, render
from vimstab.report.study import FinishedStudy

FORMATS = {"svg": "image/svg+xml", "png": "image/png"}

#: In the report's order. Each gives None for a study that lacks what it shows.
FIGURES: dict[str, Callable[[FinishedStudy], Plot | None]] = {
    "stability-by-ntree": partial(curves.against_parameter, parameter="ntree"),
    "stability-by-mtry": partial(curves.against_parameter, parameter="mtry"),
    "variance-shares": sources.variance_shares,
    "first-ranks": ranks.first_ranks,
    "top-features": ranks.top_features,
    "shuffled-labels": shuffles.real_against_shuffled,
    "forecast": curves.forecast,
    "sources": sources.notched_boxes,
    "subsample-ranks": ranks.subsample_against_full,
    "r-squared": linkage.heat_map,
    "features-per-sample": correlation.against_features_per_sample,
}


class Drawing(NamedTuple):
    name: str
    title: str
    caption: str
    #: By format.
    images: dict[str, bytes]


def plots(study: FinishedStudy) -> dict[str, Plot]:
    """The figures that this study has, not yet drawn."""
    return {name: plot for name, find in FIGURES.items() if (plot := find(study))}


def draw_all(study: FinishedStudy, formats: Sequence[str]) -> list[Drawing]:
    return [
        Drawing(name, plot.title, plot.caption, render(plot, formats))
        for name, plot in plots(study).items()
    ]
