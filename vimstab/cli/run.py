"""`vimstab run`: one study of one file, here or on a server.

Everything heavy is imported inside the functions, so that `--help` answers at once.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from vimstab.cli.quick_start import quick_imports
from vimstab.cli.run_options import READING, Request, dataset_files, read_options, with_read_options
from vimstab.datasets.reading.options import COMPANION_FILES
from vimstab.errors import InputError
from vimstab.report.exports.file_names import study_stem

_STUDY, _SERVER = "Study", "Running on a server"
_PLINK = "The .{} of a PLINK .bed, if it does not stand beside it."


@with_read_options
def run(
    file: Annotated[Path, Argument(help="The data: CSV, TSV, Excel, Parquet, ARFF, GCT, ...")],
    samples: Annotated[
        Path | None, Option(help="A sample sheet or .cls file that holds the labels.")
    ] = None,
    annotations: Annotated[Path | None, Option(help=COMPANION_FILES["annotations"])] = None,
    bim: Annotated[Path | None, Option(help=_PLINK.format("bim"), rich_help_panel=READING)] = None,
    fam: Annotated[Path | None, Option(help=_PLINK.format("fam"), rich_help_panel=READING)] = None,
    out: Annotated[
        Path | None,
        Option(help="The folder for the report and tables. By default a new one, here."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an earlier study's files in --out.")
    ] = False,
    spec: Annotated[
        Path | None, Option(help="A JSON file with the study's spec.", rich_help_panel=_STUDY)
    ] = None,
    kind: Annotated[
        str | None, Option(help="The kind of study; audit by default.", rich_help_panel=_STUDY)
    ] = None,
    validation: Annotated[
        Path | None,
        Option(help="A second cohort in which to validate the findings.", rich_help_panel=_STUDY),
    ] = None,
    validation_samples: Annotated[
        Path | None, Option(help="The second cohort's sample sheet.", rich_help_panel=_STUDY)
    ] = None,
    seed: Annotated[
        int | None, Option(help="Drawn and recorded if not given.", rich_help_panel=_STUDY)
    ] = None,
    jobs: Annotated[
        int | None, Option(help="Cores to use here; all by default.", rich_help_panel=_STUDY)
    ] = None,
    url: Annotated[
        str | None, Option(help="Run on this vimstab server.", rich_help_panel=_SERVER)
    ] = None,
    key: Annotated[
        str | None,
        Option(help="The server's API key.", envvar="VIMSTAB_API_KEY", rich_help_panel=_SERVER),
    ] = None,
    **reading: Any,
) -> None:
    """Audit a file's feature ranking, or run another study, and write its report and tables."""
    if validation_samples and not validation:
        raise InputError("--validation-samples is the sheet of the file that --validation names.")
    files = dataset_files(file, samples=samples, annotations=annotations, bim=bim, fam=fam)
    second = dataset_files(validation, samples=validation_samples) if validation else None
    inputs = [*files.values(), *(second or {}).values(), *filter(None, [spec])]
    _check_arguments(inputs, jobs, url, key)
    fields = _spec_fields(spec, kind, seed, validation)
    request = Request(files, second, read_options(reading), fields)
    with quick_imports():
        from vimstab.cli.run_display import progress_bar, show_study

    place = (
        nullcontext(out) if out else _new_folder(study_stem(file.name, str(request.spec["kind"])))
    )
    with place as folder, progress_bar() as bar:
        _check_destination(folder, overwrite, inputs)
        if url:
            from vimstab.cli.run_remote import run_on_server

            study = run_on_server(request, url, str(key), folder, overwrite, bar)
        else:
            from vimstab.cli.run_here import run_here

            study = run_here(request, jobs, folder, overwrite, bar)
    show_study(study, folder)


def _check_arguments(
    inputs: list[Path], jobs: int | None, url: str | None, key: str | None
) -> None:
    for path in inputs:
        if not path.is_file():
            cause = "is not a regular file" if path.exists() else "does not exist"
            raise InputError(f"{path} {cause}.")
    if jobs is not None and jobs < 1:
        raise InputError("--jobs must be at least 1.")
    if url and not key:
        raise InputError("--url needs the server's API key, in VIMSTAB_API_KEY or as --key.")


def _spec_fields(
    file: Path | None, kind: str | None, seed: int | None, validation: Path | None
) -> dict[str, Any]:
    """The file's spec, under the options that are given beside it."""
    try:
        fields = json.loads(file.read_bytes()) if file else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from error
    if not isinstance(fields, dict):
        raise InputError(f'{file} must hold a JSON object, such as {{"kind": "intrinsic"}}.')
    given = {
        name: value for name, value in {"kind": kind, "seed": seed}.items() if value is not None
    }
    if validation is None:
        return {"kind": "audit"} | fields | given
    fields = {"kind": "validation"} | fields | given | {"validation_dataset_id": validation.name}
    if fields["kind"] != "validation":
        raise InputError(f"--validation is for the kind validation, not {fields['kind']}.")
    return fields


@contextmanager
def _new_folder(name: str) -> Iterator[Path]:
    """Made at once, so that a second run started meanwhile takes another."""
    for number in count(1):
        folder = Path(name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    try:
        yield folder
    finally:
        if not any(folder.iterdir()):
            folder.rmdir()


def _check_destination(folder: Path, overwrite: bool, inputs: list[Path]) -> None:
    """Before the study, so that an hour's work does not end in a refusal."""
    from vimstab.report.exports.folder import check_folder

    for earlier in check_folder(folder, overwrite=True):
        if any(earlier.samefile(path) for path in inputs):
            raise InputError(
                f"The results would replace the input {earlier}. Choose another --out."
            )
    check_folder(folder, overwrite)
