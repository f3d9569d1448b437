"""Cell texts to numbers, by one parser whatever the format."""

from typing import NamedTuple

import numpy as np
import polars as pl

from vimstab.datasets.reading.columns.cell_text import tidy
from vimstab.datasets.reading.columns.cells import Vocabulary, box
from vimstab.errors import InputError
from vimstab.wording import quoted

_MARKS = {"point": (".", ","), "comma": (",", ".")}
_LEAD = "^[-+−]?[1-9][0-9]{0,2}"


class NumberStyle(NamedTuple):
    decimal: str = "point"
    #: Whether the other mark is known to group thousands, which settles what 1,234 means.
    grouped: bool = False
    #: Whether to expect spaces around numbers. They are read either way, but this way faster.
    padded: bool = False
    #: Whether the caller named the decimal mark.
    given: bool = False


def infer_style(sample: pl.Series, decimal: str | None, separator: str | None) -> NumberStyle:
    cells = sample.str.strip_chars()
    style = (
        NumberStyle(decimal, grouped=True, given=True)
        if decimal
        else _infer_marks(cells, separator)
    )
    return style._replace(padded=bool((cells != sample).any()))


def _infer_marks(cells: pl.Series, separator: str | None) -> NumberStyle:
    """Judge by the cells that can be read in only one way."""
    if separator != ";" and not cells.str.contains(",", literal=True).any():
        return NumberStyle()
    cells = cells.str.replace_all("[ \u00a0\u202f'%]", "")
    unclear, plain, grouped = {}, {}, {}
    for name, (mark, other) in _MARKS.items():
        is_unclear = cells.str.contains(f"{_LEAD}[{mark}][0-9]{{3}}$")
        is_decimal = cells.str.contains(f"^[-+−]?[0-9]*[{mark}][0-9]+([eE][-+]?[0-9]+)?$")
        thousands = f"[{other}][0-9]{{3}}"
        unclear[name] = cells.filter(is_unclear)
        plain[name] = int((is_decimal & ~is_unclear).sum())
        grouped[name] = int(
            cells.str.contains(f"{_LEAD}({thousands})+([{mark}][0-9]+|{thousands})$").sum()
        )
    point, comma = (plain[name] + grouped[name] for name in ("point", "comma"))
    if point or comma:
        name, other = ("comma", "point") if comma > point else ("point", "comma")
        return NumberStyle(name, grouped[name] > 0 and not plain[other])
    if separator == ";":
        # Semicolons hint at a locale where 1.234 is a thousand; so does 987 beside it.
        has_hundreds = cells.str.contains("^-?[1-9][0-9]{2}$").any()
        if len(unclear["point"]) and has_hundreds:
            raise InputError(
                f"It is unclear whether the point in {quoted(unclear['point'][0])} marks decimals "
                "or thousands. Set `decimal` to point or comma.",
                "decimal",
            )
        if unclear["comma"].n_unique() >= 20 and not has_hundreds and not len(unclear["point"]):
            return NumberStyle("comma")
    return NumberStyle()


def parse_cells(texts: pl.Series, style: NumberStyle, vocabulary: Vocabulary) -> np.ndarray:
    """Float64 for each text, with whatever is not a finite number boxed as a word."""
    numbers = _cast(texts, style)
    failed = np.flatnonzero(~np.isfinite(numbers))
    if len(failed):
        others = texts.gather(failed).fill_null("")
        distinct = others.unique(maintain_order=True)
        values = _cast(_respelt(distinct, style), style)
        is_word = ~np.isfinite(values)
        values[is_word] = box(vocabulary.ids(map(tidy, distinct.filter(is_word).to_list())))
        numbers[failed] = values[others.cast(pl.Enum(distinct)).to_physical().to_numpy()]
    return numbers


def parse_numbers(texts: list[str], style: NumberStyle) -> np.ndarray:
    """NaN for each text that is not a finite number."""
    return parse_cells(pl.Series(texts, dtype=pl.String), style, Vocabulary())


def parse_column(texts: list[str], style: NumberStyle) -> np.ndarray:
    """A sample sheet, or the only column with decimals, may write numbers its own way."""
    numbers = parse_numbers(texts, style)
    if not np.isnan(numbers).any():
        return numbers
    own_style = infer_style(pl.Series(texts[:10_000]), style.decimal if style.given else None, None)
    return min(numbers, parse_numbers(texts, own_style), key=lambda n: np.isnan(n).sum())


def _cast(texts: pl.Series, style: NumberStyle) -> np.ndarray:
    if style.padded:
        texts = texts.str.strip_chars()
    if style.decimal == "comma":
        texts = texts.str.replace_many([",", "."], [".", ","])
    return texts.cast(pl.Float64, strict=False).to_numpy(writable=True)


def _respelt(texts: pl.Series, style: NumberStyle) -> pl.Series:
    """Undo padding, typographic digits and signs, thousands marks and per cent signs."""
    mark, other = _MARKS[style.decimal]
    gap = f"[ '’{other if style.grouped else ''}]"
    # NFKC would also turn a footnote's superscript into a digit.
    texts = texts.str.replace_all(r"\p{No}", "^").str.normalize("NFKC").str.strip_chars()
    texts = texts.str.replace_all("[−–]", "-").str.replace(" ?%$", "e-2")
    is_grouped = texts.str.contains(f"{_LEAD}({gap}[0-9]{{3}})+([{mark}][0-9]*)?$")
    return texts.str.replace_all(gap, "").zip_with(is_grouped, texts)
