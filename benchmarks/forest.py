"""Our forest beside its peers, on one thread: python -m benchmarks.forest DATA_FOLDER"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import vimstab
from benchmarks import peers
from benchmarks.tables import Table, tables
from vimstab.datasets.arrays import dataset_from_arrays

#: These would take hours at the others' tree counts, so they grow fewer trees.
SLOW_PEERS = {"randomForest", "scikit-learn"}
SLOW_PEER_SECONDS = 1.5


def our_seconds(table: Table, ntree: int) -> float:
    """From cells in memory, through encoding, to MDA, scaled MDA, MDG and out-of-bag error."""
    started = time.perf_counter()
    vimstab.importance(*table, ntree, seed=1)
    return time.perf_counter() - started


def enough_trees(table: Table, seconds: float) -> int:
    """So that our forest takes `seconds`, and at least four times as long as its set-up."""
    our_seconds(table, 1)
    wanted = max(seconds, 4 * our_seconds(table, 1))
    ntree = 10
    while (spent := our_seconds(table, ntree)) < wanted / 2:
        ntree *= 2
    return int(float(f"{ntree * wanted / spent:.2g}"))


def peer_seconds_per_tree(peer: str, folder: Path, ntree: int) -> float:
    if peer not in SLOW_PEERS:
        return peers.seconds(peer, folder, ntree) / ntree
    one = peers.seconds(peer, folder, 1)
    more = 4
    while (added := peers.seconds(peer, folder, 1 + more) - one) < SLOW_PEER_SECONDS / 2:
        more = int(more * min(SLOW_PEER_SECONDS / max(added, 1e-3), 100))
    return added / more


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", help="dataset names")
    parser.add_argument("--peers", nargs="*", choices=peers.PEERS, default=list(peers.PEERS))
    parser.add_argument("--seconds", type=float, default=0.4, help="our time on each dataset")
    args = parser.parse_args()
    print("| dataset | shape | trees | vimstab, µs a tree |", *(f"{p} |" for p in args.peers))
    print("|---|---|---:|---:|" + "---:|" * len(args.peers))
    ratios: dict[str, list[float]] = {peer: [] for peer in args.peers}
    for name, load in tables(args.data).items():
        if args.only and name not in args.only:
            continue
        table = load()
        ntree = enough_trees(table, args.seconds)
        ours = our_seconds(table, ntree) / ntree
        with tempfile.TemporaryDirectory() as folder:
            peers.export(dataset_from_arrays(*table), Path(folder))
            for peer in args.peers:
                ratios[peer].append(peer_seconds_per_tree(peer, Path(folder), ntree) / ours)
        shape = "{:,} × {:,}".format(*table[0].shape)
        cells = (f"{each[-1]:.1f}× |" for each in ratios.values())
        print(f"| {name} | {shape} | {ntree:,} | {ours * 1e6:,.1f} |", *cells, flush=True)
    for title, summarise in ("geometric mean", statistics.geometric_mean), ("least", min):
        print(f"| **{title}** | | | |", *(f"**{summarise(r):.1f}×** |" for r in ratios.values()))


if __name__ == "__main__":
    main()
