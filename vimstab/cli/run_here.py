"""`vimstab run` in this process."""

import warnings
from pathlib import Path
from typing import Any

from joblib import cpu_count

from vimstab.cli.run_display import Bar
from vimstab.cli.run_options import Files, Request, about_the_second, study_fields
from vimstab.data_file import read
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.reading.options import ReadOptions
from vimstab.errors import InputError
from vimstab.in_process import run_locally
from vimstab.report.exports.folder import write_folder
from vimstab.report.study import FinishedStudy, Json
from vimstab.studies.kinds import parse_spec


def run_here(
    request: Request, jobs: int | None, folder: Path, overwrite: bool, bar: Bar
) -> FinishedStudy:
    spec = parse_spec(study_fields(request.spec))
    if spec.second_dataset_id and not request.validation:
        raise InputError("The spec names a second dataset. Give its file as --validation.")
    bar("Reading the file", None)
    dataset, origin = _read(request.files, request.options)
    second, second_origin = None, None
    if request.validation:
        with about_the_second(request.validation):
            second, second_origin = _read(request.validation, request.options)
    bar("Loading the forest (the first run compiles it)", None)

    def on_progress(grown: int, planned: int) -> None:
        if grown < planned:
            bar("Growing trees", grown / planned)
        else:
            bar("Summarising", None)

    study = run_locally(
        dataset, spec, jobs or cpu_count(), on_progress, origin, second, second_origin
    )
    bar("Writing the report", None)
    write_folder(study, folder, overwrite)
    return study


def _read(files: Files, options: ReadOptions) -> tuple[Dataset, Json]:
    given: dict[str, Any] = options.model_dump(exclude_unset=True) | files
    # The file's warnings are shown with the study's.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        data = read(given.pop("file"), **given)
    return data.dataset, data.origin
