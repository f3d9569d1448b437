"""Units of work and their leases.

Whatever changes a unit locks its study's row first, so PostgreSQL meets no deadlock. A worker
changes a unit only under its own attempt number, so one that has lost its lease changes nothing.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, exists, func, insert, select, update

from vimstab.datasets.dataset import Dataset
from vimstab.forest import tree_seconds
from vimstab.service.release import RELEASE
from vimstab.service.storage.database import Clock, Database, SqlRow, utc_now
from vimstab.service.storage.tables import studies, units, workers
from vimstab.studies.pieces import cut_units, new_pieces
from vimstab.studies.plan import Piece, Plan

# Less work than this is not worth sharing between workers.
_SMALL_SECONDS = 0.1
# A study with less work than this stays at the front until it is done.
_QUICK_SECONDS = 2


class LeaseLostError(Exception):
    """The unit is no longer this worker's: its lease lapsed, or its study has ended."""


@dataclass(frozen=True)
class Claim:
    study: SqlRow
    unit: SqlRow

    @property
    def pieces(self) -> list[Piece]:
        return [Piece(*piece) for piece in self.unit.pieces]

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


def cut(
    dataset: Dataset, plan: Plan, earlier: Plan | None, seconds: float, n_workers: int
) -> list[dict[str, Any]]:
    """The units of one round, as rows."""
    per_tree = cache(lambda params: tree_seconds(dataset, params))

    def cost(pieces: Sequence[Piece]) -> float:
        return sum(
            per_tree(plan.group(forest).params) * (stop - start) for forest, start, stop in pieces
        )

    pieces = new_pieces(plan, earlier)
    # Never fewer than two, since workers may join later.
    sharers = 1 if cost(pieces) < _SMALL_SECONDS else max(n_workers, 2)
    return [
        {"pieces": unit, "trees": sum(stop - start for _, start, stop in unit), "cost": cost(unit)}
        for unit in cut_units(dataset, plan, pieces, seconds, sharers)
    ]


def add(connection: Connection, study_id: str, rows: Sequence[dict[str, Any]] = ()) -> None:
    """Queue a round's units or, given none, the unit that ends the round. Either goes first."""
    rows = rows or [{"pieces": [], "trees": 0, "cost": 0}]
    last = connection.scalar(select(func.max(units.c.number)).where(units.c.study_id == study_id))
    connection.execute(
        insert(units).values(study_id=study_id, state="waiting", since=Clock()),
        [{**row, "number": number} for number, row in enumerate(rows, (last or 0) + 1)],
    )
    connection.execute(
        update(studies)
        .where(studies.c.id == study_id)
        .values(
            turn=0,
            planned_trees=studies.c.planned_trees + sum(row["trees"] for row in rows),
            planned_cost=studies.c.planned_cost + sum(row["cost"] for row in rows),
        )
    )


_WAITING = units.c.study_id == studies.c.id, units.c.state == "waiting"
NEXT_STUDY = (
    select(studies.c.id)
    .where(studies.c.turn >= 0, studies.c.release == RELEASE, exists().where(*_WAITING))
    .order_by(studies.c.turn, studies.c.id)
    .limit(1)
)


def claim(database: Database, worker: str, lease_seconds: float) -> Claim | None:
    """The next unit of the study whose turn it is.

    A study's next turn comes as long after now as this unit will take. So studies share the
    workers by time, after a first turn that comes at once.
    """
    while study_id := database.scalar(NEXT_STUDY):
        this_study = studies.c.id == study_id
        waiting = units.c.study_id == study_id, units.c.state == "waiting"
        first = select(func.min(units.c.number)).where(*waiting).correlate(None).scalar_subquery()
        with database.write() as connection:
            lock(connection, study_id)
            unit = connection.execute(
                update(units)
                .where(units.c.study_id == study_id, units.c.number == first)
                .values(
                    state="running",
                    since=Clock(),
                    lease=Clock() + lease_seconds,
                    attempt=units.c.attempt + 1,
                    worker=worker,
                )
                .returning(units)
            ).first()
            if unit is not None:
                starting = update(studies).values(
                    status="running",
                    turn=case(
                        (studies.c.planned_cost < _QUICK_SECONDS, 0), else_=Clock() + unit.cost
                    ),
                    started_at=func.coalesce(studies.c.started_at, utc_now()),
                )
                study = connection.execute(starting.where(this_study).returning(studies)).one()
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


@contextmanager
def completing(
    database: Database, claim: Claim, seconds: float, cpu_seconds: float
) -> Iterator[Connection]:
    """The transaction in which a unit's outcome is stored, once and only once."""
    times = {"seconds": seconds, "cpu_seconds": cpu_seconds}
    with holding(database, claim, state="done", since=Clock(), lease=None, **times) as connection:
        yield connection


def count_grown(connection: Connection, claim: Claim, seconds: float) -> None:
    """Add a finished unit to its study's progress. After the last one the round can end."""
    growing = update(studies).values(
        grown_trees=studies.c.grown_trees + claim.unit.trees,
        done_cost=studies.c.done_cost + claim.unit.cost,
        busy_seconds=studies.c.busy_seconds + seconds,
    )
    left = studies.c.planned_trees - studies.c.grown_trees
    if not connection.scalar(growing.where(studies.c.id == claim.study.id).returning(left)):
        add(connection, claim.study.id)
