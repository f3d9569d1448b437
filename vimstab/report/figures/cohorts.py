"""What holds in samples that the ranking has not seen."""

import numpy as np

from vimstab.datasets.outcome import Survival
from vimstab.report.charts.model import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    LARGE,
    VERMILION,
    Axis,
    Panel,
    Plot,
    Style,
)
from vimstab.report.display import term
from vimstab.report.features import leading, names, typed
from vimstab.report.figures.curves import Estimate, draw_curve
from vimstab.report.figures.relation import against_label, how_to_read, scatter
from vimstab.report.figures.rows import mark_findings, row_panel
from vimstab.report.selection import replication_of
from vimstab.report.study import FinishedStudy
from vimstab.studies.kinds.panel.result import PanelResult
from vimstab.studies.kinds.validation.result import Validation, ValidationResult
from vimstab.studies.summaries.performance import CHANCE

_MOST_ROWS = 20


def replication(study: FinishedStudy) -> Plot | None:
    if not (found := replication_of(study)):
        return None

    def panels() -> list[Panel]:
        y = Axis(f"Share of the top {found.k} in common", (0, 1), percent=True)
        x = Axis("Samples in each of two cohorts", log=True, whole=True)
        panel = Panel("", x, y, width=LARGE, height=210)
        rising = sorted(found.curve, key=lambda row: row.n)
        measured, ahead = (
            [Estimate(row.n, row.overlap, row.ci) for row in rising if row.measured == wanted]
            for wanted in (True, False)
        )
        draw_curve(panel, measured, Style(BLUE, "Measured", 1.8, marker="circle"))
        draw_curve(panel, measured[-1:] + ahead, Style(BLUE, "Forecast", 1.8, dashed=True))
        ours = Style(VERMILION, "A new cohort of this size", marker="diamond", radius=4)
        panel.draw(found.n, found.ci, Style(VERMILION, width=1.8))
        panel.draw(found.n, found.overlap, ours)
        panel.rule("y", found.target, "Target", INK)
        panel.rule("y", found.chance, "Chance", COLOURS[1])
        return [panel]

    caption = (
        "How much of the shortlist two cohorts from the same population would share, by their "
        "size. Marks were measured on parts of this data that share no sample, and bands are 95% "
        "intervals. A cohort from another site or platform may share less."
    )
    return Plot("How much of the list would come back", caption, panels)


def validation(study: FinishedStudy) -> Plot | None:
    if not isinstance(study.result, ValidationResult):
        return None
    found = study.result.validation

    def panels() -> list[Panel]:
        rows = [row for row in typed(leading(study, _MOST_ROWS)) if row.finding != "none"]
        panel = row_panel("Each feature", Axis("Effect (0 is none)"), names(rows), wide=True)
        first, second = [row.effect for row in rows], [row.validation_effect for row in rows]
        places = range(len(rows))
        panel.rule("x", 0)
        panel.spans(places, first, second, Style(GREY, width=1.2))
        panel.draw(first, places, Style(GREY, "In discovery", marker="tick", radius=5))
        mark_findings(panel, rows, second)
        return [panel, _by_cohort(found)]

    caption = (
        "First, each line runs from a feature's effect in the samples that it was found in (the "
        "grey tick) to its effect in the validation samples. Then, how well a forest grown without "
        "a cohort predicts that cohort, with its 95% interval."
    )
    return Plot("What holds in other samples", caption, panels)


def _by_cohort(found: Validation) -> Panel:
    cohorts = found.cohorts[:_MOST_ROWS]
    labels = [f"{one.name} ({one.n_validation:,})" for one in cohorts]
    panel = row_panel("Each cohort", Axis(term(found.metric)), labels, wide=True)
    panel.height = 28
    panel.rule("x", CHANCE[found.metric], "Chance", COLOURS[1])
    panel.rule("x", 1)
    for at, one in enumerate(cohorts):
        panel.draw(one.value_ci or (), at, Style(INK, width=1.6))
        panel.draw(one.value, at, Style(INK, marker="square"))
    return panel


def panel_sizes(study: FinishedStudy) -> Plot | None:
    if not isinstance(study.result, PanelResult):
        return None
    found = study.result.panel

    def panels() -> list[Panel]:
        x = Axis("Features in the panel", log=True, whole=True)
        panel = Panel("", x, Axis(term(found.metric)), width=LARGE, height=210)
        points = [Estimate(r.size, r.value, r.value_ci) for r in found.curve if r.value is not None]
        draw_curve(panel, points, Style(BLUE, "Held-out samples", 1.8, marker="circle"))
        panel.rule("x", max(len(found.features), 1), "The chosen size", VERMILION)
        panel.rule("y", CHANCE[found.metric], "Chance", COLOURS[1])
        return [panel]

    caption = (
        "How well panels of each size predict samples that had no part in choosing them, with 95% "
        "intervals. The chosen size is the smallest that does about as well as the best."
    )
    return Plot(f"{term(found.metric)} against the number of features", caption, panels)


def roc(study: FinishedStudy) -> Plot | None:
    if not isinstance(study.result, PanelResult) or not (curves := study.result.panel.roc):
        return None

    def panels() -> list[Panel]:
        made = []
        for curve in curves[:12]:
            x = Axis("Others wrongly called (1 − specificity)", (0, 1), percent=True)
            y = Axis("Found (sensitivity)", (0, 1), percent=True)
            panel = Panel(f"Finding {curve.positive}", x, y, height=240)
            panel.draw([0, 1], [0, 1], Style(COLOURS[1], "Chance", 1, dashed=True))
            line = Style(BLUE, "The panel", 2)
            panel.draw(curve.false_positive_rate, curve.true_positive_rate, line)
            made.append(panel)
        return made

    caption = (
        "At each threshold on the panel's votes, the share of a class that it finds against the "
        "share of other samples that it takes for that class. Every sample was held out when it "
        "was predicted, and is compared only with samples like it in any covariates adjusted for. "
        "The nearer to the top left corner, the better."
    )
    return Plot("ROC curve of the panel", caption, panels)


def held_out(study: FinishedStudy) -> Plot | None:
    """What a ROC curve is for classes."""
    if not isinstance(study.result, PanelResult) or not study.dataset or study.dataset.classes:
        return None
    rows, is_survival = study.result.panel.predictions, study.dataset.task == "survival"

    def panels() -> list[Panel]:
        observed, predicted = np.array([(r.observed, r.predicted) for r in rows], np.float64).T
        if is_survival:
            outcome = Survival(observed, events=np.array([row.event for row in rows], bool))
            panel = against_label("By predicted risk", predicted, (), outcome, study.label_name)
        else:
            panel = scatter("", predicted, observed, Axis("Predicted"), Axis(study.label_name))
            ends = [predicted.min(), predicted.max()]
            panel.draw(ends, ends, Style(INK, "Exactly right", 1, dashed=True))
        panel.width, panel.height = LARGE, 210
        return [panel]

    reading = how_to_read("survival") if is_survival else "Each point is a sample."
    caption = f"Every sample was held out when it was predicted. {reading}"
    return Plot("The panel's predictions", caption, panels)
