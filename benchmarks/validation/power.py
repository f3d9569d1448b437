"""True and false findings where the truth is planted, beside the other ways to select features."""

from collections.abc import Callable
from functools import partial
from itertools import starmap
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import stats

from benchmarks.tables import read_table
from benchmarks.validation.common import QUICK, print_table, study
from benchmarks.validation.selection import SELECTORS, wilcoxon
from vimstab.datasets.arrays import dataset_from_arrays

#: Gene matrices whose labels are replaced. No constant was chosen on them.
MATRICES = ("brain_tumor1", "lung_gordon", "sarcoma")
SAMPLES, GENES = 100, 2_000
#: `ipss` takes minutes for a draw, so it runs on the first alone.
DRAWS = 3
#: Among correlated genes one draw's false share can be anything, so its mean needs many.
MANY_DRAWS = 30

Planted = tuple[np.ndarray, np.ndarray, int]


def genes(matrices: list[np.ndarray], plant: Callable, seed: int) -> Planted:
    """The first so many features are real."""
    rng, cells = np.random.default_rng(seed), matrices[seed % len(matrices)]
    cells = rng.permutation(cells)[:SAMPLES, rng.choice(cells.shape[1], GENES, replace=False)]
    X = (cells - cells.mean(axis=0)) / np.maximum(cells.std(axis=0), 1e-9)
    y = rng.permutation(np.arange(len(X)) % 2)
    return X, y, plant(X, y, rng)


def shifts(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> int:
    X[:, :60] += y[:, None] * np.linspace(0.6, 1.8, 60) * rng.choice([-1, 1], 60)
    return 60


def spreads(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> int:
    X[:, :30] -= np.median(X[:, :30], axis=0)
    X[:, :30] *= np.linspace(2, 5, 30) ** y[:, None]
    return 30


def interactions(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> int:
    """Ten pairs that rise together in one class and oppose each other in the other."""
    scores = stats.norm.ppf(stats.rankdata(X[:, :20], axis=0) / (len(X) + 1))
    link = np.linspace(0.7, 0.95, 10)
    X[:, :10] = scores[:, :10]
    X[:, 10:20] = (2 * y[:, None] - 1) * link * scores[:, :10]
    X[:, 10:20] += np.sqrt(1 - link**2) * rng.permutation(scores[:, 10:])
    return 20


def degenhardt(size: int, seed: int) -> Planted:
    """Simulation 1 of Degenhardt, Seifert & Szymczak 2019: three of six groups are real."""
    rng = np.random.default_rng(seed)
    X, base = rng.random((100, 5_000)), rng.random((100, 6))
    noise = (0.01 + 0.5 * np.arange(size) / (size - 1)) * rng.normal(0, 0.3, (100, 6, size))
    X[:, : 6 * size] = (base[:, :, None] + noise).reshape(100, -1)
    y = 0.25 * np.exp(4 * base[:, 0]) + 4 / (1 + np.exp(-20 * (base[:, 1] - 0.5))) + 3 * base[:, 2]
    return X, y + rng.normal(0, 0.2, 100), 3 * size


def score(found: set[int], real: int) -> tuple[int, float]:
    true = sum(at < real for at in found)
    return true, 1 - true / len(found) if found else 0


def cell(scores: list[tuple[int, float]]) -> str:
    return "{:.1f} ({:.1%})".format(*map(fmean, zip(*scores, strict=True)))


def beside_peers(name: str, draw: Callable[[int], Planted]) -> list[str]:
    scores: dict[str, list] = {selector: [] for selector in SELECTORS}
    for seed in range(DRAWS):
        X, y, real = draw(seed)
        for selector, select in SELECTORS.items():
            if selector != "ipss" or seed == 0:
                scores[selector].append(score(select(X, y, seed).found, real))
    return [f"{name}: {real}", *map(cell, scores.values())]


def over_many_draws(name: str, draw: Callable[[int], Planted]) -> list[str]:
    ours, theirs = [], []
    for seed in range(MANY_DRAWS):
        X, y, real = draw(seed)
        verdict = study(dataset_from_arrays(X, y), "audit", seed, **QUICK).result.verdict
        ours.append(score({int(own[1:]) for own in verdict.significant}, real))
        theirs.append(score(wilcoxon(X, y, seed).found, real))
    return [f"{name}: {real}", cell(ours), cell(theirs)]


def main(folder: Path) -> None:
    matrices = [read_table(folder / f"{name}.csv.gz")[0].astype(float) for name in MATRICES]
    draws = {
        plant.__name__: partial(genes, matrices, plant) for plant in (shifts, spreads, interactions)
    }
    draws |= {f"Degenhardt, groups of {size}": partial(degenhardt, size) for size in (10, 50)}
    print_table(["real features", *SELECTORS], starmap(beside_peers, draws.items()))
    print_table(["real features", "vimstab", "Wilcoxon"], starmap(over_many_draws, draws.items()))
