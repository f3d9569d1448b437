"""What h5ad and BIOM 2 share. Their own libraries would bring pandas and Zarr for a few arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from vimstab.datasets.reading.columns.cell_text import tidy
from vimstab.datasets.reading.columns.frames import as_texts
from vimstab.datasets.reading.formats.format import Source
from vimstab.datasets.reading.formats.matrix import Matrix
from vimstab.datasets.reading.formats.unpacking import refusing_damage
from vimstab.datasets.reading.limits import check_features, check_shape, check_unpacked_size
from vimstab.datasets.reading.options import ReadLimits
from vimstab.errors import InputError

#: What a file of the wrong structure makes h5py, SciPy or our own look-ups raise.
MALFORMED = KeyError, TypeError, IndexError, AttributeError, OverflowError


def holds(source: Source, *names: str) -> bool:
    if not source.start.startswith(b"\x89HDF\r\n"):
        return False
    with opened(source) as file:
        return all(name in file for name in names)


@contextmanager
def opened(source: Source) -> Iterator[Any]:
    try:
        import h5py
    except ImportError:
        raise InputError(
            "The file is HDF5, as h5ad and BIOM 2 are, which needs an extra: "
            "pip install 'vimstab[hdf5]'."
        ) from None
    with refusing_damage("HDF5 file", *MALFORMED), h5py.File(source.path, "r") as file:

        def leads_outside(name: str, link: Any) -> bool | None:
            if not isinstance(link, h5py.HardLink):
                return True
            item = file[name]
            return (isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)) or None

        # HDF5 would follow these to any file on the server.
        if file.visititems_links(leads_outside):
            raise InputError("The HDF5 file has links to data elsewhere. Save it as one file.")
        yield file


def array(dataset: Any, limits: ReadLimits) -> np.ndarray:
    check_unpacked_size(dataset.nbytes, limits)
    return dataset[()]


def texts(cells: np.ndarray) -> list[str]:
    return [tidy(text) for text in as_texts(cells)]


def check_size(n_samples: int, n_features: int, limits: ReadLimits) -> None:
    check_shape(n_samples + 1, n_features + 1, limits)
    check_features(n_features, limits)


def sparse_matrix(
    group: Any, by_feature: bool, shape: tuple[int, int], source: Source, name: str
) -> Matrix:
    """`group` has data, indices and indptr; `shape` is samples by features."""
    from scipy.sparse import csc_array, csr_array

    check_size(*shape, source.limits)
    parts = tuple(array(group[part], source.limits) for part in ("data", "indices", "indptr"))
    cells = (csc_array if by_feature else csr_array)(parts, shape=shape)
    cells.check_format(full_check=True)
    by_column = cells.tocsc()
    return Matrix(shape, lambda columns: by_column[:, columns].toarray().T, {"format": name})
