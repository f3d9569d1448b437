"""A plan as pieces of work. The service and the in-process runner both go through here."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from vimstab.forest import Scores, Sums, Training, grow
from vimstab.pauses import with_pauses
from vimstab.studies.plan import Grown, Piece, Plan, Readoff, Round

#: The sums of a forest's first trees, by the forest's position in the plan and their number.
Totals = dict[tuple[int, int], Sums]


class Span(NamedTuple):
    """Trees `start` up to `stop` in each of `n_forests` forests of one group, from `forest` on."""

    forest: int
    n_forests: int
    start: int
    stop: int

    @property
    def n_trees(self) -> int:
        return self.n_forests * (self.stop - self.start)


def new_spans(plan: Plan, earlier: Plan | None = None) -> list[Span]:
    """What `plan` needs beyond the forests that the previous round's plan kept."""

    def grown(position: int) -> int:
        return earlier.group(position).ntree if earlier and position < earlier.n_kept else 0

    groups = [*plan.positions().values(), *(earlier.positions().values() if earlier else ())]
    edges = sorted({0, *(min(group.stop, len(plan)) for group in groups)})
    return [
        Span(first, end - first, grown(first), plan.group(first).ntree)
        for first, end in pairwise(edges)
        if grown(first) < plan.group(first).ntree
    ]


def pieces_of(plan: Plan, spans: Iterable[Span]) -> Iterator[Piece]:
    """Forest after forest, with a break at each read-off."""
    for first, n_forests, start, stop in spans:
        breaks = [size for size in plan.group(first).read_at if start < size < stop]
        for forest in range(first, first + n_forests):
            yield from (Piece(forest, *ends) for ends in pairwise((start, *breaks, stop)))


def split_at(spans: Iterable[Span], n_trees: int) -> tuple[list[Span], list[Span]]:
    """The first `n_trees` in the order of `pieces_of`, and the rest."""
    before, after = [], []
    for span in spans:
        forest, n_forests, start, stop = span
        taken = min(n_trees, span.n_trees)
        n_trees -= taken
        whole, part = divmod(taken, stop - start)
        broken = int(part > 0)
        before += [
            Span(forest, whole, start, stop),
            Span(forest + whole, broken, start, start + part),
        ]
        after += [
            Span(forest + whole, broken, start + part, stop),
            Span(forest + whole + broken, n_forests - whole - broken, start, stop),
        ]
    return [span for span in before if span.n_trees], [span for span in after if span.n_trees]


class Grower:
    """Grows a plan's pieces, and keeps the last training data for the pieces that follow."""

    def __init__(self, plan: Plan, threads: int = 1) -> None:
        self._plan = plan
        self._training = lru_cache(threads)(_make_training)

    def __call__(
        self,
        piece: Piece,
        on_trees: Callable[[int], None] | None = None,
        deadline: float = math.inf,
    ) -> Sums:
        """Past the `deadline`, by `time.perf_counter`, it gives the trees that it has so far."""
        started, forest = time.perf_counter(), self._plan.forest(piece.forest)
        training = self._training(forest.training)
        # Trees get as long as their set-up took, or a slow one would be repeated for each tree.
        deadline = max(deadline, 2 * time.perf_counter() - started)
        params = self._plan.group(piece.forest).params
        return grow(training, params, forest.streams, piece.start, piece.stop, on_trees, deadline)


def _make_training(make: Callable[[], Training]) -> Training:
    return make()


def next_read_off(plan: Plan, piece: Piece) -> int:
    return next(size for size in plan.group(piece.forest).read_at if size >= piece.stop)


def total_up(
    plan: Plan,
    grown: Iterable[tuple[Piece, Sums]],
    earlier: Mapping[tuple[int, int], Sums] | None = None,
) -> Totals:
    """Every read-off's sums, from the earlier rounds' and the new pieces' in any order.

    Pieces are merged as they come, so memory does not grow with their number.
    """
    stretches: Totals = {}
    for piece, sums in with_pauses(grown):
        key = piece.forest, next_read_off(plan, piece)
        stretches[key] = stretches[key] + sums if key in stretches else sums
    totals = dict(earlier or {})
    for position, stop in with_pauses(sorted(stretches)):
        stretch = stretches.pop((position, stop))
        start = stop - stretch.n_trees
        if start and (position, start) not in totals:
            raise RuntimeError(f"Forest {position} lacks some of its first {stop} trees.")
        totals[position, stop] = totals[position, start] + stretch if start else stretch
    return totals


def kept_totals(plan: Plan, totals: Totals) -> Totals:
    """Those that last into the next round."""
    return {key: sums for key, sums in totals.items() if key[0] < plan.n_kept}


def read_off(plan: Plan, this_round: Round, totals: Mapping[tuple[int, int], Sums]) -> Grown:
    return Grown(
        this_round,
        {
            name: [
                Readoff(position, plan.forest(position), Scores(totals[position, size]))
                for position in with_pauses(positions)
                for size in plan.groups[name].read_at
            ]
            for name, positions in plan.positions().items()
        },
    )
