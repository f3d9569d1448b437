"""Studies that another release began, once no worker of that release is left."""

import re

import structlog
from sqlalchemy import delete, exists, func, select, update

from vimstab.errors import InputError
from vimstab.service.context import Service
from vimstab.service.errors import NoRoomError
from vimstab.service.jobs import completion, rounds
from vimstab.service.release import RELEASE
from vimstab.service.storage import study_files, sums
from vimstab.service.storage.database import Clock, Database
from vimstab.service.storage.rows import StudyRow
from vimstab.service.storage.tables import studies, units, workers
from vimstab.service.submission import plan_first_round
from vimstab.studies.kinds import parse_spec

_COUNTS = "planned_trees", "grown_trees", "planned_cost", "done_cost", "busy_seconds"

log = structlog.get_logger(__name__)


def rescue_stranded(service: Service) -> None:
    """An earlier release's study starts afresh. A later one's waits a while for its workers."""
    database, alive = service.database, workers.c.lease > Clock()
    stranded = select(studies).where(
        studies.c.turn >= 0,
        studies.c.release.not_in(select(workers.c.release).where(alive)),
        exists().where(alive, workers.c.release == RELEASE),
    )
    for study in database.records(StudyRow, stranded):
        if _numbers(study.release) < _numbers(RELEASE):
            _start_afresh(service, study)
        elif _idle_seconds(database, study) > service.settings.stranded_seconds:
            _fail(database, study, f"POST /v1/studies/{study.id}/rerun runs it afresh.")


def _start_afresh(service: Service, study: StudyRow) -> None:
    """Its trees cannot be mixed with this engine's, nor its plan with this version's."""
    try:
        columns, work = plan_first_round(service, str(study.dataset_id), parse_spec(study.spec))
    except NoRoomError:
        return
    except InputError as error:
        _fail(service.database, study, f"This release cannot run it: {error}")
        return
    unchanged = studies.c.id == study.id, studies.c.release == study.release, studies.c.turn >= 0
    afresh = {"release": RELEASE, "round_state": None, "least_progress": 0}
    with service.database.write() as connection:
        taking = update(studies).where(*unchanged)
        if not connection.execute(
            taking.values(columns | afresh | dict.fromkeys(_COUNTS, 0))
        ).rowcount:
            return
        its_units = units.c.study_id == study.id
        last = connection.scalar(select(func.max(units.c.number)).where(its_units))
        # The new units take new numbers, which no stalled worker of the old release can hold.
        rounds.begin(connection, study.id, work)
        connection.execute(delete(units).where(its_units, units.c.number <= last))
        sums.drop_from(connection, study.id, 0)
        study_files.replace(connection, study.id, {})
    log.info("study started afresh", study_id=study.id, planned_by=study.release)
    service.waker.wake(1)


def _fail(database: Database, study: StudyRow, mend: str) -> None:
    reason = f"The study was planned by vimstab {study.release}, and no worker of that release is"
    with database.write() as connection:
        completion.end(connection, study.id, "failed", f"{reason} left. {mend}")


def _idle_seconds(database: Database, study: StudyRow) -> float:
    since = select(Clock() - func.max(units.c.since)).where(units.c.study_id == study.id)
    return database.scalar(since) or 0


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)]
