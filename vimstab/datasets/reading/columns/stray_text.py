"""Text where a number belongs."""

import re

from vimstab.datasets.reading.columns.cell_text import (
    ANY_NUMBER,
    BELOW_DETECTION,
    FAILED_MEASUREMENT,
)
from vimstab.errors import InputError
from vimstab.wording import listed, quoted

_DRESSED_NUMBER = re.compile(
    r"(?P<before>[<>≤≥~$€£(]?) ?[-+−]?(?P<number>\d+([.,]\d{3})*([.,]\d+)?)"
    r"(?P<after> ?[^\d.,]{0,12}\d?)"
)
_MOST_DOSES = 10
_MOST_NAMED = 30


def looks_measured(words: list[str]) -> bool:
    """Whether a column's words are spoilt measurements (12.5 mg, 1,234, <LOD), not levels."""
    if not words:
        return False
    matches = []
    for word in words:
        if not FAILED_MEASUREMENT.fullmatch(word):
            match = _DRESSED_NUMBER.fullmatch(word)
            if not match:
                return False
            matches.append(match)
    if all(match["before"] == "<" for match in matches):
        return len(words) == 1 or len(matches) < len(words) or "." in "".join(words)
    if any(not match["before"] + match["after"] for match in matches):
        return True
    # A few doses or time points (5 mg, 24 h) are levels; wells and tags (7B, 12_T) are names.
    units = {match["after"].strip(" )-") for match in matches}
    spaced = all(match["before"] or match["after"].startswith(" ") for match in matches)
    fractional = any(not match["number"].isdigit() for match in matches)
    return len(words) > _MOST_DOSES and len(units) <= 3 and (spaced or fractional)


def other_strays(words: list[str]) -> str:
    others = listed(words[1:], _MOST_NAMED)
    return f"Other text among numbers: {others}. " if others else ""


def stray_text_error(word: str, place: str, feature: str, words: list[str]) -> InputError:
    """`word` is the first of `words`, all of which stand among numbers."""
    cell = f"{quoted(word)} at {place}"
    if ANY_NUMBER.fullmatch(word) and re.search("[.,]", word):
        return InputError(
            f"The meaning of {cell} is unclear: its mark could stand for decimals or thousands, "
            "or differs from the rest of the file. Set `decimal` to point or comma, correct the "
            "cell, or list it in `missing_values`.",
            "decimal",
        )
    below = (
        "If it means below the detection limit, list it in `below_limit`. "
        if any(map(BELOW_DETECTION.fullmatch, words))
        else ""
    )
    return InputError(
        f"The text {cell} is not a finite number, in a feature that otherwise looks numeric. "
        f"{other_strays(words)}{below}If it means missing, list it in `missing_values`. If "
        f"{quoted(feature)} is not a "
        "measurement, list it in `categorical` or `ignore`.",
        "below_limit" if below else "missing_values",
        words,
    )
