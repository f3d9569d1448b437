"""`vimstab run` in this process."""

import hashlib
from dataclasses import asdict
from pathlib import Path

from joblib import cpu_count

from vimstab.cli.run_display import Bar
from vimstab.cli.run_options import Request, study_fields
from vimstab.datasets.reading.read import read_dataset
from vimstab.forest import warm
from vimstab.in_process import run_locally
from vimstab.report.exports.folder import write_folder
from vimstab.report.study import FinishedStudy
from vimstab.studies.kinds import parse_spec


def run_here(
    request: Request, jobs: int | None, folder: Path, overwrite: bool, bar: Bar
) -> FinishedStudy:
    spec = parse_spec(study_fields(request.spec))
    bar("Reading the file", None)
    read = read_dataset(request.file, request.options, samples=request.samples)
    with request.file.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    origin = {
        "name": request.file.name,
        "sha256": sha256,
        "reading": read.reading,
        "warnings": [asdict(notice) for notice in read.warnings],
    }
    bar("Loading the forest (the first run compiles it)", None)
    warm()

    def on_progress(grown: int, planned: int) -> None:
        if grown < planned:
            bar("Growing trees", grown / planned)
        else:
            bar("Summarising", None)

    study = run_locally(read.dataset, spec, jobs or cpu_count(), on_progress, origin)
    bar("Writing the report", None)
    write_folder(study, folder, overwrite)
    return study
