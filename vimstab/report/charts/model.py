"""What a figure shows, in the data's own units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

# Okabe and Ito's colours. A shape or a label always says the same as the colour does.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
)
INK, GREY, PALE, WHITE = "#1c2430", "#7b8694", "#e3e7ec", "#ffffff"

#: Widths in pixels, of which a page holds four, three and two side by side.
SMALL, MEDIUM, LARGE = 216, 293, 448

Marker = Literal["circle", "square", "triangle", "diamond", "down", "cross", "tick"]
_MARKERS: tuple[Marker, ...] = ("circle", "square", "triangle", "diamond", "down", "cross")
Anchor = Literal["start", "middle", "end"]


class Style(NamedTuple):
    colour: str = BLUE
    #: In the legend, if it has one.
    label: str = ""
    #: Of a line or an outline; 0 for none.
    width: float = 0
    dashed: bool = False
    marker: Marker | None = None
    radius: float = 3.2
    hollow: bool = False
    #: Whether the mark is an area.
    filled: bool = False
    opacity: float = 1


def series(number: int, label: str = "", width: float = 1.8) -> Style:
    at = number % len(COLOURS)
    return Style(COLOURS[at], label, width, marker=_MARKERS[at])


class Mark(NamedTuple):
    """Each row of `x` and `y` is one line or area, with a marker at each point if it has one."""

    x: np.ndarray
    y: np.ndarray
    style: Style


class Note(NamedTuple):
    x: float
    y: float
    text: str
    anchor: Anchor = "middle"
    colour: str = INK


@dataclass(frozen=True)
class Axis:
    title: str = ""
    #: By default, those of the marks with a margin.
    limits: tuple[float, float] | None = None
    log: bool = False
    #: Whether only whole numbers make sense as ticks.
    whole: bool = False
    percent: bool = False
    #: On a logarithmic axis, the place at which zeros are drawn.
    zero_at: float | None = None
    #: For a y axis of named rows, numbered from 0 at the top.
    rows: Sequence[str] = ()


@dataclass
class Panel:
    title: str
    x: Axis
    y: Axis
    subtitle: str = ""
    width: int = MEDIUM
    #: Of the plotting area, or of each row if the y axis has rows.
    height: float = 150
    #: For labels that hold in this panel alone.
    own_legend: bool = False
    marks: list[Mark] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    #: Lines across the whole panel, each at a value of one axis.
    rules: list[tuple[Literal["x", "y"], float, Style]] = field(default_factory=list)

    def draw(self, x: Any, y: Any, style: Style) -> None:
        """One line, area or set of points; or several of equal length, a row each."""
        xs, ys = np.broadcast_arrays(*(np.array(v, np.float64, ndmin=2) for v in (x, y)))
        if xs.size:
            self.marks.append(Mark(xs, ys, style))

    def spans(self, rows: Any, low: Any, high: Any, style: Style) -> None:
        """A level line in each row."""
        self.draw(np.array([low, high], np.float64).T, np.array(rows)[:, None], style)

    def bar(self, row: float, low: float, high: float, style: Style, height: float = 0.6) -> None:
        top, bottom = row - height / 2, row + height / 2
        self.draw([low, high, high, low], [top, top, bottom, bottom], style._replace(filled=True))

    def band(self, x: Sequence[float], ends: Sequence[tuple[float, float]], colour: str) -> None:
        outline = [low for low, _ in ends] + [high for _, high in reversed(ends)]
        self.draw([*x, *reversed(x)], outline, Style(colour, filled=True, opacity=0.15))

    def rule(self, axis: Literal["x", "y"], at: float, label: str = "", colour: str = GREY) -> None:
        self.rules.append((axis, at, Style(colour, label, 1, dashed=True)))

    def legend(self) -> list[Style]:
        styles = [mark.style for mark in self.marks] + [style for *_, style in self.rules]
        return list({style.label: style for style in styles if style.label}.values())


class Plot(NamedTuple):
    title: str
    caption: str
    #: Called only when the figure is drawn, since it may have to fetch the dataset.
    panels: Callable[[], list[Panel]]


def shared_legend(panels: Sequence[Panel]) -> list[Style]:
    styles = (style for panel in panels if not panel.own_legend for style in panel.legend())
    return list({style.label: style for style in styles}.values())
