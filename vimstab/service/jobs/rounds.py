"""A round's units as rows, and the study's count of what is planned and done."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from vimstab.service.storage.database import Clock
from vimstab.service.storage.rows import StudyRow
from vimstab.service.storage.tables import studies, units
from vimstab.studies.cutting import Cutter
from vimstab.studies.pieces import Span

# Less work than this is not worth sharing between workers.
_SMALL_SECONDS = 0.1
# More would take seconds to store. Units that are too long for it are cut again as they run.
_MOST_UNITS = 5000
# Another group of forests may be much slower than those measured so far.
_BEST_PACE = 0.5


class Work(NamedTuple):
    """Trees to grow, or none for the unit that ends a round."""

    pieces: list[Span]
    trees: int
    cost: float

    @classmethod
    def of(cls, cutter: Cutter, spans: list[Span]) -> Work:
        return cls(spans, sum(span.n_trees for span in spans), cutter.cost(spans))


def cut(
    cutter: Cutter, spans: list[Span], seconds: float, n_workers: int, pace: float = 1
) -> list[Work]:
    """`pace` is the seconds that an estimated second has been seen to take."""
    pace, cost = max(pace, _BEST_PACE), cutter.cost(spans)
    # Never fewer than two, since workers may join later.
    sharers = 1 if cost * pace < _SMALL_SECONDS else max(n_workers, 2)
    each = max(seconds / pace, cost / _MOST_UNITS)
    return [Work.of(cutter, unit) for unit in cutter.cut(spans, each, sharers)]


def pace(study: StudyRow) -> float:
    return study.busy_seconds / study.done_cost if study.done_cost else 1


def begin(connection: Connection, study_id: str, work: Sequence[Work] = ()) -> None:
    """Queue a round's units or, given none, the unit that ends the round. Either goes first."""
    _queue(connection, study_id, work or [Work([], 0, 0)])
    connection.execute(
        update(studies)
        .where(studies.c.id == study_id)
        .values(
            turn=0,
            planned_trees=studies.c.planned_trees + sum(unit.trees for unit in work),
            planned_cost=studies.c.planned_cost + sum(unit.cost for unit in work),
        )
    )


def count_grown(
    connection: Connection, study_id: str, done: Work, seconds: float, left: Sequence[Work] = ()
) -> None:
    """Count a unit's trees, and queue any that it had no time for. The last ends the round."""
    this_study = studies.c.id == study_id
    connection.execute(
        update(studies)
        .where(this_study)
        .values(
            grown_trees=studies.c.grown_trees + done.trees,
            done_cost=studies.c.done_cost + done.cost,
            busy_seconds=studies.c.busy_seconds + seconds,
        )
    )
    to_grow = select(studies.c.planned_trees - studies.c.grown_trees).where(this_study)
    if left:
        _queue(connection, study_id, left)
    elif not connection.scalar(to_grow):
        begin(connection, study_id)


def next_number(connection: Connection, study_id: str) -> int:
    last = connection.scalar(select(func.max(units.c.number)).where(units.c.study_id == study_id))
    return (last or 0) + 1


def _queue(connection: Connection, study_id: str, work: Sequence[Work]) -> None:
    first = next_number(connection, study_id)
    connection.execute(
        insert(units).values(study_id=study_id, state="waiting", since=Clock()),
        [{**unit._asdict(), "number": n} for n, unit in enumerate(work, first)],
    )
