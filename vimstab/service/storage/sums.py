"""Forests' sums in SQL. They are exact integers, so units may add to them in any order."""

from collections.abc import Iterable, Iterator, Mapping
from compression import zstd
from itertools import zip_longest
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from vimstab.forest import Sums, merge
from vimstab.service.storage.database import Database
from vimstab.service.storage.tables import sums
from vimstab.studies.pieces import Totals, next_read_off
from vimstab.studies.plan import Piece, Plan

_BYTES_READ_AT_ONCE = 1 << 25


class Packed(NamedTuple):
    forest: int
    read_at: int
    data: bytes
    #: Whether these are all the trees since the previous read-off.
    whole: bool


def pack(plan: Plan, piece: Piece, grown: Sums) -> Packed:
    sizes = plan.group(piece.forest).read_at
    read_at = next_read_off(plan, piece)
    whole = piece.stop == read_at and piece.start in (0, *sizes)
    return Packed(piece.forest, read_at, _compress(grown), whole)


def add(connection: Connection, study_id: str, parts: Iterable[Packed]) -> None:
    """The study must be locked."""
    new_rows = []
    for forest, read_at, data, whole in parts:
        here = sums.c.study_id == study_id, sums.c.forest == forest, sums.c.read_at == read_at
        stored = None if whole else connection.scalar(select(sums.c.data).where(*here))
        if stored is None:
            new_rows.append({"forest": forest, "read_at": read_at, "data": data})
        else:
            merged = _compress(_decompress(stored) + _decompress(data))
            connection.execute(update(sums).where(*here).values(data=merged))
    if new_rows:
        connection.execute(insert(sums).values(study_id=study_id), new_rows)


def stretches(database: Database, study_id: str, known: Totals) -> Iterator[tuple[Piece, Sums]]:
    """The stored trees that `known` does not have."""
    had = dict(sorted(known))
    of_study = sums.c.study_id == study_id
    sizes = select(sums.c.forest, func.length(sums.c.data)).where(of_study).order_by(sums.c.forest)
    firsts: list[int] = []
    held = _BYTES_READ_AT_ONCE
    for forest, size in database.rows(sizes):
        if held >= _BYTES_READ_AT_ONCE:
            firsts.append(forest)
            held = 0
        held += size
    for first, stop in zip_longest(firsts, firsts[1:]):
        wanted = select(sums).where(of_study, sums.c.forest >= first)
        for row in database.rows(wanted if stop is None else wanted.where(sums.c.forest < stop)):
            if row.read_at > had.get(row.forest, 0):
                stretch = _decompress(row.data)
                yield Piece(row.forest, row.read_at - stretch.n_trees, row.read_at), stretch


def first_trees(database: Database, study_id: str, forest: int, n_trees: int) -> Sums:
    wanted = sums.c.study_id == study_id, sums.c.forest == forest, sums.c.read_at <= n_trees
    rows = database.rows(select(sums.c.data).where(*wanted))
    if not rows:
        raise FileNotFoundError("The study was deleted while it was being read.")
    return merge([_decompress(row.data) for row in rows])


def drop_from(connection: Connection, study_id: str, position: int) -> None:
    connection.execute(delete(sums).where(sums.c.study_id == study_id, sums.c.forest >= position))


def trim(connection: Connection, study_id: str, kept: Mapping[int, int]) -> int:
    """Delete each forest's trees beyond the number in `kept`, and count the bytes that stay."""
    of_study = sums.c.study_id == study_id
    listing = select(sums.c.forest, sums.c.read_at, func.length(sums.c.data)).where(of_study)
    spare, n_bytes = [], 0
    for forest, read_at, size in connection.execute(listing).all():
        if read_at > kept.get(forest, 0):
            spare.append({"position": forest, "size": read_at})
        else:
            n_bytes += size
    if spare:
        each = sums.c.forest == bindparam("position"), sums.c.read_at == bindparam("size")
        connection.execute(delete(sums).where(of_study, *each), spare)
    return n_bytes


def _compress(part: Sums) -> bytes:
    return zstd.compress(part.to_bytes(), 1)


def _decompress(data: bytes) -> Sums:
    return Sums.from_bytes(zstd.decompress(data))
