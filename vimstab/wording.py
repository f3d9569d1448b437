"""Users' own text inside messages, kept short."""

from collections.abc import Iterable
from itertools import islice

_LONGEST = 60


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST else text[:_LONGEST] + "…")


def first_few(texts: Iterable[str], most: int = 10, separator: str = ", ") -> str:
    """As in "a, b and 3 more"."""
    remaining = iter(texts)
    shown = separator.join(islice(remaining, most))
    more = sum(1 for _ in remaining)
    return f"{shown} and {more:,} more" if more else shown


def listed(texts: Iterable[str], most: int = 10) -> str:
    return first_few(map(quoted, texts), most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
