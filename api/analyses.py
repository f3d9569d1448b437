"""Analyses that grow no trees, and so answer at once."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json

from vimstab.errors import InputError
from vimstab.service import correlations, studies
from vimstab.service.errors import NotFoundError
from vimstab.service.isolation import intake
from vimstab.service.isolation.children import Budget
from vimstab.service.storage import results
from vimstab.service.storage.database import Database
from vimstab.service.storage.rows import StudyRow
from vimstab.service.submission import Name
from vimstab.studies.comparison import Comparison
from vimstab.studies.correlation import Correlations

from .dependencies import Lab, TheService, TheStudy
from .heavy import Heavy
from .problems import NOT_JSON, problems
from .study_view import StudyView, view

router = APIRouter(prefix="/v1", tags=["analyses"])


class CorrelationRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [{"study_ids": ["STUDY-1", "STUDY-2", "STUDY-3", "STUDY-4"]}]
        },
    )

    study_ids: list[Name] = Field(
        max_length=1000, description="Finished `intrinsic` studies, each of another dataset."
    )


class CorrelationView(StudyView, Correlations):
    """The analysis as a study, and its result."""

    kind: str  # type: ignore[assignment]


@router.post("/correlations", status_code=201, responses=problems(400, 404, 413, 507))
def correlate_studies(
    service: TheService, lab: Lab, response: Response, request: CorrelationRequest
) -> CorrelationView:
    """Test stability against the shapes of datasets. It is stored among the lab's studies."""
    analysis_id = correlations.analyse(service, lab, request.study_ids)
    response.headers["Location"] = f"/v1/correlations/{analysis_id}"
    return _with_result(service.database, studies.get(service.database, lab, analysis_id))


@router.get("/correlations/{study_id}", responses=problems(404))
def get_correlations(service: TheService, study: TheStudy) -> CorrelationView:
    if study.kind != correlations.KIND:
        raise NotFoundError(f"That is no correlation analysis. GET /v1/studies/{study.id} has it.")
    return _with_result(service.database, study)


def _with_result(database: Database, study: StudyRow) -> CorrelationView:
    return CorrelationView(**dict(view(study)) | from_json(results.document(database, study)))


_COMPARISON = {"application/json": {"schema": {"$ref": "#/components/schemas/ComparisonSpec"}}}


@router.post(
    "/comparisons",
    response_model=Comparison,
    responses=problems(400, 413),
    openapi_extra={"requestBody": {"required": True, "content": _COMPARISON}},
)
async def compare_scores(request: Request, service: TheService, heavy: Heavy) -> Response:
    """The stability indices for score vectors from any method. Nothing is stored."""
    if "json" not in request.headers.get("content-type", ""):
        raise InputError(NOT_JSON)
    # Parsing millions of numbers here would stall every other request.
    body = await request.body()
    budget = Budget.for_input(len(body), service.settings)
    answer = await heavy.in_turn(heavy.children.run, budget, intake.compare_json, body)
    return Response(answer, media_type="application/json")
