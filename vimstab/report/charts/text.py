"""The room that a label takes."""

import unicodedata
from collections.abc import Sequence
from functools import cache

from font_source_sans_pro import font_files_ttf
from PIL import ImageFont

from vimstab.report.display import shorten

SIZE = 11.5
# An SVG is set in the reader's Helvetica or Arial, which are this much wider than our font.
_WIDER = 1.13
_MEASURED_AT = 100


@cache
def font(size: float, bold: bool = False) -> ImageFont.FreeTypeFont:
    path = font_files_ttf["SourceSansProBold" if bold else "SourceSansPro"]
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def width(text: str, size: float = SIZE, bold: bool = False) -> float:
    """In pixels. Our font lacks East Asian characters, which are as wide as they are high."""
    ours = "".join(c for c in text if unicodedata.east_asian_width(c) not in "WF")
    ems = font(_MEASURED_AT, bold).getlength(ours) / _MEASURED_AT * _WIDER
    return size * (ems + len(text) - len(ours))


def fit(text: str, room: float, size: float = SIZE, bold: bool = False) -> str:
    longest = min(len(text), 120)
    while longest > 5 and (taken := width(shorten(text, longest), size, bold)) > room:
        longest = max(min(longest - 1, int(longest * room / taken) + 1), 5)
    return shorten(text, longest)


def widest(texts: Sequence[str]) -> float:
    return max(map(width, texts), default=0)
