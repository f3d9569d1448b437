"""Feature selection for scikit-learn that keeps only what a change of samples would keep too."""

import math
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from vimstab.agreement.ranks import top_membership
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.outcome import Task
from vimstab.errors import InputError
from vimstab.forest import Measure
from vimstab.studies.kinds import parse_spec
from vimstab.studies.runner import run
from vimstab.studies.summaries.feature_table import score_matrix


class StableImportanceSelector(SelectorMixin, BaseEstimator):
    """Keeps the features that stay in a random forest's top k when samples are left out.

    Parameters
    ----------
    k : the length of the top list. Every feature is kept if there are no more than k.
    threshold : the share of subsamples in which a feature must be in the top k.
    measure : mda, mda_scaled, mdg, mda_per_use, mda_conditional or air.
    subsamples, fraction : how many stratified subsamples, and the share of the samples in each.
    ntree : trees for each subsample; by default 40 √features, and at least 200.
    mtry, nodesize, replace, balance : as in a study's `forest`.
    task : "classification" or "regression"; by default told from y.
    categorical : names or positions of numeric columns that are categories.
    random_state, n_jobs : as elsewhere in scikit-learn. `n_jobs` changes no result.

    Attributes
    ----------
    frequencies_ : the share of subsamples with each feature in the top k.
    feature_importances_ : each feature's mean score over the subsamples.
    seed_ : the seed with which a `subsample` study gives the same numbers.
    """

    frequencies_: np.ndarray

    def __init__(
        self,
        k: int = 10,
        *,
        threshold: float = 0.8,
        measure: Measure = "mda",
        subsamples: int = 25,
        fraction: float = 0.9,
        ntree: int | None = None,
        mtry: int | str = "def",
        nodesize: int | None = None,
        replace: bool = True,
        balance: bool = False,
        task: Task | None = None,
        categorical: Any = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.threshold = threshold
        self.measure = measure
        self.subsamples = subsamples
        self.fraction = fraction
        self.ntree = ntree
        self.mtry = mtry
        self.nodesize = nodesize
        self.replace = replace
        self.balance = balance
        self.task = task
        self.categorical = categorical
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Text columns are categorical and NaN is missing. `groups` names each sample's subject."""
        if not isinstance(self.k, Integral) or self.k < 1:
            raise InputError(f"k is {self.k!r}, but must be a whole number from 1 up.")
        if not isinstance(self.threshold, Real) or not 0 < self.threshold <= 1:
            raise InputError(f"threshold is {self.threshold!r}, but must be above 0 and at most 1.")
        # A frame goes on as it is: an array of it would lose the types of its columns.
        is_frame = hasattr(X, "columns")
        X, y = validate_data(
            self,
            X,
            y,
            skip_check_array=is_frame,
            accept_sparse=True,
            dtype=None,
            ensure_all_finite=False,
            ensure_min_samples=2,
        )
        dataset = dataset_from_arrays(
            X, y, task=self.task, groups=groups, categorical=self.categorical
        )
        self.seed_ = (
            int(self.random_state)
            if isinstance(self.random_state, Integral)
            else int(check_random_state(self.random_state).randint(2**31 - 1))
        )
        forest = {name: getattr(self, name) for name in ("mtry", "nodesize", "replace", "balance")}
        wide_enough = max(200, 40 * math.isqrt(dataset.n_features))
        spec = parse_spec(
            {
                "kind": "subsample",
                "seed": self.seed_,
                "measures": [self.measure],
                "subsamples": self.subsamples,
                "fraction": self.fraction,
                "forest": {"ntree": wide_enough if self.ntree is None else self.ntree, **forest},
            }
        )
        summary = run(dataset, spec.resolve(dataset), effective_n_jobs(self.n_jobs))
        scores = score_matrix(summary.scores[1:], self.measure)
        scores = scores[:, np.argsort(dataset.source_positions)]
        self.frequencies_ = top_membership(scores, self.k).mean(axis=0)
        self.feature_importances_ = scores.mean(axis=0)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.frequencies_ >= self.threshold

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
