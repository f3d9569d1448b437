"""What an audit is asked, and its rounds: more trees only where the answer is still open."""

import math
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple, Self, cast

import numpy as np
from pydantic import Field

from vimstab.datasets.adjustment import adjusted
from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.forest import MEASURES, ForestParams, Measure, prepare
from vimstab.studies.designs import forest_choice
from vimstab.studies.designs.shuffles import BATCH, LabelShuffles, Shuffles, shortlist_size
from vimstab.studies.designs.subsamples import check_subsamples, plan_subsamples
from vimstab.studies.findings.testing import (
    FIRST,
    LATER,
    METHOD,
    Tests,
    update_tests,
)
from vimstab.studies.kinds.audit import sizes, trust
from vimstab.studies.kinds.audit.result import AuditResult
from vimstab.studies.kinds.audit.summary import Contests, summarise
from vimstab.studies.kinds.replication.parts import plan_parts
from vimstab.studies.plan import Grown, Round, RoundState, carry, in_batches
from vimstab.studies.result import Summary
from vimstab.studies.spec import (
    MAX_REPEATS,
    Groups,
    Normalise,
    Ntree,
    StudySpec,
    pair_count,
)
from vimstab.studies.summaries.feature_table import score_matrix
from vimstab.studies.summaries.forecasts import smaller_sizes

#: A list has settled when another seed is expected to change no more than this share of it.
_SETTLED_SIGNIFICANT, _SETTLED_TRUSTED = 0.05, 0.02


class Progress(NamedTuple):
    """An audit's state. Each pair is a count before this round, and after it."""

    shuffles: tuple[int, int]
    contests: tuple[int, int]
    contenders: list[int]


