"""`vimstab.read`: a file, read as an upload is."""

import hashlib
import os
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError, Notice

if TYPE_CHECKING:
    from vimstab.datasets.reading.record import Reading

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Data:
    """`importance` and `run_study` take this in place of X and y."""

    dataset: Dataset
    #: Every choice made in reading the file.
    reading: Reading
    warnings: list[Notice]
    name: str
    sha256: str

    @property
    def features(self) -> tuple[str, ...]:
        """In the file's order, as `X` and the arrays of `importance` are."""
        return tuple(self.dataset.features[at] for at in self._order.tolist())

    @property
    def X(self) -> np.ndarray:
        """A new float64 array, a sample a row. A categorical cell is its level's position."""
        return self.dataset.columns.decode(self._order).T

    @property
    def y(self) -> np.ndarray:
        dataset = self.dataset
        return np.array(dataset.classes)[dataset.y] if dataset.classes else dataset.y

    @property
    def origin(self) -> dict[str, Any]:
        notices = [asdict(notice) for notice in self.warnings]
        return {
            "name": self.name,
            "sha256": self.sha256,
            "reading": self.reading,
            "warnings": notices,
        }

    @property
    def _order(self) -> np.ndarray:
        return np.argsort(self.dataset.source_positions)

    def __repr__(self) -> str:
        dataset = self.dataset
        return (
            f"<Data {self.name!r}: {dataset.n_samples:,} samples {dataset.outcome.describe()}, "
            f"{dataset.n_features:,} features>"
        )


def read(path: PathLike, label: str | None = None, **options: Any) -> Data:
    """Takes an upload's fields: paths for `samples`, `annotations`, `bim` and `fam`, and options.

    Each of the reader's warnings is also given through Python's `warnings`.
    """
    from pydantic import ValidationError

    from vimstab.datasets.reading.options import COMPANION_FILES, ReadOptions
    from vimstab.datasets.reading.read import read_dataset

    given = {name: value for name, value in options.items() if value is not None}
    files: dict[str, Any] = {
        name: Path(given.pop(name)) for name in COMPANION_FILES if name in given
    }
    try:
        parsed = ReadOptions(label=label, **given)
    except ValidationError as error:
        fault = error.errors()[0]
        option = str(fault["loc"][0])
        cause = "there is no such option" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise InputError(f"`{option}`: {cause.removeprefix('Value error, ')}.", option) from None
    file = Path(path)
    dataset, reading, notices = read_dataset(file, parsed, **files)
    for notice in notices:
        warnings.warn(notice.message, stacklevel=2)
    with file.open("rb") as stream:
        sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
    return Data(dataset, reading, notices, file.name, sha256)
