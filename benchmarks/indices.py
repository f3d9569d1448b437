"""Time the indices and the features table for 100 subsamples of 20,000 features."""

import argparse
import time
from collections.abc import Callable

import numpy as np

from vimstab.agreement.shortlists import Shortlists
from vimstab.studies.designs.subsamples import add_subsample_rows
from vimstab.studies.summaries.feature_table import rank_columns
from vimstab.studies.summaries.stability_table import StabilityTable

MEASURES = ("mda", "mda_scaled", "mdg")
SELECT_K = (5, 10, 20)


def score_matrices(runs: int, features: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(1)
    shape = runs, features
    noisy = rng.exponential(size=features) + rng.normal(0, 0.3, shape)
    chance = rng.random(shape)
    return {
        "every feature scores": noisy,
        "nine in ten score 0": noisy * (chance < 0.1),
        "zeros tie across the cut": noisy * (chance < 50 / features),
        "thousands tie at the cut, above 0": (chance < 0.25) + 1.0 * (chance < 50 / features),
    }


def indices(matrix: np.ndarray) -> None:
    table = StabilityTable(100, SELECT_K)
    for measure in MEASURES:
        table.contrast(*add_subsample_rows(table, table.rank(measure, matrix), len(matrix) - 1))
    table.pairs()


def ranks(matrix: np.ndarray) -> None:
    for _ in MEASURES:
        rank_columns(Shortlists(matrix, SELECT_K))


def seconds(work: Callable[[np.ndarray], None], matrix: np.ndarray) -> float:
    work(matrix[:3])  # loads the kernels
    started = time.process_time()
    work(matrix)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subsamples", type=int, default=100)
    parser.add_argument("--features", type=int, default=20_000)
    size = parser.parse_args()
    print(f"CPU seconds for {size.subsamples} subsamples, {size.features:,} features, 3 measures\n")
    print("| scores | indices, intervals and pairs | ranks of every feature |\n|---|--:|--:|")
    for name, matrix in score_matrices(size.subsamples + 1, size.features).items():
        print(f"| {name} | {seconds(indices, matrix):.2f} | {seconds(ranks, matrix):.2f} |")


if __name__ == "__main__":
    main()
