"""Features whose link to the label holds only while the design is ignored."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vimstab.agreement.significance.combining import LEVEL, by_ranks
from vimstab.agreement.significance.rank_tests import RankTests, rank_tests
from vimstab.agreement.significance.sample_scores import sample_scores
from vimstab.agreement.significance.shuffling import Shuffler
from vimstab.datasets.adjustment.covariates import centred_basis
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.encoding import block_slices
from vimstab.false_discoveries import benjamini_hochberg

NO_COVARIATE = -1
#: A feature that keeps this share of its evidence, as a log p-value, has only crossed the line.
_EVIDENCE_KEPT = 2 / 3


class Unadjusted(NamedTuple):
    effect: np.ndarray
    #: For a feature that passes unadjusted, the covariate that explains most of that, as a position
    #: in the design's. NO_COVARIATE for the others, and if none follows the label.
    covariate: np.ndarray


def unadjusted(dataset: Dataset, shuffler: Shuffler, adjusted: RankTests, key: int) -> Unadjusted:
    """`dataset` has its cells as they were before centring."""
    covariate = np.full(dataset.n_features, NO_COVARIATE)
    if not shuffler.covariates:
        return Unadjusted(adjusted.effect, covariate)
    ignoring = replace(dataset, design=replace(dataset.design, covariates=()))
    tests = rank_tests(ignoring, key, of=adjusted.higher, pairs=False)
    suspects = [link for link in shuffler.links if link.p_value <= LEVEL or link.inseparable]
    before, after = (by_ranks(own, dataset.columns.missing > 0) for own in (tests, adjusted))
    weakened = after > before**_EVIDENCE_KEPT
    passing = np.flatnonzero((benjamini_hochberg(before) <= LEVEL) & weakened)
    if not suspects or not len(passing):
        return Unadjusted(tests.effect, covariate)
    cases = shuffler.cases
    labels = centred_basis(cases.labels)
    bases = [centred_basis(cases.terms([link.covariate])) for link in suspects]
    fits = np.array([(labels @ basis.T) @ basis for basis in bases])
    # A feature's link to the part of the label that each covariate predicts, in its likeliest form.
    explained = np.zeros((dataset.n_features, len(suspects)))
    for part in block_slices(len(passing), dataset.n_samples):
        for _, features, rows in sample_scores(dataset, passing[part], by_value=False):
            rows = cases.means(rows)
            rows = rows / np.maximum(rows.std(axis=1, keepdims=True), 1e-9)
            np.maximum.at(explained, features, ((fits @ rows.T) ** 2).sum(axis=1).T.round(6))
    places = np.array([dataset.design.covariates.index(link.covariate) for link in suspects])
    covariate[passing] = places[explained[passing].argmax(axis=1)]
    return Unadjusted(tests.effect, covariate)
