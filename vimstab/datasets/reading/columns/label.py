"""A table's labels and groups."""

import numpy as np
import polars as pl

from vimstab.datasets.labels import Labels, first_seen_codes, labels_from_texts
from vimstab.datasets.reading.columns.cell_text import ANY_NUMBER, MISSING, Markers
from vimstab.datasets.reading.columns.numbers import NumberStyle, infer_style, parse_numbers
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError, Notice
from vimstab.wording import counted, listed, quoted


def drop_unlabelled(table: Table, label: str, options: ReadOptions, warnings: list[Notice]) -> int:
    """Leave out the samples that have no label, and say how many they were."""
    texts, markers = table.annotations[label], Markers.of(options.missing_values)
    # That 0 means missing among the features does not make class 0 missing.
    absent = {
        text
        for text in set(texts)
        if text in MISSING or (markers.match(text) and not (len(text) == 1 and text.isdigit()))
    }
    labelled = np.array([text not in absent for text in texts], bool)
    if labelled.sum() < 2:
        raise InputError(
            f"At least two samples need a label, but {quoted(label)} gives one to "
            f"{labelled.sum()} of {len(texts):,}."
        )
    unlabelled = np.flatnonzero(~labelled).tolist()
    if unlabelled:
        ids = table.annotations[table.id_name] if table.id_name else None
        places = (ids[at] if ids and ids[at] else table.sample_place(at) for at in unlabelled)
        noun = "column" if table.transposed else "row"
        message = f"Left out {counted(len(unlabelled), noun)} with no label: {listed(places)}."
        warnings.append(Notice("unlabelled_samples", message))
        table.keep_samples(labelled)
    return len(unlabelled)


def read_labels(table: Table, label: str, style: NumberStyle, options: ReadOptions) -> Labels:
    texts = table.annotations[label]
    task = options.task or ("classification" if label in table.nominal else None)
    numbers = parse_numbers(texts, style)
    if np.isnan(numbers).any():
        # A sample sheet, or the only column with decimals, may write numbers its own way.
        own_style = infer_style(pl.Series(texts[:10_000]), options.decimal, None)
        numbers = min(numbers, parse_numbers(texts, own_style), key=lambda n: np.isnan(n).sum())
    unread = {texts[at] for at in np.flatnonzero(np.isnan(numbers)).tolist()}
    if task != "classification" and len(unread) > 10 and all(map(ANY_NUMBER.fullmatch, unread)):
        raise InputError(
            f"The meaning of the label {quoted(min(unread))} is unclear. Set `decimal` to point or "
            "comma, or `task` to classification."
        )
    return labels_from_texts(texts, numbers, task, options.label_case)


def read_groups(table: Table, group: str) -> np.ndarray:
    texts = table.annotations[group]
    for sample, text in enumerate(texts):
        if text in MISSING:
            raise InputError(
                f"The sample in {table.sample_place(sample)} has no {quoted(group)}. With `group`, "
                "every sample needs one."
            )
    codes = first_seen_codes(texts)
    if codes.max() == 0:
        raise InputError(f"Every sample has the same {quoted(group)}, so `group` separates none.")
    return codes
