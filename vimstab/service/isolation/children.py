"""Child processes that run one function at a time, within a budget of memory and CPU time.

A few bytes can unpack to gigabytes in more ways than guards for each format can foresee, and
Rust's libraries abort the whole process when they cannot allocate.
"""

import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import psutil

from vimstab.errors import TooLargeError
from vimstab.service.settings import Settings

_MIB = 1 << 20
# Real files stay far below these, even the most compressible: sparse counts and genotypes.
_BASE_BYTES, _BYTES_PER_BYTE = 1024 * _MIB, 1000
_BASE_SECONDS, _SECONDS_PER_MIB = 120, 20
_WATCH_SECONDS = 0.01
# Allocators keep what they once took, so a child that holds more than this is replaced.
_IDLE_BYTES = 512 * _MIB


class Budget(NamedTuple):
    memory_bytes: int
    cpu_seconds: float

    @classmethod
    def for_input(cls, n_bytes: int, settings: Settings) -> Budget:
        """In proportion, so that a small file that expands is stopped soon."""
        memory = min(_BASE_BYTES + _BYTES_PER_BYTE * n_bytes, settings.max_upload_memory_bytes)
        return cls(memory, _BASE_SECONDS + _SECONDS_PER_MIB * n_bytes / _MIB)


class Children:
    """Keeps its processes between calls, so that a small upload waits for no import."""

    def __init__(self) -> None:
        self._changing = threading.Lock()
        self._idle: list[_Child] = []
        self._all: set[_Child] = set()

    def __enter__(self) -> Children:
        self._put_back(self._take())
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._all.copy():
            child.kill()

    def run[Answer](
        self, budget: Budget, function: Callable[..., Answer], *arguments: Any
    ) -> Answer:
        """Gives what the function returns or raises. The caller limits how many run at once."""
        child, fit = self._take(), False
        try:
            answer, error = child.ask(partial(function, *arguments), budget)
            fit = not isinstance(error, MemoryError) and child.memory_bytes() < _IDLE_BYTES
        finally:
            self._put_back(child if fit else self._replace(child))
        if isinstance(error, MemoryError):
            raise _too_much("more memory than the server has")
        if error is not None:
            raise error
        return answer

    def _take(self) -> _Child:
        with self._changing:
            child = self._idle.pop() if self._idle else None
        return child if child and child.process.poll() is None else self._replace(child)

    def _put_back(self, child: _Child) -> None:
        with self._changing:
            self._idle.append(child)

    def _replace(self, old: _Child | None) -> _Child:
        if old is not None:
            old.kill()
            self._all.discard(old)
        self._all.add(new := _Child())
        return new


class _Child:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            # -P, or a file in the working directory could shadow a library.
            command = [sys.executable, "-P", "-m", __package__, str(theirs.fileno())]
            # In a group of its own, so that Ctrl-C reaches only its parent.
            self.process = psutil.Popen(
                command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()], process_group=0
            )
        self._pipe = Connection(ours.detach())

    def ask(self, call: Callable[[], Any], budget: Budget) -> tuple[Any, Exception | None]:
        try:
            most_seconds = self._cpu_seconds() + budget.cpu_seconds
            self._pipe.send(call)
            while not self._pipe.poll(_WATCH_SECONDS):
                if self.memory_bytes() > budget.memory_bytes:
                    raise _too_much(
                        f"over {budget.memory_bytes // _MIB:,} MiB of memory, the most that this "
                        "server allows for its size (VIMSTAB_MAX_UPLOAD_MEMORY_BYTES)"
                    )
                if self._cpu_seconds() > most_seconds:
                    raise _too_much(f"over {budget.cpu_seconds:,.0f} seconds")
            return self._pipe.recv()
        except EOFError, ConnectionError, psutil.NoSuchProcess:
            if (code := self.process.wait()) in (-signal.SIGABRT, -signal.SIGKILL):
                raise _too_much("more memory than the server has") from None
            raise RuntimeError(f"The process that read the request ended with {code}.") from None

    def memory_bytes(self) -> int:
        """Less the pages of mapped files, which the system can take back."""
        memory = self.process.memory_info()
        return memory.rss - getattr(memory, "shared", 0)

    def _cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess), self.process:
            self.process.kill()


def _too_much(need: str) -> TooLargeError:
    return TooLargeError(
        f"Reading this would take {need}. If it is a small file, look for a very long text that "
        "many cells repeat, or a stray cell far from the table."
    )
