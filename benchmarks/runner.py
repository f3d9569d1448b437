"""Time the in-process runner on one and two threads, for few big forests and many small ones."""

import argparse
import time

import numpy as np

from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.simulations import BinaryModel, simulate
from vimstab.studies.kinds import parse_spec
from vimstab.studies.runner import run
from vimstab.studies.spec import StudySpec


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every forest's size")
    scale = parser.parse_args().scale
    rng = np.random.default_rng(1)
    genes = dataset_from_arrays(rng.normal(size=(100, 10_000)), np.arange(100) % 2)
    binary = simulate(BinaryModel(seed=1, cases=100, controls=100))
    cases = {
        "3 big forests, 100 × 10,000": (genes, 150_000, {"kind": "intrinsic", "runs": 3}),
        "101 subsamples, 100 × 10,000": (genes, 2000, {"kind": "subsample"}),
        "10,100 small forests, 200 × 45": (binary, 500, {"kind": "replicates"}),
    }
    print("| study | one thread, s | two threads, s | gain | after the last tree, s |")
    print("|---|--:|--:|--:|--:|")
    run(binary, parse_spec({"kind": "intrinsic"}).resolve(binary))  # loads the kernels
    for name, (dataset, ntree, fields) in cases.items():
        forest = {"ntree": max(round(ntree * scale), 1)}
        spec = parse_spec({**fields, "seed": 1, "forest": forest}).resolve(dataset)
        (one, _), (two, after) = (timed(dataset, spec, n_jobs) for n_jobs in (1, 2))
        print(f"| {name} | {one:.1f} | {two:.1f} | {one / two:.2f} | {after:.2f} |", flush=True)


def timed(dataset: Dataset, spec: StudySpec, n_jobs: int) -> tuple[float, float]:
    """Seconds in all, and seconds after the last tree."""
    marks = [time.perf_counter()]
    run(dataset, spec, n_jobs, lambda *_: marks.append(time.perf_counter()))
    ended = time.perf_counter()
    return ended - marks[0], ended - marks[-1]


if __name__ == "__main__":
    main()
