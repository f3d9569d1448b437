"""`label_permutation` where the truth is known. Uses no dataset from the folder."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.validation.common import print_table, rows_of, study
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.simulations import BinaryModel, SnpModel, simulate
from vimstab.studies.findings.flags import flagged

DRAWS = 10
#: Scores from 2,000 samples settle quickly, so a fifth of the default trees is enough.
FOREST = {"ntree": 100}
MEASURES = ["mda", "mdg"]
MIXED = [0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.01, 0.001]


def null_snps(seed: int) -> list[bool]:
    dataset = simulate(SnpModel(seed=seed, odds_ratio=1))
    summary = study(dataset, "label_permutation", seed, forest=FOREST, measures=MEASURES)
    favourite = rows_of(summary, "mdg").row(0, named=True)
    return [
        "stable_but_spurious" in favourite["flags"],
        "uncorrelated" in favourite["likely_causes"],
        len(flagged(summary.features, "significant")) > 0,
    ]


def binary(seed: int, null_frequencies: list[float]) -> pl.DataFrame:
    dataset = simulate(BinaryModel(seed=seed, null_frequencies=null_frequencies))
    features = study(dataset, "label_permutation", seed, forest=FOREST, measures=MEASURES).features
    number = pl.col("feature").str.slice(1).cast(int)
    found, spurious = (
        pl.col("flags").list.contains(flag) for flag in ("significant", "stable_but_spurious")
    )
    return features.group_by("measure", maintain_order=True).agg(
        x1_to_x3_found=found.filter(number <= 3).all(),
        x4_flagged=spurious.filter(number == 4).any(),
        nulls_found=found.filter(number > 5).sum(),
        nulls_flagged=spurious.filter(number > 5).sum(),
    )


def genes(seed: int) -> pl.DataFrame:
    """80 samples of 2,000 genes, of which 40 differ between two classes by one deviation."""
    y = np.arange(80) % 2
    X = np.random.default_rng(seed).normal(size=(80, 2_000))
    X[:, :40] += y[:, None]
    features = study(dataset_from_arrays(X, y), "label_permutation", seed, runs=2).features
    found = pl.col("q_value") <= 0.05
    false = found & (pl.col("feature").str.slice(1).cast(int) >= 40)
    return features.group_by("measure", maintain_order=True).agg(
        discoveries=found.sum(), false_share=false.sum() / found.sum().clip(1)
    )


def print_means(title: str, draws: list[pl.DataFrame]) -> None:
    means = pl.concat(draws).group_by("measure", maintain_order=True).mean()
    print_table([f"{title}, mean of {len(draws)} draws", *means.columns[1:]], means.rows())


def main(folder: Path) -> None:
    print_table(
        ["null SNP draws", "MDG's favourite flagged", "as uncorrelated", "with any discovery"],
        [[DRAWS, *np.sum([null_snps(seed) for seed in range(DRAWS)], axis=0)]],
    )
    for title, frequencies in (("binary, equal", [0.5]), ("binary, mixed", MIXED)):
        print_means(title, [binary(seed, frequencies) for seed in range(DRAWS // 2)])
    print_means("genes", [genes(seed) for seed in range(2 * DRAWS)])
