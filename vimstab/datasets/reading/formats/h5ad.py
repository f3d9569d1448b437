"""AnnData's h5ad: X or a layer, with `obs` as the sample sheet."""

from typing import Any

import numpy as np

from vimstab.datasets.reading.formats import hdf5
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.formats.matrix import Matrix
from vimstab.datasets.reading.names import find_names
from vimstab.datasets.reading.options import ReadLimits
from vimstab.datasets.reading.table import Table


def _load(source: Source) -> Table:
    limits = source.limits
    with hdf5.opened(source) as file:
        layers = {"X": file["X"]} if "X" in file else {}
        layers |= dict(file.get("layers", {}))
        names = list(layers)
        chosen = names[find_names(source.options.values or "X", names, "values", "layer")[0]]
        matrix = _matrix(layers[chosen], source)
        (ids, obs), (features, var) = (_frame(file[name], limits) for name in ("obs", "var"))
    table = matrix.as_table(features, ids)
    table.annotations |= {name: texts for name, texts in obs.items() if len(texts) == len(ids)}
    table.described = {name: texts for name, texts in var.items() if len(texts) == len(features)}
    table.facts = {"values": chosen, "other_values": [name for name in names if name != chosen]}
    return table


def _matrix(stored: Any, source: Source) -> Matrix:
    if "shape" in stored.attrs:
        n_samples, n_features = map(int, stored.attrs["shape"])
        by_feature = stored.attrs["encoding-type"] == "csc_matrix"
        return hdf5.sparse_matrix(stored, by_feature, (n_samples, n_features), source, "h5ad")
    n_samples, n_features = stored.shape
    hdf5.check_size(n_samples, n_features, source.limits)
    cells = hdf5.array(stored, source.limits)
    cells = cells if cells.dtype.kind in "biuf" else cells.astype(float)
    return Matrix(stored.shape, lambda columns: cells[:, columns].T, {"format": "h5ad"})


def _frame(group: Any, limits: ReadLimits) -> tuple[list[str], dict[str, list[str]]]:
    """Its index, and its columns."""
    columns = {name: _column(group, name, limits) for name in group.attrs["column-order"]}
    return _column(group, group.attrs["_index"], limits), columns


def _column(frame: Any, name: str, limits: ReadLimits) -> list[str]:
    stored = frame[name]
    if hasattr(stored, "dtype") and name not in frame.get("__categories", ()):
        return hdf5.texts(hdf5.array(stored, limits))
    if hasattr(stored, "dtype"):  # before anndata 0.8
        codes, levels = stored, _column(frame["__categories"], name, limits)
    elif "codes" in stored:
        codes, levels = stored["codes"], _column(stored, "categories", limits)
    else:
        values = hdf5.array(stored["values"], limits).astype(object)
        return hdf5.texts(np.where(hdf5.array(stored["mask"], limits), "", values))
    return [levels[code] if code >= 0 else "" for code in hdf5.array(codes, limits).tolist()]


FORMAT = Format("h5ad", lambda source: hdf5.holds(source, "obs", "var"), _load)
