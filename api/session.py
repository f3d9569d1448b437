"""/v1/session: signing a browser in, so that plain links to reports and tables work."""

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel

from vimstab.service.storage import keys

from .dependencies import TheService

router = APIRouter(prefix="/v1/session", tags=["session"])

COOKIE = "vimstab_session"


class Session(BaseModel):
    lab: str
    read_only: bool


@router.post("")
def sign_in(request: Request, response: Response, service: TheService) -> Session:
    """Sets a cookie that stands for the key for a week, or until the key is revoked."""
    if "authorization" not in request.headers:
        raise HTTPException(403, "A session cannot renew itself. Sign in with the key.")
    caller = request.state.caller
    token = keys.open_session(service.database, caller.key_id)
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, token, keys.SESSION_SECONDS, secure=secure, httponly=True)
    response.headers["Cache-Control"] = "no-store"
    return Session(**caller._asdict())


@router.get("")
async def get_session(request: Request) -> Session:
    """Whom the cookie or the key stands for."""
    return Session(**request.state.caller._asdict())


@router.delete("", status_code=204)
def sign_out(request: Request, response: Response, service: TheService) -> None:
    keys.close_session(service.database, request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)
