"""Places in long work where its caller may do something else for a while, or raise to stop it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar

_on_pause: ContextVar[Callable[[], None] | None] = ContextVar("on_pause", default=None)


@contextmanager
def pausing(on_pause: Callable[[], None] | None) -> Iterator[None]:
    """Call `on_pause` at each such place that this thread passes."""
    token = _on_pause.set(on_pause)
    try:
        yield
    finally:
        _on_pause.reset(token)


def pause() -> None:
    """No lock or transaction may be held here."""
    if on_pause := _on_pause.get():
        with pausing(None):
            on_pause()


def with_pauses[Item](items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        pause()
        yield item


def meanwhile[Item](work: Callable[[], Item]) -> Callable[[], Item]:
    """Start `work` on another thread. What is returned waits for its result, with pauses."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)

    def result() -> Item:
        while wait([future], timeout=0.05).not_done:
            pause()
        return future.result()

    return result
