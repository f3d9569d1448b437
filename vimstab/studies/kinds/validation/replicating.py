"""Whether each feature that is carried over shows the same link to the label again."""

from typing import NamedTuple

import numpy as np

from vimstab.agreement.significance.combining import LEVEL
from vimstab.agreement.significance.partial_correlation import PartialCorrelation
from vimstab.agreement.significance.rank_tests import RankTests, rank_tests
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.ranks import centred_ranks, is_missing
from vimstab.false_discoveries import benjamini_hochberg
from vimstab.studies.kinds.validation.joining import take_samples

_SHIFT, _SPREAD, _MISSING = range(3)
#: With several classes, the same direction is a like pattern over them: the cosine is above this.
_ALIKE = 0.5


class Side(NamedTuple):
    """The discovery or the validation samples, and their features' tests."""

    rows: np.ndarray
    dataset: Dataset
    tests: RankTests

    @property
    def p_values(self) -> np.ndarray:
        """Forms × features."""
        return np.array([self.tests.p_shift, self.tests.p_spread, self.tests.p_missing])

    @property
    def forms(self) -> np.ndarray:
        """How each feature differs: by a shift, unless only another form stands out."""
        p = self.p_values
        is_other = (p[_SHIFT] > 0.01) & (p.min(axis=0) < 0.01)
        return np.where(is_other, p.argmin(axis=0), _SHIFT)

    def effects_of(self, classes: np.ndarray) -> np.ndarray:
        """Each feature's effect for its one of `classes`; all 0 stands for a label without any."""
        if len(self.dataset.classes) > 2:
            return rank_tests(self.dataset, 0, of=classes).effect
        return np.where(self.tests.higher == classes, 1, -1) * self.tests.effect + 0.0

    def directions(self) -> list[str | None]:
        outcome, tests = self.dataset.outcome, self.tests

        def direction(at: int, form: int) -> str | None:
            if form == _MISSING:
                where = outcome.where(tests.missing_higher[at], tests.missing_effect[at] > 0)
                return f"missing more {where}"
            if form == _SPREAD or (np.isnan(tests.effect[at]) and at in self.dataset.levels):
                return "not a shift"
            if not abs(tests.effect[at]) > 0:
                return None
            return outcome.direction(tests.higher[at], tests.effect[at] > 0)

        return [direction(at, form) for at, form in enumerate(self.forms.tolist())]


def side(dataset: Dataset, rows: np.ndarray, key: int, features: np.ndarray | None = None) -> Side:
    own = take_samples(dataset, rows)
    return Side(rows, own, rank_tests(own, key, features))


def replicating(
    dataset: Dataset, discovery: Side, validation: Side, carried: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For `carried`: whether each replicates, and its q-value among them.

    Each is tested only in the form that the discovery found, and fails in another direction.
    """
    forms = discovery.forms[carried]
    found, again = (_patterns(dataset, one, carried, forms) for one in (discovery, validation))
    # Classes that one side lacks cannot agree or disagree.
    shared = np.ptp(discovery.dataset.outcome.scores(), axis=1) > 0
    shared &= np.ptp(validation.dataset.outcome.scores(), axis=1) > 0
    same = np.array(
        [_cosine(a[:, shared], b[:, shared]) > _ALIKE for a, b in zip(found, again, strict=True)]
    )
    q_values = benjamini_hochberg(validation.p_values[forms, carried])
    return same & (q_values <= LEVEL), q_values


def _patterns(
    dataset: Dataset, one: Side, features: np.ndarray, forms: np.ndarray
) -> list[np.ndarray]:
    """Each feature's covariances with the label's scores, given the design."""
    correlation, patterns = PartialCorrelation(one.dataset), []
    for feature, form in zip(features[:, None], forms.tolist(), strict=True):
        if form == _MISSING:
            scores = is_missing(one.dataset.columns, feature)
        elif levels := dataset.levels.get(feature[0]):
            scores = dataset.columns.codes[feature][:, one.rows] == np.arange(len(levels))[:, None]
        else:
            scores = centred_ranks(one.dataset.columns, feature) ** (2 if form == _SPREAD else 1)
        patterns.append(correlation.products(correlation.rows(scores.astype(np.float64))))
    return patterns


def _cosine(a: np.ndarray, b: np.ndarray) -> float:
    if a.shape[1] > 1:
        a, b = a - a.mean(axis=1, keepdims=True), b - b.mean(axis=1, keepdims=True)
    return round(float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) or 1)), 9)
