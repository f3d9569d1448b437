"""New datasets: from a file, or from a simulation."""

import re
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Body, Form, Query, Request, Response, UploadFile
from pydantic import ConfigDict, Field

from vimstab.datasets.checks import dataset_notices
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.read import read_dataset
from vimstab.datasets.simulations import Simulation, simulate, simulated_csv
from vimstab.errors import Notice, TooLargeError
from vimstab.report.provenance import describe_dataset
from vimstab.report.study import Json
from vimstab.service.context import Service
from vimstab.service.storage import datasets
from vimstab.service.storage.datasets import Source
from vimstab.service.submission import Name

from .datasets import DatasetView
from .dependencies import Lab, TheService
from .problems import problems

router = APIRouter(prefix="/v1", tags=["datasets"], responses=problems(400, 413, 507))

_COPY_BYTES = 1 << 20
_SIMULATIONS: Any = {
    "binary": {"summary": "Independent binary predictors", "value": {"model": "binary", "seed": 1}},
    "snp": {"summary": "SNPs in linkage disequilibrium", "value": {"model": "snp", "seed": 1}},
}


class Upload(ReadOptions):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"file": "@tumours.csv", "label": "class"}]}
    )

    file: UploadFile = Field(description="The data. Its format is told from its content.")
    samples: UploadFile | None = Field(None, description="A sample sheet, or a .cls file.")
    name: Name | None = Field(None, description="By default, the file's name.")
    external_id: Name | None = Field(None, description="Your own identifier; lists filter by it.")


@router.post(
    "/datasets",
    status_code=201,
    response_model=DatasetView,
    responses={200: {"model": DatasetView, "description": "A dry run. Nothing was stored."}},
)
async def upload_dataset(
    request: Request,
    response: Response,
    service: TheService,
    lab: Lab,
    upload: Annotated[Upload, Form(media_type="multipart/form-data")],
    dry_run: Annotated[bool, Query(description="Read the file, but store nothing.")] = False,
) -> Any:
    """Read a file and store it. `reading` in the answer says how it was read: check it."""
    dataset = await to_thread.run_sync(
        _read, service, lab, upload, dry_run, limiter=request.app.state.heavy_work
    )
    if dry_run:
        response.status_code = 200
    else:
        response.headers["Location"] = f"/v1/datasets/{dataset['id']}"
    return dataset


@router.post("/simulations", status_code=201, response_model=DatasetView)
async def simulate_dataset(
    request: Request,
    response: Response,
    service: TheService,
    lab: Lab,
    model: Annotated[Simulation, Body(openapi_examples=_SIMULATIONS)],
) -> Any:
    """Draw a dataset from one of Nicodemus's models. `simulation.truth` says what matters in it."""
    dataset = await to_thread.run_sync(
        _simulate, service, lab, model, limiter=request.app.state.heavy_work
    )
    response.headers["Location"] = f"/v1/datasets/{dataset['id']}"
    return dataset


def _read(service: Service, lab: str, upload: Upload, dry_run: bool) -> Json:
    options = ReadOptions(**{name: getattr(upload, name) for name in ReadOptions.model_fields})
    with TemporaryDirectory(prefix="vimstab-") as folder:
        sources = [_keep(part, Path(folder)) for part in (upload.file, upload.samples) if part]
        file, *sheet = sources
        read = read_dataset(
            file.path, options, samples=sheet[0].path if sheet else None, limits=service.settings
        )
        description = _describe(read.dataset, file, read.reading, read.warnings)
        name, external_id = upload.name or file.name, upload.external_id
        if dry_run:
            return {
                "id": None,
                "created_at": None,
                "name": name,
                "external_id": external_id,
            } | description
        return datasets.add(
            service.database, lab, read.dataset, sources, description, name, external_id
        )


def _keep(part: UploadFile, folder: Path) -> Source:
    """Readers need a path, which a spooled upload lacks."""
    name = re.sub(r"(?s).*[/\\]|[\x00-\x1f]", "", part.filename or "")[-255:] or "data"
    with part.file:
        return Source.write(name, folder, iter(partial(part.file.read, _COPY_BYTES), b""))


def _simulate(service: Service, lab: str, model: Simulation) -> Json:
    cells, settings = model.n_samples * model.n_features, service.settings
    if cells > settings.max_cells or model.n_features > settings.max_features:
        raise TooLargeError(
            f"The simulation has {model.n_features:,} features and {cells:,} cells, and this "
            f"server allows {settings.max_features:,} and {settings.max_cells:,}."
        )
    dataset = simulate(model)
    name, reading = f"{model.model}-simulation", {"format": "simulation", "label": "class"}
    with TemporaryDirectory(prefix="vimstab-") as folder:
        file = Source.write(f"{name}.csv", Path(folder), [simulated_csv(dataset)])
        description = _describe(dataset, file, reading, dataset_notices(dataset))
        return datasets.add(service.database, lab, dataset, [file], description, name, None)


def _describe(dataset: Dataset, file: Source, reading: Json, warnings: list[Notice]) -> Json:
    origin = {"sha256": file.sha256, "reading": reading, "warnings": list(map(asdict, warnings))}
    return describe_dataset(dataset) | origin
