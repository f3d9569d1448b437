"""Other forests, each timed in a process of its own. `make peers` installs them."""

import json
import os
import statistics
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices
from vimstab.datasets.outcome import Survival
from vimstab.forest import prepare, resolve_params

_HERE = Path(__file__).parent
_TOOLS = _HERE.parents[1] / ".tools"
_R = [_TOOLS / "r/bin/Rscript", _HERE / "forests.R"]
_PYTHON = [_TOOLS / "python/bin/python", _HERE / "forests.py"]
_R_PACKAGES = {"ranger", "randomForest", "randomForestSRC"}
#: A peer grows more trees until they add this much to its set-up, and at least as much again.
_LEAST_SECONDS = 0.3


def export(dataset: Dataset, folder: Path) -> None:
    """Write the cells with gaps already filled, so that no peer is timed on reading or filling."""
    columns, features = prepare(dataset).columns, np.arange(dataset.n_features)
    with (folder / "x.bin").open("wb") as file:
        for block in block_slices(dataset.n_features, dataset.n_samples):
            columns.decode(features[block]).tofile(file)
    dataset.y.astype(float).tofile(folder / "y.bin")
    if isinstance(dataset.outcome, Survival):
        dataset.outcome.events.astype(float).tofile(folder / "events.bin")
    about = {
        "n": dataset.n_samples,
        "p": dataset.n_features,
        "mtry": resolve_params(dataset).mtry,
        "task": dataset.outcome.task,
        "categorical": list(dataset.levels),
    }
    (folder / "about.json").write_text(json.dumps(about))


@contextmanager
def timer(peer: str, folder: Path, threads: int = 1) -> Iterator[Callable[[int], float]]:
    """A function from a number of trees to the peer's seconds. Only R's peers take `threads`."""
    command = [*(_R if peer in _R_PACKAGES else _PYTHON), folder, peer, str(threads)]
    limits = dict.fromkeys(["OMP_NUM_THREADS", "NUMBA_NUM_THREADS"], str(threads))
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, text=True, env=os.environ | limits
    ) as process:
        answers = iter(process.stdout or ())

        def seconds(ntree: int) -> float:
            print(ntree, file=process.stdin, flush=True)
            return float(next(answers))

        yield seconds


def times_slower(peer: str, folder: Path, ours: Callable[[], float], turns: int) -> float:
    """The peer's time for a tree over `ours`. They take turns, and the median turn counts.

    The peer's set-up is left out, since it would weigh more on these few trees than on a forest.
    """
    with timer(peer, folder) as seconds:
        # A first call may import or compile.
        one = min(seconds(1), seconds(1))
        wanted, more = max(_LEAST_SECONDS, one), 2
        while (added := seconds(1 + more) - one) < wanted:
            more = int(more * min(1.5 * wanted / max(added, 1e-3), 30)) + 1
        ratios = [added / more / ours()]
        ratios += [(seconds(1 + more) - one) / more / ours() for _ in range(turns - 1)]
    return statistics.median(ratios)
