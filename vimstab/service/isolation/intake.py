"""What a child process is asked to do. A dataset comes back as files in a given folder."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import ValidationError

from vimstab.datasets import store
from vimstab.datasets.checks import dataset_notices
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.datasets.reading.read import read_dataset
from vimstab.datasets.simulations import Simulation, simulate, simulated_csv
from vimstab.errors import InputError, Notice
from vimstab.report.provenance import describe_dataset
from vimstab.service.errors import explain
from vimstab.service.storage.rows import Json
from vimstab.service.storage.sources import NewDataset, Source
from vimstab.studies.comparison import ComparisonSpec, compare


def read_upload(
    sources: Mapping[str, Source], options: ReadOptions, limits: ReadLimits, folder: Path
) -> NewDataset:
    dataset, description = _read(sources, options, limits)
    return NewDataset(description, sources, _encode(dataset, folder))


def describe_upload(
    sources: Mapping[str, Source], options: ReadOptions, limits: ReadLimits
) -> Json:
    return _read(sources, options, limits)[1]


def draw_simulation(model: Simulation, name: str, folder: Path) -> NewDataset:
    dataset = simulate(model)
    file = Source.write(f"{name}.csv", folder, [simulated_csv(dataset)])
    reading = {"format": "simulation", "label": "class"}
    description = _describe(dataset, file, reading, dataset_notices(dataset))
    return NewDataset(description, {"file": file}, _encode(dataset, folder))


def compare_json(body: bytes) -> bytes:
    try:
        spec = ComparisonSpec.model_validate_json(body)
    except ValidationError as error:
        raise InputError(explain(error.errors(include_input=False))) from None
    return compare(spec).model_dump_json().encode()


def warm_up() -> None:
    """Load what reading a table needs, ahead of the first upload."""
    with TemporaryDirectory(prefix="vimstab-") as folder:
        rows = [b"a,b,y\n", *(b"%d.5,%d,c%d\n" % (n, n % 3, n % 2) for n in range(8))]
        file = Source.write("table.csv", Path(folder), rows)
        _read({"file": file}, ReadOptions(label="y"), ReadLimits())


def _read(
    sources: Mapping[str, Source], options: ReadOptions, limits: ReadLimits
) -> tuple[Dataset, Json]:
    paths = {part: source.path for part, source in sources.items()}
    read = read_dataset(options=options, limits=limits, **paths)
    return read.dataset, _describe(read.dataset, sources["file"], read.reading, read.warnings)


def _encode(dataset: Dataset, folder: Path) -> Source:
    return Source.write("encoded", folder, store.serialise(dataset))


def _describe(
    dataset: Dataset, file: Source, reading: Mapping[str, Any], warnings: list[Notice]
) -> Json:
    origin = {"sha256": file.sha256, "reading": reading, "warnings": list(map(asdict, warnings))}
    return describe_dataset(dataset) | origin
