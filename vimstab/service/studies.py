"""Finding, cancelling and deleting a lab's studies, and how far along they are."""

from collections.abc import Collection

from sqlalchemy import case, delete, func, select

from vimstab.service.errors import ConflictError, NotFoundError
from vimstab.service.jobs import completion
from vimstab.service.storage.database import Clock, Database, Page, utc_now
from vimstab.service.storage.rows import StudyRow
from vimstab.service.storage.space import keep_spare_room
from vimstab.service.storage.tables import datasets, studies, units

# About what summarising a gene dataset takes. It is not timed until it is over.
_SUMMARY_SECONDS = 0.3
_SECONDS_IN_FLIGHT = (
    select(func.sum(Clock() - units.c.since))
    .where(units.c.study_id == studies.c.id, units.c.state == "running")
    .scalar_subquery()
)
_LATEST = (
    select(units.c.seconds, units.c.since)
    .where(units.c.study_id == studies.c.id, units.c.state == "done")
    .order_by(units.c.number.desc())
    .limit(64)
    .correlate(studies)
    .subquery()
)
_SPAN = func.max(_LATEST.c.since) - func.min(_LATEST.c.since - _LATEST.c.seconds)
_WORKERS_LATELY = select(func.sum(_LATEST.c.seconds) / _SPAN).scalar_subquery()
_RUNNING = studies.c.status == "running"
_STUDIES = select(
    studies,
    datasets.c.name.label("dataset_name"),
    case((_RUNNING, _SECONDS_IN_FLIGHT)).label("seconds_in_flight"),
    case((_RUNNING, _WORKERS_LATELY)).label("workers_lately"),
).select_from(studies.outerjoin(datasets, datasets.c.id == studies.c.dataset_id))


def get(database: Database, lab: str, study_id: str) -> StudyRow:
    rows = database.records(
        StudyRow, _STUDIES.where(studies.c.id == study_id, studies.c.lab == lab)
    )
    if not rows:
        raise NotFoundError(f"This lab has no study {study_id}. GET /v1/studies lists them.")
    return rows[0]


def page(
    database: Database,
    lab: str,
    size: int,
    token: str | None,
    dataset_id: str | None = None,
    **filters: str | None,
) -> Page[StudyRow]:
    wanted = [studies.c[name] == value for name, value in filters.items() if value is not None]
    if dataset_id is not None:
        wanted.append(
            (studies.c.dataset_id == dataset_id) | (studies.c.second_dataset_id == dataset_id)
        )
    return database.page(StudyRow, _STUDIES.where(studies.c.lab == lab, *wanted), size, token)


def unfinished(database: Database, study_ids: Collection[str]) -> set[str]:
    active = studies.c.id.in_(study_ids), studies.c.turn.is_not(None)
    return {row.id for row in database.rows(select(studies.c.id).where(*active))}


def cancel(database: Database, lab: str, study_id: str) -> StudyRow:
    get(database, lab, study_id)
    keep_spare_room(database)
    with database.write() as connection:
        completion.end(connection, study_id, "cancelled")
    study = get(database, lab, study_id)
    if study.status != "cancelled":
        raise ConflictError(f"The study has already {study.status}, so it cannot be cancelled.")
    return study


def remove(database: Database, lab: str, study_id: str) -> None:
    """A worker that still holds one of its units finds its lease gone, and stops."""
    get(database, lab, study_id)
    keep_spare_room(database)
    with database.write() as connection:
        connection.execute(delete(studies).where(studies.c.id == study_id))


def progress(study: StudyRow) -> float:
    """Of the most work that the study can need. The last hundredth is the summary's."""
    if study.status == "succeeded":
        return 1.0
    if not study.done_cost:
        return 0.0
    share_planned = study.planned_trees / max(study.most_trees, study.planned_trees)
    share_done = min(study.done_cost / study.planned_cost, 1)
    return max(round(0.99 * share_planned * share_done, 4), study.least_progress)


def eta_seconds(study: StudyRow) -> float | None:
    """For the rounds planned so far, from what its units really took."""
    if study.status != "running" or not study.done_cost or not study.started_at:
        return 0.0 if study.status == "succeeded" else None
    spent = study.busy_seconds + (study.seconds_in_flight or 0)
    needed = study.busy_seconds * study.planned_cost / study.done_cost
    # Another machine's clock may have set the start.
    elapsed = max((utc_now() - study.started_at).total_seconds(), 0.1)
    # The first is too low after a pause in the service, the second until several units are done.
    workers = max(spent / elapsed, study.workers_lately or 0)
    return round(max((needed - spent) / workers, 0) + _SUMMARY_SECONDS, 1)
