"""A study's large values by name, in chunks, since both databases cap one value near 1 GB."""

import io
from collections.abc import Mapping
from compression import zstd

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from vimstab.service.storage.blobs import CHUNK_BYTES
from vimstab.service.storage.database import Database
from vimstab.service.storage.tables import study_chunks

#: What one round hands to the next. The other names are those of the result's tables.
CARRIED = "round.carried"


def replace(connection: Connection, study_id: str, files: Mapping[str, bytes]) -> None:
    """Store these in place of all that the study had."""
    connection.execute(delete(study_chunks).where(study_chunks.c.study_id == study_id))
    for name, content in files.items():
        for position, start in enumerate(range(0, len(content), CHUNK_BYTES)):
            chunk = {"position": position, "data": content[start : start + CHUNK_BYTES]}
            connection.execute(insert(study_chunks), {"study_id": study_id, "name": name, **chunk})


def read(database: Database, study_id: str, name: str) -> bytes:
    """Empty if there is none. One statement, so that it is whole or absent."""
    wanted = study_chunks.c.study_id == study_id, study_chunks.c.name == name
    chunks = select(study_chunks.c.data).where(*wanted).order_by(study_chunks.c.position)
    return b"".join(row.data for row in database.rows(chunks))


def pack_carried(arrays: Mapping[str, np.ndarray]) -> dict[str, bytes]:
    if not arrays:
        return {}
    buffer = io.BytesIO()
    for array in (np.array(list(arrays)), *arrays.values()):
        np.save(buffer, array, allow_pickle=False)
    return {CARRIED: zstd.compress(buffer.getbuffer(), 1)}


def carried(database: Database, study_id: str) -> dict[str, np.ndarray]:
    if not (stored := read(database, study_id, CARRIED)):
        return {}
    buffer = io.BytesIO(zstd.decompress(stored))
    return {name: np.load(buffer) for name in np.load(buffer).tolist()}
