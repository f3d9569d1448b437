"""What a cell that is not a number may mean."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

MISSING = frozenset(
    {"", "?", ".", "./.", ".|.", "NULL", "null"}
    | {"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NAN"}
    # TCGA's, in cBioPortal and the GDC.
    | {
        "[Not Available]",
        "[Not Applicable]",
        "[Not Evaluated]",
        "[Unknown]",
        "[Discrepancy]",
        "'--",
    }
)
NUMBER = re.compile(r"[-+]?(\d++\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
#: A number whatever its decimal and thousands marks.
ANY_NUMBER = re.compile(
    r"[-+−]?(\d++[.,]?\d*|[.,]\d+|\d{1,3}([.,' \u00a0\u202f]\d{3})+([.,]\d*)?)([eE][-+]?\d+)?%?"
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d\d(\d\d)?|\d\d?[- ]{_MONTH}[- ]\d\d(\d\d)?|"
    rf"{_MONTH} \d\d?,? \d{{4}})([ T]\d\d?:\d\d.{{0,20}})?",
    re.IGNORECASE,
)
BELOW_DETECTION = re.compile(
    r"[<≤].*|n\.? ?d\.?|b[dq]l|bl[dq]|b?l?lo[dq]|below .*|not detected|undetect\w+", re.IGNORECASE
)
#: What instruments and spreadsheets write where a measurement failed.
FAILED_MEASUREMENT = re.compile(
    r"[<>] ?[lu]?lo[dq]|n\.? ?d\.?|b[dq]l|[-+]?(inf|infinity|∞)|#[a-z/0]+[!?]|#+", re.IGNORECASE
)


def tidy(text: str) -> str:
    """Without the differences that nobody can see."""
    if text.isascii():
        return text.strip()
    visible = text.replace("\u00a0", " ").replace("\u200b", "").replace("\ufeff", "")
    return unicodedata.normalize("NFC", visible).strip()


def folded(text: str) -> str:
    """For comparing what a user typed with what a file holds."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", tidy(text))
    return "".join(text.casefold().split())


def however_typed(text: str) -> str:
    """For telling whether two cells say the same."""
    return folded(text).removesuffix(".")


def is_free_text(distinct: Sequence[str], n_filled: int, n_samples: int) -> bool:
    """Remarks: sentences that seldom repeat, or a few phrases in a column that is mostly empty."""
    if not distinct or 2 * len(distinct) < n_filled:
        return False
    n_words = sum(len(text.split()) for text in distinct) / len(distinct)
    return n_words >= 4 or (n_words > 1 and 2 * n_filled < n_samples)


def number_text(number: float) -> str:
    """One spelling for each number, so that 1 and 1.0 name the same class or level."""
    return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)


class Markers(NamedTuple):
    """The cell texts that a caller listed in `missing_values` or `below_limit`."""

    texts: frozenset[str] = frozenset()
    numbers: tuple[float, ...] = ()

    @classmethod
    def of(cls, entries: Iterable[str]) -> Markers:
        texts = set()
        for entry in entries:
            parts = [] if re.search(r"\d,\d", entry) else entry.split(",")
            texts |= {folded(entry), *(folded(part) for part in parts if part)}
        return cls(frozenset(texts), tuple(float(text) for text in texts if NUMBER.fullmatch(text)))

    def match(self, word: str) -> bool:
        if not self.texts:
            return False
        text = folded(word)
        return text in self.texts or (text.startswith("<") and "<" in self.texts)

    def match_code(self, word: str) -> bool:
        """That 0 means missing among the features does not make class 0 or batch 0 missing."""
        return self.match(word) and not (len(word) == 1 and word.isdigit())
