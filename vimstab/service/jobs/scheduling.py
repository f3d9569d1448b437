"""Whose turn it is. Labs share the workers by time, and so do the studies of one lab."""

from sqlalchemy import ColumnElement, and_, case, exists, func, or_, select

from vimstab.service.release import RELEASE
from vimstab.service.storage.database import Clock, Query
from vimstab.service.storage.tables import studies, units

# A study with less work than this stays at the front of its lab's until it is done.
_QUICK_SECONDS = 2
# A lab's use of the workers is forgotten over the length of this many units.
_REMEMBERED_UNITS = 4


def takeable(beside_paused: bool) -> ColumnElement[bool]:
    """A worker holds one long summary at most. A round's end that has proved long has a cost."""
    waiting = units.c.state == "waiting"
    return and_(waiting, or_(units.c.trees > 0, units.c.cost == 0)) if beside_paused else waiting


def next_study(unit_seconds: float, paused: str | None = None) -> Query:
    """Of the lab that has had the least work done lately, the study with the lowest turn.

    `paused` is a study whose work this worker has set aside, and which takes its turn too.
    """
    window = float(_REMEMBERED_UNITS * unit_seconds)
    weight = units.c.since - (Clock() - window)
    recent = units.c.state.in_(["running", "done"]), units.c.since > Clock() - window
    use = func.sum(weight * func.coalesce(units.c.seconds, units.c.cost)).label("use")
    lately = (
        select(studies.c.lab, use).join_from(units, studies).where(*recent).group_by(studies.c.lab)
    ).subquery()
    waiting = exists().where(units.c.study_id == studies.c.id, takeable(paused is not None))
    has_work = waiting if paused is None else or_(waiting, studies.c.id == paused)
    return (
        select(studies.c.id)
        .outerjoin(lately, lately.c.lab == studies.c.lab)
        .where(studies.c.turn >= 0, studies.c.release == RELEASE, has_work)
        .order_by(func.coalesce(lately.c.use, 0), studies.c.turn, studies.c.id)
        .limit(1)
    )


def next_turn(unit_cost: float) -> ColumnElement[float]:
    """As long after now as the unit just taken will last. A study's first turn comes at once."""
    quick = and_(
        studies.c.planned_cost < _QUICK_SECONDS, studies.c.busy_seconds < 2 * _QUICK_SECONDS
    )
    return case((quick, 0), else_=Clock() + unit_cost)
