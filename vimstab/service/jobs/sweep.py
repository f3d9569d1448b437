"""Repairs that every API and worker process makes in turn. Each is safe to make twice."""

import threading
from collections.abc import Callable

import structlog
from sqlalchemy import delete, insert, true, update

from vimstab.service.context import Service
from vimstab.service.jobs import completion, upgrades
from vimstab.service.release import RELEASE
from vimstab.service.storage.database import OUTAGES, Clock, Database
from vimstab.service.storage.tables import units, workers

log = structlog.get_logger(__name__)


def repeat(chore: Callable[[], None], seconds: float, stop: threading.Event) -> None:
    """Do a chore now and every so often, on a thread that outlives the chore's failures."""

    def keep_on() -> None:
        while not stop.is_set():
            try:
                chore()
            except OUTAGES as error:
                log.warning("database unavailable", error=str(error))
            except Exception:
                log.exception("a background chore failed")
            stop.wait(seconds)

    threading.Thread(target=keep_on, daemon=True).start()


def sweep(service: Service) -> None:
    # First, since the others cannot write to a full disk.
    service.space.reclaim()
    service.cache.prune()
    completion.requeue_lapsed(service.database, units.c.lease < Clock())
    upgrades.rescue_stranded(service)


def report_alive(database: Database, worker: str, lease_seconds: float) -> None:
    lease = Clock() + lease_seconds
    with database.write() as connection:
        renewing = update(workers).where(workers.c.name == worker).values(lease=lease)
        if not connection.execute(renewing).rowcount:
            connection.execute(delete(workers).where(workers.c.lease < Clock()))
            connection.execute(insert(workers).values(name=worker, release=RELEASE, lease=lease))


def report_gone(database: Database, worker: str, crash: str | None) -> None:
    """Free a dead process's unit at once, without waiting for its lease."""
    its_own = units.c.worker == worker
    with database.write() as connection:
        connection.execute(delete(workers).where(workers.c.name == worker))
    if crash:
        completion.record_crash(database, crash, its_own)
    else:
        completion.requeue_lapsed(database, its_own)


def forget_workers(database: Database) -> None:
    """For a process that knows that it is the only one: no earlier lease can still be good."""
    with database.write() as connection:
        connection.execute(delete(workers))
    completion.requeue_lapsed(database, true())
