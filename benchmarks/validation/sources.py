"""The parts that `sources` finds, against the variance between 200 ordinary runs."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.validation.common import datasets, print_table, study
from vimstab.studies.summaries.feature_table import score_matrix

FOREST = {"ntree": 100}
MEASURES = ["mda", "mdg"]


def rows(folder: Path) -> Iterator[list]:
    for name, dataset in datasets(folder):
        if dataset.n_samples > 1_000 or dataset.n_samples * dataset.n_features > 2e5:
            continue
        result = study(dataset, "sources", 0, runs=100, forest=FOREST, measures=MEASURES).result
        runs = study(dataset, "intrinsic", 1, runs=200, forest=FOREST, measures=MEASURES).scores
        for measure in MEASURES:
            parts = [part for part in result.variance_shares if part.measure == measure]
            ordinary = score_matrix(runs, measure).var(axis=0, ddof=1).sum()
            shares = (f"{part.share:.0%}" for part in parts)
            yield [name, measure, *shares, f"{sum(part.variance for part in parts) / ordinary:.2f}"]


def main(folder: Path) -> None:
    header = ["dataset", "measure", "bagging", "candidates", "permutation", "parts / ordinary runs"]
    print_table(header, rows(folder))
