"""Warnings about how a file was read."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices
from vimstab.datasets.labels import MOST_NUMBERED_CLASSES
from vimstab.datasets.reading.columns.cell_text import MISSING
from vimstab.datasets.reading.layout.body import ABOVE_HEADER
from vimstab.datasets.reading.record import Column
from vimstab.datasets.reading.table import Table
from vimstab.errors import Notice
from vimstab.wording import counted, listed, quoted

_USE_GROUP = (
    "If samples come from one subject, name the subjects' column in `group`, or trees will be "
    "tested on subjects that they have learnt."
)
_DATE = re.compile(r"\d{1,2}-(Mar|Sep|Oct|Dec)|\d{4}-(03|09|10|12)-\d\d")


def repeated_identifiers(name: str, ids: list[str]) -> Iterator[Notice]:
    repeated = [id_ for id_, count in Counter(ids).items() if count > 1 and id_ not in MISSING]
    if repeated:
        yield Notice(
            "repeated_identifiers",
            f"Identifiers repeat in {quoted(name)}: {listed(repeated)}. {_USE_GROUP}",
        )


def identical_samples(dataset: Dataset, table: Table) -> Iterator[Notice]:
    codes, samples = dataset.columns.codes, np.arange(dataset.n_samples)
    hashes = np.zeros(len(samples), np.uint64)
    weights = np.random.default_rng(0).integers(1 << 63, size=len(codes), dtype=np.uint64)
    # Samples drop out as they prove distinct, which most do within the first block.
    for part in block_slices(len(codes), len(samples)):
        hashes += (codes[part][:, samples] * weights[part, None]).sum(axis=0)
        _, sets, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
        samples, hashes = samples[sizes[sets] > 1], hashes[sizes[sets] > 1]
        if not len(samples):
            return
    first, second = samples[hashes == hashes[0]][:2].tolist()
    yield Notice(
        "identical_rows",
        f"{len(samples):,} samples are identical to another in every feature, such as "
        f"{table.sample_place(first)} and {table.sample_place(second)}. {_USE_GROUP}",
    )


def about_what_was_left_out(
    table: Table, columns: list[Column], dates: list[str]
) -> Iterator[Notice]:
    skipped = [
        f"row {entry['row']}, {entry['reason']}"
        for entry in table.facts.get("skipped_rows", [])
        if entry["reason"] != ABOVE_HEADER
    ]
    if skipped:
        yield Notice("skipped_rows", f"Left out as not data: {listed(skipped)}.")
    if dates:
        yield Notice(
            "dates_left_out",
            f"Dates are not features: {listed(dates)}. To rank them as batches, list them in "
            "`categorical`.",
        )
    by_reason = defaultdict(list)
    for column in columns:
        by_reason[column["reason"]].append(column["name"])
    if by_reason:
        lists = "; ".join(f"{listed(names, 5)} ({reason})" for reason, names in by_reason.items())
        yield Notice("not_features", f"Not ranked: {lists}. To rank one, list it in `keep`.")


def about_features(dataset: Dataset, renamed: dict[str, str]) -> Iterator[Notice]:
    if renamed:
        yield Notice(
            "repeated_feature_names",
            f"Some feature names repeat. The repeats are kept apart as {listed(renamed)}.",
        )
    many = [
        dataset.features[at]
        for at, levels in dataset.levels.items()
        if len(levels) > max(10, dataset.n_samples / 3)
    ]
    if many:
        yield Notice(
            "many_levels",
            f"There are fewer than three samples to a level in {listed(many)}. If that names "
            "subjects, give it as `group`; if it is no measurement, list it in `ignore`.",
        )
    dates = [name for name in dataset.features if "-" in name and _DATE.fullmatch(name)]
    if 0 < len(dates) < dataset.n_features / 2:
        yield Notice(
            "names_like_dates",
            f"A spreadsheet may have turned gene names such as SEPT2 into dates: {listed(dates)}.",
        )


def about_inferred_task(dataset: Dataset) -> Iterator[Notice]:
    if dataset.outcome.task != "regression" or (dataset.y != np.floor(dataset.y)).any():
        return
    n_values = len(np.unique(dataset.y))
    if MOST_NUMBERED_CLASSES < n_values <= min(30, dataset.n_samples / 3):
        yield Notice(
            "task_inferred",
            f"The label has {counted(n_values, 'distinct whole number')} and was taken as a "
            "measurement. If they are codes of classes, set `task` to classification.",
        )
