"""Whether there are samples enough to cut into parts that each can be learnt from or tested on."""

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.outcome import Survival


def shortfall(
    dataset: Dataset, subjects: int, each: int, rows: np.ndarray | None = None
) -> str | None:
    """What `rows` lack, as "at least 20 samples, and there are 12"; None if nothing.

    `each` subjects must be in each of two classes, or have the event, or differ from the commonest
    number.
    """
    rows = np.arange(dataset.n_samples) if rows is None else rows
    grouped = dataset.design.subjects
    subject, noun = (rows, "samples") if grouped is None else (grouped[rows], "subjects")
    outcome = dataset.outcome.take(rows)

    def count(chosen: np.ndarray | slice) -> int:
        return len(np.unique(subject[chosen]))

    if count(slice(None)) < subjects:
        return f"at least {subjects} {noun}, and there are {count(slice(None))}"
    if isinstance(outcome, Survival):
        found, which = count(outcome.events), "with the event, and there are"
    elif outcome.classes:
        found = sorted(count(outcome.values == code) for code in range(len(outcome.classes)))[-2]
        which = "in each of two classes, and the second largest has"
    else:
        codes = outcome.codes()
        found = count(codes != np.bincount(codes).argmax())
        which = "whose label is not the commonest value, and there are"
    return f"at least {each} {noun} {which} {found}" if found < each else None
