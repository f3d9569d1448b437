"""What in a study's design could stand in for the label."""

from vimstab.datasets.adjustment.counts import DEPTH
from vimstab.report.charts.model import GREY, Axis, Panel, Plot, Style
from vimstab.report.display import p_phrase
from vimstab.report.features import leading, names, typed, with_finding
from vimstab.report.figures.relation import against_label, how_to_read
from vimstab.report.figures.rows import mark_findings, row_panel
from vimstab.report.selection import covariate_use, design_of
from vimstab.report.study import FinishedStudy

_MOST_COVARIATES = 9


def covariates(study: FinishedStudy) -> Plot | None:
    design = design_of(study)
    if not (design and design.covariates and study.has_data and study.dataset):
        return None
    closest = sorted(design.covariates, key=lambda row: row.p_value)

    def panels() -> list[Panel]:
        data = study.data
        columns = {one.name: one for one in data.design.covariates}
        made = []
        for row in closest[:_MOST_COVARIATES]:
            one = columns[row.name]
            # Depth is held as its logarithm.
            values = 10**one.values if one.name == DEPTH and design.normalised else one.values
            panel = against_label(one.name, values, one.levels, data.outcome, study.label_name)
            panel.subtitle = f"{covariate_use(design, row.name)} · {p_phrase(row.p_value)}"
            made.append(panel)
        return made

    caption = (
        "A covariate that differs with the label can pass its own effects off as the label's. "
        f"Those with the clearest link come first. {how_to_read(study.dataset.task)}"
    )
    return Plot("The label against each covariate", caption, panels)


def adjustment(study: FinishedStudy) -> Plot | None:
    design = design_of(study)
    if not (design and design.adjusted_for):
        return None
    confounded = with_finding(study, "confounded", 8)
    rows = [row for row in typed(leading(study, 12)) if row not in confounded] + confounded
    rows = [row for row in rows if row.effect is not None and row.effect_unadjusted is not None]
    if not rows:
        return None

    def panels() -> list[Panel]:
        panel = row_panel("", Axis("Effect (0 is none)"), names(rows), wide=True)
        before, after = [row.effect_unadjusted for row in rows], [row.effect for row in rows]
        places = range(len(rows))
        panel.rule("x", 0)
        panel.spans(places, before, after, Style(GREY, width=1.2))
        panel.draw(before, places, Style(GREY, "Before adjustment", marker="tick", radius=5))
        mark_findings(panel, rows, after)
        return [panel]

    caption = (
        "Each line runs from a feature's effect with the design ignored (the grey tick) to its "
        "effect once the covariates are allowed for. An effect that falls towards 0 belonged to "
        "a covariate."
    )
    return Plot("The top features before and after adjustment", caption, panels)
