"""GSEA's CLS: labels with no identifiers, in the order of the data's samples."""

import re
from itertools import islice

import numpy as np

from vimstab.datasets.reading.formats.delimited import read_delimited
from vimstab.datasets.reading.formats.format import Format
from vimstab.datasets.reading.formats.text import TextFile
from vimstab.datasets.reading.names import find_names
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError
from vimstab.wording import counted, listed

_OPENING = re.compile(r"\s*(\d{1,9}\s+\d{1,9}\s+1|#numeric)\s*")


def read_cls(text: TextFile, options: ReadOptions) -> tuple[str, list[str]]:
    """The labels' name, and the labels."""
    lines = list(islice((line.strip() for _, line in text.lines() if line.strip()), 100_000))
    if len(lines) < 3 or not lines[1].startswith("#"):
        raise InputError("A CLS file needs a line of sizes, a # line of classes, then the labels.")
    if lines[0] == "#numeric":
        return _profile(lines[1:], options.label)
    labels, classes = " ".join(lines[2:]).split(), lines[1][1:].split()
    promised = int(lines[0].split()[0])
    return options.label or "class", _name_classes(labels, classes, promised, options.cls_order)


def _profile(lines: list[str], label: str | None) -> tuple[str, list[str]]:
    """Each # line names the numbers under it."""
    profiles: list[tuple[str, list[str]]] = []
    for line in lines:
        if line.startswith("#"):
            profiles.append((line[1:].strip(), []))
        else:
            profiles[-1][1].extend(line.split())
    names = [name for name, _ in profiles]
    if len(profiles) == 1:
        return label or "class", profiles[0][1]
    if label is None:
        raise InputError(
            f"The CLS file has the profiles {listed(names)}. Name one in `label`.", "label", names
        )
    return profiles[find_names(label, names, "label", "profile")[0]]


def add_cls_labels(table: Table, name: str, labels: list[str]) -> None:
    """CLS has no identifiers: by its definition it follows the order of the data's samples."""
    # GSEA's text format is GCT without the first two lines, so it keeps this column.
    if table.transposed and table.id_name:
        ids = table.annotations[table.id_name]
        table.keep_samples(np.array([id_.lower() != "description" for id_ in ids]))
    if len(labels) != len(table.samples):
        raise InputError(
            f"The CLS file has {counted(len(labels), 'label')}, but the data has "
            f"{counted(len(table.samples), 'sample')}."
        )
    table.annotations[name], table.default_label = labels, name
    table.facts["sample_sheet"] = {"format": "cls", "n_matched": len(labels)}


def _name_classes(
    labels: list[str], classes: list[str], promised: int, order: str | None
) -> list[str]:
    seen = list(dict.fromkeys(labels))
    if len(labels) != promised:
        raise InputError(f"The CLS file promises {promised:,} labels but holds {len(labels):,}.")
    if set(seen) <= set(classes):
        return labels
    numbered = {str(number): name for number, name in enumerate(classes)}
    first_seen = dict(zip(seen, classes, strict=False)) if len(seen) <= len(classes) else {}
    readings = {"first_seen": first_seen, "numbered": numbered}
    fitting = {way: named for way, named in readings.items() if set(seen) <= set(named)}
    if order is None and len(seen) < len(classes) and "numbered" not in fitting:
        fitting = {}
    if not fitting or (order and order not in fitting):
        raise InputError(f"The CLS file names {listed(classes)} but uses {listed(seen)}.")
    if order is None and len(fitting) == 2 and not first_seen.items() <= numbered.items():
        raise InputError(
            f"The CLS file's labels begin {listed(seen)}. GSEA takes those for "
            f"{listed(first_seen.values())}, the classes in the order seen; tools that count from "
            f"0 take them for {listed(numbered[label] for label in seen)}. Set `cls_order` to "
            "first_seen or numbered.",
            "cls_order",
            readings,
        )
    named = fitting[order or next(iter(fitting))]
    return [named[label] for label in labels]


FORMAT = Format(
    "CLS (as `samples`)",
    lambda source: source.worksheet_option != "sheet" and _OPENING.fullmatch(source.opening),
    lambda source: read_delimited(source.text, source.limits),
)
