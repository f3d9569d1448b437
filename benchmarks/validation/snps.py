"""2,000 people and 50,000 SNPs, of which ten raise the log odds by 0.55 an allele."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.validation.common import print_table
from vimstab import run_study

DRAWS = 3


def rows() -> Iterator[list]:
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        frequencies = rng.uniform(0.05, 0.5, 50_000).astype(np.float32)
        draws = (rng.random((2, 50_000), np.float32) < frequencies for _ in range(2_000))
        X = np.array([alleles.sum(axis=0, dtype=np.int8) for alleles in draws])
        risk = 0.55 * (X[:, :10] - 2 * frequencies[:10]).sum(axis=1)
        y = (risk + rng.logistic(size=2_000) > 0).astype(int)
        r = np.concatenate([stats.pearsonr(part, y[:, None])[0] for part in np.hsplit(X, 50)])
        trend = np.flatnonzero(stats.chi2.sf(2_000 * r**2, 1) <= 0.05 / 50_000)
        started = time.perf_counter()
        verdict = run_study(X, y, {"kind": "audit", "seed": seed}, n_jobs=2)["verdict"]
        seconds = time.perf_counter() - started
        lists = ([int(name[1:]) for name in verdict[own]] for own in ("significant", "trusted"))
        cells = (f"{sum(np.less(own, 10))} ({sum(np.greater(own, 9))})" for own in (*lists, trend))
        yield [seed, *cells, f"{seconds:.0f}"]


def main(folder: Path) -> None:
    header = ["draw", "significant (false)", "trusted", "trend test", "seconds on two cores"]
    print_table(header, rows())
