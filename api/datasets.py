"""/v1/datasets: what a lab has stored."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from vimstab.datasets.linkage import MAX_WINDOW, Linkage, linkage_around
from vimstab.report.provenance import DatasetDescription
from vimstab.service.errors import NotFoundError
from vimstab.service.storage import blobs, datasets

from .dependencies import (
    Filter,
    Id,
    Lab,
    Page,
    PageSize,
    PageToken,
    RowsPageSize,
    RowsPageToken,
    TheDataset,
    TheService,
)
from .downloads import attachment
from .problems import problems

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])

_BYTES = "application/octet-stream"


class StoredFile(BaseModel):
    name: str
    bytes: int
    sha256: str


class DatasetView(DatasetDescription):
    id: str | None = Field(description="Null in a dry run.")
    name: str
    external_id: str | None
    created_at: datetime | None
    sha256: str = Field(description="Of the file as it was sent.")
    files: list[StoredFile] = Field([], description="The data file, then those that came with it.")


class Feature(BaseModel):
    name: str
    type: Literal["numeric", "categorical"]
    position: int = Field(description="Its place among the file's features, from 1.")
    n_values: int = Field(description="Distinct values.")
    n_missing: int
    levels: list[str] | None


@router.get("", response_model=Page[DatasetView], response_model_exclude_unset=True)
def list_datasets(
    service: TheService,
    lab: Lab,
    external_id: Filter = None,
    page_size: PageSize = 50,
    page_token: PageToken = None,
) -> Any:
    """Newest first."""
    rows, token = datasets.page(service.database, lab, external_id, page_size, page_token)
    return {"items": [datasets.describe(row) for row in rows], "next_page_token": token}


@router.get(
    "/{dataset_id}",
    response_model=DatasetView,
    response_model_exclude_unset=True,
    responses=problems(404),
)
async def get_dataset(dataset: TheDataset) -> Any:
    return datasets.describe(dataset)


@router.delete("/{dataset_id}", status_code=204, responses=problems(404, 409))
def delete_dataset(service: TheService, lab: Lab, dataset_id: Id) -> None:
    """Refused while a study uses the dataset."""
    datasets.remove(service.database, lab, dataset_id)


@router.get("/{dataset_id}/features", responses=problems(404))
def list_dataset_features(
    service: TheService,
    row: TheDataset,
    page_size: RowsPageSize = 1000,
    page_token: RowsPageToken = None,
) -> Page[Feature]:
    """The features as they were read, in the file's order."""
    dataset = service.cache.load(row.id)
    start = int(page_token or 0)
    stop = start + page_size
    n_values = dataset.columns.n_values
    items = [
        Feature(
            name=dataset.features[at],
            type="categorical" if at in dataset.levels else "numeric",
            position=position,
            n_values=n_values[at],
            n_missing=dataset.columns.missing[at],
            levels=dataset.levels.get(at),
        )
        for position, at in enumerate(dataset.source_positions.argsort()[start:stop], start + 1)
    ]
    return Page(items=items, next_page_token=str(stop) if stop < dataset.n_features else None)


@router.get(
    "/{dataset_id}/file",
    response_class=StreamingResponse,
    responses={200: {"content": {_BYTES: {}}}, **problems(404)},
)
async def download_dataset(
    service: TheService,
    dataset: TheDataset,
    part: Annotated[str, Query(description="The upload's field, such as `samples`.")] = "file",
) -> StreamingResponse:
    """The data file, or one that came with it, byte for byte."""
    if (file := dataset.parts.get(part)) is None:
        raise NotFoundError(f"part: this dataset came with only {', '.join(dataset.parts)}.")
    headers = attachment(file["name"]) | {"Content-Length": str(file["bytes"])}
    return StreamingResponse(blobs.read(service.database, file["blob"]), 200, headers, _BYTES)


@router.get("/{dataset_id}/linkage", responses=problems(404))
def get_linkage(
    service: TheService,
    dataset: TheDataset,
    feature: Annotated[str, Query(examples=["X1"])],
    window: Annotated[int, Query(ge=1, le=MAX_WINDOW, description="Features on each side.")] = 12,
    by: Literal["position", "correlation"] = "position",
) -> Linkage:
    """Pairwise r² among a feature and its neighbours in the file, or those most like it."""
    return linkage_around(service.cache.load(dataset.id), feature, window, by)
