"""Large files in SQL, a chunk a transaction, so that an upload never holds up other writers.

A blob expires unless a dataset adopts it, so an upload that breaks off leaves nothing.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select, update

from vimstab.service.storage.database import Clock, Database, new_id
from vimstab.service.storage.tables import blobs, chunks

CHUNK_BYTES = 4 << 20
_ADOPTION_SECONDS = 3600


def reserve(connection: Connection, lab: str, sizes: Sequence[int]) -> list[str]:
    rows = [{"id": new_id(), "bytes": size} for size in sizes]
    connection.execute(insert(blobs).values(lab=lab, expires=Clock() + _ADOPTION_SECONDS), rows)
    return [str(row["id"]) for row in rows]


def fill(database: Database, blob_id: str, path: Path) -> None:
    with path.open("rb") as file:
        for position, data in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
            with database.write() as connection:
                connection.execute(
                    insert(chunks), {"blob_id": blob_id, "position": position, "data": data}
                )


def adopt(connection: Connection, blob_ids: Sequence[str]) -> None:
    alive = blobs.c.id.in_(blob_ids), blobs.c.expires > Clock()
    if connection.execute(update(blobs).where(*alive).values(expires=None)).rowcount < len(
        blob_ids
    ):
        raise TimeoutError("Storing the upload took more than an hour.")


def discard(connection: Connection, blob_ids: Sequence[str]) -> None:
    connection.execute(update(blobs).where(blobs.c.id.in_(blob_ids)).values(expires=0))


def abandon(database: Database, blob_ids: Sequence[str]) -> None:
    """Give up an upload. A commit whose answer was lost may have adopted it all the same."""
    with database.write() as connection:
        unowned = blobs.c.id.in_(blob_ids), blobs.c.expires.is_not(None)
        connection.execute(update(blobs).where(*unowned).values(expires=0))


def read(database: Database, blob_id: str) -> Iterator[bytes]:
    for position in count():
        chunk = chunks.c.blob_id == blob_id, chunks.c.position == position
        data = database.scalar(select(chunks.c.data).where(*chunk))
        if data is None:
            break
        yield data
    owned = blobs.c.id == blob_id, blobs.c.expires.is_(None)
    if database.first(select(blobs.c.id).where(*owned)) is None:
        # A download must break off, rather than end early and look whole.
        raise FileNotFoundError("The dataset was deleted while it was being read.")


def purge(database: Database) -> None:
    for blob in database.rows(select(blobs.c.id).where(blobs.c.expires < Clock())):
        of_blob = chunks.c.blob_id == blob.id
        for chunk in database.rows(select(chunks.c.position).where(of_blob)):
            with database.write() as connection:
                connection.execute(
                    delete(chunks).where(of_blob, chunks.c.position == chunk.position)
                )
        with database.write() as connection:
            connection.execute(delete(blobs).where(blobs.c.id == blob.id))
