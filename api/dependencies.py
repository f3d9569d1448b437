"""What routes ask for. Those that do no work are async, which spares them a thread."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request
from pydantic import BaseModel, Field

from vimstab.report.study import FinishedStudy
from vimstab.service import studies
from vimstab.service.context import Service
from vimstab.service.storage import datasets, results
from vimstab.service.storage.rows import DatasetRow, StudyRow

_PRINTABLE = r"^[^\x00-\x1f]*$"
Id = Annotated[str, Path(max_length=255, pattern=_PRINTABLE)]
Filter = Annotated[str | None, Query(max_length=255, pattern=_PRINTABLE)]
PageSize = Annotated[int, Query(ge=1, le=1000)]
RowsPageSize = Annotated[int, Query(ge=1, le=10_000)]
PageToken = Annotated[
    str | None, Query(pattern="^([0-9a-f]{32})?$", description="A page's `next_page_token`.")
]
RowsPageToken = Annotated[
    str | None, Query(pattern="^[0-9]{0,9}$", description="A page's `next_page_token`.")
]


class Page[Item](BaseModel):
    items: list[Item]
    next_page_token: str | None = Field(description="Null on the last page.")


async def _service(request: Request) -> Service:
    return request.app.state.service


async def _lab(request: Request) -> str:
    return request.state.caller.lab


TheService = Annotated[Service, Depends(_service)]
Lab = Annotated[str, Depends(_lab)]


def _dataset(service: TheService, lab: Lab, dataset_id: Id) -> DatasetRow:
    return datasets.get(service.database, lab, dataset_id)


def _study(service: TheService, lab: Lab, study_id: Id) -> StudyRow:
    return studies.get(service.database, lab, study_id)


TheDataset = Annotated[DatasetRow, Depends(_dataset)]
TheStudy = Annotated[StudyRow, Depends(_study)]


def _finished(service: TheService, study: TheStudy) -> FinishedStudy:
    return results.finished_study(service, study)


Finished = Annotated[FinishedStudy, Depends(_finished)]
