"""BIOM tables of taxa: version 1, which is JSON, and version 2, which is HDF5."""

import json
from typing import Any

import numpy as np

from vimstab.datasets.reading.formats import hdf5
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.formats.matrix import Matrix
from vimstab.datasets.reading.formats.unpacking import refusing_damage
from vimstab.datasets.reading.table import Table

_JUDGED_BYTES = 1 << 16


def _is_json(source: Source) -> bool:
    if not source.start.lstrip().startswith(b"{"):
        return False
    with source.path.open("rb") as stream:
        opening = stream.read(_JUDGED_BYTES)
    return any(
        mark in opening for mark in (b"Biological Observation", b"biom-format", b'"matrix_type"')
    )


def _load_json(source: Source) -> Table:
    with refusing_damage("BIOM file", *hdf5.MALFORMED):
        document = json.loads(source.path.read_bytes())
        features, samples = document["rows"], document["columns"]
        hdf5.check_size(len(samples), len(features), source.limits)
        cells = np.zeros((len(features), len(samples)))
        if document["matrix_type"] == "sparse":
            rows, columns, counts = np.array(document["data"], float).reshape(-1, 3).T
            cells[rows.astype(np.uint32), columns.astype(np.uint32)] = counts
        else:
            cells[:] = np.array(document["data"], float).reshape(cells.shape)
        matrix = Matrix((len(samples), len(features)), cells.__getitem__, {"format": "biom"})
        table = matrix.as_table(*([_text(one["id"]) for one in own] for own in (features, samples)))
        table.annotations |= _json_metadata(samples)
        table.described = _json_metadata(features)
    return table


def _json_metadata(entries: list[Any]) -> dict[str, list[str]]:
    given = [entry.get("metadata") or {} for entry in entries]
    names = dict.fromkeys(name for own in given for name in own)
    return {name: [_text(own.get(name)) for own in given] for name in names}


def _load_hdf5(source: Source) -> Table:
    def column(stored: Any) -> list[str]:
        return [_text(cell) for cell in hdf5.array(stored, source.limits).tolist()]

    def metadata(axis: str, length: int) -> dict[str, list[str]]:
        stored = file[axis].get("metadata", {})
        return {name: column(stored[name]) for name in stored if len(stored[name]) == length}

    with hdf5.opened(source) as file:
        shape = len(file["sample/ids"]), len(file["observation/ids"])
        matrix = hdf5.sparse_matrix(file["observation/matrix"], True, shape, source, "biom")
        table = matrix.as_table(column(file["observation/ids"]), column(file["sample/ids"]))
        table.annotations |= metadata("sample", shape[0])
        table.described = metadata("observation", shape[1])
    return table


def _text(value: Any) -> str:
    """A lineage is a list of ranks."""
    parts = value if isinstance(value, list) else [value]
    return "; ".join(filter(None, hdf5.texts(np.fromiter(parts, object))))


FORMAT = Format(
    "BIOM",
    lambda source: _is_json(source) or hdf5.holds(source, "observation", "sample"),
    lambda source: _load_json(source) if _is_json(source) else _load_hdf5(source),
)
