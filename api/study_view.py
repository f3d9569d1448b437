"""A study as callers see it."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from vimstab.report.exports.tables import tables_of
from vimstab.service import studies
from vimstab.service.storage.rows import Status, StudyRow
from vimstab.service.submission import Filing

_RESULTS = "result", "features", "provenance", "report", "figures", "archive"


class StudyView(BaseModel):
    id: str
    kind: str
    status: Status
    done: bool = Field(description="True once the study has succeeded, failed or been cancelled.")
    progress: float = Field(ge=0, le=1)
    eta_seconds: float | None = Field(description="Null until some of the work has been timed.")
    error: str | None = Field(description="Why the study failed.")
    dataset_id: str | None
    dataset_name: str | None
    external_id: str | None
    labels: dict[str, str]
    spec: dict[str, Any] = Field(description="With the seed drawn and every default filled in.")
    digest: str | None = Field(description="SHA-256 of what the study found.")
    rerun_of: str | None
    reproduced: bool | None = Field(description="For a rerun: is its digest the original's?")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    links: dict[str, str]


def view(study: StudyRow) -> StudyView:
    fields = study._asdict()
    here = f"/v1/studies/{study.id}"
    routes = *_RESULTS, *tables_of(study.kind)
    links = {"self": here} | {name.replace(".", "_"): f"{here}/{name}" for name in routes}
    if study.dataset_id:
        links["dataset"] = f"/v1/datasets/{study.dataset_id}"
        if study.second_dataset_id:
            links["second_dataset"] = f"/v1/datasets/{study.second_dataset_id}"
        fields["spec"] = study.spec | {name: fields[name] for name in Filing.model_fields}
    compared = study.digest and study.expected_digest
    return StudyView(
        **fields,
        done=study.done,
        progress=studies.progress(study),
        eta_seconds=studies.eta_seconds(study),
        reproduced=study.digest == study.expected_digest if compared else None,
        links=links,
    )
