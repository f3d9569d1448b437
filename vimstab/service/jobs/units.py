"""Units of work and their leases.

Whatever changes a unit locks its study's row first, so PostgreSQL meets no deadlock. A worker
changes a unit only under its own attempt number, so one that has lost its lease changes nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from vimstab.service.jobs import scheduling
from vimstab.service.jobs.rounds import Work, next_number
from vimstab.service.release import RELEASE
from vimstab.service.settings import Settings
from vimstab.service.storage.database import Clock, Database, records, utc_now
from vimstab.service.storage.rows import StudyRow, UnitRow
from vimstab.service.storage.tables import studies, units, workers
from vimstab.studies.pieces import Span

_next_study = lru_cache(4)(scheduling.next_study)


class LeaseLostError(Exception):
    """The unit is no longer this worker's: its lease lapsed, or its study has ended."""


@dataclass(frozen=True)
class Claim:
    study: StudyRow
    unit: UnitRow

    @property
    def spans(self) -> list[Span]:
        return [Span(*span) for span in self.unit.pieces]

    @property
    def still_held(self) -> tuple[ColumnElement[bool], ...]:
        return (
            units.c.study_id == self.study.id,
            units.c.number == self.unit.number,
            units.c.attempt == self.unit.attempt,
            units.c.state == "running",
        )


def live_workers(database: Database) -> int:
    alive = workers.c.release == RELEASE, workers.c.lease > Clock()
    return database.scalar(select(func.count()).where(*alive))


def claim(
    database: Database, worker: str, settings: Settings, paused: str | None = None
) -> Claim | None:
    """The next unit of the study whose turn it is, unless that is the study `paused`."""
    while study_id := database.scalar(_next_study(settings.unit_seconds, paused)):
        if study_id == paused:
            break
        this_study, its_units = studies.c.id == study_id, units.c.study_id == study_id
        waiting = select(units).where(its_units, scheduling.takeable(paused is not None))
        with database.write() as connection:
            lock(connection, study_id)
            for unit in records(connection, UnitRow, waiting.order_by(units.c.number).limit(1)):
                unit = unit._replace(state="running", attempt=unit.attempt + 1, worker=worker)
                connection.execute(
                    update(units)
                    .where(its_units, units.c.number == unit.number)
                    .values(state=unit.state, attempt=unit.attempt, worker=worker)
                    .values(since=Clock(), lease=Clock() + settings.lease_seconds)
                )
                connection.execute(
                    update(studies)
                    .where(this_study)
                    .values(status="running", turn=scheduling.next_turn(unit.cost))
                    .values(started_at=func.coalesce(studies.c.started_at, utc_now()))
                )
                [study] = records(connection, StudyRow, select(studies).where(this_study))
                return Claim(study, unit)
    return None


def lock(connection: Connection, study_id: str) -> None:
    connection.execute(select(studies.c.id).where(studies.c.id == study_id).with_for_update())


@contextmanager
def holding(database: Database, claim: Claim, **changes: Any) -> Iterator[Connection]:
    """A transaction that changes the unit, or LeaseLostError."""
    with database.write() as connection:
        lock(connection, claim.study.id)
        if not connection.execute(update(units).where(*claim.still_held).values(changes)).rowcount:
            raise LeaseLostError
        yield connection


def renew(database: Database, claim: Claim, lease_seconds: float) -> None:
    with holding(database, claim, lease=Clock() + lease_seconds):
        pass


def end_turn(
    database: Database, claim: Claim, seconds: float, cpu_seconds: float, **changes: Any
) -> None:
    """Record the time spent so far on a claim as a unit of its own, and let other studies pass."""
    study_id = claim.study.id
    with holding(database, claim, since=Clock(), **changes) as connection:
        connection.execute(
            insert(units)
            .values(study_id=study_id, number=next_number(connection, study_id), since=Clock())
            .values(state="done", worker=claim.unit.worker, attempt=claim.unit.attempt)
            .values(seconds=seconds, cpu_seconds=cpu_seconds, **Work([], 0, 0)._asdict())
        )
        connection.execute(update(studies).where(studies.c.id == study_id).values(turn=Clock()))


@contextmanager
def completing(
    database: Database, claim: Claim, seconds: float, cpu_seconds: float, done: Work | None = None
) -> Iterator[Connection]:
    """The transaction in which a unit's outcome is stored, once and only once."""
    facts = {"seconds": seconds, "cpu_seconds": cpu_seconds} | (done._asdict() if done else {})
    with holding(database, claim, state="done", since=Clock(), lease=None, **facts) as connection:
        yield connection
