"""Starting and stopping the API and the workers."""

import os
import re
import shlex
import signal
import socket
import sys
import threading
import time
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path

import typer
import uvicorn
from joblib import cpu_count

from vimstab.cli.connect import open_database, read_settings
from vimstab.errors import InputError
from vimstab.service.jobs import sweep, units
from vimstab.service.jobs.queue import Waker
from vimstab.service.jobs.warm_up import warm_up
from vimstab.service.logs import configure_logs
from vimstab.service.settings import Settings
from vimstab.service.storage import keys
from vimstab.service.storage.database import Database

_REDIS_URL = r"(rediss?|redis\+socket)://"
_WORKER_START_SECONDS = 60


def serve(data_dir: Path | None, host: str, port: int, workers: int | None) -> None:
    settings = _begin(data_dir)
    size = workers or cpu_count()
    with _bind(host, port) as listener, open_database(settings, migrate=True) as database:
        key_file = _first_key(database, settings.data_dir)
        if database.embedded:
            sweep.forget_workers(database)
        with _pool(settings, database, size):
            server = _server(settings)
            deadline = time.monotonic() + _WORKER_START_SECONDS
            while units.live_workers(database) < size and time.monotonic() < deadline:
                time.sleep(0.05)
            listener.listen()
            _greet(listener, size, settings.data_dir, key_file)
            server.run([listener])


def api(data_dir: Path | None, host: str, port: int) -> None:
    settings = _begin(data_dir)
    with _bind(host, port) as listener, open_database(settings):
        _server(settings).run([listener])


def worker(data_dir: Path | None, workers: int | None) -> None:
    settings = _begin(data_dir)
    with open_database(settings) as database, _pool(settings, database, workers or cpu_count()):
        threading.Event().wait()


def _begin(data_dir: Path | None) -> Settings:
    if os.name != "posix":
        raise InputError("The service needs Linux or macOS, or WSL. `vimstab run` works here.")
    settings = read_settings(data_dir)
    if settings.broker_url and not re.match(_REDIS_URL, settings.broker_url.get_secret_value()):
        raise InputError("VIMSTAB_BROKER_URL must look like redis://:password@host:6379/0.")
    configure_logs(settings)
    for asked_to_stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(asked_to_stop, lambda *_: sys.exit(0))
    return settings


def _bind(host: str, port: int) -> socket.socket:
    """First of all, so that a port in use is reported before anything has started."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Asyncio turns Nagle's algorithm off only if the protocol is named.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    return listener


def _server(settings: Settings) -> uvicorn.Server:
    return import_module("vimstab.api.server").Server(settings)


def _pool(settings: Settings, database: Database, size: int) -> AbstractContextManager[object]:
    # Compiled once here, and not by every worker at once.
    note = "Compiling the forest's kernels. This takes a minute or two, the first time only."
    slow = threading.Timer(3, typer.echo, [note], {"err": True})
    slow.daemon = True
    slow.start()
    warm_up()
    slow.cancel()
    if settings.broker_url is None:
        # Creates the queue's tables, which workers would race to do.
        Waker(settings).publish(1)
    environment = {"VIMSTAB_DATA_DIR": str(settings.data_dir.absolute())}
    return import_module("vimstab.worker.pool").Pool(database, size, environment)


def _first_key(database: Database, data_dir: Path) -> Path:
    """Made once: a key that its owner has revoked or moved does not come back."""
    path = data_dir / "api-key"
    lab = "default"
    if not any(key.lab == lab for key in keys.all_keys(database)):
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(keys.create(database, lab) + "\n")
    return path


def _greet(listener: socket.socket, workers: int, data_dir: Path, key_file: Path) -> None:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    typer.echo(f"vimstab is serving {url} (workers: {workers}; data: {data_dir}). Ctrl-C stops it.")
    where = f" with the key in {key_file}" if key_file.exists() else ""
    typer.echo(f"  In a browser, open {url}/ and sign in{where}.")
    key = f"$(cat {shlex.quote(str(key_file.absolute()))})" if key_file.exists() else "$KEY"
    typer.echo(f'  curl -H "Authorization: Bearer {key}" {url}/v1/studies')
    typer.echo(f"  Every route, with examples: {url}/docs")
