"""A table whose cells are already text."""

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Column(NamedTuple):
    heading: str
    cells: list[str]
    #: "name" is users' text, "whole" never wraps, and a "tag" is a finding.
    style: Literal["number", "name", "words", "whole", "tag"] = "number"


class TextTable(NamedTuple):
    title: str
    columns: list[Column]
    note: str = ""
    #: Headings across the table, by the row that each stands above.
    groups: Mapping[int, str] = {}


def cut(shown: int, total: int, file: str) -> str:
    return f"The first {shown} of {total:,}; {file} has them all." if shown < total else ""
