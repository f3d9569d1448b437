"""Columns that name samples rather than measure them."""

import re

import numpy as np

_SUBJECT = (
    "sample|subject|subj|patient|participant|individual|person|specimen|donor|animal|mouse|"
    "record|row|obs|observation"
)
# Names that say "identifier" outright. They spare genes such as ID1, BID and NO.
_NAMES_SAMPLES = re.compile(
    rf"(({_SUBJECT})s?[ ._-]*(ids?|identifi(er|cation)|name|no\.?|nr\.?|num|number|#|"
    rf"(bar ?)?code)?|"
    r"id|fid|iid|eid|mrn|barcode|row[ ._]?names|unnamed: \d+|__index_level_\d+__|\.\.\.1|#)",
    re.IGNORECASE,
)
_ENDS_IN_ID = re.compile(r".*([ ._-][Ii][Dd]|[a-z]I[Dd])")
_NAMES_DATES = re.compile(r"(?<![A-Za-z])([Dd]at(e|um)|DAT(E|UM))(?![a-z])|[a-z]Date(?![a-z])")
# Below this many samples, only an unbroken 1, 2, 3... is more than chance.
_SURE_RUN = 12
_SHORTEST_RUN = 5
_NARROW_TABLE = 100
_GLANCE = 12
_EDGE = 5
_SURE_RUN_AMID_MANY = 30

DATES = "dates"
RUNNING = "a running number"
SHUFFLED = "a running number, in another order"
#: Either an identifier or a measurement that the file was sorted by.
SORTED = "whole numbers in order"


def named_as_identifiers(names: list[str]) -> list[int]:
    return [
        at
        for at, name in enumerate(names)
        if _NAMES_SAMPLES.fullmatch(name) or _ENDS_IN_ID.fullmatch(name)
    ]


def named_as_dates(names: list[str]) -> list[int]:
    return [at for at, name in enumerate(names) if _NAMES_DATES.search(name)]


def are_day_numbers(numbers: np.ndarray) -> bool:
    """As a spreadsheet counts the days from 1927 to 2091, or as in 20210314."""
    serial = (numbers >= 10_000) & (numbers < 70_000)
    compact = (numbers >= 1900_00_00) & (numbers < 2100_00_00)
    return bool(len(numbers) and (serial.all() or compact.all()))


def name_fits(name: str, n_distinct: int, n_filled: int, whole: bool) -> bool:
    """Whether a column named like an identifier can be one, unlike a `site_id` or a `specimen`."""
    if not _NAMES_SAMPLES.fullmatch(name):
        return whole and n_distinct > max(2, 0.75 * n_filled)
    # FID, with decimals, is a detector's signal.
    return (whole or len(name) != 3) and n_distinct > min(5, max(2, 0.4 * n_filled))


def text_identifies(n_distinct: int, n_filled: int, n_samples: int) -> bool:
    """Different in every row, or nearly: a sample that was run twice changes nothing."""
    return n_distinct > 2 and n_distinct >= 0.9 * n_filled and 2 * n_filled > n_samples


def counting_columns(block: np.ndarray, columns: np.ndarray, n_columns: int) -> dict[int, str]:
    """Which of `columns`, the rows of `block`, are whole numbers that count the samples off."""
    n_samples = block.shape[1]
    if n_samples < _SHORTEST_RUN:
        return {}
    # A glance at the first cells clears nearly every column.
    opening = block[:, :_GLANCE]
    steps = np.diff(opening, axis=1)
    suspect = (np.abs(np.sign(steps).sum(axis=1)) >= steps.shape[1] - 4) | (
        (np.ptp(opening, axis=1) < n_samples) & (steps != 0).all(axis=1)
    )
    suspect &= (opening == np.floor(opening)).all(axis=1)
    # Among many features, some count up by chance or with time; identifiers keep to the edges.
    amid_many = (n_columns > _NARROW_TABLE) & (columns >= _EDGE) & (columns < n_columns - _EDGE)
    if n_samples < _SURE_RUN_AMID_MANY:
        suspect &= ~amid_many
    cells, columns, amid_many = block[suspect], columns[suspect], amid_many[suspect]
    steps = np.diff(cells, axis=1)
    steps *= np.sign(np.sign(steps).sum(axis=1, keepdims=True))
    by_one = (steps == 1).mean(axis=1)
    rising = (steps > 0).all(axis=1) & (n_samples >= _SURE_RUN)
    spanning = (np.ptp(cells, axis=1) == n_samples - 1) & (n_samples >= _SURE_RUN)
    found = {}
    for at in np.flatnonzero((by_one >= 0.8) | rising | spanning):
        n_distinct = len(np.unique(cells[at]))
        if (cells[at] != np.floor(cells[at])).any() or n_distinct < 0.9 * n_samples:
            continue
        even = by_one[at] >= (0.8 if n_samples >= _SURE_RUN else 1)
        if even or (rising[at] and (by_one[at] >= 0.3 or np.ptp(steps[at]) == 0)):
            found[int(columns[at])] = RUNNING
        elif rising[at] and not amid_many[at]:
            found[int(columns[at])] = SORTED
        elif spanning[at] and n_distinct == n_samples:
            found[int(columns[at])] = SHUFFLED
    return found
