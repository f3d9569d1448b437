"""How many trees an audit may grow. Costs come from the data's shape, so every machine agrees."""

import math

from vimstab.datasets.dataset import Dataset
from vimstab.forest import ForestParams, tree_seconds
from vimstab.studies.summaries.forecasts import round_up

#: A steady top list takes more trees than a test does.
TREES_PER_TESTED_TREE = 4
FIRST_SHUFFLES, MOST_SHUFFLES = 40, 320
#: For each of the audit's subsamples: those on the contenders in the first round, and in all.
FIRST_CONTESTS, _FEWEST_CONTESTS, _MOST_CONTESTS = 8, 2, 64
#: The most forests on the contenders that are held at once.
CONTEST_BATCH = 400

#: What the first round may spend, and then further shuffles and the contenders each, in seconds of
#: one core as `tree_seconds` counts them.
_FIRST_SECONDS, _SHUFFLE_SECONDS, _CONTEST_SECONDS = 10, 15, 4
#: The forests of a default first round, counted in units of the shuffled ones.
_FIRST_FORESTS = FIRST_SHUFFLES + TREES_PER_TESTED_TREE * (10 + 1 + 25) + 18
#: Trees that rank the contenders about as well as a subsample allows.
CONTEST_TREES = {"gain": 400, "loss": 1_000}


def suitable_ntree(dataset: Dataset, params: ForestParams) -> int:
    """Enough to try each feature often, within the budget while each is still tried at all."""
    width = math.sqrt(dataset.n_features)
    affordable = _FIRST_SECONDS / (_FIRST_FORESTS * tree_seconds(dataset, params))
    tested = max(min(max(15 * width, 500), affordable), width / 2, 20)
    return TREES_PER_TESTED_TREE * round_up(tested)


def affordable_shuffles(dataset: Dataset, params: ForestParams, ntree: int) -> int:
    more = _SHUFFLE_SECONDS / (ntree * tree_seconds(dataset, params))
    return int(min(FIRST_SHUFFLES + more, MOST_SHUFFLES))


def affordable_contests(
    dataset: Dataset, params: ForestParams, ntree: int, n_contenders: int, subsamples: int
) -> int:
    count = _CONTEST_SECONDS / (ntree * tree_seconds(dataset, params, n_contenders))
    return int(min(max(count, _FEWEST_CONTESTS * subsamples), _MOST_CONTESTS * subsamples))
