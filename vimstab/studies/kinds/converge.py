from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import Literal, Self

from pydantic import Field

from vimstab.agreement.forecast.curves import size_reaching
from vimstab.agreement.pairing import all_pairs
from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError, Notice
from vimstab.forest import Measure, prepare
from vimstab.studies.plan import Grown, Readoff, Round, RoundState
from vimstab.studies.result import Interval, Record, Result, StabilityRow, Summary
from vimstab.studies.spec import MAX_REPEATS, Groups, Ntree, StudySpec
from vimstab.studies.summaries.building import build_summary, out_of_bag
from vimstab.studies.summaries.feature_table import measure_features, score_matrix
from vimstab.studies.summaries.forecasts import forecast_measures, forecast_runs, round_up
from vimstab.studies.summaries.stability_table import StabilityTable

#: The growths from one step to the next among which the forecast chooses.
_GROWTHS = (1, 1.4, 2, 2.8, 4)
_LEAST_GROWTH = 1.2
_SMALLEST_FOREST = 10


class Convergence(Record):
    measure: str
    index: str
    target: float
    reached: bool
    ntree: int = Field(description="The size that reached the target, or else the largest grown.")
    mean: float | None
    ci: Interval | None


class ConvergeResult(Result):
    convergence: Convergence


class Converge(StudySpec):
    """Grows forests until their rankings agree as well as asked."""

    result_type = ConvergeResult

    kind: Literal["converge"] = "converge"
    runs: int = Field(10, ge=3, le=MAX_REPEATS, description="Forests that differ only by chance.")
    measure: Measure | None = Field(None, description="By default mda, or the first of `measures`.")
    index: Literal["kuncheva", "spearman", "jaccard", "mard"] = "kuncheva"
    target: float | None = Field(
        None, gt=0, lt=1, description="By default 0.9; for mard, where lower is better, 0.1."
    )
    max_ntree: Ntree = Field(100_000, description="The size at which to give up.")

    def resolve(self, dataset: Dataset) -> Self:
        if dataset.n_features < 2:
            raise InputError("One feature makes no ranking, so there is nothing to converge.")
        spec = super().resolve(dataset)
        first = min(self.forest.ntree, self.max_ntree)
        return spec.model_copy(
            update={
                "measure": self._measure,
                "measures": list(dict.fromkeys([*self.measures, self._measure])),
                "target": self._target,
                "forest": spec.forest.model_copy(update={"ntree": first}),
            }
        )

    @property
    def _measure(self) -> Measure:
        return self.measure or ("mda" if "mda" in self.measures else self.measures[0])

    @property
    def _target(self) -> float:
        return self.target or (0.1 if self.index == "mard" else 0.9)

    @property
    def _sign(self) -> int:
        """Turns the index into one for which higher is better."""
        return -1 if self.index == "mard" else 1

    def methods(self) -> str:
        return (
            f"We grew {self.runs} forests in steps until the worse end of the 95% interval of the "
            f"{self.index} index between their {self._measure} rankings reached {self._target:g}, "
            f"or they had {self.max_ntree:,} trees each."
        )

    def _sizes(self, state: RoundState | None) -> tuple[int, ...]:
        """The first round is also read off on its way, in case far fewer trees would do."""
        smaller = (round_up(self.forest.ntree / 1.5**step) for step in range(1, 30))
        early = takewhile(lambda size: size >= _SMALLEST_FOREST, smaller)
        return (*sorted(early), self.forest.ntree, *(state or {}).get("sizes", ()))

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        params, sizes = self.params(dataset, "oob"), self._sizes(state)
        return {"runs": self.plan_runs(partial(prepare, dataset), params, {}, read_at=sizes)}

    def largest_plan(self, dataset: Dataset) -> Groups:
        sizes = [self.forest.ntree]
        while sizes[-1] < self.max_ntree:
            sizes.append(min(2 * sizes[-1], self.max_ntree))
        return self.plan(dataset, {"sizes": sizes[1:]})

    def end_round(self, dataset: Dataset, grown: Grown) -> Round | Summary:
        state = grown.round.state
        ntree = self._sizes(state)[-1]
        runs = grown.at("runs", ntree)
        row = self._compare(StabilityTable(self.top_k, ()), runs, self._measure)
        if self._passes(row) or ntree >= self.max_ntree:
            return self.summarise(dataset, grown)
        following = min(self._next_size(dataset, runs, row), self.max_ntree)
        return Round({"sizes": [*(state or {}).get("sizes", ()), following]})

    def _compare(
        self, table: StabilityTable, runs: Sequence[Readoff], measure: Measure
    ) -> StabilityRow:
        """Add one step's rows for `measure`, and return that of the spec's index."""
        ranked = table.rank(measure, score_matrix(runs, measure))
        setting = {"ntree": runs[0].scores.n_trees}
        rows = table.add("intrinsic", setting, ranked, all_pairs(self.runs)).rows
        return next(row for row in rows if row.index == self.index)

    def _worse_end(self, row: StabilityRow) -> float | None:
        return min(self._sign * end for end in row.ci) if row.ci else None

    def _passes(self, row: StabilityRow) -> bool:
        worse = self._worse_end(row)
        return worse is not None and worse >= self._sign * self._target

    def _next_size(self, dataset: Dataset, runs: Sequence[Readoff], row: StabilityRow) -> int:
        """Where the forecast's gains would carry the interval's worse end to the target.

        Trees are kept, so falling short costs only one more step, while overshooting is waste.
        """
        ntree = runs[0].scores.n_trees
        sizes = [round(ntree * growth) for growth in _GROWTHS]
        bands = forecast_runs(
            [run.scores for run in runs], self._measure, sizes, self.top_k, dataset
        )
        worse = self._worse_end(row)
        if not bands or worse is None:
            return sizes[-1]
        curve = self._sign * bands[self.index].mean
        enough = size_reaching(sizes, worse + curve - curve[0], self._sign * self._target)
        # A long way off, the forecast is least sure: stop short, and look again from nearer.
        aim = ntree * ((enough or sizes[-1]) / ntree) ** 0.7
        return round_up(max(aim, _LEAST_GROWTH * ntree))

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        table = StabilityTable(self.top_k, self.select_k)
        sizes = self._sizes(grown.round.state)
        last = grown.at("runs", sizes[-1])
        steps = {
            measure: [self._compare(table, grown.at("runs", size), measure) for size in sizes]
            for measure in self.measures
        }[self._measure]
        passing = list(takewhile(self._passes, reversed(steps)))
        reported = (passing or steps)[-1]
        convergence = Convergence(
            measure=self._measure,
            index=self.index,
            target=self._target,
            reached=bool(passing),
            ntree=reported.setting["ntree"],
            mean=reported.mean,
            ci=reported.ci,
        )
        rows, trees_needed = forecast_measures(
            self.measures,
            self.top_k,
            1 - self._target if self.index == "mard" else self._target,
            [run.scores for run in last],
            table.rows,
            dataset,
        )
        message = (
            f"The {self.index} index of {self._measure} had not reached {self._target:g} at "
            f"{sizes[-1]:,} trees. trees_needed says whether a larger max_ntree would reach it."
        )
        return build_summary(
            self,
            dataset,
            table,
            [
                measure_features(dataset, measure, score_matrix(last, measure), self.select_k)
                for measure in self.measures
            ],
            grown.all(),
            [] if passing else [Notice("target_not_reached", message)],
            oob=out_of_bag(dataset, last),
            forecast=rows,
            trees_needed=trees_needed,
            convergence=convergence,
        )
