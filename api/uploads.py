"""New datasets: from a file, or from a simulation."""

import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Body, Form, Query, Response, UploadFile
from pydantic import ConfigDict, Field
from starlette.datastructures import UploadFile as ReceivedFile

from vimstab.datasets.reading.options import COMPANION_FILES, ReadOptions
from vimstab.datasets.simulations import Simulation
from vimstab.errors import TooLargeError
from vimstab.service.context import Service
from vimstab.service.isolation import intake
from vimstab.service.isolation.children import Budget, Children
from vimstab.service.storage import datasets
from vimstab.service.storage.rows import Json
from vimstab.service.storage.sources import Source
from vimstab.service.submission import Name

from .datasets import DatasetView
from .dependencies import Lab, TheService
from .forms import FormRoute
from .heavy import Heavy
from .problems import problems

router = APIRouter(
    prefix="/v1", tags=["datasets"], responses=problems(400, 413, 507), route_class=FormRoute
)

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
    samples: UploadFile | None = Field(None, description=COMPANION_FILES["samples"])
    annotations: UploadFile | None = Field(None, description=COMPANION_FILES["annotations"])
    bim: UploadFile | None = Field(None, description=COMPANION_FILES["bim"])
    fam: UploadFile | None = Field(None, description=COMPANION_FILES["fam"])
    name: Name | None = Field(None, description="By default, the file's name.")
    external_id: Name | None = Field(None, description="Your own identifier; lists filter by it.")


@router.post(
    "/datasets",
    status_code=201,
    response_model=DatasetView,
    response_model_exclude_unset=True,
    responses={200: {"model": DatasetView, "description": "A dry run. Nothing was stored."}},
)
async def upload_dataset(
    heavy: Heavy,
    response: Response,
    service: TheService,
    lab: Lab,
    upload: Annotated[Upload, Form(media_type="multipart/form-data")],
    dry_run: Annotated[bool, Query(description="Read the file, but store nothing.")] = False,
) -> Any:
    """Read a file and store it. `reading` in the answer says how it was read: check it."""
    dataset = await heavy.in_turn(_read, service, heavy.children, lab, upload, dry_run)
    if dry_run:
        response.status_code = 200
    else:
        response.headers["Location"] = f"/v1/datasets/{dataset['id']}"
    return dataset


@router.post(
    "/simulations", status_code=201, response_model=DatasetView, response_model_exclude_unset=True
)
async def simulate_dataset(
    heavy: Heavy,
    response: Response,
    service: TheService,
    lab: Lab,
    model: Annotated[Simulation, Body(openapi_examples=_SIMULATIONS)],
) -> Any:
    """Draw a dataset from one of Nicodemus's models. `simulation.truth` says what matters in it."""
    dataset = await heavy.in_turn(_simulate, service, heavy.children, lab, model)
    response.headers["Location"] = f"/v1/datasets/{dataset['id']}"
    return dataset


def _read(service: Service, children: Children, lab: str, upload: Upload, dry_run: bool) -> Json:
    options = ReadOptions(**{name: getattr(upload, name) for name in ReadOptions.model_fields})
    files = {part: value for part, value in upload if isinstance(value, ReceivedFile)}
    n_bytes = sum(file.size or 0 for file in files.values())
    budget, limits = Budget.for_input(n_bytes, service.settings), service.settings.read_limits
    with TemporaryDirectory(prefix="vimstab-") as folder:
        sources = {part: _keep(file, Path(folder)) for part, file in files.items()}
        name, external_id = upload.name or sources["file"].name, upload.external_id
        if dry_run:
            unstored: Json = {"id": None, "created_at": None, "files": []}
            description = children.run(budget, intake.describe_upload, sources, options, limits)
            return description | unstored | {"name": name, "external_id": external_id}
        new = children.run(budget, intake.read_upload, sources, options, limits, Path(folder))
        return datasets.add(service, lab, new, name, external_id)


def _keep(part: ReceivedFile, folder: Path) -> Source:
    """Readers need a path, which a spooled upload lacks."""
    name = re.sub(r"(?s).*[/\\]|[\x00-\x1f]", "", part.filename or "")[-255:] or "data"
    with part.file:
        return Source.write(name, folder, iter(partial(part.file.read, _COPY_BYTES), b""))


def _simulate(service: Service, children: Children, lab: str, model: Simulation) -> Json:
    cells, settings = model.n_samples * model.n_features, service.settings
    if cells > settings.max_cells or model.n_features > settings.max_features:
        raise TooLargeError(
            f"The simulation has {model.n_features:,} features and {cells:,} cells, and this "
            f"server allows {settings.max_features:,} and {settings.max_cells:,}."
        )
    name, budget = f"{model.model}-simulation", Budget.for_input(cells, settings)
    with TemporaryDirectory(prefix="vimstab-") as folder:
        new = children.run(budget, intake.draw_simulation, model, name, Path(folder))
        return datasets.add(service, lab, new, name, None)
