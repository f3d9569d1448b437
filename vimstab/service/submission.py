"""From a request to queued units. Whatever cannot work is refused before anything is stored."""

import hashlib
import json
from dataclasses import dataclass
from typing import Annotated, Any

import structlog
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import insert, select
from sqlalchemy.exc import IntegrityError

from vimstab.errors import InputError
from vimstab.service import webhooks
from vimstab.service.context import Service
from vimstab.service.jobs import units
from vimstab.service.release import RELEASE
from vimstab.service.settings import Settings
from vimstab.service.storage import datasets
from vimstab.service.storage.database import Database, SqlRow, new_id, utc_now
from vimstab.service.storage.tables import studies
from vimstab.studies.plan import Plan
from vimstab.studies.spec import Estimate, StudySpec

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
    original: SqlRow | None = None

    @property
    def sha256(self) -> str:
        """Of what the caller said, whatever its order or spacing, and whatever the defaults."""
        said = [
            part.model_dump(mode="json", exclude_unset=True) for part in (self.filing, self.spec)
        ]
        text = json.dumps([*said, self.original and self.original.id], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


def submit(service: Service, lab: str, request: Request) -> str:
    """The id of the new study, or of the one that this idempotency key made before."""
    database, settings, filing = service.database, service.settings, request.filing
    if earlier := _replay(database, lab, request):
        return earlier
    if filing.webhook_url is not None:
        webhooks.check_url(filing.webhook_url, settings.webhook_hosts)
    dataset = service.cache.load(datasets.get(database, lab, filing.dataset_id).id)
    spec = request.spec.resolve(dataset)
    estimate = spec.estimate(dataset)
    _check_size(estimate, settings)
    workers = units.live_workers(database)
    rows = units.cut(dataset, Plan(spec.plan(dataset)), None, settings.unit_seconds, workers)
    study = {
        **new_study(lab, spec.model_dump(mode="json")),
        **filing.model_dump(),
        "most_trees": estimate.trees,
        "idempotency_key": request.idempotency_key,
        "request_sha256": request.sha256,
        "rerun_of": request.original and request.original.id,
        "expected_digest": request.original and request.original.digest,
    }
    try:
        with database.write() as connection:
            connection.execute(insert(studies), study)
            units.add(connection, study["id"], rows)
    except IntegrityError:
        # An identical request won the race, or the dataset has just been deleted.
        if earlier := _replay(database, lab, request):
            return earlier
        datasets.get(database, lab, filing.dataset_id)
        raise
    service.bell.ring(max(min(len(rows), workers), 1))
    log.info("study queued", study_id=study["id"], kind=spec.kind, units=len(rows))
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


def _check_size(estimate: Estimate, settings: Settings) -> None:
    for needed, setting, scale, unit in (
        (estimate.trees, "max_trees", 1, "trees"),
        (estimate.seconds, "max_study_seconds", 1, "CPU seconds"),
        (estimate.memory_bytes, "max_memory_bytes", 2**20, "MiB of memory"),
        (estimate.result_bytes, "max_result_bytes", 2**20, "MiB for its result"),
    ):
        allowed = getattr(settings, setting)
        if needed > allowed:
            raise InputError(
                f"The study would need an estimated {needed / scale:,.0f} {unit}, and this server "
                f"allows {allowed / scale:,.0f} (VIMSTAB_{setting.upper()}). "
                "Ask for fewer trees, repeats or measures."
            )
