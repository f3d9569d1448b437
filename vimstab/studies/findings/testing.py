"""Every feature's tests, as they stand after each round of shuffles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vimstab.agreement.significance.combining import LEVEL, QValues, combine
from vimstab.agreement.significance.confounding import NO_COVARIATE, Unadjusted, unadjusted
from vimstab.agreement.significance.forest_test import forest_p_values
from vimstab.agreement.significance.hidden import with_hidden_shifts
from vimstab.agreement.significance.rank_tests import RankTests, rank_tests
from vimstab.datasets.adjustment import adjusted
from vimstab.datasets.dataset import Dataset
from vimstab.forest import Measure, derive_key
from vimstab.studies.designs.forest_choice import accuracy_measure
from vimstab.studies.designs.shuffles import LabelShuffles, NullTotals, add_shuffles, shortlist_size
from vimstab.studies.plan import Grown, Readoff, carry
from vimstab.studies.spec import StudySpec
from vimstab.studies.summaries.feature_table import score_matrix

#: The names of the groups of shuffles in a plan: the first batch, and this round's later one.
FIRST, LATER = "shuffles", "later shuffles"
#: For a methods paragraph.
METHOD = (
    "Each feature was tested for a shift and for a change of spread in its ranks, for a link "
    "through its missing cells or through its product with another feature, and by its "
    "permutation importance. All tests were calibrated on labels shuffled within strata of the "
    "covariates and between whole subjects, combined by a weighted Bonferroni rule, and turned "
    "into q-values by the method of Benjamini and Hochberg."
)


@dataclass(frozen=True, eq=False)
class Tests:
    dataset: Dataset
    measures: Sequence[Measure]
    shortlist: int
    shuffles: LabelShuffles
    n_shuffles: int
    #: The real forest that has as many trees as each shuffle.
    alike: Readoff
    ranks: RankTests
    unadjusted: Unadjusted
    null: NullTotals
    #: The forest test's real scores.
    score: np.ndarray

    @cached_property
    def q_values(self) -> QValues:
        forest = forest_p_values(self.score, self.null.tail, self.n_shuffles, self.null.beaten)
        if self.ranks.inseparable or not self.shuffles.shuffler.keeps_covariates:
            forest = np.ones_like(forest)
        return combine(self.ranks, self.dataset.columns.missing > 0, forest)

    @property
    def significant(self) -> np.ndarray:
        return self.q_values.q <= LEVEL

    @property
    def nearly_significant(self) -> np.ndarray:
        return (self.q_values.low <= LEVEL) & ~self.significant

    @property
    def confounded(self) -> np.ndarray:
        return (self.unadjusted.covariate != NO_COVARIATE) & (self.q_values.low > LEVEL)

    def carried(self) -> dict[str, np.ndarray]:
        return carry(self.ranks, self.unadjusted, self.null)


def update_tests(
    spec: StudySpec, dataset: Dataset, grown: Grown, runs: Sequence[Readoff], n_shuffles: int
) -> Tests:
    """Add a round's shuffles, which bring their number to `n_shuffles`.

    The rank tests need no trees, and are made when the first round ends.
    """
    data, shortlist = adjusted(dataset), shortlist_size(spec, dataset)
    shuffles = LabelShuffles(data, spec.drawn_seed)
    alike = grown.at("runs", grown[FIRST][0].scores.n_trees)[0]
    measure = accuracy_measure(dataset)
    score = score_matrix(runs, measure).mean(axis=0)
    null, ranks = grown.round.recall(NullTotals), grown.round.recall(RankTests)
    before = grown.round.recall(Unadjusted)
    if ranks is None or before is None:
        key = derive_key(spec.drawn_seed, "rank tests")
        ranks = with_hidden_shifts(data, rank_tests(data, key), key)
        before = unadjusted(dataset, shuffles.shuffler, ranks, key)
    if null is None or LATER in grown.readoffs:
        new = grown[FIRST if null is None else LATER]
        null = add_shuffles(null, new, alike, spec.measures, shortlist, (measure, score))
    return Tests(
        dataset, spec.measures, shortlist, shuffles, n_shuffles, alike, ranks, before, null, score
    )
