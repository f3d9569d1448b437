"""Other forests, each timed in a process of its own. `make peers` installs them."""

import json
import subprocess
from pathlib import Path

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices
from vimstab.forest import prepare, resolve_params

_HERE = Path(__file__).parent
_TOOLS = _HERE.parents[1] / ".tools"
_R = [_TOOLS / "r/bin/Rscript", _HERE / "forests.R"]
_PYTHON = [_TOOLS / "python/bin/python", _HERE / "forests.py"]
PEERS = {"ranger": _R, "oneDAL": _PYTHON, "randomForest": _R, "scikit-learn": _PYTHON}


def export(dataset: Dataset, folder: Path) -> None:
    """Write the cells with gaps already filled, so that no peer is timed on reading or filling."""
    columns, features = prepare(dataset).columns, np.arange(dataset.n_features)
    with (folder / "x.bin").open("wb") as file:
        for block in block_slices(dataset.n_features, dataset.n_samples):
            columns.decode(features[block]).tofile(file)
    dataset.y.astype(float).tofile(folder / "y.bin")
    about = {
        "n": dataset.n_samples,
        "p": dataset.n_features,
        "mtry": resolve_params(dataset).mtry,
        "classification": bool(dataset.classes),
        "categorical": list(dataset.levels),
    }
    (folder / "about.json").write_text(json.dumps(about))


def command(peer: str, folder: Path, *counts: int) -> list[str]:
    """`counts` are the trees and, for R, optionally the threads and the runs."""
    return [str(word) for word in (*PEERS[peer], folder, peer, *counts)]


def seconds(peer: str, folder: Path, ntree: int) -> float:
    return float(subprocess.check_output(command(peer, folder, ntree)))
