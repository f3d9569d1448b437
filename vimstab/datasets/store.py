"""A dataset as one file that can be memory-mapped: a JSON header, then raw arrays."""

import json
import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.design import Covariate, Design
from vimstab.datasets.encoding import Columns
from vimstab.datasets.outcome import Survival, outcome_of
from vimstab.datasets.packing import PackedCodes

#: Format 2 added events, covariates, the rest of the design, display names and packed codes.
_MAGIC, _FORMAT_1 = b"vimstab dataset 2\n", b"vimstab dataset 1\n"
_DESIGN_NAMES = ("label_copies", "kept", "sample_ids")
_LENGTH_BYTES = 8
_ALIGNMENT = 64


def serialise(dataset: Dataset) -> Iterator[bytes | memoryview]:
    """The file's bytes, in order, with no copy made of the large arrays."""
    design, outcome = dataset.design, dataset.outcome
    columns = dataset.columns._asdict()
    if isinstance(codes := dataset.columns.codes, PackedCodes):
        columns |= {"codes": codes.words, "packing": codes.keys}
    arrays = {
        **columns,
        "source_positions": dataset.source_positions,
        "y": dataset.y,
        **({} if design.subjects is None else {"groups": design.subjects}),
        **({"events": outcome.events} if isinstance(outcome, Survival) else {}),
        **{f"covariate {at}": one.values for at, one in enumerate(design.covariates)},
    }
    header = json.dumps(
        {
            "features": dataset.features,
            "levels": list(dataset.levels.items()),
            "classes": dataset.classes,
            "simulation": dataset.simulation,
            "display_names": list(dataset.display_names.items()),
            "design": {
                "grouped_by": design.grouped_by,
                "covariates": [[one.name, one.role, one.levels] for one in design.covariates],
                "recorded": design.recorded,
                **{field: getattr(design, field) for field in _DESIGN_NAMES},
            },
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
    if content.read(len(_MAGIC)) not in (_MAGIC, _FORMAT_1):
        raise ValueError(f"{path} is not a dataset that this version of vimstab can open.")
    header = json.loads(content.read(int.from_bytes(content.read(_LENGTH_BYTES), "little")))
    position = content.tell()
    arrays: dict[str, np.ndarray] = {}
    for name, (dtype, shape) in header["arrays"].items():
        position += -position % _ALIGNMENT
        arrays[name] = np.ndarray(shape, dtype, content, position)
        position += arrays[name].nbytes
    columns = Columns(*(arrays[name] for name in Columns._fields))
    if "packing" in arrays:
        columns = columns._replace(
            codes=PackedCodes(arrays["codes"], arrays["packing"], len(arrays["y"]))
        )
    return Dataset(
        features=tuple(header["features"]),
        columns=columns,
        levels={feature: tuple(levels) for feature, levels in header["levels"]},
        source_positions=arrays["source_positions"],
        outcome=outcome_of(arrays["y"], tuple(header["classes"]), arrays.get("events")),
        design=_design(header.get("design"), arrays),
        simulation=header["simulation"],
        display_names=dict(header.get("display_names", ())),
    )


def _design(stored: dict[str, Any] | None, arrays: dict[str, np.ndarray]) -> Design:
    if stored is None:
        return Design(arrays.get("groups"), recorded=False)
    label_copies, kept, sample_ids = (tuple(stored[field]) for field in _DESIGN_NAMES)
    return Design(
        subjects=arrays.get("groups"),
        grouped_by=stored["grouped_by"],
        covariates=tuple(
            Covariate(name, role, arrays[f"covariate {at}"], tuple(levels))
            for at, (name, role, levels) in enumerate(stored["covariates"])
        ),
        label_copies=label_copies,
        kept=kept,
        sample_ids=sample_ids,
        recorded=stored["recorded"],
    )
