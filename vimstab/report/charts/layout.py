"""Panels as shapes in pixels, with y running downwards."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vimstab.report.charts import text
from vimstab.report.charts.model import GREY, INK, PALE, WHITE, Anchor, Panel, Style, shared_legend
from vimstab.report.charts.scales import Scale
from vimstab.report.charts.text import SIZE

PAGE_WIDTH = 912
_GAP = 16
_LINE = 16
_TITLE_SIZE = 13
_QUIET, _STRIPE = "#5a6573", "#f4f6f9"
_SWATCH = 20
_CORNERS = {
    "square": [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    "triangle": [(0, -1.2), (1.15, 0.9), (-1.15, 0.9)],
    "down": [(0, 1.2), (1.15, -0.9), (-1.15, -0.9)],
    "diamond": [(0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)],
}
_STROKES = {"cross": [[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]], "tick": [[(0, -1), (0, 1)]]}


class Paths(NamedTuple):
    #: Path × point × (x, y).
    points: np.ndarray
    stroke: str | None = None
    width: float = 0
    fill: str | None = None
    opacity: float = 1
    dashed: bool = False


class Circles(NamedTuple):
    #: Circle × (x, y).
    centres: np.ndarray
    radius: float
    fill: str
    stroke: str | None
    opacity: float


class Text(NamedTuple):
    x: float
    #: Of the middle of a capital letter.
    y: float
    text: str
    anchor: Anchor = "start"
    colour: str = INK
    size: float = SIZE
    bold: bool = False


Shape = Paths | Circles | Text


class Picture(NamedTuple):
    width: float
    height: float
    shapes: list[Shape]


class Sheet(NamedTuple):
    """Pictures in one image, each with the place of its top left corner."""

    width: float
    height: float
    placed: list[tuple[float, float, Picture]]


def picture(panel: Panel) -> Picture:
    x = Scale(panel.x, _values(panel, "x"))
    y = Scale(panel.y, _values(panel, "y"))
    shapes, top = _head(panel)
    height = panel.height * (len(panel.y.rows) or 1)
    y_ticks = y.ticks(6)
    names = [text.fit(name, 0.5 * panel.width) for name in panel.y.rows]
    y_labels = y_ticks or dict(enumerate(names))
    left, right, bottom = text.widest(list(y_labels.values())) + 8, panel.width - 10, top + height

    def place(xs: np.ndarray | float, ys: np.ndarray | float) -> np.ndarray:
        across, down = left + x.share(xs) * (right - left), bottom - y.share(ys) * height
        return np.stack(np.broadcast_arrays(across, down), axis=-1)

    for number, (value, label) in enumerate(y_labels.items()):
        level = float(bottom - y.share(value) * height)
        line = np.array([[(left, level), (right, level)]])
        if not names:
            shapes.append(Paths(line, PALE, 0.8))
        elif number % 2 == 0:
            shapes.append(Paths(line, _STRIPE, panel.height))
        shapes.append(Text(left - 6, level, label, "end"))
    shapes.append(Paths(np.array([[(left, bottom), (right, bottom)]]), GREY, 1))
    for value, label in _x_ticks(x, right - left).items():
        at, half = float(left + x.share(value) * (right - left)), text.width(label) / 2
        shapes.append(Paths(np.array([[(at, bottom), (at, bottom + 4)]]), GREY, 1))
        shapes.append(Text(min(max(at, half), panel.width - half), bottom + 13, label, "middle"))
    title = text.fit(panel.x.title, panel.width)
    middle = min((left + right) / 2, panel.width - text.width(title) / 2)
    shapes.append(Text(middle, bottom + 29, title, "middle", _QUIET))
    for axis, value, style in panel.rules:
        at, level = place(value, value)
        ends = [(at, top), (at, bottom)] if axis == "x" else [(left, level), (right, level)]
        shapes += _styled(np.array([ends]), style)
    for mark in panel.marks:
        shapes += _styled(place(mark.x, mark.y), mark.style)
    for note in panel.notes:
        at, level = place(note.x, note.y)
        shapes.append(Text(at, level, note.text, note.anchor, note.colour))
    return Picture(panel.width, bottom + 38, shapes)


def _values(panel: Panel, axis: str) -> np.ndarray:
    marked = [(mark.x if axis == "x" else mark.y).ravel() for mark in panel.marks]
    return np.concatenate([*marked, [value for its, value, _ in panel.rules if its == axis]])


def _x_ticks(scale: Scale, length: float) -> dict[float, str]:
    """As many as leave room between their labels."""
    for most in range(7, 1, -1):
        ticks = scale.ticks(most)
        room = np.diff(scale.share(np.array(list(ticks)))).min(initial=1) * length
        if room >= text.widest(list(ticks.values())) + 8:
            break
    return ticks


def _head(panel: Panel) -> tuple[list[Shape], float]:
    """The lines above the plotting area, and where they end."""
    shapes: list[Shape] = []
    top = 0.0
    if panel.title:
        title = text.fit(panel.title, panel.width, _TITLE_SIZE, bold=True)
        shapes.append(Text(0, 9, title, size=_TITLE_SIZE, bold=True))
        top += _LINE + 2
    if panel.subtitle:
        shapes.append(Text(0, top + 8, text.fit(panel.subtitle, panel.width), colour=_QUIET))
        top += _LINE
    if panel.own_legend:
        key = legend(panel.legend(), panel.width, top)
        shapes += key.shapes
        top = key.height
    if panel.y.title:
        shapes.append(Text(0, top + 8, text.fit(panel.y.title, panel.width), colour=_QUIET))
        top += _LINE
    return shapes, top + (4 if panel.y.rows else 8)


def _styled(points: np.ndarray, style: Style) -> Iterator[Shape]:
    known = np.isfinite(points).all(axis=-1)
    # A lone line skips its undefined points; of several, those that have one are left out.
    lines = points[known][None] if len(points) == 1 else points[known.all(axis=1)]
    if lines.size and style.filled:
        yield Paths(lines, fill=style.colour, opacity=style.opacity)
    elif lines.size and style.width:
        yield Paths(lines, style.colour, style.width, None, style.opacity, style.dashed)
    if style.marker and known.any():
        yield _markers(points[known], style)


def _markers(centres: np.ndarray, style: Style) -> Shape:
    fill, stroke = (WHITE, style.colour) if style.hollow else (style.colour, None)
    if style.marker in _CORNERS:
        corners = centres[:, None] + style.radius * np.array(_CORNERS[style.marker])
        return Paths(corners, stroke, 1.2, fill, style.opacity)
    if style.marker in _STROKES:
        strokes = centres[:, None, None] + style.radius * np.array(_STROKES[style.marker])
        return Paths(strokes.reshape(-1, 2, 2), style.colour, 1.8, opacity=style.opacity)
    return Circles(centres, style.radius, fill, stroke, style.opacity)


def legend(styles: Sequence[Style], room: float, top: float = 0) -> Picture:
    """Entries side by side, in as many lines as they need."""
    shapes: list[Shape] = []
    left, widest, level = 0.0, 0.0, top + _LINE / 2
    for style in styles:
        label = text.fit(style.label, room - _SWATCH - 4)
        length = _SWATCH + 4 + text.width(label)
        if left and left + length > room:
            left, level = 0, level + _LINE
        line = np.array([[(left + 1, level), (left + _SWATCH - 1, level)]])
        if style.width or style.filled:
            thickness = 10 if style.filled else style.width
            shapes.append(Paths(line, style.colour, thickness, None, style.opacity, style.dashed))
        if style.marker:
            shapes.append(_markers(line.mean(axis=1), style))
        shapes.append(Text(left + _SWATCH + 4, level, label))
        widest, left = max(widest, left + length), left + length + 12
    return Picture(widest, level + _LINE / 2 if styles else top, shapes)


def sheet(panels: Sequence[Panel], pictures: Sequence[Picture]) -> Sheet:
    """The panels' legend, and under it their pictures in rows."""
    room = min(sum(one.width + _GAP for one in pictures) - _GAP, PAGE_WIDTH)
    margin = _GAP / 2
    key = legend(shared_legend(panels), room)
    placed = [(margin, margin, key)]
    left, top = 0.0, key.height + margin if key.shapes else 0
    bottom = top
    for one in pictures:
        if left + one.width > room:
            left, top = 0, bottom + _GAP
        placed.append((margin + left, margin + top, one))
        left, bottom = left + one.width + _GAP, max(bottom, top + one.height)
    return Sheet(room + _GAP, bottom + _GAP, placed)
