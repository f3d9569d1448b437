"""How measures, indices, sources, names and numbers are written for a reader."""

import re
from collections.abc import Sequence
from typing import Any

from vimstab.forest import MEASURES
from vimstab.wording import joined

UNDEFINED = "–"

_TERMS = {
    "auc": "AUC",
    "r_squared": "R²",
    "mard": "MARD",
    "candidates": "Candidate drawing",
    "mtry": "mtry",
    "oob_accuracy": "Out-of-bag accuracy",
}
#: What differs between the two rankings compared.
_SOURCES = {
    "intrinsic": "between runs on the same data",
    "data": "between subsets of the samples",
    "reference": "between a subsample and all samples",
    "null": "between shuffles of the labels",
    "ntree": "between forest sizes",
    "mtry": "between values of mtry",
}
_SHORT_SOURCES = {
    "intrinsic": "runs",
    "data": "subsets",
    "reference": "subset and all",
    "null": "shuffles",
    "ntree": "forest sizes",
}
# Control characters, which XML forbids and terminals obey, and those that reorder other text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def term(key: str) -> str:
    """As a heading has it."""
    if key in _TERMS:
        return _TERMS[key]
    name = measure_name(key)
    return name[:1].upper() + name[1:]


def measure_name(key: str) -> str:
    """As the middle of a sentence has it."""
    return MEASURES[key].name if key in MEASURES else key.replace("_", " ")


def source_phrase(source: str) -> str:
    return _SOURCES.get(source, source.replace("_", " "))


def source_name(source: str) -> str:
    return _SHORT_SOURCES.get(source, source)


def finding_phrase(finding: str | None) -> str:
    return "no finding" if finding == "none" else (finding or "").replace("_", " ")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def shorten(name: str, longest: int) -> str:
    """Cut from the middle, since long names often differ only at their ends."""
    if len(name) > longest:
        tail = longest * 2 // 5
        name = f"{name[: longest - tail - 1]}…{name[-tail:]}"
    return printable(name)


def number(value: float | None) -> str:
    """Three significant figures, or a whole number."""
    if value is None or value != value:
        return UNDEFINED
    whole = abs(value) < 1e15 and (abs(value) >= 100 or value == round(value))
    return _signed(f"{value + 0:,.0f}" if whole else f"{value:#.3g}")


def p_value(value: float | None) -> str:
    if value is None:
        return UNDEFINED
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def p_phrase(value: float | None) -> str:
    text = p_value(value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def rank(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:,.1f}".removesuffix(".0")


def index_value(value: float | None, places: int = 2) -> str:
    return UNDEFINED if value is None else _signed(f"{value:z.{places}f}")


def percent(share: float | None) -> str:
    """Never rounds to 100% what is short of it."""
    if share is None:
        return UNDEFINED
    return "99%" if 0.99 < share < 1 - 1e-9 else _signed(f"{share:z.0%}")


def with_interval(mean: float | None, ci: Sequence[float] | None) -> str:
    if mean is None or ci is None:
        return index_value(mean)
    return f"{index_value(mean)} ({index_value(ci[0])} to {index_value(ci[1])})"


def setting_phrase(setting: dict[str, Any]) -> str:
    return ", ".join(
        f"{cell(value)} trees" if name == "ntree" else f"{name} = {cell(value)}"
        for name, value in setting.items()
    )


def cell(value: Any) -> str:
    """Any JSON value, briefly."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float | None):
        return number(value)
    if isinstance(value, dict):
        return setting_phrase(value) or UNDEFINED
    if isinstance(value, list):
        return joined([cell(item) for item in value], 12) or UNDEFINED
    return repr(value) if value.isspace() else shorten(value, 200)


def _signed(digits: str) -> str:
    return digits.replace("-", "−")
