"""False and true findings when the design follows the label. Uses no dataset from the folder."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks.validation.common import QUICK, print_table, study
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.design import Covariate

DRAWS = 20
N, FEATURES, REAL, TOUCHED = 120, 1_000, 30, slice(20, 220)


class Draw(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    covariates: tuple[Covariate, ...]


def shifted(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The first 30 features are real, and the design touches 10 of them and 190 others."""
    X, y = rng.normal(size=(N, FEATURES)), np.arange(N) % 2
    X[:, :REAL] += y[:, None] * rng.permutation(np.linspace(0.8, 1.8, REAL))
    return X, y


def batch(rng: np.random.Generator, on: bool, draw: Draw | None = None) -> Draw:
    X, y, others = draw or (*shifted(rng), ())
    batches = np.where(rng.random(N) < 0.8, y, 1 - y) * 1.0
    X[:, TOUCHED] += on * 2 * batches[:, None]
    return Draw(X, y, (*others, Covariate("batch", "technical", batches, ("a", "b"))))


def age(rng: np.random.Generator, on: bool) -> Draw:
    X, y = shifted(rng)
    years = y + rng.normal(size=N)
    X[:, TOUCHED] += on * (years + 0.3 * years**2)[:, None]
    return Draw(X, y, (Covariate("age", "demographic", 55 + 10 * years),))


def both(rng: np.random.Generator, on: bool) -> Draw:
    return batch(rng, on, age(rng, on))


def depth(rng: np.random.Generator, on: bool) -> Draw:
    """Mostly zeros, with one class sequenced twice as deeply."""
    X, y = shifted(rng)
    abundance = np.append(rng.normal(1, 0.5, REAL), rng.normal(-1, 2, FEATURES - REAL))
    reads = np.log(2) * y * on + rng.normal(0, 0.5, N)
    return Draw(rng.poisson(np.exp(X + abundance + reads[:, None])) * 1.0, y, ())


def ancestry(rng: np.random.Generator, on: bool) -> Draw:
    """600 admixed people, whose risk rises with one ancestry. Two components are known."""
    n, common = 600, rng.uniform(0.2, 0.5, FEATURES)
    y = np.arange(n) % 2
    share = rng.beta(0.5 + 0.5 * y, 1 - 0.5 * y)[:, None]
    frequencies = common + on * (share - 0.5) * rng.uniform(-0.35, 0.35, FEATURES)
    frequencies[:, :REAL] += y[:, None] * np.linspace(0.1, 0.2, REAL)
    X = rng.binomial(2, frequencies) * 1.0
    others = X[:, REAL:] - X[:, REAL:].mean(axis=0)
    components = np.linalg.svd(others, full_matrices=False)[0].T[:2]
    return Draw(
        X, y, tuple(Covariate(f"PC{at}", "demographic", pc) for at, pc in enumerate(components, 1))
    )


def unrelated(rng: np.random.Generator, on: bool) -> Draw:
    plates = Covariate("plate", "technical", rng.integers(0, 4, N) * 1.0, tuple("abcd"))
    return Draw(*shifted(rng), (plates, Covariate("age", "demographic", rng.normal(size=N))))


def consequence(rng: np.random.Generator, on: bool) -> Draw:
    X, y = shifted(rng)
    return Draw(X, y, (Covariate("stage", "other", y * rng.integers(1, 4, N) * 1.0),))


def significant(draw: Draw, seed: int, ignore: bool = False) -> set[int]:
    dataset = dataset_from_arrays(draw.X, draw.y)
    if not ignore:
        dataset = replace(dataset, design=replace(dataset.design, covariates=draw.covariates))
    fields = QUICK | ({"normalise": "none"} if ignore else {})
    verdict = study(dataset, "audit", seed, **fields).result.verdict
    return {int(name[1:]) for name in verdict.significant}


def row(make: Callable[[np.random.Generator, bool], Draw]) -> list[str]:
    figures = []
    for seed in range(100, 100 + DRAWS):
        confounded, clean = (make(np.random.default_rng(seed), on) for on in (True, False))
        naive, found = significant(confounded, seed, ignore=True), significant(confounded, seed)
        without = significant(clean._replace(covariates=()), seed)
        false = (sum(at >= REAL for at in own) / max(len(own), 1) for own in (naive, found))
        real = {at for at in without if at < REAL}
        figures.append([*false, len(real & found) / len(real)])
    return [make.__name__, *(f"{fmean(column):.1%}" for column in zip(*figures, strict=True))]


def main(folder: Path) -> None:
    header = ["design", "false share if ignored", "false share", "real features still found"]
    print_table(header, map(row, (batch, age, both, depth, ancestry, unrelated, consequence)))
