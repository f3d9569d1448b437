"""Forests on shuffled labels: what each feature scores when it means nothing."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from vimstab.agreement.shortlists import Shortlists
from vimstab.agreement.significance.forest_test import highest
from vimstab.agreement.significance.shuffling import Shuffler
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.outcome import Outcome
from vimstab.forest import ForestParams, Measure, Streams, Training, derive_key, prepare
from vimstab.studies.plan import ForestGroup, PlannedForest, Readoff
from vimstab.studies.spec import MAX_REPEATS, StudySpec
from vimstab.studies.summaries.feature_table import score_matrix

#: No more shuffles than this are held at once. Later ones are added to totals, and dropped.
BATCH = 100
#: Nothing is fitted for a forest, so its strata must be fine enough to keep what covariates say.
_STRATUM_SIZE = 6

Shuffles = Annotated[
    int,
    Field(ge=3, le=MAX_REPEATS, description="Forests on shuffled labels, each shuffled anew."),
]


def shortlist_size(spec: StudySpec, dataset: Dataset) -> int:
    """At most half of the features, or being on the list would say nothing."""
    half = math.ceil(dataset.n_features / 2)
    return min(spec.top_k, max(spec.select_k, default=half), half)


class LabelShuffles:
    """A study's shuffles, numbered from 1."""

    def __init__(self, dataset: Dataset, seed: int) -> None:
        self.shuffler = Shuffler(dataset, _STRATUM_SIZE)
        self._dataset, self._seed = dataset, seed

    def outcome(self, run: int) -> Outcome:
        rng = np.random.default_rng(derive_key(self._seed, "labels", run))
        return self._dataset.outcome.take(self.shuffler.donors(rng))

    def plan(self, params: ForestParams, ntree: int, start: int, stop: int) -> ForestGroup:
        """Those after the first `start`, up to `stop`. Only the first batch is kept."""

        def forest(number: int) -> PlannedForest:
            run = start + number + 1
            return PlannedForest(
                setting={"labels": "shuffled", "ntree": ntree},
                run=run,
                training=partial(self._training, run),
                streams=Streams.derive(self._seed, "shuffle", run),
            )

        return ForestGroup(stop - start, params, (ntree,), forest, kept=start == 0)

    def _training(self, run: int) -> Training:
        return prepare(self._dataset, outcome=self.outcome(run))


class NullTotals(NamedTuple):
    """What the shuffles so far add up to. Its size does not depend on their number."""

    #: The next three have a row for each measure, and a column for each feature.
    score: np.ndarray
    #: The shuffles that scored at least as high as a real forest of their size.
    as_high: np.ndarray
    on_shortlist: np.ndarray
    #: For the forest test: the shuffles as high as the mean of the runs, and the highest scores.
    beaten: np.ndarray
    tail: np.ndarray


def add_shuffles(
    totals: NullTotals | None,
    shuffles: Sequence[Readoff],
    alike: Readoff,
    measures: Sequence[Measure],
    shortlist: int,
    tested: tuple[Measure, np.ndarray],
) -> NullTotals:
    """`alike` is a real forest of the shuffles' size; `tested` the forest test's real scores."""
    rows = []
    for measure in measures:
        matrix = score_matrix(shuffles, measure)
        as_high = matrix >= alike.scores.measure(measure)
        rows.append(
            [matrix.sum(axis=0), as_high.sum(axis=0), *Shortlists(matrix, [shortlist]).totals()]
        )
    score, as_high, on_shortlist = np.swapaxes(np.array(rows), 0, 1)
    matrix = score_matrix(shuffles, tested[0])
    new = NullTotals(
        score, as_high, on_shortlist, (matrix >= tested[1]).sum(axis=0), highest(matrix)
    )
    if totals is None:
        return new
    score, as_high, on_shortlist, beaten = map(np.add, totals[:-1], new[:-1], strict=True)
    tail = highest(np.append(totals.tail, new.tail))
    return NullTotals(score, as_high, on_shortlist, beaten, tail)
