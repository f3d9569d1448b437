"""Labels and groups, read by the same rules from files and from arrays."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vimstab.datasets.name_order import alphabetical_order
from vimstab.datasets.outcome import Task
from vimstab.datasets.reading.columns.cell_text import number_text
from vimstab.errors import InputError
from vimstab.wording import listed, quoted

MOST_NUMBERED_CLASSES = 10
_ZERO_PADDED = re.compile(r"0\d+")
# A single letter, or pairs of alleles such as Aa, A/a and AaBb.
_CASE_MAY_MATTER = re.compile(r"[a-z]|(([a-z])[/|_-]?\2[ ;]?)+")


class Labels(NamedTuple):
    y: np.ndarray
    #: Empty for regression.
    classes: tuple[str, ...]
    #: Each spelling that was merged into another.
    merged: dict[str, str]
    #: In survival: whether each time ended in the event, and the statuses that said so.
    events: np.ndarray | None = None
    event_values: tuple[str, ...] = ()


def labels_from_numbers(numbers: np.ndarray, task: Task | None) -> Labels:
    values, positions = np.unique(numbers, return_inverse=True)
    if not np.isfinite(values).all():
        raise InputError("A label is infinite. Correct it or leave that sample out.")
    if task == "classification" or (task is None and _are_classes(values, len(numbers))):
        return _classify([number_text(value) for value in values.tolist()], positions, {})
    if len(values) < 2:
        raise InputError(f"The label is {number_text(float(values[0]))} for every sample.")
    return Labels(numbers, (), {})


def labels_from_texts(
    texts: Sequence[str], numbers: np.ndarray, task: Task | None, label_case: str | None = None
) -> Labels:
    """`numbers` has each text's value, NaN where it is not a number. No label is missing."""
    is_text = np.isnan(numbers)
    if not is_text.any():
        labels = labels_from_numbers(numbers, task)
        distinct = list(dict.fromkeys(texts))
        if len(distinct) == len(labels.classes) and any(map(_ZERO_PADDED.fullmatch, distinct)):
            return _classify(distinct, first_seen_codes(texts), {})
        return labels
    measured = numbers[~is_text]
    mostly_measured = 2 * len(measured) >= len(texts) and not _are_classes(
        np.unique(measured), len(measured)
    )
    if task == "regression" or (task is None and mostly_measured):
        raise InputError(
            f"The label {quoted(texts[int(is_text.argmax())])} is not a number, as regression "
            "needs. List it in `missing_values` to leave such samples out, or set `task` to "
            "classification.",
            "missing_values",
        )
    spelt = [
        text if number != number else number_text(number)
        for text, number in zip(texts, numbers.tolist(), strict=True)
    ]
    merged = {} if label_case == "keep" else _merge_spellings(Counter(spelt), label_case)
    names = [merged.get(text, text) for text in spelt]
    return _classify(list(dict.fromkeys(names)), first_seen_codes(names), merged)


def first_seen_codes(names: Iterable[Hashable]) -> np.ndarray:
    """Codes in order of first appearance, which no renaming changes."""
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(name, len(codes)) for name in names], np.int32)


def _are_classes(values: np.ndarray, n_samples: int) -> bool:
    few = len(values) <= max(2, min(MOST_NUMBERED_CLASSES, n_samples - 1))
    return few and bool((values == np.floor(values)).all())


def _classify(names: list[str], positions: np.ndarray, merged: dict[str, str]) -> Labels:
    if len(names) < 2:
        raise InputError(
            f"Every sample is in one class, {quoted(names[0])}. At least two classes are needed."
        )
    if len(names) == len(positions) > 2:
        raise InputError(
            f"Every sample has a label of its own ({listed(names, 3)}), so there are no classes "
            "to tell apart. Is the label an identifier?"
        )
    order = alphabetical_order(names)
    return Labels(np.argsort(order)[positions], tuple(names[at] for at in order), merged)


def _merge_spellings(counts: Counter[str], label_case: str | None) -> dict[str, str]:
    """Map each class's rarer spellings to its commonest."""
    spellings = defaultdict(list)
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
        spellings[key.removesuffix(".") or key].append(text)
    merged: dict[str, str] = {}
    for key, (usual, *others) in spellings.items():
        if others and label_case is None and _CASE_MAY_MATTER.fullmatch(key):
            raise InputError(
                f"The labels {listed([usual, *others])} differ only in letter case, which may "
                "carry meaning. Set `label_case` to merge (one class) or keep (separate classes).",
                "label_case",
            )
        merged |= dict.fromkeys(others, usual)
    return merged
