"""Files that wait on this machine's disk to be stored."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from vimstab.service.storage.rows import Json


class Source(NamedTuple):
    name: str
    path: Path
    sha256: str

    @classmethod
    def write(cls, name: str, folder: Path, parts: Iterable[bytes | memoryview]) -> Source:
        path = folder / secrets.token_hex(8)
        return cls(name, path, write_hashed(path, parts))


class NewDataset(NamedTuple):
    description: Json
    #: By the upload's field, with `file` first.
    sources: Mapping[str, Source]
    encoded: Source


def write_hashed(path: Path, parts: Iterable[bytes | memoryview]) -> str:
    """Write a file, and return its SHA-256."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for part in parts:
            digest.update(part)
            file.write(part)
    return digest.hexdigest()
