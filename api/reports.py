"""A finished study as files: tables, the report, its figures and the archive."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BaseModel

from vimstab.report.exports.archive import archive
from vimstab.report.exports.contents import DESCRIPTIONS
from vimstab.report.exports.tables import tables_of
from vimstab.report.figures import FIGURES, FORMATS, draw, plots
from vimstab.report.page import CONTENT_POLICY, report_html
from vimstab.report.study import FinishedStudy
from vimstab.service.errors import NotFoundError

from .dependencies import Finished
from .downloads import attachment
from .problems import problems

router = APIRouter(prefix="/v1/studies/{study_id}", tags=["reports"], responses=problems(404, 409))

_INERT = {"Content-Security-Policy": CONTENT_POLICY, "X-Content-Type-Options": "nosniff"}
FigureName = Annotated[
    str, Path(description=f"One of {', '.join(FIGURES)}.", examples=["top-features"])
]


class Figure(BaseModel):
    name: str
    title: str
    caption: str
    links: dict[str, str]


class Figures(BaseModel):
    items: list[Figure]
    next_page_token: None = None


def _gives(media_type: str) -> dict[str, Any]:
    schema = {"type": "string", "format": "binary"}
    return {
        "response_class": Response,
        "responses": {200: {"content": {media_type: {"schema": schema}}}},
    }


def _download_name(study: FinishedStudy, ending: str) -> dict[str, str]:
    return attachment(f"{study.file_stem}-{ending}")


@router.get("/report", response_class=HTMLResponse)
def get_report(
    study: Finished,
    download: Annotated[
        bool, Query(description="As a file to mail or keep, with no links to this server.")
    ] = False,
) -> Response:
    """One self-contained page: verdict, figures, top features, methods and provenance."""
    headers = _INERT | (_download_name(study, "report.html") if download else {})
    return HTMLResponse(report_html(study, served=not download), headers=headers)


@router.get("/archive", **_gives("application/zip"))
def get_archive(study: Finished) -> Response:
    """The data, spec, results, report and provenance, as a Process Run RO-Crate."""
    headers = _download_name(study, "crate.zip")
    return StreamingResponse(archive(study), media_type="application/zip", headers=headers)


@router.get("/figures")
def list_figures(study: Finished) -> Figures:
    """The figures that this study has."""
    items = []
    for name, plot in plots(study).items():
        links = {suffix: f"/v1/studies/{study.id}/figures/{name}.{suffix}" for suffix in FORMATS}
        items.append(Figure(name=name, title=plot.title, caption=plot.caption, links=links))
    return Figures(items=items)


def _figure_endpoint(suffix: str) -> Callable[..., Response]:
    def endpoint(study: Finished, name: FigureName) -> Response:
        available = plots(study)
        if name not in available:
            names = ", ".join(available) or "none"
            raise NotFoundError(f"This study has no such figure. Its figures are: {names}.")
        image = draw(name, available[name]).image(suffix)
        return Response(image, media_type=FORMATS[suffix], headers=_INERT)

    return endpoint


def _table_endpoint(name: str) -> Callable[..., Response]:
    def endpoint(study: Finished) -> Response:
        if name not in (tables := tables_of(study.kind)):
            raise NotFoundError(f"This kind of study has only {', '.join(tables)}.")
        headers = _download_name(study, name)
        return StreamingResponse(tables[name](study), media_type="text/csv", headers=headers)

    return endpoint


for _suffix, _media_type in FORMATS.items():
    router.add_api_route(
        f"/figures/{{name}}.{_suffix}",
        _figure_endpoint(_suffix),
        name=f"get_figure_{_suffix}",
        description=f"One of the report's figures, as {_suffix.upper()}.",
        **_gives(_media_type),
    )

for _table in (name for name in DESCRIPTIONS if name.endswith(".csv")):
    router.add_api_route(
        f"/{_table}",
        _table_endpoint(_table),
        name=f"get_{_table.replace('.', '_')}",
        description=f"{DESCRIPTIONS[_table]}, whole and at full precision.",
        **_gives("text/csv"),
    )
