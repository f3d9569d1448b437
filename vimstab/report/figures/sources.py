"""Where a ranking's instability comes from."""

from vimstab.report.charts.model import COLOURS, INK, LARGE, SKY, Axis, Note, Panel, Plot, Style
from vimstab.report.display import percent, source_name, source_phrase, term
from vimstab.report.figures.rows import row_panel
from vimstab.report.selection import depth_indices, distinct, measures, overall_rows
from vimstab.report.study import FinishedStudy
from vimstab.studies.kinds.sources import SourcesResult
from vimstab.studies.result import Box


def notched_boxes(study: FinishedStudy) -> Plot | None:
    """After Wang 2016, Figs. 4 to 9."""
    rows = [row for row in overall_rows(study) if row.box]
    sources, shown = distinct(row.source for row in rows), measures(study)
    if len(sources) < 2:
        return None
    rows.sort(key=lambda row: (shown.index(row.measure), sources.index(row.source)))

    def panel(index: str) -> Panel:
        own = [row for row in rows if row.index == index]
        y = Axis(rows=[f"{term(row.measure)}: {source_name(row.source)}" for row in own])
        made = Panel(term(index), Axis("Between pairs of rankings"), y, width=LARGE, height=17)
        for at, row in enumerate(own):
            colour = COLOURS[sources.index(row.source) % len(COLOURS)]
            if row.box:
                _box(made, at, row.box, Style(colour, source_phrase(row.source).capitalize()))
        return made

    caption = (
        "Agreement between pairs of rankings, by what differs between the two. Higher is steadier, "
        "except for MARD. Boxes span the quartiles and whiskers reach 1.5 times that range. Pairs "
        "share forests, so the notches about the medians do not test a difference."
    )
    if "null" in sources:
        caption += " Rankings that agree although the labels are shuffled show a measure's bias."
    indices = depth_indices(row.index for row in rows)
    return Plot("Sources of instability side by side", caption, lambda: list(map(panel, indices)))


def _box(panel: Panel, row: int, box: Box, style: Style) -> None:
    # With few pairs a notch is longer than its box, and would fold the outline over.
    low, high = max(box.notch[0], box.q1), min(box.notch[1], box.q3)
    along, reach = [box.q1, low, box.median, high, box.q3], [0.36, 0.36, 0.18, 0.36, 0.36]
    across = [row - one for one in reach] + [row + one for one in reach]
    panel.draw([box.whisker_low, box.whisker_high], row, Style(INK, width=0.8))
    panel.draw(along + along[::-1], across, style._replace(filled=True))
    panel.draw(box.median, [row - 0.25, row + 0.25], Style(INK, width=1.5))


def variance_shares(study: FinishedStudy) -> Plot | None:
    if not isinstance(study.result, SourcesResult):
        return None
    rows = [row for row in study.result.variance_shares if row.share is not None]
    if not rows:
        return None

    def panel(measure: str) -> Panel:
        own = [row for row in rows if row.measure == measure]
        x = Axis("Share of variance", (0, 1.19), percent=True)
        made = row_panel(term(measure), x, [term(row.source) for row in own])
        made.height = 30
        for at, row in enumerate(own):
            share = row.share or 0
            low, high = row.ci or (share, share)
            made.bar(at, 0, share, Style(SKY))
            made.draw([low, high], at, Style(INK, width=1.4))
            made.notes.append(Note(min(high, 1) + 0.03, at, percent(share), "start"))
        return made

    caption = (
        "The variance of the scores between runs, split among a forest's three random steps: "
        "drawing each tree's samples (bagging), drawing candidates at each node, and permuting a "
        "feature to score it. Lines are 95% intervals."
    )
    shown = distinct(row.measure for row in rows)
    return Plot("What makes runs differ", caption, lambda: list(map(panel, shown)))
