"""Columns that name samples rather than measure them."""

import re

import numpy as np

_SUBJECT = (
    "sample|subject|subj|patient|participant|individual|person|specimen|donor|animal|mouse|"
    "record|row|obs|observation"
)
# Names that say "identifier" outright. They spare genes such as ID1, BID and NO.
_NAMES_SAMPLES = re.compile(
    rf"(({_SUBJECT})s?[ ._-]*(ids?|name|no\.?|nr\.?|num|number|#|(bar ?)?code)?|"
    r"id|fid|iid|eid|mrn|barcode|row[ ._]?names|unnamed: \d+|__index_level_\d+__|\.\.\.1|#)",
    re.IGNORECASE,
)
_ENDS_IN_ID = re.compile(r".*([ ._-][Ii][Dd]|[a-z]I[Dd])")
# Below this many samples, one of thousands of counts could run 1, 2, 3... by chance.
_SURE_RUN = 12
_SHORTEST_RUN = 5
_NARROW_TABLE = 100


def named_as_identifiers(names: list[str]) -> list[int]:
    return [
        at
        for at, name in enumerate(names)
        if _NAMES_SAMPLES.fullmatch(name) or _ENDS_IN_ID.fullmatch(name)
    ]


def name_fits(name: str, n_distinct: int, n_filled: int) -> bool:
    """Whether a column named like an identifier varies enough to be one, unlike `site_id`."""
    least_share = 0.1 if _NAMES_SAMPLES.fullmatch(name) else 0.6
    return n_distinct > 2 and n_distinct > least_share * n_filled


def text_identifies(n_distinct: int, n_filled: int, n_samples: int) -> bool:
    """Different in every row, or nearly: a sample that was run twice changes nothing."""
    return n_distinct > 2 and n_distinct >= 0.9 * n_filled and 2 * n_filled > n_samples


def running_numbers(block: np.ndarray, columns: np.ndarray, n_columns: int) -> np.ndarray:
    """Which rows of `block` count the samples off, up or down, perhaps with some gaps."""
    n_samples = block.shape[1]
    if n_samples < _SHORTEST_RUN:
        return np.zeros(0, np.int64)
    opening = np.diff(block[:, :_SURE_RUN], axis=1)
    suspects = np.flatnonzero((opening >= 1).all(axis=1) | (opening <= -1).all(axis=1))
    if n_samples < _SURE_RUN and n_columns > _NARROW_TABLE:
        suspects = suspects[columns[suspects] == 0]
    cells = block[suspects]
    steps = np.diff(cells, axis=1) * np.sign(opening[suspects, :1])
    unbroken = (steps == 1).mean(axis=1) >= (0.5 if n_samples >= _SURE_RUN else 1)
    return suspects[unbroken & (steps >= 1).all(axis=1) & (cells == np.floor(cells)).all(axis=1)]
