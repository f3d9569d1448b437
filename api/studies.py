"""/v1/studies: submitting, following, cancelling and deleting."""

from functools import reduce
from itertools import starmap
from operator import or_
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import SkipValidation, ValidationError, create_model

from vimstab.errors import InputError
from vimstab.service import studies, submission
from vimstab.service.context import Service
from vimstab.service.errors import ConflictError, explain
from vimstab.service.storage.rows import Status
from vimstab.service.submission import Filing
from vimstab.studies.kinds import KINDS, parse_spec

from .dependencies import Filter, Id, Lab, Page, PageSize, PageToken, TheService, TheStudy
from .problems import problems
from .study_view import StudyView, view

router = APIRouter(prefix="/v1/studies", tags=["studies"])

_LONGEST_WAIT = 60
_EXAMPLES: Any = {
    kind: {"summary": kind, "value": {"dataset_id": "ID-OF-A-DATASET", "kind": kind}}
    for kind in KINDS
}


def _any_kind() -> Any:
    """Each kind's spec with the service's fields, for the OpenAPI document."""

    def request(kind: str, spec: Any) -> Any:
        name = f"{kind.title().replace('_', '')}Study"
        required: Any = spec.model_fields["kind"].annotation, ...
        return create_model(name, __base__=(spec, Filing), __doc__=spec.__doc__, kind=required)

    return reduce(or_, starmap(request, KINDS.items()))


# Validation is left to `parse_spec`, which explains faults better than a union does.
StudyRequest: Any = Annotated[_any_kind(), SkipValidation, Body(openapi_examples=_EXAMPLES)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern="^[ -~]{1,255}$",
        description="Makes it safe to send the request again: one key, one study.",
    ),
]


@router.post("", status_code=201, responses=problems(400, 404, 413, 507))
def submit_study(
    service: TheService,
    lab: Lab,
    response: Response,
    body: StudyRequest,
    idempotency_key: IdempotencyKey = None,
) -> StudyView:
    """Queue a study. Only `dataset_id` and `kind` are needed."""
    if not isinstance(body, dict):
        raise InputError("The body must be a JSON object. With curl, use --json.")
    spec = parse_spec({key: value for key, value in body.items() if key not in Filing.model_fields})
    try:
        filing = Filing.model_validate(body)
    except ValidationError as error:
        raise InputError(explain(error.errors())) from None
    return _submit(service, lab, response, submission.Request(filing, spec, idempotency_key))


@router.post("/{study_id}/rerun", status_code=201, responses=problems(404, 409, 507))
def rerun_study(
    service: TheService, response: Response, study: TheStudy, idempotency_key: IdempotencyKey = None
) -> StudyView:
    """Run the same spec and seed as a new study, whose `reproduced` will say if it agrees."""
    if study.dataset_id is None:
        raise ConflictError("This is an analysis of other studies. POST /v1/correlations again.")
    filing = Filing.model_validate(study._asdict())
    request = submission.Request(filing, parse_spec(study.spec), idempotency_key, study)
    return _submit(service, study.lab, response, request)


def _submit(
    service: Service, lab: str, response: Response, request: submission.Request
) -> StudyView:
    study_id = submission.submit(service, lab, request)
    response.headers["Location"] = f"/v1/studies/{study_id}"
    return view(studies.get(service.database, lab, study_id))


@router.get("")
def list_studies(
    service: TheService,
    lab: Lab,
    status: Status | None = None,
    dataset_id: Filter = None,
    external_id: Filter = None,
    kind: Filter = None,
    page_size: PageSize = 50,
    page_token: PageToken = None,
) -> Page[StudyView]:
    """Newest first."""
    filters = {"status": status, "dataset_id": dataset_id, "external_id": external_id, "kind": kind}
    rows, token = studies.page(service.database, lab, page_size, page_token, **filters)
    return Page(items=[view(row) for row in rows], next_page_token=token)


@router.get("/{study_id}", responses=problems(404))
async def get_study(
    request: Request,
    service: TheService,
    study: TheStudy,
    wait: Annotated[
        float,
        Query(ge=0, description="Hold the request until the study is done, for up to 60 seconds."),
    ] = 0,
) -> StudyView:
    if wait and not study.done:
        await request.app.state.waiting_room.wait(study.id, min(wait, _LONGEST_WAIT))
        study = await run_in_threadpool(studies.get, service.database, study.lab, study.id)
    return view(study)


@router.post("/{study_id}/cancel", responses=problems(404, 409))
def cancel_study(service: TheService, lab: Lab, study_id: Id) -> StudyView:
    """Stop the study. Its workers are free again within seconds."""
    return view(studies.cancel(service.database, lab, study_id))


@router.delete("/{study_id}", status_code=204, responses=problems(404))
def delete_study(service: TheService, lab: Lab, study_id: Id) -> None:
    """Delete the study and its result, stopping it if it is running."""
    studies.remove(service.database, lab, study_id)
