"""A real vimstab, started by its own commands, and a client for it."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
from sqlalchemy import text

from tests.service.processes import Process, free_port, until
from vimstab.service.settings import Settings
from vimstab.service.storage import keys
from vimstab.service.storage.database import Database

VIMSTAB = Path(sys.executable).parent / "vimstab"
# Long enough to compile the kernels on a busy machine.
_START_SECONDS = 600


def environment(**settings):
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("VIMSTAB_") or name == "VIMSTAB_CACHE_DIR"
    }
    return kept | {
        name if name.isupper() else f"VIMSTAB_{name.upper()}": str(value)
        for name, value in settings.items()
    }


def vimstab(*arguments, **settings):
    command = [VIMSTAB, *map(str, arguments)]
    return subprocess.run(command, env=environment(**settings), capture_output=True, text=True)


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


class Caller:
    """One key's view of a service."""

    def __init__(self, url, key):
        self.url, self.key = url, key
        headers = {"Authorization": f"Bearer {key}"}
        self.client = httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False)

    def get(self, path, **params):
        return ok(self.client.get(path, params=params))

    def upload(self, path, **fields):
        with Path(path).open("rb") as file:
            return ok(self.client.post("/v1/datasets", files={"file": file}, data=fields), 201)

    def submit(self, dataset_id, kind="intrinsic", **spec):
        body = {"dataset_id": dataset_id, "kind": kind, **spec}
        return ok(self.client.post("/v1/studies", json=body), 201)

    def wait(self, study, seconds=300):
        def done():
            status = self.get(f"/v1/studies/{study['id']}", wait=10)
            return status["done"] and status

        return until(done, seconds)

    def run(self, dataset_id, kind="intrinsic", **spec):
        study = self.wait(self.submit(dataset_id, kind, **spec))
        assert study["status"] == "succeeded", study["error"]
        return study


class Stack(Caller):
    """The processes of one installation. Settings are given without their VIMSTAB_ prefix."""

    def __init__(self, folder, **settings):
        self.folder, self.settings, self.port = folder, settings, free_port()
        self.processes = []
        self.data_dir = folder / "data"
        address = settings.get("database_url") or Settings(data_dir=self.data_dir).database_address
        self.database = Database(address)

    def launch(self, *arguments, **settings):
        """Each in an empty folder of its own, so that none can lean on another's disk."""
        home = self.folder / f"{arguments[0]}-{len(self.processes)}"
        home.mkdir(parents=True)
        env = environment(**self.settings | settings)
        self.processes.append(Process([VIMSTAB, *arguments], home / "log", cwd=home, env=env))
        return self.processes[-1]

    def await_ready(self, workers=0):
        def ready():
            self.api.check_alive()
            answer = httpx.get(f"http://127.0.0.1:{self.port}/readyz", trust_env=False, timeout=10)
            return answer.status_code == 200 and answer.json()["workers"] >= workers

        until(ready, _START_SECONDS, ignoring=[httpx.TransportError])

    def sign_in(self, key):
        super().__init__(f"http://127.0.0.1:{self.port}", key)

    def new_caller(self, lab, read_only=False):
        return Caller(self.url, keys.create(self.database, lab, read_only))

    def sql(self, statement, **values):
        with self.database.read() as connection:
            result = connection.execute(text(statement), values)
            return result.all() if result.returns_rows else None

    def log(self):
        return "".join(process.log.read_text() for process in self.processes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
        self.database.engine.dispose()


@contextmanager
def serve(folder, workers=1, **settings):
    """`vimstab serve`."""
    with Stack(folder, **settings) as stack:
        options = "--port", stack.port, "--data-dir", stack.data_dir, "--workers", workers
        stack.api = stack.worker = stack.launch("serve", *options)
        stack.await_ready(workers)
        stack.sign_in((stack.data_dir / "api-key").read_text().strip())
        yield stack


@contextmanager
def parts(folder, database_url, broker_url, workers=1, **settings):
    """`vimstab migrate`, `api` and `worker`."""
    with Stack(folder, database_url=database_url, broker_url=broker_url, **settings) as stack:
        migrating = vimstab("migrate", **stack.settings)
        assert migrating.returncode == 0, migrating.stderr
        stack.api = stack.launch("api", "--port", stack.port)
        stack.worker = stack.launch("worker", "--workers", workers)
        stack.await_ready(workers)
        stack.sign_in(keys.create(stack.database, "default"))
        yield stack


def refused(response, status):
    """The `detail` of a problem document."""
    assert response.headers["content-type"] == "application/problem+json"
    problem = ok(response, status)
    assert (problem["status"], problem["request_id"]) == (status, response.headers["x-request-id"])
    return problem["detail"]
