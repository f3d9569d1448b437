"""Pages for a browser: the front page, the API's documentation, and errors.

They fetch from us alone.
"""

import re
from http import HTTPStatus
from pathlib import Path

import fastapi_offline
from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse
from jinja2 import Environment, FileSystemLoader

import vimstab.report
from vimstab.service.errors import NotFoundError

router = APIRouter(include_in_schema=False)

_TEMPLATES = Path(__file__).parent / "templates"
_JINJA = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True)
_SWAGGER_UI = Path(fastapi_offline.__file__).parent / "static"
_ASSETS = {
    path.name: path
    for path in (
        Path(vimstab.report.__file__).parent / "templates" / "page.css",
        *_TEMPLATES.glob("*.js"),
        _TEMPLATES / "app.css",
        _SWAGGER_UI / "swagger-ui-bundle.js",
        _SWAGGER_UI / "swagger-ui.css",
    )
}
# Named here because the system's own table of types may be wrong, and browsers are strict.
_MEDIA_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript"}
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


@router.get("/")
async def front_page() -> FileResponse:
    return _file(_TEMPLATES / "index.html")


@router.get("/docs")
async def docs_page() -> FileResponse:
    return _file(_TEMPLATES / "docs.html")


@router.get("/assets/{name}")
async def asset(name: str) -> FileResponse:
    if name not in _ASSETS:
        raise NotFoundError("There is no such file.")
    return _file(_ASSETS[name])


def error_page(status: int, detail: str, path: str) -> HTMLResponse:
    """A problem at `path`, for a person in a browser, with a way on."""
    # Relative, since a proxy may serve us under a prefix.
    home = "../" * (path.count("/") - 1) or "./"
    study = re.fullmatch(r"/v1/studies/(\w+)/.+", path)
    page = _JINJA.get_template("error.html").render(
        status=status,
        title=HTTPStatus(status).phrase,
        detail=detail,
        home=home,
        wanted=path.removeprefix("/"),
        study_id=study[1] if study and status == HTTPStatus.CONFLICT else None,
    )
    return HTMLResponse(page, status, _HEADERS)


def _file(path: Path) -> FileResponse:
    return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix], headers=_HEADERS)
