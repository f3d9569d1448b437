"""The rows that are read whole, typed. `tables` says what each column means."""

from datetime import datetime
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

Json = dict[str, Any]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class StoredFile(TypedDict):
    name: str
    bytes: int
    sha256: str
    blob: str
    #: The upload's field. The first release kept none: its files are `file`, then `samples`.
    part: NotRequired[str]


class DatasetRow(NamedTuple):
    id: str
    lab: str
    name: str
    external_id: str | None
    created_at: datetime
    description: Json
    files: list[StoredFile]
    encoded_blob: str
    encoded_sha256: str

    @property
    def parts(self) -> dict[str, StoredFile]:
        return {
            file.get("part", "samples" if at else "file"): file
            for at, file in enumerate(self.files)
        }


class StudyRow(NamedTuple):
    id: str
    lab: str
    dataset_id: str | None
    second_dataset_id: str | None
    kind: str
    spec: Json
    external_id: str | None
    labels: dict[str, str]
    webhook_url: str | None
    idempotency_key: str | None
    request_sha256: str | None
    request_id: str | None
    rerun_of: str | None
    expected_digest: str | None
    digest: str | None
    release: str
    status: Status
    error: str | None
    turn: float | None
    round_state: Json | None
    most_trees: int
    planned_trees: int
    grown_trees: int
    planned_cost: float
    done_cost: float
    busy_seconds: float
    least_progress: float
    bytes: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    # The rest come only with `service.studies`, which looks them up for a caller.
    dataset_name: str | None = None
    seconds_in_flight: float | None = None
    workers_lately: float | None = None

    @property
    def done(self) -> bool:
        return self.turn is None


class UnitRow(NamedTuple):
    study_id: str
    number: int
    pieces: list[list[int]]
    trees: int
    cost: float
    state: Literal["waiting", "running", "done"]
    since: float
    attempt: int
    crashes: int
    lapses: int
    lease: float | None
    worker: str | None
    seconds: float | None
    cpu_seconds: float | None


class DeliveryRow(NamedTuple):
    id: str
    study_id: str
    event: str
    payload: str
    status: Literal["pending", "delivered", "failed"]
    due: float | None
    attempts: list[Json]


class KeyRow(NamedTuple):
    id: str
    lab: str
    sha256: str
    read_only: bool
    created_at: datetime
    revoked_at: datetime | None
