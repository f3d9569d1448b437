"""`label_permutation` at its defaults: on real labels, and on labels shuffled beforehand."""

from pathlib import Path

import polars as pl

from benchmarks.validation.common import datasets, is_wide, print_table, shuffled, study

#: Shuffled copies of each dataset.
COPIES = 3
#: Taller data would take most of the time.
MOST_SAMPLES = 220


def main(folder: Path) -> None:
    discoveries, nulls = [], []
    for number, (name, dataset) in enumerate(datasets(folder)):
        if dataset.n_samples > MOST_SAMPLES or dataset.n_samples * dataset.n_features > 1.5e6:
            continue
        if is_wide(dataset):
            counts = study(dataset, "label_permutation", 0).result.significance.measures
            discoveries.append([name, *(count.significant for count in counts)])
        for seed in range(number * COPIES, (number + 1) * COPIES):
            features = study(shuffled(dataset, seed), "label_permutation", seed, runs=2).features
            nulls.append(
                features.group_by("measure", maintain_order=True).agg(
                    small=(pl.col("p_value") < 0.05).mean(), any=(pl.col("q_value") <= 0.05).any()
                )
            )
    print_table(["discoveries", "mda", "mda_scaled", "mdg"], discoveries)
    overall = pl.concat(nulls).group_by("measure", maintain_order=True)
    print_table(
        ["shuffled", "datasets", "p < 0.05, mean", "p < 0.05, most", "with any discovery"],
        overall.agg(
            pl.len(), pl.mean("small"), pl.max("small").alias("most"), pl.sum("any")
        ).rows(),
    )
