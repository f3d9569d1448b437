"""Frames, threads, memory, start-up, dearer measures: python -m benchmarks.engine DATA_FOLDER"""

import argparse
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path
from typing import Any

import vimstab
from benchmarks.forest import enough_trees
from benchmarks.tables import Table, tables, tall
from vimstab.datasets.arrays import dataset_from_arrays

SECOND_START = """
import time; started = time.perf_counter()
import numpy, vimstab
X = numpy.random.default_rng(0).normal(size=(200, 60))
vimstab.importance(X, X[:, 0] > 0)
print(time.perf_counter() - started)
"""


def best_seconds(table: Table, ntree: int, tries: int = 2, **options: Any) -> float:
    def once() -> float:
        started = time.perf_counter()
        vimstab.importance(*table, ntree, seed=1, **options)
        return time.perf_counter() - started

    return min(once() for _ in range(tries))


def peak_megabytes(table: Table, ntree: int) -> float:
    """Beyond the caller's own cells. Kernels allocate nothing, so NumPy's count is the whole."""
    tracemalloc.start()
    vimstab.importance(*table, ntree, seed=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def print_conditional_growth() -> None:
    few, many = (
        best_seconds(tall(n, 10), 10, measures=["mda_conditional"]) for n in (5000, 50_000)
    )
    print(f"| conditional MDA at 50,000 rows, against 5,000 | 10 features | {many / few:.1f}× |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    load = tables(parser.parse_args().data)
    print("| measure | dataset | figure |\n|---|---|---:|")
    for name in "sonar", "leukemia2", "madelon", "snp_200":
        table = load[name]()
        ntree = enough_trees(table, 1.0)
        gain = best_seconds(table, ntree) / best_seconds(table, ntree, n_jobs=2)
        print(f"| two threads against one | {name} | {gain:.2f}× |")
    for name in "colon", "leukemia2", "9_tumors", "sarcoma":
        table = load[name]()
        ntree = enough_trees(table, 0.5)
        cost = best_seconds(table, ntree, measures=["mda_conditional"]) / best_seconds(table, ntree)
        print(f"| time with conditional MDA, against without | {name} | {cost:.2f}× |")
    print_conditional_growth()
    table = load["leukemia2"]()
    few, many = peak_megabytes(table, 200), peak_megabytes(table, 200_000)
    print(f"| peak memory at 200 and 200,000 trees | leukemia2 | {few:.1f} and {many:.1f} MB |")
    table = load["snp_50000"]()
    held = sum(array.nbytes for array in dataset_from_arrays(*table).columns) / table[0].size
    peak = peak_megabytes(table, 20) * 1e6 / table[0].size
    print(f"| bytes a cell, held and at the peak | snp_50000 | {held:.2f} and {peak:.2f} |")
    start = min(float(subprocess.check_output([sys.executable, "-c", SECOND_START])) for _ in "12")
    print(f"| import to first result, kernels cached | 200 × 60 | {start:.2f} s |")


if __name__ == "__main__":
    main()
