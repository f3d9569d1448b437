"""Runs a study in this process, on threads."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from itertools import chain, islice

from vimstab.datasets.dataset import Dataset
from vimstab.forest import Sums
from vimstab.studies.cutting import Cutter
from vimstab.studies.pieces import (
    Grower,
    Span,
    Totals,
    kept_totals,
    new_spans,
    pieces_of,
    read_off,
    total_up,
)
from vimstab.studies.plan import Piece, Plan, Round
from vimstab.studies.result import Summary
from vimstab.studies.spec import StudySpec

#: Called with the trees grown and the trees planned so far. It may raise to stop the study.
OnProgress = Callable[[int, int], None]
#: Called with each batch of trees as it is grown. It may raise to stop the work.
OnTrees = Callable[[int], None]

_UNIT_SECONDS = 1.0


def run(
    dataset: Dataset, spec: StudySpec, n_jobs: int = 1, on_progress: OnProgress | None = None
) -> Summary:
    """Run a resolved spec on its `study_data`. The numbers do not depend on `n_jobs`."""
    grown = planned = 0

    def count(trees: int) -> None:
        nonlocal grown
        grown += trees
        if on_progress:
            on_progress(grown, planned)

    this_round = Round()
    earlier: Plan | None = None
    totals: Totals = {}
    while True:
        plan = Plan(spec.plan(dataset, this_round.state))
        spans = new_spans(plan, earlier)
        planned += sum(span.n_trees for span in spans)
        totals = total_up(plan, _grow(dataset, plan, spans, n_jobs, count), totals)
        following = spec.end_round(dataset, read_off(plan, this_round, totals))
        if isinstance(following, Summary):
            return following
        totals = kept_totals(plan, totals)
        this_round, earlier = following, plan


def _grow(
    dataset: Dataset, plan: Plan, spans: list[Span], n_jobs: int, on_trees: OnTrees
) -> Iterator[tuple[Piece, Sums]]:
    grower = Grower(plan, n_jobs)
    if n_jobs == 1:
        return ((piece, grower(piece, on_trees)) for piece in pieces_of(plan, spans))

    def grow_unit(unit: list[Span], on_batch: OnTrees) -> list[tuple[Piece, Sums]]:
        return [(piece, grower(piece, on_batch)) for piece in pieces_of(plan, unit)]

    units = Cutter(dataset, plan).cut(spans, _UNIT_SECONDS, n_jobs)
    return chain.from_iterable(in_threads(grow_unit, units, n_jobs, on_trees))


def in_threads[Item, Done](
    work: Callable[[Item, OnTrees], Done],
    items: Iterable[Item],
    n_jobs: int,
    on_trees: OnTrees | None = None,
) -> Iterator[Done]:
    """What `work` makes of each item, in the order in which they finish.

    `work` reports its trees to the callback that it is given, which passes them to `on_trees`
    from one thread at a time, and raises once any thread has failed.
    """
    lock, stopped = threading.Lock(), threading.Event()

    def on_batch(trees: int) -> None:
        with lock:
            if stopped.is_set():
                raise CancelledError
            if on_trees:
                on_trees(trees)

    items = iter(items)
    if n_jobs == 1:
        yield from (work(item, on_batch) for item in items)
        return
    pool = ThreadPoolExecutor(n_jobs)
    pending: set[Future[Done]] = set()
    try:
        # Only a window of items is submitted, so that what is finished does not pile up.
        while pending := pending | {
            pool.submit(work, item, on_batch) for item in islice(items, 2 * n_jobs - len(pending))
        }:
            finished, pending = wait(pending, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in finished)
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
