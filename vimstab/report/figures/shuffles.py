"""Real scores beside what the same features score when the labels mean nothing."""

from vimstab.forest import MEASURES
from vimstab.report.charts.model import Axis, Panel, Plot, Style
from vimstab.report.display import term
from vimstab.report.features import named, names, with_finding
from vimstab.report.figures.ranks import compared_features
from vimstab.report.figures.rows import mark_findings, row_panel
from vimstab.report.selection import distinct, measures
from vimstab.report.study import FinishedStudy

_SHUFFLED = Style("#aab3bf", "Shuffled labels, middle 95%", 7)


def real_against_shuffled(study: FinishedStudy) -> Plot | None:
    if "null_high" not in study.features.columns:
        return None
    # A scaled score grows with the number of trees, and shuffled forests may be the smaller.
    scaled = {name for name, facts in MEASURES.items() if facts.average == "standard_errors"}
    if not (shown := [measure for measure in measures(study) if measure not in scaled]):
        return None

    def panels() -> list[Panel]:
        spurious = [row.feature for row in with_finding(study, "stable_but_spurious", 5)]
        features = distinct([*compared_features(study), *spurious])
        made = []
        for measure in shown:
            rows = named(study, features, measure)
            panel = row_panel(term(measure), Axis("Score"), names(rows), wide=len(shown) < 3)
            low, high = [row.null_low for row in rows], [row.null_high for row in rows]
            panel.spans(range(len(rows)), low, high, _SHUFFLED)
            mark_findings(panel, rows, [row.score for row in rows], "Real labels")
            made.append(panel)
        return made

    caption = (
        "The mark is a feature's score, as in the tables. The grey bar is what it scores when the "
        "labels are shuffled, so that it can mean nothing. Among many features some lie right of "
        "their bars by chance, and a significant one can lie within its bar, since its values are "
        "also tested directly. A bar to the right of the others shows a measure that favours the "
        "feature whatever the labels."
    )
    return Plot("Real scores against scores with shuffled labels", caption, panels)
