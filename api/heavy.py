"""Requests whose work is done in a child process, a few at a time."""

from collections.abc import Callable
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request

from vimstab.service.isolation.children import Children


class HeavyWork:
    def __init__(self, children: Children, at_once: int) -> None:
        self.children = children
        self._limiter = CapacityLimiter(at_once)

    async def in_turn[Answer](self, function: Callable[..., Answer], *arguments: Any) -> Answer:
        """On a thread. Those that wait hold none, so other requests are still served."""
        return await to_thread.run_sync(function, *arguments, limiter=self._limiter)


async def _heavy_work(request: Request) -> HeavyWork:
    return request.app.state.heavy_work


Heavy = Annotated[HeavyWork, Depends(_heavy_work)]
