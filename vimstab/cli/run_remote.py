"""`vimstab run --url`: the same study and the same files, through a server's API."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from json import loads
from pathlib import Path

import httpx
import polars as pl

from vimstab.cli.run_display import Bar
from vimstab.cli.run_options import Files, Request, about_the_second, study_fields
from vimstab.datasets.reading.options import ReadOptions
from vimstab.errors import InputError
from vimstab.report.exports.contents import OutputFile, document_files
from vimstab.report.exports.folder import figure_paths, write_files
from vimstab.report.exports.tables import read_features_csv, tables_of
from vimstab.report.figures import FIGURES
from vimstab.report.provenance import Provenance
from vimstab.report.study import FinishedStudy, Json
from vimstab.studies.stored import Documents

# Reading a large upload takes the server minutes.
_TIMEOUT = httpx.Timeout(900, connect=10)
#: A study outlives a restart of its server, so we wait this long for one to come back.
_PATIENCE_SECONDS = 120
_RESTARTING = {502, 503, 504}


def run_on_server(
    request: Request, url: str, key: str, folder: Path, overwrite: bool, bar: Bar
) -> FinishedStudy:
    if not (key.isascii() and key.strip().isprintable()):
        raise InputError("The API key holds characters that no key has. Copy it again.")
    headers = {"Authorization": f"Bearer {key.strip()}"}
    try:
        with httpx.Client(base_url=url, headers=headers, timeout=_TIMEOUT) as client:
            bar("Uploading the file", None)
            status = _wait(client, _submit(client, request), bar)
            bar("Fetching the report", None)
            write_files(_download(client, status), folder, overwrite)
    except (httpx.UnsupportedProtocol, httpx.InvalidURL) as error:
        raise InputError("--url must be an address such as http://localhost:8000.") from error
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
        raise InputError(f"Could not talk to {httpx.URL(url).netloc.decode()}: {cause}.") from error
    return FinishedStudy(
        documents=Documents(status["spec"], loads((folder / "result.json").read_bytes())),
        provenance=Provenance.model_validate_json((folder / "provenance.json").read_bytes()),
        features=read_features_csv(folder / "features.csv"),
        pairs=pl.DataFrame(),
    )


def _upload(client: httpx.Client, paths: Files, options: ReadOptions) -> str:
    form = options.model_dump(exclude_defaults=True)
    with ExitStack() as stack:
        files = {
            part: (path.name, stack.enter_context(path.open("rb"))) for part, path in paths.items()
        }
        return str(_json(client.post("v1/datasets", data=form, files=files))["id"])


def _submit(client: httpx.Client, request: Request) -> Json:
    """A refusal leaves no dataset behind."""
    ids = {"dataset_id": _upload(client, request.files, request.options)}
    once = {"Idempotency-Key": secrets.token_hex(16)}
    try:
        if request.validation:
            with about_the_second(request.validation):
                ids["validation_dataset_id"] = _upload(client, request.validation, request.options)
        posting = partial(client.post, "v1/studies", json=request.spec | ids, headers=once)
        return _json(_patiently(posting))
    except InputError:
        for dataset_id in ids.values():
            client.delete(f"v1/datasets/{dataset_id}")
        raise


def _wait(client: httpx.Client, status: Json, bar: Bar) -> Json:
    study = f"v1/studies/{status['id']}"
    poll = partial(client.get, study, params={"wait": 1}, timeout=15)
    try:
        while not status["done"]:
            if status["status"] == "queued":
                bar("Waiting for a worker", None)
            else:
                bar("Growing trees", status["progress"])
            status = _json(_patiently(poll, f" The study goes on as /{study}."))
    except KeyboardInterrupt:
        with suppress(httpx.HTTPError):
            client.post(f"{study}/cancel", timeout=5)
        raise
    if status["status"] != "succeeded":
        ending = f"failed: {status['error']}" if status["error"] else "was cancelled on the server."
        raise InputError(f"Study {status['id']} {ending}")
    return status


def _patiently(send: Callable[[], httpx.Response], advice: str = "") -> httpx.Response:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if (response := send()).status_code not in _RESTARTING:
                return response
        time.sleep(1)
    raise InputError(f"The server stopped answering.{advice}")


def _download(client: httpx.Client, status: Json) -> Iterator[OutputFile]:
    study = f"v1/studies/{status['id']}"
    result, provenance = (_json(client.get(f"{study}/{name}")) for name in ("result", "provenance"))
    yield from document_files(study_fields(status["spec"]), result, provenance)
    for name in tables_of(status["kind"]):
        yield name, _stream(client, f"{study}/{name}")
    yield "report.html", _stream(client, f"{study}/report?download=true")
    # A server chooses among our names for files, and never supplies its own.
    offered = {figure["name"] for figure in _json(client.get(f"{study}/figures"))["items"]}
    for path in figure_paths(name for name in FIGURES if name in offered):
        yield path, _stream(client, f"{study}/{path}")


def _stream(client: httpx.Client, path: str) -> Iterator[bytes]:
    with client.stream("GET", path) as response:
        _check(response)
        yield from response.iter_bytes()


def _json(response: httpx.Response) -> Json:
    _check(response)
    try:
        return dict(response.json())
    except (ValueError, TypeError) as error:
        raise InputError(_not_ours(response)) from error


def _check(response: httpx.Response) -> None:
    if response.is_success:
        return
    if response.is_redirect:
        raise InputError(f"The server redirects to {response.headers.get('location')}. Mend --url.")
    if not response.headers.get("content-type", "").startswith("application/problem+json"):
        raise InputError(_not_ours(response))
    raise InputError(loads(response.read())["detail"])


def _not_ours(response: httpx.Response) -> str:
    return (
        f"{response.url.netloc.decode()} answered {response.status_code} "
        f"{response.reason_phrase}, but not as vimstab does. Check --url."
    )
