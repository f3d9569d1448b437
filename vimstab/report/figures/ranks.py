"""Where features rank, and how far they move."""

from typing import TYPE_CHECKING

import polars as pl

from vimstab.report.figures import canvas
from vimstab.report.figures.canvas import BLUE, GREY, INK, SKY, Plot
from vimstab.report.selection import leading_features, measures, ranking, rows_of, where
from vimstab.report.study import FinishedStudy
from vimstab.report.words import term

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

_LONGEST_LINEAR_AXIS = 40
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
            plot.hlines(rows, table["rank_min"], table["rank_max"], GREY, lw=0.9, label="Range")
            plot.hlines(rows, table["rank_low"], table["rank_high"], SKY, lw=5, label="Middle 95%")
            plot.plot(table["rank_median"], rows, "o", color=BLUE, label="Median rank")
            plot.set(title=term(measure), xlabel="Rank (1 is best)")
            _rank_axis(plot.xaxis, worst)
        canvas.legend(figure)

    caption = (
        f"The best features by {term(shown[0])}, then any that another measure puts in its top "
        "three, with their ranks across the study's forests. A short bar is a rank that holds; "
        "features whose bars overlap can change places."
    )
    return Plot("Top features and how far their ranks move", caption, paint)


def subsample_against_full(study: FinishedStudy) -> Plot | None:
    """After Nicodemus 2011, Fig. 1."""
    against_full = where(study.result.get("stability", []), source="reference")
    if not against_full or "rank_median" not in study.features.columns:
        return None
    shown = measures(study)

    def paint(figure: "Figure") -> None:
        tables = [ranking(study, measure).head(_RANKS_AGAINST_FULL_DATA) for measure in shown]
        worst = max(table["rank_max"].to_numpy().max() for table in tables)
        plots = canvas.panels(figure, len(shown), height=2.5, gap=0.75)
        for plot, measure, table in zip(plots, shown, tables, strict=True):
            full = table["rank"]
            plot.vlines(full, table["rank_min"], table["rank_max"], GREY, lw=0.6, label="Range")
            plot.vlines(
                full, table["rank_low"], table["rank_high"], SKY, lw=2.2, label="Middle 95%"
            )
            plot.plot(full, table["rank_median"], "o", color=BLUE, ms=2.8, label="Median")
            plot.plot(full, full, "--", color=INK, lw=0.8, label="Same rank")
            plot.set(title=term(measure), xlabel="Rank on all samples", ylabel="Rank in subsamples")
            plot.locator_params(axis="x", integer=True, nbins=5)
            _rank_axis(plot.yaxis, worst)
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
        plots = canvas.named_panels(figure, len(shown), names)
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


def _rank_axis(axis: "Axis", worst: float) -> None:
    limits = f"{axis.axis_name}lim"
    if worst > _LONGEST_LINEAR_AXIS:
        canvas.log_axis(axis, 1, worst * 1.2)
        axis.axes.set(**{limits: (0.8, worst * 1.2)})
    else:
        step = 1 if worst <= 8 else 5 if worst <= 25 else 10
        axis.set_ticks(sorted({1, *range(step, int(worst) + 1, step)}))
        axis.axes.set(**{limits: (0.3, worst + 0.7)})
