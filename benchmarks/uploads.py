"""Uploads against a bare Polars read plus storing: time, memory, and other callers' waits.

    python -m benchmarks.uploads [--scale 1] [--only NAME ...] [--sarcoma sarcoma.csv.gz]

"Polars" is `read_csv` with its defaults, on all cores. "Storing" encodes that frame and writes it
and the file to a fresh SQLite database with the service's own code. "Upload" is one POST to a fresh
`vimstab serve`, from first byte to answer. Memory is how far the API process grew at its peak, and
"longest wait" is the slowest answer to another caller who lists datasets meanwhile. Times are wall
seconds of one run. Without `--sarcoma`, random numbers of its shape stand in.
"""

import argparse
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import psutil

from benchmarks.tables import snps
from tests.service.stack import Stack, serve
from vimstab.datasets import store
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.service.context import Service
from vimstab.service.settings import Settings
from vimstab.service.storage import datasets
from vimstab.service.storage.sources import NewDataset, Source

TUMOURS = Path(__file__).parents[1] / "examples" / "tumours.csv"


def expression(n: int, p: int) -> np.ndarray:
    return np.random.default_rng(1).lognormal(4, 1.5, (n, p)).round(2)


def genotypes(n: int, p: int) -> np.ndarray:
    return snps(n, p)[0]


SHAPES: dict[str, tuple[Callable[[int, int], np.ndarray], int, int]] = {
    "sarcoma": (expression, 105, 22_283),
    "wide": (expression, 1_000, 60_000),
    "tall": (expression, 100_000, 100),
    "snps": (genotypes, 2_000, 100_000),
}


def write_csv(X: np.ndarray, path: Path) -> None:
    with path.open("w") as file:
        print(*(f"f{column}" for column in range(X.shape[1])), "class", sep=",", file=file)
        for number, row in enumerate(X):
            print(",".join(map(str, row.tolist())), "ab"[number % 2], sep=",", file=file)


def baseline(path: Path, server: Stack) -> tuple[float, float]:
    started = time.perf_counter()
    frame = pl.read_csv(path)
    read = time.perf_counter()
    dataset = dataset_from_arrays(frame.drop("class"), frame["class"])
    with TemporaryDirectory() as folder, path.open("rb") as file:
        source = Source.write("file", Path(folder), iter(partial(file.read, 1 << 20), b""))
        encoded = Source.write("encoded", Path(folder), store.serialise(dataset))
        service = Service(Settings(data_dir=server.data_dir))
        datasets.add(
            service, "default", NewDataset({}, {"file": source}, encoded), "baseline", None
        )
    return read - started, time.perf_counter() - read


def upload(path: Path, server: Stack) -> tuple[int, int, float, int, float]:
    """Samples, features, seconds, bytes of memory, and the longest wait of another caller."""
    api = psutil.Process(server.api.popen.pid)
    processes, other = [api, *api.children(recursive=True)], server.new_caller("other")
    sizes, waits, done = [], [], threading.Event()

    def watch() -> None:
        while not done.is_set():
            sizes.append(sum(process.memory_info().rss for process in processes))
            asked = time.perf_counter()
            other.get("/v1/datasets")
            waits.append(time.perf_counter() - asked)
            done.wait(0.05)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        started = time.perf_counter()
        stored = server.upload(path, label="class")
        seconds = time.perf_counter() - started
    finally:
        done.set()
        watcher.join()
    return stored["n_samples"], stored["n_features"], seconds, max(sizes) - sizes[0], max(waits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of each table's longer side")
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--sarcoma", type=Path)
    arguments = parser.parse_args()
    warm_up = pl.read_csv(TUMOURS)
    dataset_from_arrays(warm_up.drop("class"), warm_up["class"])
    print("| table | shape | Polars, s | storing, s | upload, s | ratio | memory, MB |", end="")
    print(" bytes a cell | longest wait, ms |\n|---|---|" + "--:|" * 7)
    for name in arguments.only:
        make, *shape = SHAPES[name]
        shape[int(np.argmax(shape))] = int(max(shape) * arguments.scale)
        with TemporaryDirectory() as folder, serve(Path(folder, "service")) as server:
            path = arguments.sarcoma if name == "sarcoma" else None
            if path is None:
                write_csv(make(*shape), path := Path(folder, "table.csv"))
            server.upload(TUMOURS, label="class")
            n, p, seconds, memory, wait = upload(path, server)
            reading, storing = baseline(path, server)
        print(
            f"| {name} | {n:,} × {p:,} | {reading:.2f} | {storing:.2f} | {seconds:.2f} "
            f"| {seconds / (reading + storing):.2f} | {memory / 1e6:,.0f} | {memory / n / p:.1f} "
            f"| {wait * 1e3:,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
