"""From a request to queued units. Whatever cannot work is refused before anything is stored."""

import hashlib
import json
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import structlog
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import insert, select
from sqlalchemy.exc import IntegrityError

from vimstab.errors import InputError
from vimstab.service import webhooks
from vimstab.service.context import Service
from vimstab.service.errors import NoRoomError
from vimstab.service.jobs import rounds, units
from vimstab.service.release import RELEASE
from vimstab.service.settings import Settings
from vimstab.service.storage import datasets
from vimstab.service.storage.database import Database, new_id, utc_now
from vimstab.service.storage.rows import StudyRow
from vimstab.service.storage.tables import studies
from vimstab.studies.cutting import Cutter
from vimstab.studies.estimate import Estimate, estimate
from vimstab.studies.pieces import new_spans
from vimstab.studies.plan import Plan
from vimstab.studies.spec import StudySpec

# PostgreSQL cannot store NUL, and no name needs a control character.
Name = Annotated[str, Field(min_length=1, max_length=255, pattern=r"^[^\x00-\x1f]*$")]

log = structlog.get_logger(__name__)


class Filing(BaseModel):
    """What the service adds to a spec: the data, and how the caller will find the study again."""

    model_config = ConfigDict(frozen=True)

    dataset_id: Name
    external_id: Name | None = Field(None, description="Your own identifier; lists filter by it.")
    labels: dict[Name, Annotated[str, Field(max_length=1000)]] = Field(
        {}, max_length=64, description="Your own notes, returned as given."
    )
    webhook_url: str | None = Field(
        None, max_length=2000, description="Told when the study ends. The host must be allowed."
    )


@dataclass(frozen=True)
class Request:
    filing: Filing
    spec: StudySpec
    idempotency_key: str | None = None
    #: The study that this one repeats.
    original: StudyRow | None = None

    @property
    def sha256(self) -> str:
        """Of what the caller said, whatever its order or spacing, and whatever the defaults."""
        said = [
            part.model_dump(mode="json", exclude_unset=True) for part in (self.filing, self.spec)
        ]
        text = json.dumps([*said, self.original and self.original.id], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


class FirstRound(NamedTuple):
    #: The columns of the study that follow from its spec.
    columns: dict[str, Any]
    work: list[rounds.Work]


def plan_first_round(service: Service, dataset_id: str, spec: StudySpec) -> FirstRound:
    data = service.cache.study_data(dataset_id, spec)
    spec = spec.resolve(data)
    needs = estimate(spec, data)
    _check_size(needs, service.settings)
    plan, workers = Plan(spec.plan(data)), units.live_workers(service.database)
    columns = {
        "spec": spec.model_dump(mode="json"),
        "second_dataset_id": spec.second_dataset_id,
        "most_trees": needs.trees,
        "bytes": needs.result_bytes,
    }
    seconds = service.settings.unit_seconds
    return FirstRound(columns, rounds.cut(Cutter(data, plan), new_spans(plan), seconds, workers))


def submit(service: Service, lab: str, request: Request) -> str:
    """The id of the new study, or of the one that this idempotency key made before."""
    database, settings, filing = service.database, service.settings, request.filing
    if earlier := _replay(database, lab, request):
        return earlier
    if filing.webhook_url is not None:
        webhooks.check_url(filing.webhook_url, settings.webhook_hosts)
    _check_datasets(database, lab, request)
    service.space.require(0)
    columns, work = plan_first_round(service, filing.dataset_id, request.spec)
    study = {
        **new_study(lab, columns["spec"]),
        **filing.model_dump(),
        **columns,
        "idempotency_key": request.idempotency_key,
        "request_sha256": request.sha256,
        "rerun_of": request.original and request.original.id,
        "expected_digest": request.original and request.original.digest,
    }
    try:
        with database.write() as connection:
            service.space.charge(connection, lab, study["bytes"])
            connection.execute(insert(studies), study)
            rounds.begin(connection, study["id"], work)
    except IntegrityError, NoRoomError:
        # An identical request won the race, or the dataset has just been deleted.
        if earlier := _replay(database, lab, request):
            return earlier
        _check_datasets(database, lab, request)
        raise
    service.waker.wake(max(min(len(work), units.live_workers(database)), 1))
    log.info("study queued", study_id=study["id"], kind=study["kind"], units=len(work))
    return study["id"]


def new_study(lab: str, spec: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": new_id(),
        "lab": lab,
        "kind": spec["kind"],
        "spec": spec,
        "labels": {},
        "request_id": structlog.contextvars.get_contextvars().get("request_id"),
        "release": RELEASE,
        "status": "queued",
        "turn": 0,
        "created_at": utc_now(),
    }


def _check_datasets(database: Database, lab: str, request: Request) -> None:
    for dataset_id in (request.filing.dataset_id, request.spec.second_dataset_id):
        if dataset_id is not None:
            datasets.get(database, lab, dataset_id)


def _replay(database: Database, lab: str, request: Request) -> str | None:
    if request.idempotency_key is None:
        return None
    same_key = studies.c.lab == lab, studies.c.idempotency_key == request.idempotency_key
    earlier = database.first(select(studies.c.id, studies.c.request_sha256).where(*same_key))
    if earlier is not None and earlier.request_sha256 != request.sha256:
        raise InputError(
            f"Idempotency-Key: this key made study {earlier.id}, from a different request. "
            "Send a new key with each new request."
        )
    return None if earlier is None else earlier.id


def _check_size(needs: Estimate, settings: Settings) -> None:
    for needed, setting, scale, unit in (
        (needs.trees, "max_trees", 1, "trees"),
        (needs.seconds, "max_study_seconds", 1, "CPU seconds"),
        (needs.memory_bytes, "max_memory_bytes", 2**20, "MiB of memory"),
        (needs.result_bytes, "max_result_bytes", 2**20, "MiB for its result"),
    ):
        allowed = getattr(settings, setting)
        if needed > allowed:
            raise InputError(
                f"The study would need an estimated {needed / scale:,.0f} {unit}, and this server "
                f"allows {allowed / scale:,.0f} (VIMSTAB_{setting.upper()}). "
                "Ask for fewer trees, repeats or measures."
            )
