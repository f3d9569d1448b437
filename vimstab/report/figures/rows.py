"""Panels with a row for each feature."""

from collections.abc import Sequence

from vimstab.report.charts import text
from vimstab.report.charts.model import (
    BLUE,
    GREEN,
    GREY,
    INK,
    LARGE,
    MEDIUM,
    ORANGE,
    PURPLE,
    VERMILION,
    Axis,
    Panel,
    Style,
)
from vimstab.report.features import Feature

_ROW_HEIGHT = 17
_FINDINGS = {
    "trusted": Style(BLUE, "Trusted", marker="circle", radius=4.2),
    "replicated": Style(BLUE, "Replicated", marker="circle", radius=4.2),
    "significant": Style(GREEN, "Significant", marker="square", radius=3.8),
    "borderline": Style(ORANGE, "Borderline", marker="diamond"),
    "unconfirmed": Style(ORANGE, "Unconfirmed", marker="diamond", hollow=True),
    "confounded": Style(PURPLE, "Confounded", marker="down", radius=3.8),
    "stable_but_spurious": Style(VERMILION, "Stable but spurious", marker="cross"),
    "failed": Style(VERMILION, "Failed", marker="cross"),
    "absent": Style(GREY, "Absent", marker="triangle", hollow=True),
    "none": Style(INK, "No finding", marker="circle", hollow=True),
}


def row_panel(title: str, x: Axis, names: Sequence[str], wide: bool = False) -> Panel:
    width = LARGE if wide or text.widest(names) > MEDIUM / 2 else MEDIUM
    return Panel(title, x, Axis(rows=names), width=width, height=_ROW_HEIGHT)


def mark_findings(
    panel: Panel, rows: Sequence[Feature], values: Sequence[float | None], label: str = ""
) -> None:
    """A point in each row, shaped by the feature's finding. `label` is for those with none."""
    styles = _FINDINGS | {None: Style(BLUE, label, marker="circle")}
    for finding, style in styles.items():
        places = [at for at, row in enumerate(rows) if row.finding == finding]
        panel.draw([values[at] for at in places], places, style)
