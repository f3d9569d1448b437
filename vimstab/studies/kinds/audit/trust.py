"""Which significant features hold their place on the shortlist when samples are left out.

Telling 78% from 82% takes hundreds of subsamples. They are affordable because their forests are
grown on the contenders alone, the few features that could reach the shortlist.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtr

from vimstab.agreement.blocks import block_frequencies
from vimstab.agreement.shortlists import Shortlists
from vimstab.datasets.dataset import Dataset
from vimstab.forest import ForestParams, Measure, Streams, Training, derive_key, prepare
from vimstab.pauses import with_pauses
from vimstab.studies.designs.sampling import Sampler
from vimstab.studies.findings.testing import Tests
from vimstab.studies.plan import ForestGroup, PlannedForest, Readoff
from vimstab.studies.summaries.feature_table import STEADY

#: Trust needs some feature with a q-value this low. At 0.05, one noise dataset in 20 has one.
STRICT_LEVEL = 0.02
_CONTENDERS_PER_PLACE, _FEWEST_CONTENDERS = 5, 100
#: A frequency within so many standard errors below the line is borderline.
_MARGIN = 2.5


class Places(NamedTuple):
    """How often the contenders have been in each top k."""

    #: Rising positions of features.
    contenders: np.ndarray
    #: A row for the shortlist, and then one for each of `select_k`.
    times: np.ndarray


class Trust(NamedTuple):
    """Masks of the features."""

    trusted: np.ndarray
    nearly: np.ndarray
    #: How many of the trusted features another seed is expected to change.
    n_open: float


def n_contenders(n_features: int, shortlist: int) -> int:
    return min(max(_CONTENDERS_PER_PLACE * shortlist, _FEWEST_CONTENDERS), n_features)


def candidates(tests: Tests) -> np.ndarray:
    """A mask of the features that will be trusted if they hold their place."""
    return tests.significant & (tests.q_values.q.min() <= STRICT_LEVEL)


def choose_contenders(tests: Tests, score: np.ndarray, select_k: Sequence[int]) -> Places:
    """A confounded feature is none, so it keeps no real one off the shortlist."""
    best = np.argsort(-score, kind="stable")
    best = best[~tests.confounded[best]][: n_contenders(len(score), tests.shortlist)]
    return Places(np.sort(best), np.zeros((1 + len(select_k), len(best))))


def plan_contests(
    dataset: Dataset,
    contenders: np.ndarray,
    params: ForestParams,
    ntree: int,
    fraction: float,
    seed: int,
    numbers: range,
) -> ForestGroup:
    sampler = Sampler(dataset)

    def training(number: int) -> Training:
        rows = sampler.subsample(fraction, derive_key(seed, "contenders", number, "rows"))
        return prepare(dataset, rows, features=contenders)

    def forest(at: int) -> PlannedForest:
        number = numbers[at]
        streams = Streams.derive(seed, "contenders", number)
        return PlannedForest({"sample": "contenders"}, number, partial(training, number), streams)

    return ForestGroup(
        len(numbers), params, (ntree,), forest, kept=False, n_features=len(contenders)
    )


def contest_params(
    dataset: Dataset, params: ForestParams, measure: Measure, count: int
) -> ForestParams:
    """Few candidates a node, since each contender has few equals among those of a full forest."""
    fewer = max(round(params.mtry * count / dataset.n_features), round(count**0.5 / 2), 1)
    return replace(params, mtry=min(fewer, params.mtry), outputs=frozenset([measure]))


def add_contests(
    places: Places, forests: Sequence[Readoff], measure: Measure, sizes: Sequence[int]
) -> Places:
    scores = np.array(
        [one.scores.measure(measure)[places.contenders] for one in with_pauses(forests)]
    )
    # An unused feature scores 0, which can top features whose MDA is below 0.
    times = (Shortlists(scores, sizes).membership() * (scores > 0)).sum(axis=1)
    return places._replace(times=places.times + times)


def frequencies(places: Places, count: int, n_features: int) -> np.ndarray:
    """As the rows of `places.times`, with a column for every feature."""
    shares = np.zeros((len(places.times), n_features))
    shares[:, places.contenders] = places.times / count
    return shares


def trust(tests: Tests, frequency: np.ndarray, count: int) -> Trust:
    """`frequency` is of being on the shortlist, in `count` subsamples."""
    able = candidates(tests)
    margin = (frequency - STEADY) / np.sqrt(STEADY * (1 - STEADY) / count)
    chance = ndtr(margin[able])
    return Trust(
        trusted=able & (frequency >= STEADY),
        nearly=able & (frequency > 0) & (frequency < STEADY) & (margin > -_MARGIN),
        n_open=round(float((2 * chance * (1 - chance)).sum()), 6),
    )


def trusted_blocks(tests: Tests, resampled: np.ndarray, trusted: np.ndarray) -> list[list[str]]:
    """Blocks that are steadily on the shortlist, though no member is."""
    dataset, shortlist = tests.dataset, tests.shortlist
    features = pl.DataFrame(
        block_frequencies(dataset, Shortlists(resampled, [shortlist]))
    ).with_columns(
        feature=pl.Series(dataset.features),
        score=resampled.mean(axis=0),
        real=candidates(tests),
        trusted=trusted,
    )
    blocks = (
        features.filter(
            pl.col("block").is_not_null(), pl.col(f"block_top_{shortlist}_frequency") >= STEADY
        )
        .sort("score", descending=True, maintain_order=True)
        .group_by("block", maintain_order=True)
        .agg(pl.col("feature").filter("real"), pl.col("trusted").any())
        .filter((pl.col("feature").list.len() > 1) & ~pl.col("trusted"))
    )
    return blocks["feature"].to_list()
