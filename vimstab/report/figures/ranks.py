"""Where features rank, and how far they move."""

from collections.abc import Callable
from math import ceil
from typing import TYPE_CHECKING, Any

import polars as pl

from vimstab.report.display import measure_name, term
from vimstab.report.figures import canvas
from vimstab.report.figures.canvas import BLUE, GREY, INK, SKY, Plot
from vimstab.report.selection import leading_features, measures, ranked_in, ranking, rows_of
from vimstab.report.study import FinishedStudy
from vimstab.studies.kinds.replicates import ReplicatesResult

if TYPE_CHECKING:
    from matplotlib.axis import XAxis, YAxis
    from matplotlib.figure import Figure

_LONGEST_LINEAR_AXIS = 50
_RANKS_AGAINST_FULL_DATA = 50


def top_features(study: FinishedStudy) -> Plot | None:
    if study.features.is_empty() or "rank_median" not in study.features.columns:
        return None
    shown, names = measures(study), leading_features(study)

    def paint(figure: "Figure") -> None:
        tables = [rows_of(study, measure, names) for measure in shown]
        worst = max(table["rank_max"].to_numpy().max() for table in tables)
        plots = canvas.named_panels(figure, len(shown), names)
        rows = range(len(names))
        for plot, measure, table in zip(plots, shown, tables, strict=True):
            _spread(study, plot.hlines, rows, table, 5)
            plot.plot(table["rank_median"], rows, "o", color=BLUE, label="Median rank")
            plot.set(title=term(measure), xlabel="Rank (1 is best)")
            _rank_axis(plot.xaxis, worst, logarithmic=worst > _LONGEST_LINEAR_AXIS)
        canvas.legend(figure)

    caption = (
        f"The best features by {measure_name(shown[0])}, then any that another measure puts in its "
        f"top three, with their ranks across {ranked_in(study)}. A short bar is a rank that holds; "
        "features whose bars overlap can change places."
    )
    return Plot("Top features and how far their ranks move", caption, paint)


def subsample_against_full(study: FinishedStudy) -> Plot | None:
    """After Nicodemus 2011, Fig. 1."""
    # Over fresh draws of a simulation there is no one set of "all samples".
    if ranked_in(study) != "subsamples" or isinstance(study.result, ReplicatesResult):
        return None
    shown = measures(study)

    def paint(figure: "Figure") -> None:
        tables = [ranking(study, measure).head(_RANKS_AGAINST_FULL_DATA) for measure in shown]
        worst = max(table["rank_max"].to_numpy().max() for table in tables)
        plots = canvas.panels(figure, len(shown), height=2.5, gap=0.75)
        for plot, measure, table in zip(plots, shown, tables, strict=True):
            full = table["rank"]
            _spread(study, plot.vlines, full, table, 2.2)
            plot.plot(full, table["rank_median"], "o", color=BLUE, ms=2.8, label="Median")
            plot.plot(full, full, "--", color=INK, lw=0.8, label="Same rank")
            plot.set(title=term(measure), xlabel="Rank on all samples", ylabel="Rank in subsamples")
            _rank_axis(plot.xaxis, full[-1], logarithmic=False)
            _rank_axis(plot.yaxis, worst, logarithmic=worst > _LONGEST_LINEAR_AXIS)
        canvas.legend(figure)

    caption = (
        "Each of the best features on all samples, against its ranks in subsamples. Where the bars "
        "grow long, the ranking depends on which samples happened to be collected."
    )
    return Plot("Ranks in subsamples against ranks on all samples", caption, paint)


def first_ranks(study: FinishedStudy) -> Plot | None:
    if "first_rank_share" not in study.features.columns:
        return None
    shown = measures(study)

    def paint(figure: "Figure") -> None:
        winners = study.features.filter(pl.col("first_rank_share") > 0)
        best = winners.sort("first_rank_share", descending=True, maintain_order=True)
        names = best["feature"].unique(maintain_order=True).head(15).to_list()
        plots = canvas.named_panels(figure, len(shown), names, strip=0)
        for plot, measure in zip(plots, shown, strict=True):
            shares = rows_of(study, measure, names)["first_rank_share"] * 100
            plot.barh(range(len(names)), shares, 0.6, color=BLUE)
            plot.set(title=term(measure), xlabel="Ranked first (%)")
            plot.set_xlim(0, best["first_rank_share"][0] * 105)

    caption = (
        "How often each feature ranks first, over fresh draws of the simulation. Where no feature "
        "has an effect, a long bar shows a bias of the measure."
    )
    return Plot("Which feature ranks first", caption, paint)


def _spread(
    study: FinishedStudy, lines: Callable[..., Any], places: Any, table: pl.DataFrame, width: float
) -> None:
    # With few forests the middle 95% is the whole range.
    whole = (study.features["rank_high"] == study.features["rank_max"]).all()
    if not whole:
        lines(places, table["rank_min"], table["rank_max"], GREY, lw=0.8, label="Range")
    label = "Range" if whole else "Middle 95%"
    lines(places, table["rank_low"], table["rank_high"], SKY, lw=width, label=label)


def _rank_axis(axis: "XAxis | YAxis", worst: float, *, logarithmic: bool) -> None:
    limits = f"{axis.axis_name}lim"
    if logarithmic:
        canvas.log_axis(axis, 1, worst * 1.2)
        axis.axes.set(**{limits: (0.8, worst * 1.2)})
    else:
        step = 1 if worst <= 8 else 5 if worst <= 25 else 10 * ceil(worst / 60)
        axis.set_ticks(sorted({1, *range(step, int(worst) + 1, step)}))
        axis.axes.set(**{limits: (0.3, worst + 0.7)})
