"""A column's texts as a Covariate: numbers, days or levels."""

import re

import numpy as np

from vimstab.datasets.design import Covariate, Role
from vimstab.datasets.reading.columns.cell_text import (
    DATE,
    MISSING,
    Markers,
    folded,
    however_typed,
    number_text,
)
from vimstab.datasets.reading.columns.dates import as_days
from vimstab.datasets.reading.columns.design_names import meanings_of
from vimstab.datasets.reading.columns.identifiers import are_day_numbers, named_as_dates
from vimstab.datasets.reading.columns.numbers import NumberStyle, parse_column

_UNKNOWN = {"unknown", "notavailable", "notreported", "notcollected", "missing", "na", "--", "-"}
_QUANTITY = re.compile(r"[<>≤≥~]?=? ?(\d+(?:[.,]\d+)?) ?\+? ?(\D{0,12}2?)")
_COMPACT_DATES = 1900_00_00


def read_covariate(
    name: str,
    role: Role,
    texts: list[str],
    style: NumberStyle,
    missing: Markers,
    categorical: bool = False,
) -> Covariate:
    """Levels come in order of first appearance, so that respelling them changes no draw."""
    distinct = [text for text in dict.fromkeys(texts) if not _is_absent(text, missing)]
    meaning = meanings_of([name]).get(0)
    numbers: np.ndarray | None = parse_column(distinct, style)
    assert numbers is not None
    is_numeric = not np.isnan(numbers).any()
    keys = list(map(number_text, numbers.tolist())) if is_numeric else distinct
    if are_dates(name, distinct, numbers):
        if not is_numeric or numbers.min() >= _COMPACT_DATES:
            numbers = as_days(keys)
        if numbers is None:
            keys = [re.sub(r"[ T]\d\d?:.*", "", key) for key in keys]
        categorical |= 4 * len(distinct) <= len(texts)  # then each day is a batch
    elif meaning and meaning.numbers_are == "codes":
        categorical |= not is_numeric or 2 * len(set(keys)) <= len(texts)
    elif not is_numeric:
        numbers = _quantities(distinct, numbers, is_expected=meaning is not None)
    if not categorical and numbers is not None:
        value_of = dict(zip(distinct, numbers.tolist(), strict=True))
        return Covariate(name, role, np.array([value_of.get(text, np.nan) for text in texts]))
    # Batch "a" may not be batch "A", but "male" is "Male".
    same = [however_typed(key) if len(key) > 2 or role == "demographic" else key for key in keys]
    levels: dict[str, tuple[int, str]] = {}
    for key, spelling in zip(same, keys, strict=True):
        levels.setdefault(key, (len(levels), spelling))
    code_of = {text: levels[key][0] for text, key in zip(distinct, same, strict=True)}
    codes = np.array([code_of.get(text, np.nan) for text in texts], float)
    return Covariate(name, role, codes, tuple(spelling for _, spelling in levels.values()))


def are_dates(name: str, distinct: list[str], numbers: np.ndarray) -> bool:
    if np.isnan(numbers).any():
        return all(map(DATE.fullmatch, distinct))
    return bool(named_as_dates([name])) and are_day_numbers(numbers)


def _is_absent(text: str, missing: Markers) -> bool:
    return text in MISSING or folded(text).strip("[]") in _UNKNOWN or missing.match_code(text)


def _quantities(texts: list[str], numbers: np.ndarray, is_expected: bool) -> np.ndarray | None:
    """Ages such as "45 years" or "90+", and numbers with a stray word. None for levels."""
    matches = {at: m for at, text in enumerate(texts) if (m := _QUANTITY.fullmatch(text))}
    units = {match[2].lower().rstrip("s") for match in matches.values()} - {""}
    if len(units) <= 1 and (is_expected or not units):
        for at, match in matches.items():
            numbers[at] = float(match[1].replace(",", "."))
    n_read = int((~np.isnan(numbers)).sum())
    return numbers if n_read > max(5, 0.7 * len(texts)) else None
