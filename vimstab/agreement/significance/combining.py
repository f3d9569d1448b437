"""One q-value for each feature, from all of its tests."""

from typing import NamedTuple

import numpy as np

from vimstab.agreement.significance.rank_tests import RankTests
from vimstab.false_discoveries import benjamini_hochberg

#: The level of every test, and the false discovery rate.
LEVEL = 0.05

#: Each test's share of that level. Most findings are shifts, and a share of a tenth asks only for
#: half a standard error more.
_SHIFT, _SPREAD, _PAIR, _FOREST = 0.82, 0.1, 0.04, 0.04
#: The logarithm of a rank test's p-value differs between seeds by less than this factor.
_DOUBT = 1.02


class QValues(NamedTuple):
    q: np.ndarray
    #: The least that another seed might give.
    low: np.ndarray
    #: The findings that more shuffled forests could add or take away.
    n_open: int
    #: The best evidence for anything but a shift, as a p-value.
    p_other: np.ndarray


def by_ranks(tests: RankTests, gapped: np.ndarray) -> np.ndarray:
    """Bonferroni's rule with weights. Missing cells, where there are any, share with spread."""
    other = np.minimum(tests.p_spread, tests.p_missing) * (1 + gapped)
    return np.minimum.reduce([tests.p_shift / _SHIFT, other / _SPREAD, tests.p_pair / _PAIR])


def combine(tests: RankTests, gapped: np.ndarray, forest: np.ndarray) -> QValues:
    """`forest` has the three rows of `forest_p_values`."""
    ranks = by_ranks(tests, gapped)
    q, hopeful, doubtful = (benjamini_hochberg(np.minimum(ranks, row / _FOREST)) for row in forest)
    return QValues(
        q=q,
        low=benjamini_hochberg(np.minimum(ranks**_DOUBT, forest[1] / _FOREST)),
        n_open=int((hopeful <= LEVEL).sum() - (doubtful <= LEVEL).sum()),
        p_other=np.minimum.reduce([tests.p_spread, tests.p_pair, forest[0]]),
    )
