"""Room to store things: each lab's quota, and the disk under an SQLite database.

Deleting is itself a write, so uploads and studies stop short of the disk's end. Against other
programs that fill the disk, a spare file holds a little room, and is given up when none is left.
"""

import math
import os
import shutil
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, func, or_, select

from vimstab.service.errors import NoRoomError
from vimstab.service.settings import Settings
from vimstab.service.storage import blobs
from vimstab.service.storage.database import Clock, Database
from vimstab.service.storage.tables import blobs as blob_table
from vimstab.service.storage.tables import labs, studies

_MIB = 1 << 20
_LEAST_RESERVE, _MOST_RESERVE = 2 * _MIB, 256 * _MIB
_SPARE_BYTES = _MIB
#: Of the room on an SQLite database's disk, the most that one lab may take.
_LAB_SHARE = 0.75
# Fewer free pages than this are left for the next write to use.
_VACUUM_PAGES = 32
_MEND = "Deleting studies or datasets makes room."


class Space:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings

    def quota(self) -> int:
        if (file := self._database.file) is None:
            return self._settings.max_lab_bytes
        held = sum(map(_size, [*file.parent.glob(f"{file.name}*"), *self._cached()]))
        capacity = shutil.disk_usage(file.parent).free + held - self._reserve()
        return max(min(self._settings.max_lab_bytes, int(_LAB_SHARE * capacity)), 0)

    def charge(self, connection: Connection, lab: str, needed: int) -> None:
        """Refuse what would take the lab past its quota, in the transaction that records it."""
        one_at_a_time = select(labs.c.name).with_for_update(key_share=True)
        connection.execute(one_at_a_time.where(labs.c.name == lab))
        used, quota = used_by(connection, lab), self.quota()
        if used + needed > quota:
            limit = (
                "VIMSTAB_MAX_LAB_BYTES"
                if quota == self._settings.max_lab_bytes
                else f"{_LAB_SHARE:.0%} of the room on the server's disk"
            )
            raise NoRoomError(
                f"This needs {needed / _MIB:,.1f} MiB, and the lab already stores "
                f"{used / _MIB:,.1f} of the {quota / _MIB:,.1f} that it may ({limit}). {_MEND}"
            )

    def require(self, needed: int, for_a_worker: bool = False) -> None:
        """A worker may use half of the reserve, so that no upload makes a running study fail."""
        needed -= self._reserve() // 2 * for_a_worker
        if self._room() < needed:
            self.reclaim()
            self._database.shrink(1)
            if self._room() < needed <= self._room() + sum(map(_size, self._cached())):
                for copy in self._cached():
                    copy.unlink(missing_ok=True)
        if self._room() < needed:
            raise NoRoomError(f"The server's disk is too full to store this. {_MEND}")

    def allows_work(self) -> bool:
        """If another program has filled the disk, studies wait rather than fail."""
        return self._room() > -0.75 * self._reserve()

    def reclaim(self) -> None:
        """Give the room of what has been deleted back to the file system."""
        keep_spare_room(self._database)
        blobs.purge(self._database)
        if self._database.embedded and self._database.pragma("auto_vacuum"):
            while self._database.pragma("freelist_count") >= _VACUUM_PAGES:
                # The pages that move go through the log first, so they must fit.
                fitting = (
                    (self._room() + self._reserve()) // 4 // self._database.pragma("page_size")
                )
                self._database.shrink(int(min(max(fitting, 4), 512)))

    def _room(self) -> float:
        """Beyond the reserve. PostgreSQL's disk is out of sight."""
        if (file := self._database.file) is None:
            return math.inf
        room = shutil.disk_usage(file.parent).free - self._reserve()
        if room < _MOST_RESERVE and not self._database.pragma("auto_vacuum"):
            room += self._database.pragma("freelist_count") * self._database.pragma("page_size")
        return room

    def _reserve(self) -> int:
        file = self._database.file
        total = shutil.disk_usage(file.parent).total if file else 0
        return min(max(total // 16, _LEAST_RESERVE), _MOST_RESERVE)

    def _cached(self) -> list[Path]:
        return [path for path in self._settings.copies_dir.glob("*") if not path.suffix]


def used_by(connection: Connection, lab: str) -> int:
    alive = or_(blob_table.c.expires.is_(None), blob_table.c.expires > Clock())
    totals = (
        select(func.sum(blob_table.c.bytes)).where(blob_table.c.lab == lab, alive),
        select(func.sum(studies.c.bytes)).where(studies.c.lab == lab),
    )
    return sum(int(connection.scalar(total) or 0) for total in totals)


def keep_spare_room(database: Database) -> None:
    """Needs no connection, so it can come before the first."""
    if database.file is None:
        return
    spare = database.file.with_name("spare-room")
    free = shutil.disk_usage(spare.parent).free
    if free < _SPARE_BYTES // 4:
        spare.unlink(missing_ok=True)
    elif free > _LEAST_RESERVE + _SPARE_BYTES and not spare.exists():
        # Random, or a file system that compresses would set nothing aside.
        spare.write_bytes(os.urandom(_SPARE_BYTES))


def _size(path: Path) -> int:
    with suppress(FileNotFoundError):
        return path.stat().st_size
    return 0
