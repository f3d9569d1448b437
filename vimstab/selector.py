"""Feature selection for scikit-learn that keeps only what a change of samples would keep too."""

import math
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from vimstab.agreement.shortlists import top_frequency
from vimstab.agreement.significance.combining import LEVEL
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.outcome import Task
from vimstab.errors import InputError
from vimstab.forest import Measure
from vimstab.studies.kinds import parse_spec
from vimstab.studies.result import Summary
from vimstab.studies.runner import run
from vimstab.studies.summaries.feature_table import STEADY, score_matrix


class StableImportanceSelector(SelectorMixin, BaseEstimator):
    """Keeps the features that beat chance, and stay in a forest's top k as samples are left out.

    Parameters
    ----------
    k : the length of the top list.
    threshold : the share of subsamples in which a feature must be in the top k.
    fdr : the q-value that a feature may have at most; 1 tests nothing.
    measure : mda, mda_balanced, mda_scaled, mdg, mda_per_use, mda_conditional or air.
    subsamples, fraction : how many stratified subsamples, and the share of the samples in each.
    ntree : trees for each subsample; by default 40 √features, and at least 200.
    mtry, nodesize, replace, balance : as in a study's `forest`.
    task : "classification" or "regression"; by default told from y. For survival, y is a
        structured array of event and time, as in scikit-survival.
    categorical : names or positions of numeric columns that are categories.
    random_state, n_jobs : as elsewhere in scikit-learn. `n_jobs` changes no result.

    Attributes
    ----------
    frequencies_ : the share of subsamples with each feature in the top k.
    q_values_ : each feature's q-value, as a `label_permutation` study finds it.
    feature_importances_ : each feature's mean score over the subsamples.
    seed_ : the seed with which a `subsample` study gives the same numbers.
    """

    frequencies_: np.ndarray
    q_values_: np.ndarray
    seed_: int

    def __init__(
        self,
        k: int = 10,
        *,
        threshold: float = STEADY,
        fdr: float = LEVEL,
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
        self.fdr = fdr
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
        for name, share in (("threshold", self.threshold), ("fdr", self.fdr)):
            if not isinstance(share, Real) or not 0 < share <= 1:
                raise InputError(f"{name} is {share!r}, but must be above 0 and at most 1.")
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
        ntree = max(200, 40 * math.isqrt(dataset.n_features)) if self.ntree is None else self.ntree
        repeats = self._run(
            dataset, "subsample", ntree, subsamples=self.subsamples, fraction=self.fraction
        )
        order = np.argsort(dataset.source_positions)
        scores = score_matrix(repeats.scores[1:], self.measure)[:, order]
        self.frequencies_ = top_frequency(scores, self.k)
        self.feature_importances_ = scores.mean(axis=0)
        # The rank tests do most of the work, so the forests can be few and small.
        tested = self._run(dataset, "label_permutation", -(-ntree // 2), runs=4, shuffles=20)
        q_values = dict(tested.features["feature", "q_value"].rows())
        self.q_values_ = np.array([q_values[name] for name in dataset.features])[order]
        return self

    def _run(self, dataset: Dataset, kind: str, ntree: int, **fields: Any) -> Summary:
        forest = {name: getattr(self, name) for name in ("mtry", "nodesize", "replace", "balance")}
        common = {"kind": kind, "seed": self.seed_, "measures": [self.measure]}
        spec = parse_spec({**common, **fields, "forest": {"ntree": ntree, **forest}})
        # X's columns are the caller's choice, so none is left out for repeating the label.
        data = spec.study_data(
            replace(dataset, design=replace(dataset.design, kept=dataset.features))
        )
        return run(data, spec.resolve(data), effective_n_jobs(self.n_jobs))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return (self.frequencies_ >= self.threshold) & (self.q_values_ <= self.fdr)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
