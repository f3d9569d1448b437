"""Ours and the other ways to select features, each giving its list and its CPU seconds."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

from benchmarks.validation.common import study
from vimstab.datasets.arrays import dataset_from_arrays

_HERE = Path(__file__).parent
_TOOLS = _HERE.parents[1] / ".tools"
_R = [_TOOLS / "boruta/bin/Rscript", _HERE / "selection.R"]
_IPSS = [_TOOLS / "python/bin/python", _HERE / "selection_ipss.py"]


class Selection(NamedTuple):
    found: set[int]
    seconds: float
    trusted: frozenset[int] = frozenset()


def audit(X: np.ndarray, y: np.ndarray, seed: int) -> Selection:
    started = time.process_time()
    verdict = study(dataset_from_arrays(X, y), "audit", seed).result.verdict
    found, trusted = (
        {int(name[1:]) for name in own} for own in (verdict.significant, verdict.trusted)
    )
    return Selection(found, time.process_time() - started, frozenset(trusted))


def wilcoxon(X: np.ndarray, y: np.ndarray, seed: int) -> Selection:
    """Kruskal and Wallis's test for more classes, and Spearman's for a number."""
    started = time.process_time()
    if y.dtype.kind == "f":
        p = stats.pearsonr(stats.rankdata(X, axis=0), stats.rankdata(y)[:, None]).pvalue
    else:
        p = stats.kruskal(*(X[y == label] for label in np.unique(y))).pvalue
    found = np.flatnonzero(stats.false_discovery_control(np.nan_to_num(p, nan=1)) <= 0.05)
    return Selection(set(found.tolist()), time.process_time() - started)


def _peer(command: list, X: np.ndarray, y: np.ndarray, seed: int) -> Selection:
    """It prints its seconds, and then the features' positions from 0."""
    with tempfile.NamedTemporaryFile() as file:
        np.vstack([y, X.T]).astype(float).tofile(file.name)
        words = [*command, file.name, len(y), int(y.dtype.kind != "f"), seed]
        seconds, *found = subprocess.check_output([str(word) for word in words]).split()
    return Selection(set(map(int, found)), float(seconds))


SELECTORS: dict[str, Callable[[np.ndarray, np.ndarray, int], Selection]] = {
    "vimstab": audit,
    "Boruta": partial(_peer, [*_R, "Boruta"]),
    "Vita": partial(_peer, [*_R, "Vita"]),
    "ipss": partial(_peer, _IPSS),
    "Wilcoxon": wilcoxon,
}
