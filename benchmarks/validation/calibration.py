"""Pure noise: how often an audit finds anything, and whether p-values hold with subjects."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.validation.common import datasets, is_wide, print_table, shuffled, study
from vimstab.agreement.significance.rank_tests import rank_tests
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.dataset import Dataset

DRAWS = 40
#: Nothing is trusted unless it is significant, which the forests' size hardly changes.
QUICK = {"runs": 4, "subsamples": 4, "forest": {"ntree": 400}, "measures": ["mda", "mdg"]}
SHAPES = ("correlated genes", "mixed levels", "regression", "survival", "five a side", "rare cases")
DESIGNS = ("nested", "paired", "mixed", "unnamed replicates")


def noise(shape: str, seed: int) -> Dataset:
    rng = np.random.default_rng(seed)
    n = {"five a side": 10, "rare cases": 200}.get(shape, 60)
    X, y, groups, event = rng.normal(size=(n, 300)), np.arange(n) % 2, None, None
    if shape == "correlated genes":
        X += np.repeat(rng.normal(size=(n, 10)), 30, axis=1)
    elif shape == "mixed levels":
        X[:, 30:] = rng.random((n, 270)) < rng.uniform(0.02, 0.5, 270)
    elif shape in ("regression", "survival"):
        y, event = rng.exponential(size=n), rng.random(n) < 0.4 if shape == "survival" else None
    elif shape == "rare cases":
        y = (np.arange(n) < 10).astype(int)
    elif shape in DESIGNS:
        groups = np.arange(n) // (2 if shape == "paired" else 3)
        X += 2 * rng.normal(size=(n, 300))[groups]
        y = y if shape == "paired" else groups % 2
        y[:15:3] ^= shape == "mixed"
    groups = None if shape == "unnamed replicates" else groups
    return dataset_from_arrays(X, y, groups=groups, event=event)


def row(name: str, draws: Iterator[Dataset]) -> list:
    figures = []
    for seed, dataset in enumerate(draws):
        summary = study(dataset, "audit", seed, **QUICK)
        verdict = summary.result.verdict
        own = summary.features.filter(measure="mda")["p_value"].to_numpy()
        ranks = rank_tests(dataset, seed, pairs=False).p_shift
        counts = map(bool, (verdict.significant, verdict.trusted, verdict.predicts))
        figures.append([*counts, (own <= 0.05).mean(), (ranks <= 0.05).mean()])
    totals = np.sum(figures, axis=0)
    shares = [f"{total / len(figures):.1%}" for total in totals[3:]]
    # The rank tests above were not told of replicates that only the audit finds.
    shares[1] = "" if name == "unnamed replicates" else shares[1]
    return [name, len(figures), *totals[:3].astype(int), *shares]


def rows(folder: Path) -> Iterator[list]:
    real = [one for _, one in datasets(folder) if is_wide(one) and one.n_features < 6_000]
    yield row("real genes, shuffled", (shuffled(real[at % len(real)], at) for at in range(DRAWS)))
    for number, shape in enumerate((*SHAPES, *DESIGNS), 1):
        yield row(shape, (noise(shape, number * DRAWS + at) for at in range(DRAWS)))


def main(folder: Path) -> None:
    counts = ["datasets", "any significant", "any trusted", "said to predict"]
    print_table(["noise", *counts, "`p_value` ≤ 0.05", "rank test's p ≤ 0.05"], rows(folder))
