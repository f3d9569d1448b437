"""Shapes as PNG."""

import io
import math
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from vimstab.report.charts import text
from vimstab.report.charts.layout import Circles, Paths, Shape, Sheet
from vimstab.report.display import printable

_ZOOM = 2.5
_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}
_DASH, _PERIOD = 4 * _ZOOM, 7 * _ZOOM


def file(sheet: Sheet) -> bytes:
    size = math.ceil(sheet.width * _ZOOM), math.ceil(sheet.height * _ZOOM)
    image = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(image, "RGBA")
    for left, top, picture in sheet.placed:
        for shape in picture.shapes:
            _draw(pen, shape, np.array([left, top]))
    saved = io.BytesIO()
    image.save(saved, "png", compress_level=1, dpi=(96 * _ZOOM,) * 2)
    return saved.getvalue()


def _draw(pen: ImageDraw.ImageDraw, shape: Shape, corner: np.ndarray) -> None:
    if isinstance(shape, Paths):
        fill, stroke = _ink(shape.fill, shape.opacity), _ink(shape.stroke, shape.opacity)
        width = round(shape.width * _ZOOM)
        for path in (shape.points + corner) * _ZOOM:
            if fill:
                pen.polygon(path.ravel().tolist(), fill)
                path = np.concatenate([path, path[:1]])
            if stroke:
                for part in _dashes(path) if shape.dashed else [path]:
                    pen.line(part.ravel().tolist(), stroke, width, joint="curve")
    elif isinstance(shape, Circles):
        fill, stroke = _ink(shape.fill, shape.opacity), _ink(shape.stroke, shape.opacity)
        for centre in ((shape.centres + corner) * _ZOOM).tolist():
            pen.circle(centre, shape.radius * _ZOOM, fill, stroke, round(1.2 * _ZOOM))
    else:
        x, y = (corner + np.array([shape.x, shape.y + 0.35 * shape.size])) * _ZOOM
        font = text.font(round(1.08 * shape.size * _ZOOM), shape.bold)
        pen.text((x, y), printable(shape.text), shape.colour, font, _ANCHORS[shape.anchor])


def _ink(colour: str | None, opacity: float) -> str | None:
    return colour and f"{colour}{round(255 * opacity):02x}"


def _dashes(path: np.ndarray) -> Iterator[np.ndarray]:
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
    starts = np.arange(0, along[-1], _PERIOD)[:, None] + [0, _DASH]
    yield from np.stack([np.interp(starts, along, side) for side in path.T], axis=-1)
