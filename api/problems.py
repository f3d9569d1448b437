"""Every error as an RFC 9457 problem document."""

import errno
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from vimstab.errors import InputError, TooLargeError
from vimstab.service.errors import ConflictError, NoRoomError, NotFoundError, NotReadyError, explain
from vimstab.service.storage.database import OUTAGES

from .pages import error_page

MEDIA_TYPE = "application/problem+json"
NOT_JSON = "The body must be sent as application/json. With curl, use --json."

_STATUSES = {
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    NoRoomError: 507,
    InputError: 422,
}
_MEANINGS = {
    400: "The body cannot be parsed.",
    401: "The key is missing, unknown or revoked.",
    403: "A write with a read-only key, or from another site's page.",
    404: "This lab has no such record.",
    409: "The record's state does not allow this. With Retry-After, it soon will.",
    413: "The body or the dataset is past a limit.",
    422: "The input cannot be used; `detail` names the cause.",
    503: "The database is unavailable. Nothing was lost; try again.",
    507: "The disk is nearly full, or the lab's quota is. Nothing was stored.",
}

#: The path that a person has opened in a browser, if this request is that.
navigating_to: ContextVar[str | None] = ContextVar("navigating_to", default=None)

log = structlog.get_logger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause, and how to mend it.")
    option: str | None = Field(None, description="The field that would settle it, if one would.")
    choices: list[str] | None = Field(None, description="Values for it, likeliest first.")
    request_id: str | None = Field(None, description="Finds the request in the server's log.")


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def problem(
    status: int,
    detail: str,
    headers: Mapping[str, str] | None = None,
    option: str | None = None,
    choices: Sequence[str] = (),
) -> Response:
    """A problem document or, for a person in a browser, a page."""
    detail = _encodable(detail)
    if path := navigating_to.get():
        page = error_page(status, detail, path)
        page.headers.update(headers or {})
        return page
    document = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        option=option,
        choices=list(map(_encodable, choices)) or None,
        request_id=structlog.contextvars.get_contextvars().get("request_id"),
    )
    return Response(document.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)


def _encodable(text: str) -> str:
    """It may quote the caller's text, with half a surrogate pair in it."""
    return text.encode(errors="replace").decode()


def problem_for(error: BaseException) -> Response:
    if isinstance(error, InputError):
        status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
        retry = {"Retry-After": "1"} if isinstance(error, NotReadyError) else None
        return problem(status, str(error), retry, error.option, error.choices)
    if _is_disk_full(error):
        log.error("disk full", error=str(error))
        detail = "The server's disk is full or failing, so nothing was stored. Tell its operator."
        return problem(507, detail)
    if isinstance(error, OUTAGES):
        log.warning("database unavailable", error=str(error))
        return problem(503, "The database is unavailable. Try again soon.", {"Retry-After": "5"})
    log.error("request failed", exc_info=error)
    return problem(500, "This is a fault in vimstab. The server's log has it, by request_id.")


def _is_disk_full(error: BaseException | None) -> bool:
    driver_error = getattr(error, "orig", None)
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        # SQLite reports a spent quota or a cap on file size only as a failed write.
        or getattr(driver_error, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_WRITE")
        or getattr(driver_error, "sqlstate", None) == "53100"
    )


async def _on_invalid(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        return problem(422, NOT_JSON)
    first = error.errors()[0]
    named = first["type"] != "extra_forbidden" and first["loc"][1:2]
    option = named[0] if named and isinstance(named[0], str) else None
    return problem(422, explain(error.errors()), option=option)


async def _on_http_error(request: Request, error: HTTPException) -> Response:
    if error.__cause__ and _is_disk_full(error.__cause__):
        return problem_for(error.__cause__)
    detail = error.detail
    if detail == HTTPStatus(error.status_code).phrase:
        detail = f"There is no route {request.method} {request.url.path[:200]}. /docs lists them."
    return problem(error.status_code, detail, error.headers)


def answer_with_problems(app: FastAPI) -> None:
    """For the framework's own errors. The gate answers all others."""
    app.exception_handler(RequestValidationError)(_on_invalid)
    app.exception_handler(HTTPException)(_on_http_error)
