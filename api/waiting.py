"""Holds requests until their studies end, with one query for all of them and no thread for any."""

import asyncio
from contextlib import suppress

from fastapi.concurrency import run_in_threadpool

from vimstab.service import studies
from vimstab.service.storage.database import OUTAGES, Database

_POLL_SECONDS = 0.025


class WaitingRoom:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[asyncio.Event, str] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def wait(self, study_id: str, seconds: float) -> None:
        ended = asyncio.Event()
        self._waiting[ended] = study_id
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), seconds)
        finally:
            del self._waiting[ended]

    def release_all(self) -> None:
        for ended in self._waiting:
            ended.set()

    async def _watch(self) -> None:
        while self._waiting:
            await asyncio.sleep(_POLL_SECONDS)
            asked = set(self._waiting.values())
            with suppress(*OUTAGES):
                over = asked - await run_in_threadpool(studies.unfinished, self._database, asked)
                for ended, study_id in self._waiting.items():
                    if study_id in over:
                        ended.set()
