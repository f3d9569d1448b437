"""Each feature against the label on its own, calibrated by shuffles that respect the design."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vimstab.agreement.significance.pairs import ALONE, best_partners, pair_ranks
from vimstab.agreement.significance.partial_correlation import PartialCorrelation, Rows
from vimstab.agreement.significance.sample_scores import (
    Form,
    level_scores,
    sample_scores,
    tested_levels,
)
from vimstab.agreement.significance.tails import histogram, pooled_p_values
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices
from vimstab.datasets.ranks import n_values
from vimstab.pauses import with_pauses

#: With no more cases than this, even a perfect split of ranks is weak evidence among many features.
_MOST_CASES_FOR_VALUES = 20
#: Rows share a null if their kurtosis lies between the same two of these.
_KURTOSIS_BOUNDS = np.array([2.5, 5, 12, 30, 80, 250])
#: The shuffles hold about so many cells, and a null is drawn from rows that hold so many.
_SHUFFLED_CELLS, _NULL_CELLS = 2_000_000, 4_000_000
_FEWEST_SHUFFLES, _MOST_SHUFFLES = 1_000, 20_000
_NULL_DRAWS = 6_000_000


class RankTests(NamedTuple):
    """A value for each feature. A test that does not apply has p = 1."""

    #: For a shift up or down, or for a category's levels.
    p_shift: np.ndarray
    p_spread: np.ndarray
    p_missing: np.ndarray
    #: For its best product with another feature, allowing for all that were tried.
    p_pair: np.ndarray
    #: From −1 to 1, as the outcome defines it; NaN where values have no order.
    effect: np.ndarray
    #: Which of the label's scores the effect is for: the highest class, or else 0.
    higher: np.ndarray
    #: The same two, for whether cells are missing.
    missing_effect: np.ndarray
    missing_higher: np.ndarray
    #: One flag: whether the covariates leave too little of the label to test.
    inseparable: np.ndarray


class _Observed(NamedTuple):
    features: np.ndarray
    statistics: np.ndarray
    kurtosis: np.ndarray


class _Pool(NamedTuple):
    """Rows that share a null."""

    form: Form
    #: Positions among the form's rows.
    members: np.ndarray
    #: An even sample of them, from which the null is drawn.
    rows: list[Rows]
    #: Its histogram.
    counts: np.ndarray


class _Source(NamedTuple):
    dataset: Dataset
    correlation: PartialCorrelation
    by_value: bool
    partners: np.ndarray

    def rows(
        self, features: np.ndarray, only: Form | None = None
    ) -> Iterator[tuple[Form, np.ndarray, Rows]]:
        for part in block_slices(len(features), self.dataset.n_samples):
            if only != Form.PAIR:
                for form, own, scores in sample_scores(self.dataset, features[part], self.by_value):
                    if only in (None, form):
                        yield form, own, self.correlation.rows(scores)
            own = features[part][self.partners[features[part]] != ALONE]
            if len(own) and only in (None, Form.PAIR):
                first, second = (pair_ranks(self.dataset, at) for at in (own, self.partners[own]))
                yield Form.PAIR, own, self.correlation.rows(first * second)


def rank_tests(
    dataset: Dataset,
    key: int,
    features: np.ndarray | None = None,
    of: np.ndarray | None = None,
    pairs: bool = True,
) -> RankTests:
    """Tests `features`, or all of them; the others get p = 1. `key` seeds the shuffles.

    `of` names, for every feature, the class whose effect is wanted, in place of the highest.
    """
    count = dataset.n_features
    features = np.arange(count) if features is None else features
    correlation = PartialCorrelation(dataset)
    by_value = correlation.shuffler.cases.count <= _MOST_CASES_FOR_VALUES
    effects = {form: np.full(count, np.nan) for form in (Form.SHIFT, Form.MISSING)}
    higher = {form: np.zeros(count, np.int64) for form in effects}
    varying = features[n_values(dataset.columns, features) > 1]
    partners = best_partners(dataset, varying if pairs else varying[:0], correlation)
    source = _Source(dataset, correlation, by_value, partners)
    parts = defaultdict(list)
    for form, own, rows in source.rows(features):
        statistics = correlation.statistics(rows, correlation.observed)[:, 0]
        if form == Form.PAIR:
            # A partner with a link of its own makes the product vary more than under shuffles.
            statistics /= np.maximum(correlation.inflation(rows), 1)
        parts[form].append(_Observed(own, statistics, rows.kurtosis))
        if form in effects:
            effects[form][own], higher[form][own] = _effects(
                dataset, correlation, rows, None if of is None else of[own]
            )
    p = {form: np.ones(count) for form in Form}
    if by_value:
        parts.pop(Form.SHIFT, None)
    if not correlation.inseparable:
        observed = {
            form: _Observed(*map(np.concatenate, zip(*own, strict=True)))
            for form, own in parts.items()
        }
        for form, each in _p_values(source, observed, key).items():
            own = observed[form].features
            # Bonferroni's correction for a feature with several rows.
            np.minimum.at(p[form], own, each * np.bincount(own)[own])
    observed_share = 1 - dataset.columns.missing / dataset.n_samples
    effect = np.clip(effects[Form.SHIFT] / np.maximum(observed_share, 1e-9), -1, 1)
    effect[[at for at, levels in dataset.levels.items() if len(levels) > 2]] = np.nan
    return RankTests(
        p_shift=np.minimum.reduce([p[Form.SHIFT], p[Form.VALUE], p[Form.LEVEL]]),
        p_spread=p[Form.SPREAD],
        p_missing=p[Form.MISSING],
        p_pair=np.minimum(p[Form.PAIR] * max(len(varying) - 1, 1), 1),
        effect=effect.round(3),
        higher=higher[Form.SHIFT],
        missing_effect=effects[Form.MISSING].round(3),
        missing_higher=higher[Form.MISSING],
        inseparable=np.array(correlation.inseparable),
    )


def level_effects(dataset: Dataset, features: list[int]) -> Iterator[tuple[str, float, int]]:
    """Each category's level that follows the label most clearly, with its `effect` and `higher`."""
    if not features:
        return
    correlation = PartialCorrelation(dataset)
    for feature in features:
        levels = tested_levels(dataset, feature)
        rows = correlation.rows(level_scores(dataset, feature, levels).rows)
        effects, higher = _effects(dataset, correlation, rows, None)
        best = correlation.statistics(rows, correlation.observed)[:, 0].argmax()
        yield dataset.levels[feature][levels[best]], round(effects[best], 3), higher[best]


