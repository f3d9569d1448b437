"""`converge` against fresh runs at the size that it reports, and against the size truly needed."""

from pathlib import Path

import numpy as np

from benchmarks.validation.common import datasets, is_wide, print_table, study
from vimstab.agreement.forecast.curves import size_reaching
from vimstab.datasets.dataset import Dataset

TRIALS = 4
#: Fresh studies of ten runs, each read off at every reported size.
FRESH = 3
MOST_SAMPLES = 400


def trials(dataset: Dataset, measure: str, target: float) -> list[tuple[int, float, float]]:
    """Per trial: the size reported, the size needed, and the share of fresh studies that met."""
    sizes = [
        study(dataset, "converge", seed, measures=[measure], target=target).result.convergence.ntree
        for seed in range(TRIALS)
    ]
    grid = sorted({*sizes, *(max(round(min(sizes) * share), 1) for share in (0.2, 0.35, 0.5, 0.7))})
    fresh = np.array(
        [
            [
                row.mean
                for row in study(
                    dataset, "ntree_sweep", 100 + seed, measures=[measure], values=grid
                ).result.stability
                if row.source == "intrinsic" and row.index == "kuncheva" and row.setting
            ]
            for seed in range(FRESH)
        ]
    )
    needed = size_reaching(grid, fresh.mean(axis=0), target) or grid[-1]
    return [(size, needed, (fresh[:, grid.index(size)] >= target).mean()) for size in sizes]


def main(folder: Path) -> None:
    rows, every = [], []
    small = (
        (name, dataset)
        for name, dataset in datasets(folder)
        if dataset.n_samples <= MOST_SAMPLES and dataset.n_samples * dataset.n_features < 5e5
    )
    for number, (name, dataset) in enumerate(small):
        measure = ("mda", "mdg")[number % 2]
        # Wide data takes tens of thousands of trees to reach 0.9.
        target = 0.8 if is_wide(dataset) and dataset.n_features > 2_500 else 0.9
        found = np.array(trials(dataset, measure, target))
        sizes, needed, met = found.T
        reported = f"{sizes.min():,.0f} to {sizes.max():,.0f}"
        rows.append([name, measure, f"{target:g}", f"{needed[0]:,.0f}", reported, met.mean()])
        every.append(found)
    print_table(["dataset", "measure", "target", "needed", "reported", "fresh runs met"], rows)
    sizes, needed, met = np.concatenate(every).T
    ratio = sizes / needed
    print_table(
        ["trials", "fresh runs met", "reported / needed, median", "largest", "at most 2"],
        [[len(ratio), met.mean(), np.median(ratio), ratio.max(), (ratio <= 2).mean()]],
    )
