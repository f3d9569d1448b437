"""Which labels may trade places without changing what the design alone would explain."""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from vimstab.datasets.adjustment.covariates import (
    centred_basis,
    level_codes,
    model_columns,
    orthonormal,
    residuals,
    usable,
)
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.design import Covariate

#: A covariate shapes the strata if it follows the label at this p-value. Others are only fitted.
_RELATED = 0.1
#: Levels are crossed while the strata keep so many subjects on average.
_CROSSED_SIZE = 8
#: A measured covariate is judged by strata of so many neighbours.
_NEIGHBOURS = 4
#: Label and covariate are inseparable if fewer samples' worth, and less than this share, is left.
_FEWEST_LEFT, _LEAST_SHARE_LEFT = 10, 0.25


class Link(NamedTuple):
    """How closely a covariate follows the label."""

    covariate: Covariate
    #: A multiple correlation, from 0 to 1.
    association: float
    p_value: float
    inseparable: bool


class Cases:
    """What bears a label: a sample or, with subjects, all of one's samples that share a label."""

    def __init__(self, dataset: Dataset) -> None:
        n, subjects = dataset.n_samples, dataset.design.subjects
        self._subjects = np.arange(n) if subjects is None else subjects.astype(np.int64)
        keys = self._subjects * n + dataset.outcome.codes()
        _, self.first_sample, self.of_sample, self._sizes = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        self.count = len(self._sizes)
        self.subject = self._subjects[self.first_sample]
        self.n_subjects = len(np.unique(self.subject))
        #: Whether each belongs to a subject with several labels.
        self.paired = np.bincount(self.subject)[self.subject] > 1
        self.labels = dataset.outcome.take(self.first_sample).scores()
        self._by_case = None if subjects is None else np.argsort(self.of_sample, kind="stable")

    def means(self, rows: np.ndarray) -> np.ndarray:
        """From a column for each sample to one for each case."""
        if self._by_case is None:
            return rows
        starts = np.cumsum(self._sizes) - self._sizes
        return np.add.reduceat(rows[:, self._by_case], starts, axis=1) / self._sizes

    def terms(self, covariates: list[Covariate]) -> np.ndarray:
        return self.means(model_columns(covariates, len(self.of_sample), self.n_subjects))

    def varies_within_subjects(self, covariate: Covariate) -> bool:
        terms = centred_within(self.terms([covariate]), self.subject)
        return bool(np.abs(terms).max(initial=0) > 1e-9)

    def link(self, covariate: Covariate) -> Link:
        basis, labels = centred_basis(self.terms([covariate])), centred_basis(self.labels)
        if not len(basis) or not len(labels):
            return Link(covariate, 0.0, 1.0, False)
        # Pillai's trace, with its usual beta approximation.
        smaller, larger = sorted([len(basis), len(labels)])
        share = min(float(((labels @ basis.T) ** 2).sum()) / smaller, 1.0)
        spare = max(self.count - 1 - larger, 1)
        p_value = float(betainc(smaller * spare / 2, smaller * larger / 2, 1 - share))
        codes = level_codes(covariate)
        if codes is None:
            order = np.argsort(covariate.values[self.first_sample], kind="stable")
            strata, lost = order.argsort() // _NEIGHBOURS, 1 / _NEIGHBOURS
        else:
            strata, lost = codes[self.first_sample], 0
        left = (centred_within(labels, strata) ** 2).sum() / len(labels) / (1 - lost)
        return Link(covariate, share**0.5, p_value, too_little_left(left, self.count))


def too_little_left(share: float, count: int) -> bool:
    return bool(share < _LEAST_SHARE_LEFT and share * count < _FEWEST_LEFT)


def centred_within(rows: np.ndarray, strata: np.ndarray) -> np.ndarray:
    sizes = np.maximum(np.bincount(strata), 1)
    means = np.array([np.bincount(strata, row) / sizes for row in rows])
    return rows - means.reshape(len(rows), len(sizes))[:, strata]


class Shuffler:
    """Cases trade labels within strata of the covariates (Chaibub Neto et al. 2019).

    A subject with several labels is a stratum of its own. Measured covariates, and levels too many
    to cross, give strata of about `size` cases with a like propensity for the label.
    """

    def __init__(self, dataset: Dataset, size: int) -> None:
        self.cases = cases = Cases(dataset)
        self.covariates = usable(dataset.design.adjusted_for, cases.n_subjects)
        self.links = sorted(map(cases.link, self.covariates), key=lambda link: link.p_value)
        related = [link.covariate for link in self.links if link.p_value <= _RELATED]
        #: False where labels move within subjects, past a related covariate that moves with them.
        self.keeps_covariates = not any(map(cases.varies_within_subjects, related))
        strata = np.where(cases.paired, -1 - cases.subject, self._strata(related, size))
        self.strata = np.unique(strata, return_inverse=True)[1]
        #: The cases stratum by stratum, and where each stratum starts and ends among them.
        self.order = np.argsort(self.strata, kind="stable")
        self.bounds = np.append(0, np.cumsum(np.bincount(self.strata)))

    def _strata(self, related: list[Covariate], size: int) -> np.ndarray:
        cases = self.cases
        strata, crossed = np.zeros(cases.count, np.int64), 0
        for covariate in related:
            codes = level_codes(covariate)
            if codes is not None:
                keys = strata * (codes.max() + 1) + codes[cases.first_sample]
                finer = np.unique(keys, return_inverse=True)[1]
                if not crossed or cases.count >= _CROSSED_SIZE * (finer.max() + 1):
                    strata, crossed = finer, crossed + 1
        if crossed == len(related):
            return strata
        labels = centred_within(cases.labels, strata)
        fitted = labels - residuals(labels, self.basis_within(strata, related))
        propensity = fitted[(fitted**2).sum(axis=1).round(9).argmax()].round(9)
        sizes = np.bincount(strata)
        place = np.lexsort((propensity, strata)).argsort() - (np.cumsum(sizes) - sizes)[strata]
        parts = np.maximum(sizes // size, 1)[strata]
        return strata * cases.count + place * parts // sizes[strata]

    def basis_within(self, strata: np.ndarray, covariates: list[Covariate]) -> np.ndarray:
        """What the covariates still tell apart within strata."""
        terms = self.cases.terms(covariates)
        return orthonormal(centred_within(terms, strata), np.linalg.norm(terms, axis=1))

    def places(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """`count` shuffles of the places in `order`, each within its stratum."""
        places = np.tile(np.arange(self.cases.count), (count, 1))
        for start, end in zip(self.bounds[:-1], self.bounds[1:], strict=True):
            rng.permuted(places[:, start:end], axis=1, out=places[:, start:end])
        return places

    def donors(self, rng: np.random.Generator) -> np.ndarray:
        """One shuffle: for each sample, the sample whose label it takes."""
        donor = np.empty(self.cases.count, np.int64)
        donor[self.order] = self.order[self.places(rng, 1)[0]]
        return self.cases.first_sample[donor][self.cases.of_sample]
