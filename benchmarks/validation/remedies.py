"""What each measure mends, on simulations. Uses no dataset from the folder."""

from collections.abc import Callable
from pathlib import Path
from typing import get_args

import numpy as np
from scipy.stats import rankdata, spearmanr

from benchmarks.validation.common import print_table
from benchmarks.validation.simulations import MIXED
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.simulations import BinaryModel, SnpModel, simulate
from vimstab.forest import Measure, Scores, Streams, grow, prepare, resolve_params

DRAWS = 12
NTREE = 300
MEASURES = [measure for measure in get_args(Measure) if measure != "mda_scaled"]


def scores(dataset: Dataset, seed: int) -> np.ndarray:
    """Measures × features, the features in the simulation's own order."""
    # Conditioning tests every pair of a tree's features, too many in deep trees of many SNPs.
    wanted = set(MEASURES) - ({"mda_conditional"} if dataset.n_features > 100 else set())
    params = resolve_params(dataset, outputs=frozenset(wanted))
    forest = Scores(grow(prepare(dataset), params, Streams.derive(seed), 0, NTREE))
    absent = np.full(dataset.n_features, np.nan)
    found = np.array([forest.measure(name) if name in wanted else absent for name in MEASURES])
    return found[:, np.argsort(dataset.source_positions)]


def place(dataset: Dataset, name: str) -> int:
    return dataset.source_positions[dataset.features.index(name)]


def frequency_bias(seed: int) -> np.ndarray:
    nulls = scores(simulate(BinaryModel(seed=seed, null_frequencies=MIXED)), seed)[:, 5:]
    return np.array([spearmanr(row, np.repeat(MIXED, 5)).statistic for row in nulls])


def isolated_null_rank(seed: int) -> np.ndarray:
    dataset = simulate(SnpModel(seed=seed, odds_ratio=1))
    isolated = place(dataset, dataset.simulation["truth"]["isolated"])
    return rankdata(-scores(dataset, seed), axis=1)[:, isolated]


def causal_rank(seed: int) -> np.ndarray:
    dataset = simulate(SnpModel(seed=seed))
    causal = place(dataset, dataset.simulation["truth"]["causal"][0])
    return rankdata(-scores(dataset, seed), axis=1)[:, causal]


def with_twins(seed: int, twins: int) -> np.ndarray:
    """Columns 0 and 1 matter equally, and 2 half as much. The last `twins` only follow column 0."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 40))
    y = X[:, 0] + X[:, 1] + X[:, 2] / 2 + rng.normal(size=500) > 0
    X[:, -twins:] = 0.9 * X[:, :1] + 0.19**0.5 * X[:, -twins:]
    return scores(dataset_from_arrays(X, y.astype(int)), seed)


def dilution(seed: int) -> np.ndarray:
    found = with_twins(seed, 10)
    return found[:, 0] / found[:, 1]


def bystander(seed: int) -> np.ndarray:
    found = with_twins(seed, 3)
    return found[:, -3:].mean(axis=1) / found[:, 2]


def main(folder: Path) -> None:
    checks: dict[str, Callable[[int], np.ndarray]] = {
        "null predictors: Spearman of score with frequency (ideal 0)": frequency_bias,
        "isolated null SNP: rank of 199 (ideal 100)": isolated_null_rank,
        "causal SNP in a block of 26: rank (ideal 1)": causal_rank,
        "a cause with 10 twins over an equal one with none (ideal 1)": dilution,
        "an idle twin of a cause over a weak cause (ideal 0)": bystander,
    }
    print_table(
        [f"median of {DRAWS} draws", *MEASURES],
        (
            [
                title,
                *(
                    "not run" if np.isnan(value) else f"{value:.3g}"
                    for value in np.median([check(seed) for seed in range(DRAWS)], 0).round(2)
                ),
            ]
            for title, check in checks.items()
        ),
    )
