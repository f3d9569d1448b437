"""The options for reading a file, made from those of an upload so that the two cannot drift."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from typer import Option

from vimstab.datasets.reading.options import ReadOptions, files_beside
from vimstab.errors import InputError

READING = "Reading the file"
#: By an upload's fields: `file`, and those that come with it.
Files = dict[str, Path]


class Request(NamedTuple):
    """What to run, wherever it runs."""

    files: Files
    #: Those of a validation's second dataset, which is read with the same options.
    validation: Files | None
    options: ReadOptions
    spec: dict[str, Any]


def dataset_files(file: Path, **companions: Path | None) -> Files:
    given = {part: path for part, path in companions.items() if path is not None}
    return {"file": file} | files_beside(file) | given


@contextmanager
def about_the_second(files: Files) -> Iterator[None]:
    """Says which of the two datasets an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"--validation {files['file']}: {error}") from error


def study_fields(spec: dict[str, Any]) -> dict[str, Any]:
    """A spec as the API takes it, less the fields that concern only a server."""
    for_a_server = {"dataset_id", "external_id", "labels", "webhook_url"}
    return {name: value for name, value in spec.items() if name not in for_a_server}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a parameter for each field of ReadOptions, in place of the command's `**`."""
    own = inspect.signature(command).parameters.values()
    added = [_parameter(name, field) for name, field in ReadOptions.model_fields.items()]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own if p.kind != p.VAR_KEYWORD]
    parameters[1:1] = added
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def read_options(given: dict[str, Any]) -> ReadOptions:
    try:
        return ReadOptions(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        option = "--" + str(fault["loc"][0]).replace("_", "-")
        raise InputError(f"{option}: {fault['msg'].removeprefix('Value error, ')}.") from error


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    """Every value is text to Typer, and is checked by the model as an upload's is."""
    repeats = get_origin(field.annotation) is list
    choices = [word for branch in get_args(field.annotation) for word in get_args(branch)]
    notes = [
        field.description,
        "Repeat for several." if repeats else None,
        f"One of {', '.join(choices)}." if choices else None,
    ]
    option = Option(
        help=" ".join(filter(None, notes)),
        rich_help_panel=None if name == "label" else READING,
    )
    annotation = Annotated[list[str] | None, option] if repeats else Annotated[str | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
