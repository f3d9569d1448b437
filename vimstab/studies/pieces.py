"""A plan as pieces of work. The service and the in-process runner both go through here."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from vimstab.datasets.dataset import Dataset
from vimstab.forest import Scores, Sums, Training, grow, tree_seconds
from vimstab.studies.plan import Grown, Piece, Plan, Readoff, Round

#: The sums of a forest's first trees, by the forest's position in the plan and their number.
Totals = dict[tuple[int, int], Sums]


def new_pieces(plan: Plan, earlier: Plan | None = None) -> list[Piece]:
    """What `plan` needs beyond the previous round's plan: a piece for each new read-off."""

    def grown(position: int) -> int:
        return earlier.group(position).ntree if earlier and position < earlier.n_kept else 0

    return [
        Piece(position, start, stop)
        for position, group in plan
        for start, stop in pairwise((0, *group.read_at))
        if stop > grown(position)
    ]


def cut_units(
    dataset: Dataset, plan: Plan, pieces: Sequence[Piece], seconds: float, workers: int = 1
) -> Iterator[list[Piece]]:
    """Split and bundle `pieces`, in order, into units of about `seconds` of work at most.

    With several workers the units shrink toward the end, so that all finish together.
    """
    cost = cache(lambda params: tree_seconds(dataset, params))
    left = sum(cost(plan.group(forest).params) * (stop - start) for forest, start, stop in pieces)

    def allowance() -> float:
        return seconds if workers == 1 else min(seconds, max(left / (2 * workers), seconds / 100))

    unit: list[Piece] = []
    room = allowance()
    for forest, start, stop in pieces:
        per_tree = cost(plan.group(forest).params)
        while start < stop:
            count = min(stop - start, max(int(room / per_tree), 1))
            unit.append(Piece(forest, start, start + count))
            start += count
            room -= count * per_tree
            left -= count * per_tree
            if room < per_tree:
                yield unit
                unit, room = [], allowance()
    if unit:
        yield unit


class Grower:
    """Grows a plan's pieces, and keeps the last training data for the pieces that follow."""

    def __init__(self, plan: Plan, threads: int = 1) -> None:
        self._plan = plan
        self._training = lru_cache(threads)(_make_training)

    def __call__(self, piece: Piece, on_trees: Callable[[int], None] | None = None) -> Sums:
        forest = self._plan.forest(piece.forest)
        training = self._training(forest.training)
        params = self._plan.group(piece.forest).params
        return grow(training, params, forest.streams, piece.start, piece.stop, on_trees)


def _make_training(make: Callable[[], Training]) -> Training:
    return make()


def total_up(
    plan: Plan,
    grown: Iterable[tuple[Piece, Sums]],
    earlier: Mapping[tuple[int, int], Sums] | None = None,
) -> Totals:
    """Every read-off's sums, from the earlier rounds' and the new pieces' in any order.

    Pieces are merged as they come, so memory does not grow with their number.
    """
    stretches: Totals = {}
    for piece, sums in grown:
        key = (
            piece.forest,
            next(size for size in plan.group(piece.forest).read_at if size >= piece.stop),
        )
        stretches[key] = stretches[key] + sums if key in stretches else sums
    totals = dict(earlier or {})
    for position, start, stop in new_pieces(plan):
        if (position, stop) not in totals:
            stretch = stretches.pop((position, stop))
            total = totals[position, start] + stretch if start else stretch
            if total.n_trees != stop:
                raise RuntimeError(f"Forest {position} has {total.n_trees} trees, not {stop}.")
            totals[position, stop] = total
    return totals


def read_off(plan: Plan, this_round: Round, totals: Mapping[tuple[int, int], Sums]) -> Grown:
    return Grown(
        this_round,
        {
            name: [
                Readoff(position, plan.forest(position), Scores(totals[position, size]))
                for position in positions
                for size in plan.groups[name].read_at
            ]
            for name, positions in plan.positions().items()
        },
    )
