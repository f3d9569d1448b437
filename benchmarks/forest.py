"""Our forest beside its peers, on one thread: python -m benchmarks.forest DATA_FOLDER"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import vimstab
from benchmarks import peers
from benchmarks.tables import Table, Tables, tables
from vimstab.datasets.arrays import dataset_from_arrays

PEERS = ["ranger", "pyfru", "oneDAL", "randomForest", "scikit-learn"]
#: Numba and NumPy read these as they are imported. Encoding sorts with NumPy.
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def our_seconds(table: Table, ntree: int) -> float:
    """From cells in memory, through encoding, to MDA, scaled MDA, MDG and out-of-bag error."""
    started = time.perf_counter()
    vimstab.importance(*table, ntree, seed=1)
    return time.perf_counter() - started


def enough_trees(table: Table, seconds: float) -> int:
    """So that our forest takes `seconds`, and at least four times as long as its set-up."""
    our_seconds(table, 1)
    set_up = our_seconds(table, 1)
    wanted, ntree = max(seconds, 4 * set_up), 10
    while (spent := our_seconds(table, ntree)) < wanted / 2:
        ntree *= 2
    return int(float(f"{ntree * (wanted - set_up) / (spent - set_up):.2g}"))


def parse_options(description: str | None, all_peers: list[str]) -> argparse.Namespace:
    """With `--avx2`, the process starts again under that limit."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", help="dataset names")
    parser.add_argument("--peers", nargs="*", choices=all_peers, default=all_peers)
    parser.add_argument("--seconds", type=float, default=0.4, help="our time on each dataset")
    parser.add_argument("--turns", type=int, default=5, help="of each peer, between ours")
    parser.add_argument("--avx2", action="store_true", help="hold our code to AVX2")
    options = parser.parse_args()
    if options.avx2 and not AVX2.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | AVX2)
    return options


def print_header(options: argparse.Namespace) -> None:
    print("| dataset | shape | trees | vimstab, µs a tree |", *(f"{p} |" for p in options.peers))
    print("|---|---|---:|---:|" + "---:|" * len(options.peers))


def print_rows(loaders: Tables, options: argparse.Namespace) -> None:
    """A row for each table, with each peer's time for a tree over ours, then their summaries."""
    rows = [
        _print_row(name, load(), options)
        for name, load in loaders.items()
        if not options.only or name in options.only
    ]
    for title, summarise in (("geometric mean", statistics.geometric_mean), ("least", min)):
        if rows and options.peers:
            cells = (f"**{summarise(own):,.1f}×** |" for own in zip(*rows, strict=True))
            print(f"| **{title}** | | | |", *cells)


def _print_row(name: str, table: Table, options: argparse.Namespace) -> list[float]:
    ntree = enough_trees(table, options.seconds)
    own = []

    def ours() -> float:
        own.append(our_seconds(table, ntree) / ntree)
        return own[-1]

    ours()
    with tempfile.TemporaryDirectory() as folder:
        peers.export(dataset_from_arrays(*table), Path(folder))
        ratios = [
            peers.times_slower(peer, Path(folder), ours, options.turns) for peer in options.peers
        ]
    shape = "{:,} × {:,}".format(*table[0].shape)
    cells = (f"{ratio:,.1f}× |" for ratio in ratios)
    print(
        f"| {name} | {shape} | {ntree:,} | {statistics.median(own) * 1e6:,.1f} |",
        *cells,
        flush=True,
    )
    return ratios


def main() -> None:
    options = parse_options(__doc__, PEERS)
    print_header(options)
    print_rows(tables(options.data), options)


if __name__ == "__main__":
    main()
