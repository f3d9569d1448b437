"""A dataset as one file that can be memory-mapped: a JSON header, then raw arrays."""

import json
import mmap
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.design import Design
from vimstab.datasets.encoding import Columns
from vimstab.datasets.outcome import outcome_of

_MAGIC = b"vimstab dataset 1\n"
_LENGTH_BYTES = 8
_ALIGNMENT = 64


def serialise(dataset: Dataset) -> Iterator[bytes | memoryview]:
    """The file's bytes, in order, with no copy made of the large arrays."""
    arrays = {
        **dataset.columns._asdict(),
        "source_positions": dataset.source_positions,
        "y": dataset.y,
        **({} if dataset.design.subjects is None else {"groups": dataset.design.subjects}),
    }
    header = json.dumps(
        {
            "features": dataset.features,
            "levels": list(dataset.levels.items()),
            "classes": dataset.classes,
            "simulation": dataset.simulation,
            "arrays": {name: [array.dtype.str, array.shape] for name, array in arrays.items()},
        }
    ).encode()
    yield _MAGIC + len(header).to_bytes(_LENGTH_BYTES, "little") + header
    position = len(_MAGIC) + _LENGTH_BYTES + len(header)
    for array in arrays.values():
        padding = -position % _ALIGNMENT
        yield bytes(padding)
        yield np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        position += padding + array.nbytes


def load(path: Path) -> Dataset:
    """Processes that load one file share its pages."""
    with path.open("rb") as file:
        # Copy-on-write, since Numba would compile every kernel again for read-only arrays.
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    if content.read(len(_MAGIC)) != _MAGIC:
        raise ValueError(f"{path} is not a dataset that this version of vimstab can open.")
    header = json.loads(content.read(int.from_bytes(content.read(_LENGTH_BYTES), "little")))
    position = content.tell()
    arrays: dict[str, np.ndarray] = {}
    for name, (dtype, shape) in header["arrays"].items():
        position += -position % _ALIGNMENT
        arrays[name] = np.ndarray(shape, dtype, content, position)
        position += arrays[name].nbytes
    return Dataset(
        features=tuple(header["features"]),
        columns=Columns(*(arrays[name] for name in Columns._fields)),
        levels={feature: tuple(levels) for feature, levels in header["levels"]},
        source_positions=arrays["source_positions"],
        outcome=outcome_of(arrays["y"], tuple(header["classes"])),
        design=Design(arrays.get("groups")),
        simulation=header["simulation"],
    )
