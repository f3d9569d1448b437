"""This machine's memory-mapped copies of datasets, named by content. Safe to delete at any time."""

import os
import threading
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from sqlalchemy import select

from vimstab.datasets import store
from vimstab.datasets.dataset import Dataset
from vimstab.service.errors import NotFoundError
from vimstab.service.storage import blobs, tables
from vimstab.service.storage.database import Database, new_id
from vimstab.service.storage.sources import write_hashed
from vimstab.service.storage.space import Space
from vimstab.service.storage.tables import datasets
from vimstab.studies.spec import StudySpec

_KEPT_SECONDS = 7 * 86400
_UNFINISHED_SECONDS = 3600


class DatasetCache:
    def __init__(self, database: Database, space: Space, folder: Path) -> None:
        self._database = database
        self._space = space
        self._folder = folder
        self._fetching = threading.Lock()
        self._open = lru_cache(4)(store.load)
        self._opened: set[Path] = set()

    def load(self, dataset_id: str) -> Dataset:
        wanted = select(datasets.c.encoded_blob, datasets.c.encoded_sha256)
        row = self._database.first(wanted.where(datasets.c.id == dataset_id))
        if row is None:
            raise NotFoundError("The dataset has been deleted.")
        path = self._folder / row.encoded_sha256
        if not path.exists():
            with self._fetching:
                if not path.exists():
                    self._fetch(row.encoded_blob, path)
        self._opened.add(path)
        return self._open(path)

    def study_data(self, dataset_id: str, spec: StudySpec) -> Dataset:
        second = self.load(spec.second_dataset_id) if spec.second_dataset_id else None
        return spec.study_data(self.load(dataset_id), second)

    def _fetch(self, blob_id: str, path: Path) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        size = self._database.scalar(
            select(tables.blobs.c.bytes).where(tables.blobs.c.id == blob_id)
        )
        self._space.require(size or 0)
        unfinished = self._folder / f"{new_id()}.part"
        try:
            if write_hashed(unfinished, blobs.read(self._database, blob_id)) != path.name:
                raise RuntimeError("The stored dataset does not match its checksum.")
            # A power cut must not leave a short file under a good name.
            with unfinished.open("rb") as file:
                os.fsync(file.fileno())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)

    def prune(self) -> None:
        """Forget datasets that have been deleted, and those fetched long ago."""
        self._delete_stale()
        # A deleted file keeps its room until every process has let go of it.
        if not all(path.exists() for path in self._opened.copy()):
            self._opened.clear()
            self._open.cache_clear()

    def _delete_stale(self) -> None:
        paths = list(self._folder.glob("*"))
        if not paths:
            return
        named = datasets.c.encoded_sha256.in_([path.name for path in paths])
        rows = self._database.rows(select(datasets.c.encoded_sha256).where(named))
        lifetimes = {row.encoded_sha256: _KEPT_SECONDS for row in rows}
        for path in paths:
            lifetime = _UNFINISHED_SECONDS if path.suffix else lifetimes.get(path.name, 0)
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > lifetime:
                    path.unlink()
