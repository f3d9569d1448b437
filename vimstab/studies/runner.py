"""Runs a study in this process, on threads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from itertools import islice

from vimstab.datasets.dataset import Dataset
from vimstab.forest import Sums
from vimstab.studies.pieces import Grower, Totals, cut_units, new_pieces, read_off, total_up
from vimstab.studies.plan import Piece, Plan, Round
from vimstab.studies.result import Summary
from vimstab.studies.spec import StudySpec

#: Called with the trees grown and the trees planned so far. It may raise to stop the study.
OnProgress = Callable[[int, int], None]
_GrownPiece = tuple[Piece, Sums]

_UNIT_SECONDS = 1.0


class _Progress:
    """Counts trees for all threads, and stops them all once one must stop."""

    def __init__(self, on_progress: OnProgress | None) -> None:
        self.grown = self.planned = 0
        self.stopped = False
        self._on_progress = on_progress
        self._lock = threading.Lock()

    def add(self, trees: int) -> None:
        with self._lock:
            if self.stopped:
                raise CancelledError
            self.grown += trees
            if self._on_progress:
                self._on_progress(self.grown, self.planned)


def run(
    dataset: Dataset, spec: StudySpec, n_jobs: int = 1, on_progress: OnProgress | None = None
) -> Summary:
    """Run a resolved spec. The numbers do not depend on `n_jobs`."""
    progress = _Progress(on_progress)
    this_round = Round()
    earlier: Plan | None = None
    totals: Totals = {}
    while True:
        plan = Plan(spec.plan(dataset, this_round.state))
        pieces = new_pieces(plan, earlier)
        progress.planned += sum(piece.stop - piece.start for piece in pieces)
        totals = total_up(plan, _grow(dataset, plan, pieces, n_jobs, progress), totals)
        following = spec.end_round(dataset, read_off(plan, this_round, totals))
        if isinstance(following, Summary):
            return following
        totals = {key: sums for key, sums in totals.items() if key[0] < plan.n_kept}
        this_round, earlier = following, plan


def _grow(
    dataset: Dataset, plan: Plan, pieces: Sequence[Piece], n_jobs: int, progress: _Progress
) -> Iterator[_GrownPiece]:
    grower = Grower(plan, n_jobs)

    def grow_unit(unit: Sequence[Piece]) -> list[_GrownPiece]:
        return [(piece, grower(piece, progress.add)) for piece in unit]

    if n_jobs == 1:
        yield from ((piece, grower(piece, progress.add)) for piece in pieces)
        return
    units = cut_units(dataset, plan, pieces, _UNIT_SECONDS, n_jobs)
    pool = ThreadPoolExecutor(n_jobs)
    pending: set[Future[list[_GrownPiece]]] = set()
    try:
        # Only a window of units is submitted, so that finished sums do not pile up.
        while pending := pending | {
            pool.submit(grow_unit, unit) for unit in islice(units, 2 * n_jobs - len(pending))
        }:
            finished, pending = wait(pending, return_when=FIRST_COMPLETED)
            for future in finished:
                yield from future.result()
    except BaseException:
        progress.stopped = True
        raise
    finally:
        pool.shutdown(cancel_futures=True)
