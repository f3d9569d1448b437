import math
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, Self, cast

from pydantic import Field

from vimstab.agreement.pairing import all_pairs
from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.forest import Measure, prepare, tree_seconds
from vimstab.studies.designs.shuffles import (
    Shuffles,
    against_shuffles,
    flag_columns,
    plan_shuffles,
    shortlist_size,
    significance,
)
from vimstab.studies.designs.subsamples import add_subsample_rows, check_subsamples, plan_subsamples
from vimstab.studies.kinds.audit.result import AuditResult, Prediction, Verdict
from vimstab.studies.kinds.audit.sentences import sentences
from vimstab.studies.kinds.audit.trust import trust, trust_level
from vimstab.studies.kinds.audit.verdict import (
    Evidence,
    find,
    judge_prediction,
    rules,
)
from vimstab.studies.plan import Grown, Readoff, RoundState
from vimstab.studies.result import StabilityRow, Summary
from vimstab.studies.spec import (
    MAX_REPEATS,
    ForestSpec,
    Groups,
    Ntree,
    StudySpec,
)
from vimstab.studies.summaries.building import build_summary, out_of_bag
from vimstab.studies.summaries.feature_table import measure_features, score_matrix
from vimstab.studies.summaries.forecasts import PAPER_SIZES, forecast_study, round_up
from vimstab.studies.summaries.stability_table import Compared, StabilityTable

#: What a default audit may spend on trees, in seconds of one core as `tree_seconds` counts them.
_BUDGET = 15
#: A steady top list takes more trees than a test does.
_TREES_PER_TESTED_TREE = 4
#: The forests of a default audit, counted in units of the shuffled ones.
_DEFAULT_FORESTS = 100 + _TREES_PER_TESTED_TREE * (10 + 1 + 25)


class AuditForest(ForestSpec):
    ntree: Ntree | None = Field(  # type: ignore[assignment]
        None, description="Trees in each forest on real labels; by default, to suit the data."
    )


