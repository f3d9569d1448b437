"""What every request passes before a byte of its body is read: key, origin, size and log."""

import base64
import re
import secrets
import time

import structlog
from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vimstab.service.context import Service
from vimstab.service.storage import keys
from vimstab.service.storage.database import ID_PATTERN

from .problems import navigating_to, problem, problem_for
from .session import COOKIE

_OPEN = re.compile(r"/(|healthz|readyz|docs|openapi\.json|favicon\.ico|assets/[^/]+)")
_PROBES = ("/healthz", "/readyz", "/metrics")
_READS = ("GET", "HEAD", "OPTIONS")

log = structlog.get_logger(__name__)


class Gate:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        given_id = re.fullmatch(r"(?!vst_)[\w.-]{1,64}", headers.get("x-request-id", ""), re.ASCII)
        request_id = given_id[0] if given_id else secrets.token_hex(8)
        navigating_to.set(scope["path"] if _is_navigation(headers) else None)
        started, status = time.perf_counter(), None

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                outgoing = MutableHeaders(scope=message)
                outgoing["X-Request-ID"] = request_id
                outgoing.setdefault("X-Content-Type-Options", "nosniff")
            await send(message)

        with structlog.contextvars.bound_contextvars(request_id=request_id):
            try:
                answer = await self._refusal(scope, headers) or self._app
                await answer(scope, self._limited(scope, headers, receive), send_marked)
            except Exception as error:
                if status is not None:
                    raise
                await problem_for(error)(scope, receive, send_marked)
            finally:
                _log_request(scope, status, time.perf_counter() - started)

    async def _refusal(self, scope: Scope, headers: Headers) -> Response | None:
        if _OPEN.fullmatch(scope["path"]):
            return None
        key = _presented_key(headers.get("authorization", ""))
        token = cookie_parser(headers.get("cookie", "")).get(COOKIE)
        caller, database = None, self._service.database
        if key:
            caller = await run_in_threadpool(keys.identify, database, key)
        elif token and "authorization" not in headers:
            caller = await run_in_threadpool(keys.identify_session, database, token)
        if not caller:
            return _unauthorised(headers, bool(key))
        scope.setdefault("state", {})["caller"] = caller
        if scope["method"] in _READS:
            return None
        if caller.read_only and scope["path"] != "/v1/session":
            return problem(
                403, "This key is read-only. `vimstab keys create` makes one that writes."
            )
        if _is_cross_site(headers):
            return problem(403, "A page of another site may not change anything here.")
        return None

    def _limited(self, scope: Scope, headers: Headers, receive: Receive) -> Receive:
        setting = {"/v1/datasets": "max_file_bytes", "/v1/comparisons": "max_comparison_bytes"}.get(
            scope["path"], "max_json_bytes"
        )
        limit = getattr(self._service.settings, setting)
        # The reader holds the file itself to its limit; a form has fields and other files besides.
        allowed = limit + (limit // 4 + (1 << 16) if setting == "max_file_bytes" else 0)
        declared, received = int(headers.get("content-length", 0)), 0

        async def receive_within_limit() -> Message:
            nonlocal received
            if declared <= allowed:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= allowed:
                    return message
            raise HTTPException(
                413,
                f"The request is over the limit of {limit:,} bytes (VIMSTAB_{setting.upper()}).",
            )

        return receive_within_limit


def _unauthorised(headers: Headers, key_given: bool) -> Response:
    fault = "That key is unknown or revoked." if key_given else "This route needs a key."
    if _is_navigation(headers) or "x-requested-with" in headers:
        # A Basic challenge would open the browser's own dialog over our form.
        refusal = problem(401, fault if key_given else "Sign in with your lab's key.")
    else:
        refusal = problem(
            401,
            f"{fault} Send one as 'Authorization: Bearer KEY', or as the Basic password.",
            {"WWW-Authenticate": 'Basic realm="vimstab", charset="UTF-8"'},
        )
    refusal.headers.append("WWW-Authenticate", 'Bearer realm="vimstab"')
    return refusal


def _is_navigation(headers: Headers) -> bool:
    """Java's HTTP client also lists HTML first, but then GIF, and no XHTML."""
    accepted = headers.get("accept", "")
    return "text/html" in accepted and ("xhtml" in accepted or "image/gif" not in accepted)


def _presented_key(authorization: str) -> str:
    scheme, _, credentials = authorization.strip().partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(credentials).decode().partition(":")[2].strip()
        except ValueError:
            return ""
    return credentials.strip() if scheme.lower() == "bearer" else ""


def _is_cross_site(headers: Headers) -> bool:
    """A browser sends a Basic password with any site's form, and a cookie with a sibling's."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _log_request(scope: Scope, status: int | None, seconds: float) -> None:
    """The route and not the URL, into which a caller may have put a key."""
    caller = scope.get("state", {}).get("caller")
    ids = scope.get("path_params", {}).items()
    (log.debug if scope["path"] in _PROBES else log.info)(
        "request",
        method=scope["method"],
        route=getattr(scope.get("route"), "path", None),
        status=status,
        ms=round(seconds * 1000, 1),
        lab=caller and caller.lab,
        key_id=caller and caller.key_id,
        **{name: value for name, value in ids if re.fullmatch(ID_PATTERN, str(value))},
    )
