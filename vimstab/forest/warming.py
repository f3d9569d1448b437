"""Compile the kernels ahead of the first study."""

from dataclasses import replace

import numpy as np

from vimstab.datasets.dataset import build_dataset
from vimstab.forest.defaults import resolve_params
from vimstab.forest.growing import grow
from vimstab.forest.params import Streams
from vimstab.forest.survival import concordance
from vimstab.forest.training import prepare


def warm() -> None:
    """For up to 65,536 distinct values in a column; taller data compiles once when it comes."""
    cells = np.array([[0.5, 1.5, 2.5, np.nan], [0, 1, 2, 3]])
    dataset = build_dataset(["b", "a"], [cells], np.array([0, 0, 1, 1]), ["no", "yes"])
    for dtype in np.uint8, np.uint16:
        columns = dataset.columns._replace(codes=dataset.columns.codes[:].astype(dtype))
        training = prepare(replace(dataset, columns=columns))
        grow(training, resolve_params(dataset), Streams.derive(0), 0, 1)
    concordance(cells[1], cells[1] > 0, cells[1])
