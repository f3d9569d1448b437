"""Short transactions on SQLite or PostgreSQL."""

import json
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from functools import partial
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

# Keepalives, so that a server that vanishes is noticed within a minute.
_POSTGRESQL_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 4,
}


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


class Page(NamedTuple):
    rows: list[SqlRow]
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
        self._stall_seconds = stall_seconds
        # SQLite's writers poll for its lock, ever more slowly. Threads do better to queue here.
        self._writing = threading.Lock() if self.embedded else nullcontext()
        self.engine = create_engine(
            address if self.embedded else address.set(drivername="postgresql+psycopg"),
            connect_args={"timeout": 30} if self.embedded else _POSTGRESQL_OPTIONS,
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
            # Pages of 16 KiB halve the CPU time of storing an upload.
            connection.executescript(
                "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
                "PRAGMA foreign_keys=ON; PRAGMA journal_size_limit=67108864"
            )
        else:
            connection.autocommit = True
            # A process that stalls inside a transaction must not keep its locks.
            milliseconds = round(self._stall_seconds * 1000)
            connection.execute(f"SET idle_in_transaction_session_timeout = {milliseconds}")

    def read(self) -> AbstractContextManager[Connection]:
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._writing, self.engine.begin() as connection:
            # In WAL mode a transaction that reads first fails, without waiting, when it writes.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.embedded else "BEGIN")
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

    def page(self, query: Query, size: int, token: str | None) -> Page:
        """Newest first. Records that come or go meanwhile shift nothing."""
        identifier = query.selected_columns.id
        if token:
            query = query.where(identifier < token)
        rows = self.rows(query.order_by(identifier.desc()).limit(size + 1))
        return Page(rows[:size], rows[size - 1].id if len(rows) > size else None)
