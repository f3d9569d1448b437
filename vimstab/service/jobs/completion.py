"""How a study ends, and what becomes of a unit that went wrong."""

import structlog
from sqlalchemy import ColumnElement, Connection, delete, select, update

from vimstab.service import webhooks
from vimstab.service.jobs import units as leases
from vimstab.service.storage import study_files, sums
from vimstab.service.storage.database import Clock, Database, records, utc_now
from vimstab.service.storage.rows import Status, StudyRow
from vimstab.service.storage.tables import studies, units

_MOST_CRASHES = 3
# Restarts and outages make leases lapse too, so this only stops a unit that brings down the
# whole machine each time.
_MOST_LAPSES = 25

log = structlog.get_logger(__name__)


def end(
    connection: Connection,
    study_id: str,
    status: Status,
    error: str | None = None,
    digest: str | None = None,
) -> bool:
    """False if the study had ended already. Its webhook joins the outbox in this transaction."""
    this_study = studies.c.id == study_id
    ending = update(studies).values(
        status=status, error=error, digest=digest, turn=None, finished_at=utc_now()
    )
    if not connection.execute(ending.where(this_study, studies.c.turn.is_not(None))).rowcount:
        return False
    if status != "succeeded":
        connection.execute(
            delete(units).where(units.c.study_id == study_id, units.c.state != "done")
        )
        sums.drop_from(connection, study_id, 0)
        study_files.replace(connection, study_id, {})
        connection.execute(update(studies).where(this_study).values(bytes=0))
    [study] = records(connection, StudyRow, select(studies).where(this_study))
    webhooks.enqueue(connection, study)
    log.info(f"study {status}", study_id=study_id, error=error)
    return True


def record_crash(database: Database, reason: str, *which: ColumnElement[bool]) -> None:
    message = f"A unit of work crashed {_MOST_CRASHES} times. The last time: {reason}"
    _requeue(database, "crashes", _MOST_CRASHES, message, *which)


def requeue_lapsed(database: Database, which: ColumnElement[bool]) -> None:
    message = f"The workers that took one unit of work fell silent {_MOST_LAPSES} times."
    _requeue(database, "lapses", _MOST_LAPSES, message, which)


def _requeue(
    database: Database, counter: str, most: int, message: str, *which: ColumnElement[bool]
) -> None:
    running = units.c.state == "running", *which
    for (study_id,) in database.rows(select(units.c.study_id).where(*running).distinct()):
        with database.write() as connection:
            leases.lock(connection, study_id)
            held = units.c.study_id == study_id, *running
            counts = connection.scalars(select(units.c[counter] + 1).where(*held)).all()
            connection.execute(
                update(units)
                .where(*held)
                .values(state="waiting", since=Clock(), lease=None)
                .values({counter: units.c[counter] + 1})
            )
            log.warning("units queued again", study_id=study_id, **{counter: counts})
            if max(counts, default=0) >= most:
                end(connection, study_id, "failed", message)
