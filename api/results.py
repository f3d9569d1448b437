"""What a finished study found, as JSON."""

from datetime import datetime
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from vimstab.errors import InputError
from vimstab.report.provenance import Provenance
from vimstab.service.storage import results
from vimstab.studies.result import Result

from .datasets import DatasetView
from .dependencies import Page, RowsPageSize, RowsPageToken, TheService, TheStudy
from .problems import problems

router = APIRouter(prefix="/v1/studies/{study_id}", tags=["results"], responses=problems(404, 409))


class StudyResult(Result):
    """What every kind of study reports. Each kind adds fields of its own."""

    model_config = ConfigDict(extra="allow")


class RankedFeature(BaseModel):
    """Further columns give the rank's spread, top-k frequencies, and what the kind adds."""

    model_config = ConfigDict(extra="allow")

    feature: str
    measure: str
    score: float | None
    rank: float | None = Field(description="1 is the best. Ties share their mean rank.")


class StudyProvenance(Provenance):
    """With datasets and times as every other route gives them."""

    dataset: DatasetView | None
    second_dataset: DatasetView | None = Field(None, description="In a validation.")
    created_at: datetime
    started_at: datetime
    finished_at: datetime


@router.get("/result", response_model=StudyResult)
def get_result(service: TheService, study: TheStudy) -> Response:
    return Response(results.document(service.database, study), media_type="application/json")


@router.get("/features", response_model=Page[RankedFeature])
def list_ranked_features(
    service: TheService,
    study: TheStudy,
    measure: Annotated[str | None, Query(description="Only this measure's rows.")] = None,
    feature: Annotated[str | None, Query(description="Only this feature's rows.")] = None,
    page_size: RowsPageSize = 100,
    page_token: RowsPageToken = None,
) -> Any:
    """A row per measure and feature, each measure's best first."""
    table = results.features(service.database, study)
    if measure is not None:
        if measure not in (measures := study.spec.get("measures", [])):
            raise InputError(f"measure: this study has only {', '.join(measures) or 'tests'}.")
        table = table.filter(pl.col("measure") == measure)
    if feature is not None and table.collect_schema():
        table = table.filter(pl.col("feature") == feature)
    start = int(page_token or 0)
    rows = table.slice(start, page_size + 1).collect().to_dicts()
    more = len(rows) > page_size
    return {"items": rows[:page_size], "next_page_token": str(start + page_size) if more else None}


@router.get("/provenance", response_model=StudyProvenance, response_model_exclude_unset=True)
def get_provenance(service: TheService, study: TheStudy) -> Any:
    """What made the result: the file and its reading, the spec, versions, times and workers."""
    return results.provenance(service.database, study).as_json()
