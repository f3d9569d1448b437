"""Runs experiments through the service's API, and keeps each result as a file."""

import hashlib
import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from .experiments import Experiment, Json, seeded


@contextmanager
def own_service(folder: Path, workers: int | None) -> Iterator[tuple[str, str]]:
    """The address and key of a `vimstab serve` that carries on with whatever `folder` holds."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [Path(sys.executable).parent / "vimstab", "serve", f"--port={port}"]
    command += [f"--data-dir={folder / 'service'}", *([f"--workers={workers}"] if workers else [])]
    log = folder / "service.log"
    with log.open("a") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while not _is_ready(url):
                if server.poll() is not None:
                    raise SystemExit(f"The service did not start. See {log}.")
                time.sleep(0.5)
            yield url, (folder / "service" / "api-key").read_text().strip()
        finally:
            server.terminate()
            server.wait()


def _is_ready(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/readyz", trust_env=False).is_success
    return False


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class Bench:
    """Nothing is done twice: finished results are files, and the service knows the rest by key."""

    def __init__(self, client: httpx.Client, folder: Path, label: str) -> None:
        self._client, self._folder, self._label = client, folder, label

    def _call(self, method: str, path: str, **options: object) -> Json:
        response = self._client.request(method, f"v1/{path}", **options)
        if response.is_error:
            raise SystemExit(f"{method} {path}: {response.status_code} {response.text}")
        return response.json()

    def _dataset(self, experiment: Experiment) -> Json:
        if experiment.simulated:
            model = seeded(experiment.source)
            return self._kept(
                "simulation", model, lambda: self._call("POST", "simulations", json=model)
            )
        content = experiment.source.read_bytes()
        form = {"label": self._label, "name": experiment.data}
        files = {"file": (experiment.source.name, content)}
        return self._kept(
            f"dataset-{experiment.data}",
            [form, _digest(content)],
            lambda: self._call("POST", "datasets", data=form, files=files),
        )

    def run(self, experiment: Experiment, full: bool) -> Json:
        dataset = self._dataset(experiment)
        body = experiment.spec(dataset["n_samples"], full) | {"dataset_id": dataset["id"]}
        name = f"{experiment.design}-{experiment.data}"
        return self._kept(name, body, lambda: self._study(dataset, body))

    def _study(self, dataset: Json, body: Json) -> Json:
        key = {"Idempotency-Key": _digest(json.dumps(body).encode())}
        status = self._call("POST", "studies", json=body, headers=key)
        path = f"studies/{status['id']}"
        while not status["done"]:
            status = self._call("GET", path, params={"wait": 60})
        if status["status"] != "succeeded":
            raise SystemExit(f"Study {status['id']} is {status['status']}: {status['error']}")
        study = {
            "id": status["id"],
            "dataset": dataset,
            "spec": status["spec"],
            "result": self._call("GET", f"{path}/result"),
            "cpu_seconds": self._call("GET", f"{path}/provenance")["cpu_seconds"],
        }
        if dataset["simulation"]:
            table = self._call("GET", f"{path}/features", params={"page_size": 1000})
            study["features"] = table["items"]
        return study

    def correlate(self, studies: list[Json]) -> Json:
        body = {"study_ids": [study["id"] for study in studies]}
        return self._kept(
            "correlations", body, lambda: self._call("POST", "correlations", json=body)
        )

    def linkage(self, dataset: Json, feature: str) -> Json:
        path, query = f"datasets/{dataset['id']}/linkage", {"feature": feature, "window": 20}
        return self._kept("linkage", [path, query], lambda: self._call("GET", path, params=query))

    def _kept(self, name: str, request: object, fetch: Callable[[], Json]) -> Json:
        file = self._folder / f"{name}-{_digest(json.dumps(request).encode())}.json"
        if not file.exists():
            partial = file.with_suffix(".partial")
            partial.write_text(json.dumps(fetch()))
            partial.rename(file)
        return json.loads(file.read_text())
