"""Real processes on loopback: any command, Redis and PostgreSQL."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import pytest
import redis


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=60, ignoring=()):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if value := condition():
                return value
        time.sleep(0.05)
    raise AssertionError(f"still false after {seconds} s: {condition}")


class Process:
    """A command in a process group of its own, with its output in a file."""

    def __init__(self, command, log, **options):
        self.command, self.log, self._options = [str(word) for word in command], log, options
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.popen = subprocess.Popen(
                self.command, stdout=log, stderr=log, start_new_session=True, **self._options
            )

    def children(self):
        return psutil.Process(self.popen.pid).children()

    def workers(self):
        return [child for child in self.children() if "vimstab.worker" in child.cmdline()]

    def signal_group(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def kill(self):
        if self.popen.returncode is None:
            self.signal_group(signal.SIGKILL)
            self.popen.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def check_alive(self):
        assert self.popen.poll() is None, f"{self.command} ended:\n{self.log.read_text()[-3000:]}"


class Redis(Process):
    def __init__(self, folder, *options, password=None):
        program = shutil.which("redis-server") or pytest.skip("redis-server is not installed")
        self.port = free_port()
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, socket_timeout=5)
        where = "--bind", "127.0.0.1", "--port", self.port, "--dir", folder
        super().__init__([program, *(options or ("--save", "")), *where], folder / "redis.log")

    def start(self):
        super().start()
        until(self.client.ping, ignoring=[redis.RedisError])


def postgres_program(name):
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return found[-1] if found else shutil.which(name) or pytest.skip("PostgreSQL is not installed")


class Postgres(Process):
    def __init__(self, folder, durable=False):
        initdb, postgres = postgres_program("initdb"), postgres_program("postgres")
        # It refuses to run as root, and its own user cannot enter pytest's folders.
        self._data = Path(tempfile.mkdtemp(prefix="vimstab-postgres-"))
        options = {"cwd": self._data}
        if os.geteuid() == 0:
            shutil.chown(self._data, "postgres")
            options["user"] = "postgres"
        creating = [
            initdb,
            "-D",
            self._data,
            "-U",
            "admin",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(creating, check=True, capture_output=True, **options)
        self.port = free_port()
        where = "-D", self._data, "-h", "127.0.0.1", "-p", self.port, "-k", self._data
        # A zone other than UTC, to catch a time that is passed on unconverted.
        tuning = "-c", "timezone=Asia/Tokyo", "-c", f"fsync={'on' if durable else 'off'}"
        super().__init__([postgres, *where, *tuning], folder / "postgres.log", **options)

    def url(self, database):
        return f"postgresql://admin@127.0.0.1:{self.port}/{database}"

    def start(self):
        super().start()
        until(lambda: self.execute("SELECT 1"), ignoring=[psycopg.OperationalError])

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            return connection.execute(statement).statusmessage

    def new_database(self, options=""):
        name = f"test_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def stop(self):
        """With no checkpoint, as in a crash."""
        self.popen.send_signal(signal.SIGQUIT)
        self.popen.wait()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._data)


class PgBouncer(Process):
    """In transaction mode, with each transaction on the next of its server connections."""

    def __init__(self, folder, postgres):
        found = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        program, self.port = found or pytest.skip("PgBouncer is not installed"), free_port()
        # It reads its settings before it gives up being root, as it must.
        user = "user = postgres" if os.geteuid() == 0 else ""
        (settings := folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=admin\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\n{user}\n"
            "unix_socket_dir =\nauth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
        )
        super().__init__([program, settings], folder / "pgbouncer.log")
        until(lambda: self.check_alive() or "process up" in self.log.read_text())
