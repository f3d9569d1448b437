"""A lab's datasets: the files as they came, how they were read, and the encoded form."""

from contextlib import suppress

from sqlalchemy import delete, insert, select
from sqlalchemy.exc import IntegrityError

from vimstab.service.context import Service
from vimstab.service.errors import ConflictError, NotFoundError
from vimstab.service.storage import blobs
from vimstab.service.storage.database import OUTAGES, Database, Page, Query, new_id, utc_now
from vimstab.service.storage.rows import DatasetRow, Json, StoredFile
from vimstab.service.storage.sources import NewDataset
from vimstab.service.storage.space import keep_spare_room
from vimstab.service.storage.tables import datasets


def add(service: Service, lab: str, new: NewDataset, name: str, external_id: str | None) -> Json:
    """Store everything or, whatever goes wrong, nothing."""
    database, sources = service.database, [*new.sources.values(), new.encoded]
    sizes = [source.path.stat().st_size for source in sources]
    # SQLite's log holds a chunk or two on their way.
    service.space.require(sum(sizes) + min(sum(sizes), 2 * blobs.CHUNK_BYTES))
    with database.write() as connection:
        service.space.charge(connection, lab, sum(sizes))
        blob_ids = blobs.reserve(connection, lab, sizes)
    files = [
        StoredFile(name=file.name, bytes=size, sha256=file.sha256, blob=blob, part=part)
        for (part, file), size, blob in zip(new.sources.items(), sizes, blob_ids, strict=False)
    ]
    row = DatasetRow(
        id=new_id(),
        lab=lab,
        name=name,
        external_id=external_id,
        created_at=utc_now(),
        description=new.description,
        files=files,
        encoded_blob=blob_ids[-1],
        encoded_sha256=new.encoded.sha256,
    )
    try:
        for source, blob_id in zip(sources, blob_ids, strict=True):
            blobs.fill(database, blob_id, source.path)
        with database.write() as connection:
            blobs.adopt(connection, blob_ids)
            connection.execute(insert(datasets), row._asdict())
    except BaseException:
        # Should this fail too, the blobs expire by themselves.
        with suppress(*OUTAGES):
            blobs.abandon(database, blob_ids)
        raise
    return describe(get(database, lab, row.id))


def describe(row: DatasetRow) -> Json:
    return {
        "id": row.id,
        "name": row.name,
        "external_id": row.external_id,
        "created_at": row.created_at.isoformat(),
        **row.description,
        "files": [
            {"name": file["name"], "bytes": file["bytes"], "sha256": file["sha256"]}
            for file in row.files
        ],
    }


def get(database: Database, lab: str, dataset_id: str) -> DatasetRow:
    rows = database.records(DatasetRow, _of_lab(lab).where(datasets.c.id == dataset_id))
    if not rows:
        raise NotFoundError(f"This lab has no dataset {dataset_id}. GET /v1/datasets lists them.")
    return rows[0]


def page(
    database: Database, lab: str, external_id: str | None, size: int, token: str | None
) -> Page[DatasetRow]:
    query = _of_lab(lab)
    if external_id is not None:
        query = query.where(datasets.c.external_id == external_id)
    return database.page(DatasetRow, query, size, token)


def remove(database: Database, lab: str, dataset_id: str) -> None:
    row = get(database, lab, dataset_id)
    keep_spare_room(database)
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