class Audit(StudySpec):
    """Which features can be trusted, and what would mend the rest. Nothing needs tuning."""

    result_type = AuditResult

    kind: Literal["audit"] = "audit"
    forest: AuditForest = AuditForest()
    shuffles: Shuffles = 100
    shuffle_ntree: Ntree | None = Field(
        None, description="Trees behind each tested score; by default a quarter of forest.ntree."
    )
    subsamples: int = Field(25, ge=2, le=MAX_REPEATS)
    fraction: float | None = Field(
        None, gt=0, lt=1, description="The share in each subsample: 0.9, or less for tiny data."
    )
    target: float = Field(0.9, gt=0, lt=1, description="The Kuncheva index that counts as stable.")

    def resolve(self, dataset: Dataset) -> Self:
        spec = super().resolve(dataset)
        ntree = self.forest.ntree or max(self._suitable_ntree(dataset), self.shuffle_ntree or 0)
        shuffle_ntree = self.shuffle_ntree or math.ceil(ntree / _TREES_PER_TESTED_TREE)
        if shuffle_ntree > ntree:
            raise InputError(f"shuffle_ntree cannot be above forest.ntree, which is {ntree:,}.")
        return spec.model_copy(
            update={
                "forest": spec.forest.model_copy(update={"ntree": ntree}),
                "shuffle_ntree": shuffle_ntree,
                "fraction": self._workable_fraction(dataset),
            }
        )

    def _suitable_ntree(self, dataset: Dataset) -> int:
        """Enough to try each feature often, within the budget while each is still tried at all."""
        width = math.sqrt(dataset.n_features)
        affordable = _BUDGET / (_DEFAULT_FORESTS * tree_seconds(dataset, self.params(dataset)))
        tested = max(min(max(20 * width, 500), affordable), width, 20)
        return _TREES_PER_TESTED_TREE * round_up(tested)

    def _workable_fraction(self, dataset: Dataset) -> float:
        if self.fraction is None:
            for fraction in (0.9, 0.8, 0.7, 0.6, 0.5):
                with suppress(InputError):
                    check_subsamples(self, dataset, fraction)
                    return fraction
        check_subsamples(self, dataset, self.fraction or 0.9)
        return self.fraction or 0.9

    @property
    def _ntree(self) -> int:
        return cast(int, self.forest.ntree)

    @property
    def _shuffle_ntree(self) -> int:
        return cast(int, self.shuffle_ntree)

    @property
    def _sizes(self) -> tuple[int, ...]:
        """Where the runs are read off, so that a need for fewer trees is measured too."""
        smaller = (size for size in PAPER_SIZES if size < self._ntree)
        return tuple(sorted({*smaller, self._shuffle_ntree, self._ntree}))

    def methods(self) -> str:
        return (
            f"We grew {self.runs} forests of {self._ntree:,} trees on all samples, and one on each "
            f"of {self.subsamples} stratified subsamples of {self.fraction:.0%}. Each feature's "
            f"score from {self._shuffle_ntree:,} trees was tested against as many trees on each "
            f"of {self.shuffles} shuffles of the labels, with Benjamini-Hochberg q-values from a "
            "null pooled over features whose shuffled scores are alike."
        )

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        with_oob, fraction = self.params(dataset, "oob"), cast(float, self.fraction)
        return {
            "runs": self.plan_runs(partial(prepare, dataset), with_oob, {}, read_at=self._sizes),
            "subsamples": plan_subsamples(
                self, dataset, self.params(dataset), self.subsamples, fraction
            ),
            "shuffles": plan_shuffles(self, dataset, with_oob, self.shuffles, self._shuffle_ntree),
        }

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        runs = {size: grown.at("runs", size) for size in self._sizes}
        subsamples, shuffles = grown["subsamples"], grown["shuffles"]
        oob = out_of_bag(dataset, runs[self._ntree])
        prediction = judge_prediction(dataset, oob.error, runs[self._shuffle_ntree][0], shuffles)
        table = StabilityTable(self.top_k, self.select_k)
        evidence = [
            self._examine(dataset, measure, table, prediction, runs, subsamples, shuffles)
            for measure in self.measures
        ]
        full_runs = [run.scores for run in runs[self._ntree]]
        forecast, trees_needed = forecast_study(self, full_runs, table.rows, dataset)
        shortlist = shortlist_size(self, dataset)
        found = find(evidence, prediction, trees_needed, self.target)
        features = [one.features for one in evidence]
        return build_summary(
            self,
            dataset,
            table,
            features,
            grown.all(),
            oob=oob,
            forecast=forecast,
            trees_needed=trees_needed,
            significance=significance(dataset, shuffles, shortlist, features),
            verdict=Verdict(
                **dict(found),
                sentences=sentences(found, shortlist),
                rules=rules(shortlist, self.target),
            ),
        )

    def _examine(
        self,
        dataset: Dataset,
        measure: Measure,
        table: StabilityTable,
        prediction: Prediction,
        runs: dict[int, list[Readoff]],
        subsamples: Sequence[Readoff],
        shuffles: Sequence[Readoff],
    ) -> Evidence:
        """Add one measure's stability rows to `table`, and flag its features."""
        for size, readoffs in runs.items():
            real = score_matrix(readoffs, measure)
            ranked = table.rank(measure, real)
            intrinsic = table.add("intrinsic", {"ntree": size}, ranked, all_pairs(self.runs))
        resampled, shuffled = score_matrix(subsamples, measure), score_matrix(shuffles, measure)
        ranked = table.rank(measure, resampled)
        _, data = add_subsample_rows(table, ranked, self.subsamples, {"ntree": self._ntree})
        ranked = table.rank(measure, shuffled)
        null = table.add("null", {"ntree": self._shuffle_ntree}, ranked, all_pairs(self.shuffles))

        shortlist = shortlist_size(self, dataset)
        observed = runs[self._shuffle_ntree][0].scores.measure(measure)
        tested = against_shuffles(observed, shuffled, resampled[1:], shortlist)
        level = trust_level(prediction, self.shuffles)
        trusted, blocks = trust(dataset, tested, resampled[1:], shortlist, level)
        flags = {"trusted": trusted, **tested.flags(confirmed=trusted)}
        features = measure_features(
            dataset,
            measure,
            resampled[1:],
            self.select_k,
            score=real.mean(axis=0),
            extra={**tested.columns, **flag_columns(dataset, flags)},
        )
        return Evidence(measure, features, blocks, *map(_kuncheva, (intrinsic, data, null)))


def _kuncheva(compared: Compared) -> StabilityRow:
    return next(row for row in compared.rows if row.index == "kuncheva")
