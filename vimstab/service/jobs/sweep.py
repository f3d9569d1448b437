"""Repairs that every API and worker process makes in turn. Each is safe to make twice."""

import threading
from collections.abc import Callable

import structlog
from sqlalchemy import delete, exists, insert, select, true, update

from vimstab.service.context import Service
from vimstab.service.jobs import completion
from vimstab.service.jobs.units import NEXT_STUDY
from vimstab.service.release import RELEASE
from vimstab.service.storage import blobs
from vimstab.service.storage.database import OUTAGES, Clock, Database
from vimstab.service.storage.tables import studies, units, workers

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
    completion.requeue_lapsed(service.database, units.c.lease < Clock())
    _wake_idle_workers(service)
    _fail_stranded(service.database, service.settings.stranded_seconds)
    blobs.purge(service.database)
    service.cache.prune()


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


def _wake_idle_workers(service: Service) -> None:
    """A message for each idle worker and sweep, however long the queue and whoever sweeps."""
    if service.database.scalar(NEXT_STUDY) is None:
        return
    busy = select(units.c.worker).where(units.c.state == "running")
    idle = (
        workers.c.release == RELEASE,
        workers.c.lease > Clock(),
        workers.c.rung < Clock() - service.settings.sweep_seconds,
        workers.c.name.not_in(busy),
    )
    if service.database.scalar(select(exists().where(*idle))):
        with service.database.write() as connection:
            woken = connection.execute(update(workers).where(*idle).values(rung=Clock())).rowcount
        service.bell.ring(woken)


def _fail_stranded(database: Database, seconds: float) -> None:
    """After an upgrade, a study that the old release began would otherwise wait for ever."""
    alive = workers.c.lease > Clock()
    stranded = select(studies.c.id, studies.c.release).where(
        studies.c.turn >= 0,
        studies.c.release.not_in(select(workers.c.release).where(alive)),
        exists().where(alive),
        ~exists().where(units.c.study_id == studies.c.id, units.c.since > Clock() - seconds),
    )
    for study in database.rows(stranded):
        reason = (
            f"The study was planned by vimstab {study.release}, and no worker of that release is "
            f"left. POST /v1/studies/{study.id}/rerun runs it afresh."
        )
        with database.write() as connection:
            completion.end(connection, study.id, "failed", reason)
