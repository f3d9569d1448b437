"""Shapes as SVG. Text stays text, in the reader's own fonts."""

from html import escape

from vimstab.report.charts.layout import Circles, Paths, Picture, Shape, Sheet
from vimstab.report.charts.model import SMALL
from vimstab.report.display import printable


def inline(picture: Picture, description: str = "") -> str:
    """An element of a page."""
    named = f' role="img" aria-label="{escape(printable(description))}"' if description else ""
    if description and picture.width <= SMALL:
        named += ' class="small"'
    return f"<svg{named} {_size(picture.width, picture.height)}>{_shapes(picture)}</svg>"


def file(sheet: Sheet) -> bytes:
    groups = "".join(
        f'<g transform="translate({left:g} {top:g})">{_shapes(picture)}</g>'
        for left, top, picture in sheet.placed
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {_size(sheet.width, sheet.height)}>'
        f'<rect width="100%" height="100%" fill="#fff"/>{groups}</svg>\n'
    ).encode()


def _size(width: float, height: float) -> str:
    return (
        f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}" '
        'font-family="Helvetica, Arial, sans-serif"'
    )


def _shapes(picture: Picture) -> str:
    return "".join(map(_shape, picture.shapes))


def _shape(shape: Shape) -> str:
    if isinstance(shape, Paths):
        ending = "Z" if shape.fill else ""
        outline = "".join(
            "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in path) + ending
            for path in shape.points.tolist()
        )
        paint = _paint(shape.fill, shape.stroke, shape.width, shape.opacity)
        dashes = ' stroke-dasharray="4 3"' if shape.dashed else ""
        return f'<path d="{outline}" {paint}{dashes}/>'
    if isinstance(shape, Circles):
        circles = "".join(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{shape.radius:g}"/>'
            for x, y in shape.centres.tolist()
        )
        return f"<g {_paint(shape.fill, shape.stroke, 1.2, shape.opacity)}>{circles}</g>"
    weight = ' font-weight="bold"' if shape.bold else ""
    return (
        f'<text x="{shape.x:.1f}" y="{shape.y + 0.35 * shape.size:.1f}" fill="{shape.colour}" '
        f'font-size="{shape.size:g}" text-anchor="{shape.anchor}"{weight}>'
        f"{escape(printable(shape.text))}</text>"
    )


def _paint(fill: str | None, stroke: str | None, width: float, opacity: float) -> str:
    paint = f'fill="{fill or "none"}"'
    if stroke:
        paint += f' stroke="{stroke}" stroke-width="{width:g}" stroke-linejoin="round"'
    if opacity < 1:
        paint += f' fill-opacity="{opacity:g}" stroke-opacity="{opacity:g}"'
    return paint
