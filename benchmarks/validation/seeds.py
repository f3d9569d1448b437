"""How alike the lists of default audits are between seeds, and their time, beside Boruta's."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np

from benchmarks.validation.common import datasets, is_wide, print_table
from benchmarks.validation.selection import SELECTORS

SEEDS = range(1, 5)


def jaccard(lists: Sequence[set[int]]) -> float:
    return fmean(len(a & b) / len(a | b) if a | b else 1 for a, b in combinations(lists, 2))


def sizes(lists: Sequence[set[int]]) -> str:
    low, high = min(map(len, lists)), max(map(len, lists))
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def rows(folder: Path) -> Iterator[list]:
    figures = []
    for name, dataset in datasets(folder):
        if not is_wide(dataset):
            continue
        X, y = dataset.columns.decode(np.arange(dataset.n_features)).T, dataset.y
        if not figures:
            SELECTORS["vimstab"](X[:, :200], y, 0)  # loads the kernels
        ours = [SELECTORS["vimstab"](X, y, seed) for seed in SEEDS]
        boruta = SELECTORS["Boruta"](X, y, 1)
        lists = [one.trusted for one in ours], [one.found for one in ours]
        seconds = fmean(one.seconds for one in ours), boruta.seconds
        figures.append([*map(jaccard, lists), *seconds])
        cells = (f"{jaccard(own):.2f} ({sizes(own)})" for own in lists)
        yield [name, *cells, len(boruta.found), *(f"{each:.1f}" for each in seconds)]
    columns = list(zip(*figures, strict=True))
    means = [f"{fmean(column):.2f}" for column in columns[:2]]
    yield ["mean", *means, "", *(f"{geometric_mean(column):.1f}" for column in columns[2:])]


def main(folder: Path) -> None:
    print_table(
        ["dataset", "trusted", "significant", "Boruta", "our s", "Boruta's s"], rows(folder)
    )
