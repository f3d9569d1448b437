"""How each feature differs with the label, in words and as an effect size."""

import numpy as np
import polars as pl

from vimstab.agreement.significance.combining import LEVEL
from vimstab.agreement.significance.rank_tests import level_effects
from vimstab.datasets.adjustment.rewriting import is_numeric
from vimstab.studies.findings.testing import Tests
from vimstab.studies.summaries.feature_table import Columns

#: A shift with a p-value above this does not set the direction, if anything else does better.
_CLEAR_SHIFT = 0.005


def direction_columns(tests: Tests) -> Columns:
    dataset, ranks, other = tests.dataset, tests.ranks, tests.q_values.p_other
    unclear = (ranks.p_shift > _CLEAR_SHIFT) & ~tests.confounded
    missing = unclear & (ranks.p_missing <= np.minimum(ranks.p_shift, LEVEL))
    # A forest reads gaps too, so its evidence does not speak against theirs.
    missing &= (ranks.p_missing <= other) | (ranks.p_missing <= _CLEAR_SHIFT)
    found = tests.q_values.low <= LEVEL
    effect = np.where(missing, ranks.missing_effect, ranks.effect)
    row = np.where(missing, ranks.missing_higher, ranks.higher)
    outcome, numeric = dataset.outcome, is_numeric(dataset)
    words = [
        f"missing more {outcome.where(at, rises)}" if gaps else outcome.direction(at, rises)
        for at in range(row.max() + 1)
        for gaps in (False, True)
        for rises in (False, True)
    ]
    which = 4 * row + 2 * missing + (effect >= 0)
    no_shift = (unclear & (other < ranks.p_shift) & found) | ~numeric | ~(np.abs(effect) > 0)
    which[no_shift & ~missing] = len(words)
    words.append("not a shift")
    # A category has no up or down, so one of its levels is named.
    categories = np.flatnonzero(~numeric & ~missing & (found | (ranks.p_shift <= LEVEL))).tolist()
    for at, (level, own, higher) in zip(
        categories, level_effects(dataset, categories), strict=True
    ):
        which[at], effect[at] = len(words), own
        words.append(f"more {level} {outcome.where(higher, own >= 0)}")
    return {
        "direction": pl.Series(words).gather(which),
        "effect": effect,
        "effect_unadjusted": np.where(missing, np.nan, tests.unadjusted.effect),
    }
