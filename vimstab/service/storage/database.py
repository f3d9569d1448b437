"""Short transactions on SQLite or PostgreSQL."""

import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Double, Row, Select, create_engine, event, exc, make_url
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

#: The database is down, busy or full: nothing is wrong with the work, so try again later.
#: InternalError is PostgreSQL ending a stalled transaction, or turning read-only in a failover.
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)
ID_PATTERN = "^[0-9a-f]{32}$"
Query = Select[*tuple[Any, ...]]
SqlRow = Row[*tuple[Any, ...]]

_BUSY_SECONDS = 30
# Keepalives, so that a server that vanishes is noticed within a minute.
_POSTGRESQL_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    # Whatever the database's own. With SQL_ASCII, text would come back as bytes.
    "client_encoding": "utf8",
    # Behind a pooler such as PgBouncer, the next statement may meet another server process.
    "prepare_threshold": None,
}
_SQLITE_PRAGMAS = """
    PRAGMA page_size=16384;  -- Halves the CPU time of storing an upload.
    PRAGMA journal_mode=WAL;
    PRAGMA synchronous=FULL;
    PRAGMA foreign_keys=ON;
    PRAGMA wal_autocheckpoint=256;  -- 4 MiB, so that the log takes little of a small disk.
    PRAGMA journal_size_limit=8388608;
    PRAGMA secure_delete=FAST;  -- Or deleting would need as much room as it frees.
"""


class Clock(FunctionElement[float]):
    """Seconds since 1970 by the database, so that leases need no agreement between machines."""

    type = Double()
    inherit_cache = True


@compiles(Clock, "sqlite")
def _sqlite_clock(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Clock, "postgresql")
def _postgresql_clock(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


class Page[Record](NamedTuple):
    rows: list[Record]
    next_token: str | None


def new_id() -> str:
    """Sorts by time of creation, so that an id is also a page token."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def utc_now() -> datetime:
    return datetime.now(UTC)


class Database:
    def __init__(self, url: str, stall_seconds: float = 20) -> None:
        address = make_url(url)
        self.embedded = address.get_backend_name() == "sqlite"
        self.file = Path(str(address.database)) if self.embedded else None
        # In WAL mode a transaction that reads first fails, without waiting, when it writes. In
        # PostgreSQL, a process that stalls inside a transaction must not keep its locks.
        patience = f"idle_in_transaction_session_timeout = {round(stall_seconds * 1000)}"
        self._begin = "BEGIN IMMEDIATE" if self.embedded else f"BEGIN; SET LOCAL {patience}"
        # SQLite's writers poll for its lock, ever more slowly. Threads do better to queue here.
        self._writing = threading.Lock() if self.embedded else nullcontext()
        self.engine = create_engine(
            address if self.embedded else address.set(drivername="postgresql+psycopg"),
            connect_args={"timeout": _BUSY_SECONDS} if self.embedded else _POSTGRESQL_OPTIONS,
            pool_pre_ping=not self.embedded,
            pool_size=10,
            max_overflow=10,
            json_serializer=partial(json.dumps, allow_nan=False, separators=(",", ":")),
            # Parameters are users' data, and errors are logged.
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", self._configure)

    def _configure(self, connection: Any, _: Any) -> None:
        # Reads are single statements, so only `write` opens a transaction.
        if self.embedded:
            connection.isolation_level = None
            connection.executescript(_SQLITE_PRAGMAS)
        else:
            connection.autocommit = True

    def read(self) -> AbstractContextManager[Connection]:
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._writing, self.engine.begin() as connection:
            connection.exec_driver_sql(self._begin)
            yield connection

    def rows(self, query: Query) -> list[SqlRow]:
        with self.read() as connection:
            return list(connection.execute(query))

    def first(self, query: Query) -> SqlRow | None:
        with self.read() as connection:
            return connection.execute(query).first()

    def scalar(self, query: Query) -> Any:
        with self.read() as connection:
            return connection.scalar(query)

    def records[Record](self, kind: Callable[..., Record], query: Query) -> list[Record]:
        with self.read() as connection:
            return records(connection, kind, query)

    def page[Record](
        self, kind: Callable[..., Record], query: Query, size: int, token: str | None
    ) -> Page[Record]:
        """Newest first. Records that come or go meanwhile shift nothing."""
        identifier = query.selected_columns.id
        if token:
            query = query.where(identifier < token)
        rows = self.rows(query.order_by(identifier.desc()).limit(size + 1))
        token = rows[size - 1].id if len(rows) > size else None
        return Page([kind(**row._asdict()) for row in rows[:size]], token)

    def pragma(self, name: str) -> int:
        with self.read() as connection:
            return connection.exec_driver_sql(f"PRAGMA {name}").scalar_one()

    def script(self, statements: str) -> None:
        """For SQLite's statements that cannot stand in a transaction."""
        with self._writing, closing(self.engine.raw_connection()) as connection:
            try:
                connection.executescript(statements)
            except sqlite3.OperationalError as error:
                connection.invalidate()
                raise exc.OperationalError(statements, None, error) from error

    def shrink(self, pages: int) -> None:
        """Cut free pages off an SQLite file, and empty its log unless a backup is reading."""
        self.script(
            f"PRAGMA incremental_vacuum({pages}); PRAGMA busy_timeout=100;"
            f"PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout={_BUSY_SECONDS * 1000}"
        )


def records[Record](
    connection: Connection, kind: Callable[..., Record], query: Query
) -> list[Record]:
    """Each row as a `kind`, such as those in `rows`."""
    return [kind(**row._asdict()) for row in connection.execute(query)]
