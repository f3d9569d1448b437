"""Data frames against an array, and reading PLINK files of a genome-wide study.

    python -m benchmarks.reading frames
    python -m benchmarks.reading plink [--samples 5000] [--variants 500000]

"frames" times whole calls of `importance`, 500 trees on 57 × 22,283, as medians of 21 in turn.
The names are shuffled, which is the worst case. "plink" writes random genotypes to the temporary
folder, and reads and stores them in a process of its own.
"""

import argparse
import io
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

import vimstab
from vimstab.datasets import store
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.read import read_dataset


def frames() -> None:
    random = np.random.default_rng(0)
    X, y = random.normal(size=(57, 22_283)).round(2), np.arange(57) % 2
    names = [f"{200_000 + number}_at" for number in random.permutation(X.shape[1])]
    text = pl.DataFrame(X, schema=names).write_csv().encode()
    inputs = {
        "array": X,
        "pandas, from an array": pd.DataFrame(X, columns=names),
        "pandas, from read_csv": pd.read_csv(io.BytesIO(text)),
        "Polars": pl.read_csv(text),
    }
    seconds: dict[str, list[float]] = {name: [] for name in inputs}
    for _ in range(21):
        for name, table in inputs.items():
            started = time.perf_counter()
            vimstab.importance(table, y, seed=1)
            seconds[name].append(time.perf_counter() - started)
    print("| X | ms | against the array |\n|---|--:|--:|")
    for name, own in seconds.items():
        ratio = np.median(own) / np.median(seconds["array"])
        print(f"| {name} | {1e3 * np.median(own):.0f} | {ratio:.2f} |")


def write_plink(bed: Path, n_samples: int, n_variants: int) -> None:
    random = np.random.default_rng(0)
    people = (f"s{n} s{n} 0 0 {n // 2 % 2 + 1} {n % 2 + 1}\n" for n in range(n_samples))
    bed.with_suffix(".fam").write_text("".join(people))
    variants = (f"1 rs{id_} 0 {at} A G\n" for at, id_ in enumerate(random.permutation(n_variants)))
    bed.with_suffix(".bim").write_text("".join(variants))
    with bed.open("wb") as file:
        file.write(b"\x6c\x1b\x01")
        for start in range(0, n_variants, 10_000):
            size = min(10_000, n_variants - start) * -(-n_samples // 4)
            packed = np.frombuffer(random.bytes(size), np.uint8)
            file.write((packed | (packed & 0x55) << 1).tobytes())  # no call is missing


def read_and_store(bed: Path) -> tuple[float, float]:
    started = time.process_time()
    dataset = read_dataset(bed, ReadOptions()).dataset
    with bed.with_suffix(".stored").open("wb") as file:
        file.writelines(store.serialise(dataset))
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def plink(n_samples: int, n_variants: int) -> None:
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
        write_plink(bed := Path(folder, "study.bed"), n_samples, n_variants)
        seconds, peak = pool.submit(read_and_store, bed).result()
    print(f"{n_samples:,} × {n_variants:,}: {seconds:.1f} CPU seconds, {peak:.2f} GB at the peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["frames", "plink"])
    parser.add_argument("--samples", type=int, default=5000)
    parser.add_argument("--variants", type=int, default=500_000)
    arguments = parser.parse_args()
    if arguments.what == "frames":
        frames()
    else:
        plink(arguments.samples, arguments.variants)


if __name__ == "__main__":
    main()
