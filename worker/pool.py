"""Keeps a number of worker processes alive, and accounts for each one that dies."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

import structlog

from vimstab.service.jobs import sweep
from vimstab.service.storage.database import OUTAGES, Database

# Summaries must not depend on the number of cores, and each process has a core to itself.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
_ASKED_TO_STOP = (0, -signal.SIGTERM, -signal.SIGINT, -signal.SIGHUP)

log = structlog.get_logger(__name__)


class Pool:
    def __init__(self, database: Database, size: int, environment: dict[str, str]) -> None:
        self._database = database
        self._environment = os.environ | _ONE_THREAD | environment
        self._children: set[subprocess.Popen[bytes]] = set()
        self._stopping = False
        self._changing = threading.Lock()
        self._keepers = [threading.Thread(target=self._keep_one, daemon=True) for _ in range(size)]

    def __enter__(self) -> Pool:
        for keeper in self._keepers:
            keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changing:
            self._stopping = True
            for child in self._children:
                child.kill()
        deadline = time.monotonic() + 5
        for keeper in self._keepers:
            keeper.join(max(deadline - time.monotonic(), 0))

    def _keep_one(self) -> None:
        while True:
            name = f"{secrets.token_hex(3)}@{socket.gethostname()}"
            with self._changing:
                if self._stopping:
                    return
                # -P, or a file in the working directory could shadow a library.
                command = [sys.executable, "-P", "-m", "vimstab.worker", name]
                child = subprocess.Popen(command, stdin=subprocess.PIPE, env=self._environment)
                self._children.add(child)
            code = child.wait()
            with self._changing, child:
                self._children.remove(child)
            self._account_for(name, code)
            if not self._stopping:
                time.sleep(0.5)

    def _account_for(self, name: str, code: int) -> None:
        crash = None
        if not self._stopping and code not in _ASKED_TO_STOP:
            how = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit code {code}"
            hint = " That is often a lack of memory." if code == -signal.SIGKILL else ""
            crash = f"its worker process ended with {how}.{hint}"
            log.warning("worker process died", worker=name, how=how)
        # In an outage, its lease lapses instead.
        with suppress(*OUTAGES):
            sweep.report_gone(self._database, name, crash)
