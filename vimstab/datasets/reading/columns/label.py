"""A table's label: classes, numbers, or follow-up times with their statuses."""

import numpy as np

from vimstab.datasets.events import MOST_STATUSES, censoring_ignored, survival_labels
from vimstab.datasets.labels import Labels, labels_from_texts
from vimstab.datasets.reading.columns import design_names
from vimstab.datasets.reading.columns.cell_text import ANY_NUMBER, MISSING
from vimstab.datasets.reading.columns.numbers import NumberStyle, parse_column
from vimstab.datasets.reading.columns.roles import Roles
from vimstab.datasets.reading.names import as_words, fits, fitting
from vimstab.datasets.reading.options import ReadOptions
from vimstab.errors import InputError
from vimstab.wording import listed, quoted


def read_labels(
    roles: Roles, label: str, event: str | None, style: NumberStyle, options: ReadOptions
) -> Labels:
    table = roles.table
    texts = table.annotations[label]
    task = options.task or ("classification" if label in table.nominal else None)
    numbers = parse_column(texts, style)
    unread = {texts[at] for at in np.flatnonzero(np.isnan(numbers)).tolist()}
    if task != "classification" and len(unread) > 10 and all(map(ANY_NUMBER.fullmatch, unread)):
        raise InputError(
            f"The meaning of the label {quoted(min(unread))} is unclear. Set `decimal` to point or "
            "comma, or `task` to classification.",
            "decimal",
        )
    if event and unread:
        raise InputError(
            f"With `event`, the label must be a follow-up time, but it holds "
            f"{listed(sorted(unread))}. List what means unknown in `missing_values`.",
            "missing_values",
        )
    if event:
        return survival_labels(numbers, table.annotations[event], event, options.event_values)
    labels = labels_from_texts(texts, numbers, task, options.label_case)
    if task is None and not labels.classes and fits(design_names.TIMES, label):
        statuses = _status_columns(roles, label)
        if statuses:
            raise censoring_ignored(label, statuses)
    return labels


def _status_columns(roles: Roles, label: str) -> list[str]:
    """Even an ignored one: leaving the status out does not make the times exact."""
    names = roles.all_names
    found = [
        names[at]
        for at in fitting(design_names.STATUSES, as_words(names))[:50]
        if names[at] != label and 1 < len(set(roles.cells_of(at)) - MISSING) <= MOST_STATUSES
    ]
    return sorted(dict.fromkeys(found), key=lambda name: name[:2].lower() != label[:2].lower())
