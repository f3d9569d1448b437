"""A round's trees cut into units of work, in time that does not grow with its forests."""

from bisect import bisect
from collections.abc import Iterable, Iterator

from vimstab.datasets.dataset import Dataset
from vimstab.studies.estimate import cost
from vimstab.studies.pieces import Span
from vimstab.studies.plan import Plan

# A part of a forest should be worth several times the cost of setting it up.
_LEAST_SET_UPS = 8


class Cutter:
    def __init__(self, dataset: Dataset, plan: Plan) -> None:
        self._plan = plan
        self._costs = {id(group): cost(dataset, group) for group in plan.groups.values()}

    def cost(self, spans: Iterable[Span]) -> float:
        """Estimated seconds."""
        seconds = 0.0
        for span in spans:
            group = self._plan.group(span.forest)
            per_tree, per_piece = self._costs[id(group)]
            pieces = 1 + sum(span.start < size < span.stop for size in group.read_at)
            seconds += span.n_forests * pieces * per_piece + span.n_trees * per_tree
        return seconds

    def cut(self, spans: list[Span], seconds: float, workers: int = 1) -> Iterator[list[Span]]:
        """Split and bundle `spans`, in order, into units of about `seconds` of work at most.

        With several workers the units shrink toward the end, so that all finish together.
        """
        left, waiting = self.cost(spans), spans[::-1]
        while waiting:
            per_piece = self._costs[id(self._plan.group(waiting[-1].forest))].per_piece
            least = min(seconds, max(seconds / 100, _LEAST_SET_UPS * per_piece))
            room = seconds if workers == 1 else min(seconds, max(left / (2 * workers), least))
            unit: list[Span] = []
            while waiting and (not unit or room > least / 2):
                taken, *rest = self._split(waiting.pop(), room)
                waiting += [span for span in reversed(rest) if span.n_trees]
                unit.append(taken)
                room -= self.cost([taken])
            left -= self.cost(unit)
            yield unit

    def _split(self, span: Span, room: float) -> tuple[Span, ...]:
        """As much as fits, but at least a tree, and then what remains."""
        forest, n_forests, start, stop = span
        whole = min(int(room / self.cost([span._replace(n_forests=1)])), n_forests)
        others = Span(forest + (whole or 1), n_forests - (whole or 1), start, stop)
        if whole:
            return span._replace(n_forests=whole), others
        stops = range(start + 1, stop)
        fitting = bisect(stops, room, key=lambda end: self.cost([Span(forest, 1, start, end)]))
        middle = start + max(fitting, 1)
        return Span(forest, 1, start, middle), Span(forest, 1, middle, stop), others