def _effects(
    dataset: Dataset, correlation: PartialCorrelation, rows: Rows, of: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    products = correlation.products(rows)
    lengths = np.maximum(np.linalg.norm(correlation.labels, axis=1), 1e-6)
    higher = (products / lengths).round(9).argmax(axis=1) if of is None else of
    product = products[np.arange(len(products)), higher]
    return dataset.outcome.effect(product, np.maximum(rows.length, 1e-9), lengths[higher]), higher


def _p_values(source: _Source, observed: dict[Form, _Observed], key: int) -> dict[Form, np.ndarray]:
    correlation, rng = source.correlation, np.random.default_rng(key)
    cells = correlation.observed.size
    count = int(np.clip(_SHUFFLED_CELLS // cells, _FEWEST_SHUFFLES, _MOST_SHUFFLES))
    pools = [pool for form, own in observed.items() for pool in _pools(source, form, own, count)]
    step = int(np.clip(_SHUFFLED_CELLS // cells, 1, _FEWEST_SHUFFLES))
    for start in with_pauses(range(0, count, step)):
        shuffled = correlation.shuffled(rng, min(step, count - start))
        for pool in with_pauses(pools):
            for rows in pool.rows:
                pool.counts[:] += histogram(correlation.statistics(rows, shuffled))
    p = {form: np.ones(len(own.features)) for form, own in observed.items()}
    for form, members, _, counts in pools:
        statistics = observed[form].statistics[members]
        p[form][members] = pooled_p_values(statistics, counts, correlation.degrees)
    return p


def _pools(source: _Source, form: Form, observed: _Observed, shuffles: int) -> Iterator[_Pool]:
    pools = np.searchsorted(_KURTOSIS_BOUNDS, observed.kurtosis)
    pools[observed.statistics == 0] = -1
    cases = source.correlation.shuffler.cases.count
    most = max(min(_NULL_DRAWS // shuffles, _NULL_CELLS // cases), 1)
    for pool in np.unique(pools[pools >= 0]):
        members = np.flatnonzero(pools == pool)
        rising = members[np.argsort(observed.kurtosis[members], kind="stable")]
        sampled = np.unique(observed.features[rising[:: -(-len(rising) // most)]])
        drawn_from = []
        for _, _, rows in source.rows(sampled, form):
            alike = np.searchsorted(_KURTOSIS_BOUNDS, rows.kurtosis) == pool
            drawn_from.append(Rows(*(field[alike & (rows.weight > 0)] for field in rows)))
        yield _Pool(form, members, drawn_from, histogram(np.zeros(0, np.float32)))
