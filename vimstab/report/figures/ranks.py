"""Where features rank, and how far they move."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from vimstab.report.charts.model import BLUE, GREY, INK, SKY, Axis, Panel, Plot, Style
from vimstab.report.display import measure_name, term
from vimstab.report.features import Feature, leading, named, names, typed
from vimstab.report.figures.rows import mark_findings, row_panel
from vimstab.report.selection import distinct, measures, ranked_in, ranking
from vimstab.report.study import FinishedStudy
from vimstab.studies.kinds.replicates import ReplicatesResult

_LONGEST_LINEAR_AXIS = 50
_RANKS_AGAINST_FULL_DATA = 50


def compared_features(study: FinishedStudy) -> list[str]:
    """The best by the chosen measure, then the few that only another measure puts on top."""
    others = (ranking(study, measure)["feature"].head(3) for measure in measures(study)[1:])
    return distinct([*leading(study, 15)["feature"], *(name for top in others for name in top)])


def top_features(study: FinishedStudy) -> Plot | None:
    if study.features.is_empty() or "rank_median" not in study.features.columns:
        return None
    shown = measures(study)

    def panels() -> list[Panel]:
        features = compared_features(study)
        tables = [named(study, features, measure) for measure in shown]
        worst = max(row.rank_max or 1 for rows in tables for row in rows)
        made = []
        for measure, rows in zip(shown, tables, strict=True):
            panel = row_panel(term(measure), _rank_axis("Rank (1 is best)", worst), names(rows))
            for ends, style in _spreads(rows, 6):
                panel.draw(ends, np.arange(len(rows))[:, None], style)
            mark_findings(panel, rows, [row.rank_median for row in rows], "Median rank")
            made.append(panel)
        return made

    others = ", then any that another measure puts in its top three" if shown[1:] else ""
    caption = (
        f"The best features by {measure_name(shown[0])}{others}. The mark is the median rank "
        f"across {ranked_in(study)}. A short bar is a rank that holds in these samples; features "
        "whose bars overlap can change places."
    )
    return Plot("Top features and how far their ranks move", caption, panels)


def subsample_against_full(study: FinishedStudy) -> Plot | None:
    """After Nicodemus 2011, Fig. 1."""
    # Over fresh draws of a simulation there is no one set of "all samples".
    if ranked_in(study) != "subsamples" or isinstance(study.result, ReplicatesResult):
        return None

    def panels() -> list[Panel]:
        shown = measures(study)
        tables = [typed(ranking(study, one).head(_RANKS_AGAINST_FULL_DATA)) for one in shown]
        worst = max(row.rank_max or 1 for rows in tables for row in rows)
        made = []
        for measure, rows in zip(shown, tables, strict=True):
            x, y = Axis("Rank on all samples", whole=True), _rank_axis("Rank in subsamples", worst)
            panel = Panel(term(measure), x, y, height=180)
            full, medians = [row.rank for row in rows], [row.rank_median for row in rows]
            for ends, style in _spreads(rows, 3):
                panel.draw(np.array(full)[:, None], ends, style)
            panel.draw(full, medians, Style(BLUE, "Median", marker="circle", radius=2))
            panel.draw(full, full, Style(INK, "Same rank", 1, dashed=True))
            made.append(panel)
        return made

    caption = (
        "Each of the best features on all samples, against its ranks in subsamples. Where the bars "
        "grow long, the ranking depends on which samples happened to be collected."
    )
    return Plot("Ranks in subsamples against ranks on all samples", caption, panels)


def first_ranks(study: FinishedStudy) -> Plot | None:
    if not isinstance(study.result, ReplicatesResult):
        return None

    def panels() -> list[Panel]:
        winners = study.features.filter(pl.col("first_rank_share") > 0)
        best = winners.sort("first_rank_share", descending=True, maintain_order=True)
        features = distinct(best["feature"])[:15]
        x = Axis("Ranked first", (0, 1.05 * best["first_rank_share"][0]), percent=True)
        made = []
        for measure in measures(study):
            rows = named(study, features, measure)
            made.append(row_panel(term(measure), x, names(rows)))
            for at, row in enumerate(rows):
                made[-1].bar(at, 0, row.first_rank_share or 0, Style(BLUE))
        return made

    caption = (
        "How often each feature ranks first, over fresh draws of the simulation. Where no feature "
        "has an effect, a long bar shows a bias of the measure."
    )
    return Plot("Which feature ranks first", caption, panels)


def _spreads(rows: Sequence[Feature], width: float) -> list[tuple[list, Style]]:
    whole = [(row.rank_min, row.rank_max) for row in rows]
    middle = [(row.rank_low, row.rank_high) for row in rows]
    return [
        (whole, Style(GREY, "Range", 1)),
        (middle, Style(SKY, "Middle 95%", width, opacity=0.55)),
    ]


def _rank_axis(title: str, worst: float) -> Axis:
    if worst > _LONGEST_LINEAR_AXIS:
        return Axis(title, (0.75, 1.2 * worst), log=True, whole=True)
    margin = min(0.3 + worst / 30, 0.95)
    return Axis(title, (1 - margin, worst + margin), whole=True)
