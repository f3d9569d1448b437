"""A lab's datasets: the files as they came, how they were read, and the encoded form."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sqlalchemy import delete, insert, select
from sqlalchemy.exc import IntegrityError

from vimstab.datasets import store
from vimstab.datasets.dataset import Dataset
from vimstab.report.study import Json
from vimstab.service.errors import ConflictError, NotFoundError
from vimstab.service.storage import blobs
from vimstab.service.storage.cache import write_hashed
from vimstab.service.storage.database import OUTAGES, Database, Page, Query, SqlRow, new_id, utc_now
from vimstab.service.storage.tables import datasets


class Source(NamedTuple):
    """A file waiting on this machine's disk to be stored."""

    name: str
    path: Path
    sha256: str

    @classmethod
    def write(cls, name: str, folder: Path, parts: Iterable[bytes | memoryview]) -> "Source":
        path = folder / new_id()
        return cls(name, path, write_hashed(path, parts))


def add(
    database: Database,
    lab: str,
    dataset: Dataset,
    sources: Sequence[Source],
    description: Json,
    name: str,
    external_id: str | None,
) -> Json:
    """Store everything or, whatever goes wrong, nothing."""
    dataset_id = new_id()
    *source_blobs, encoded_blob = blob_ids = blobs.reserve(database, len(sources) + 1)
    files = [
        {"name": file.name, "bytes": file.path.stat().st_size, "sha256": file.sha256, "blob": blob}
        for file, blob in zip(sources, source_blobs, strict=True)
    ]
    try:
        with TemporaryDirectory(prefix="vimstab-") as folder:
            encoded = Source.write("encoded", Path(folder), store.serialise(dataset))
            for file, blob_id in zip([*sources, encoded], blob_ids, strict=True):
                blobs.fill(database, blob_id, file.path)
        with database.write() as connection:
            blobs.adopt(connection, blob_ids)
            adding = insert(datasets).values(
                id=dataset_id,
                lab=lab,
                name=name,
                external_id=external_id,
                created_at=utc_now(),
                description=description,
                files=files,
                encoded_blob=encoded_blob,
                encoded_sha256=encoded.sha256,
            )
            return describe(connection.execute(adding.returning(datasets)).one())
    except BaseException:
        # Should this fail too, the blobs expire by themselves.
        with suppress(*OUTAGES):
            blobs.abandon(database, blob_ids)
        raise


def describe(row: SqlRow) -> Json:
    return {
        "id": row.id,
        "name": row.name,
        "external_id": row.external_id,
        "created_at": row.created_at.isoformat(),
        **row.description,
        "files": [{key: file[key] for key in ("name", "bytes", "sha256")} for file in row.files],
    }


def get(database: Database, lab: str, dataset_id: str) -> SqlRow:
    row = database.first(_of_lab(lab).where(datasets.c.id == dataset_id))
    if row is None:
        raise NotFoundError(f"This lab has no dataset {dataset_id}. GET /v1/datasets lists them.")
    return row


def page(
    database: Database, lab: str, external_id: str | None, size: int, token: str | None
) -> Page:
    query = _of_lab(lab)
    if external_id is not None:
        query = query.where(datasets.c.external_id == external_id)
    return database.page(query, size, token)


def remove(database: Database, lab: str, dataset_id: str) -> None:
    row = get(database, lab, dataset_id)
    try:
        with database.write() as connection:
            connection.execute(delete(datasets).where(datasets.c.id == dataset_id))
            blobs.discard(connection, [row.encoded_blob, *(file["blob"] for file in row.files)])
    except IntegrityError:
        raise ConflictError(
            "Studies use this dataset. Delete them first: "
            f"GET /v1/studies?dataset_id={dataset_id} lists them."
        ) from None


def _of_lab(lab: str) -> Query:
    return select(datasets).where(datasets.c.lab == lab)
