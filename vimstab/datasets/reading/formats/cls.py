"""GSEA's CLS: labels with no identifiers, in the order of the data's samples."""

import re
from itertools import islice

import numpy as np

from vimstab.datasets.reading.formats.delimited import read_delimited
from vimstab.datasets.reading.formats.format import Format
from vimstab.datasets.reading.formats.text import TextFile
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError
from vimstab.wording import counted, listed

_OPENING = re.compile(r"\s*(\d{1,9}\s+\d{1,9}\s+1|#numeric)\s*")


def read_cls(text: TextFile) -> list[str]:
    lines = list(islice((line.strip() for _, line in text.lines() if line.strip()), 100_000))
    if len(lines) < 3 or not lines[1].startswith("#"):
        raise InputError("A CLS file needs a line of sizes, a # line of classes, then the labels.")
    labels = " ".join(lines[2:]).split()
    if lines[0] == "#numeric":
        return labels
    return _name_classes(labels, lines[1][1:].split(), int(lines[0].split()[0]))


def add_cls_labels(table: Table, labels: list[str], name: str) -> None:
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


def _name_classes(labels: list[str], classes: list[str], promised: int) -> list[str]:
    seen = list(dict.fromkeys(labels))
    if len(labels) != promised:
        raise InputError(f"The CLS file promises {promised:,} labels but holds {len(labels):,}.")
    if set(seen) <= set(classes):
        return labels
    numbered = {str(number): name for number, name in enumerate(classes)}
    if set(seen) <= set(numbered):
        return [numbered[label] for label in labels]
    if len(seen) != len(classes):
        raise InputError(f"The CLS file names {listed(classes)} but uses {listed(seen)}.")
    in_order_seen = dict(zip(seen, classes, strict=True))
    return [in_order_seen[label] for label in labels]


FORMAT = Format(
    "CLS (as `samples`)",
    lambda source: source.worksheet_option != "sheet" and _OPENING.fullmatch(source.opening),
    lambda source: read_delimited(source.text, source.limits),
)