class Audit(StudySpec):
    """Which features can be trusted, and what would mend the rest. Nothing needs tuning."""

    result_type = AuditResult
    checks_design = True

    kind: Literal["audit"] = "audit"
    forest: forest_choice.SuitedForest = forest_choice.SuitedForest()
    normalise: Normalise = "auto"
    shuffles: Shuffles = sizes.FIRST_SHUFFLES
    max_shuffles: Shuffles | None = Field(
        None,
        description="Shuffles are added up to this while findings are open. By default it suits "
        "the data or, if `shuffles` is given, equals that.",
    )
    shuffle_ntree: Ntree | None = Field(
        None, description="Trees in each shuffled forest; by default a quarter of forest.ntree."
    )
    subsamples: int = Field(25, ge=2, le=MAX_REPEATS)
    fraction: float | None = Field(
        None, gt=0, lt=1, description="The share in each subsample: 0.9, or less for tiny data."
    )
    target: float = Field(0.9, gt=0, lt=1, description="The Kuncheva index that counts as stable.")

    def resolve(self, dataset: Dataset) -> Self:
        spec = StudySpec.resolve(self._suited_to(dataset), dataset)
        params = spec.params(dataset)
        ntree = self.forest.ntree or max(
            sizes.suitable_ntree(dataset, params), self.shuffle_ntree or 0
        )
        shuffle_ntree = self.shuffle_ntree or math.ceil(ntree / sizes.TREES_PER_TESTED_TREE)
        if shuffle_ntree > ntree:
            raise InputError(f"shuffle_ntree cannot be above forest.ntree, which is {ntree:,}.")
        most = self.max_shuffles
        if most is None and "shuffles" not in self.model_fields_set:
            most = sizes.affordable_shuffles(dataset, params, shuffle_ntree)
        if most is not None and most < self.shuffles:
            raise InputError(f"max_shuffles cannot be below shuffles, which is {self.shuffles}.")
        return spec.model_copy(
            update={
                "forest": spec.forest.model_copy(update={"ntree": ntree}),
                "shuffle_ntree": shuffle_ntree,
                "max_shuffles": most or self.shuffles,
                "fraction": spec._workable_fraction(dataset),
            }
        )

    def _suited_to(self, dataset: Dataset) -> Self:
        measures = self.measures
        if "measures" not in self.model_fields_set:
            measures = list(dict.fromkeys([*measures, forest_choice.accuracy_measure(dataset)]))
        update = {"forest": self.forest.shaped_for(dataset), "measures": measures}
        return self.model_copy(update=update)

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

    def methods(self) -> str:
        return (
            f"We grew {self.runs} forests of {self._ntree:,} trees on all samples, one on each of "
            f"{self.subsamples} stratified subsamples of {self.fraction:.0%}, and forests of "
            f"{self.shuffle_ntree:,} trees on at least {self.shuffles} shuffles of the labels. "
            f"{METHOD} How often each leading feature stayed on the shortlist was measured on "
            "further subsamples, by forests on those features alone."
        )

    def _progress(self, state: RoundState | None) -> Progress:
        first = min(self.shuffles, BATCH)
        return Progress(**state) if state else Progress((0, first), (0, 0), [])

    def _contests(self, dataset: Dataset) -> tuple[ForestParams, int, int]:
        """The contenders' forests: their parameters, their size, and the most of them."""
        measure = forest_choice.default_measure(dataset, self.measures)
        count = trust.n_contenders(dataset.n_features, shortlist_size(self, dataset))
        params = trust.contest_params(dataset, self.params(dataset), measure, count)
        ntree = min(sizes.CONTEST_TREES[MEASURES[measure].unit], self._ntree)
        return (
            params,
            ntree,
            sizes.affordable_contests(dataset, params, ntree, count, self.subsamples),
        )

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        data, progress, seed = adjusted(dataset), self._progress(state), self.drawn_seed
        fraction, small = cast(float, self.fraction), cast(int, self.shuffle_ntree)
        params = self.params(data, forest_choice.accuracy_measure(data), "oob")
        # Read off on the way, so that a need for fewer trees is measured too.
        read_at = tuple(sorted({*smaller_sizes(self._ntree, data, params), small, self._ntree}))
        shuffles = partial(LabelShuffles(data, seed).plan, params, small)
        measure = forest_choice.default_measure(dataset, self.measures)
        one_measure = self.model_copy(update={"measures": [measure]}).params(data)
        groups = {
            "runs": self.plan_runs(partial(prepare, data), params, {}, read_at=read_at),
            "subsamples": plan_subsamples(self, data, self.params(data), self.subsamples, fraction),
            FIRST: shuffles(*self._progress(None).shuffles),
            **plan_parts(data, one_measure, small, seed, kept=True),
        }
        if 0 < progress.shuffles[0] < progress.shuffles[1]:
            groups[LATER] = shuffles(*progress.shuffles)
        if numbers := range(*progress.contests):
            narrow, ntree, _ = self._contests(dataset)
            contenders = np.array(progress.contenders)
            groups["contests"] = trust.plan_contests(
                data, contenders, narrow, ntree, fraction, seed, numbers
            )
        return groups

    def largest_plan(self, dataset: Dataset) -> Groups:
        most = cast(int, self.max_shuffles)
        count = trust.n_contenders(dataset.n_features, shortlist_size(self, dataset))
        shuffles, contests = (self._progress(None).shuffles[1], most), self._contests(dataset)[2]
        groups = self.plan(dataset, Progress(shuffles, (0, contests), [0] * count)._asdict())
        return in_batches(in_batches(groups, LATER, BATCH), "contests", sizes.CONTEST_BATCH)

    def pairs(self, groups: Groups) -> int:
        named = (groups[name] for name in ("runs", "subsamples", FIRST))
        return sum(pair_count(group.count) * len(group.read_at) for group in named)

    def end_round(self, dataset: Dataset, grown: Grown) -> Round | Summary:
        progress, runs = self._progress(grown.round.state), grown.at("runs", self._ntree)
        shuffled, contested = progress.shuffles[1], progress.contests[1]
        measure: Measure = forest_choice.default_measure(dataset, self.measures)
        tests = update_tests(self, dataset, grown, runs, shuffled)
        places = grown.round.recall(trust.Places)
        if places is None or not contested:
            score = score_matrix([*runs, *grown["subsamples"]], measure).mean(axis=0)
            places = trust.choose_contenders(tests, score, self.select_k)
        if "contests" in grown.readoffs:
            tops = [tests.shortlist, *self.select_k]
            places = trust.add_contests(places, grown["contests"], measure, tops)
        contests = Contests(places, contested)
        following = Progress(
            (shuffled, self._shuffles_wanted(tests)),
            (contested, self._contests_wanted(tests, contests)),
            places.contenders.tolist(),
        )
        if following.shuffles[1] > shuffled or following.contests[1] > contested:
            return Round(following._asdict(), tests.carried() | carry(places))
        return summarise(self, self.target, measure, grown, tests, contests)

    def _shuffles_wanted(self, tests: Tests) -> int:
        count = tests.n_shuffles
        is_open = tests.q_values.n_open > _SETTLED_SIGNIFICANT * tests.significant.sum()
        wanted = min(2 * count, cast(int, self.max_shuffles)) if is_open else count
        return min(max(wanted, self.shuffles), count + BATCH)

    def _contests_wanted(self, tests: Tests, contests: Contests) -> int:
        count, most = contests.subsamples, self._contests(tests.dataset)[2]
        if not trust.candidates(tests)[contests.places.contenders].any():
            return count
        if not count:
            return min(sizes.FIRST_CONTESTS * self.subsamples, sizes.CONTEST_BATCH, most)
        found = contests.held(tests)
        if found.n_open <= _SETTLED_TRUSTED * max(found.trusted.sum(), 1):
            return count
        return min(2 * count, count + sizes.CONTEST_BATCH, most)
