"""The measure and the forest that suit a dataset. They follow from its shape, never from a seed."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field

from vimstab.datasets.dataset import Dataset
from vimstab.forest import MEASURES, Measure
from vimstab.studies.spec import ForestSpec, Ntree

#: Among fewer features, MDG is near its share of a fixed total whatever the labels.
_FEWEST_FOR_MDG = 100
#: MDG favours features with more values, so nearly all must have within this factor of the most.
_LIKE_VALUES = 3
#: From this ratio of the largest class to the smallest, accuracy hardly sees the small one.
_UNEQUAL = 4
#: With so many samples, and more features than that, deep nodes hold little but noise.
_TALL = 500
_FEW_CANDIDATES = 33


class SuitedForest(ForestSpec):
    """A forest whose size and shape suit the data, unless they are given."""

    ntree: Ntree | None = Field(  # type: ignore[assignment]
        None, description="Trees in each forest that ranks features; by default, to suit the data."
    )

    def shaped_for(self, dataset: Dataset) -> Self:
        mtry = self.mtry if "mtry" in self.model_fields_set else default_mtry(dataset)
        nodesize = self.nodesize or default_nodesize(dataset)
        return self.model_copy(update={"mtry": mtry, "nodesize": nodesize})


def default_measure(dataset: Dataset, among: Sequence[Measure] = tuple(MEASURES)) -> Measure:
    """MDG is the steadiest, and is chosen wherever its biases cannot act."""
    by_accuracy: list[Measure] = [accuracy_measure(dataset), "mda", "mda_balanced"]
    fair = is_tall_and_wide(dataset) or _features_are_alike(dataset)
    wanted: list[Measure] = ["mdg", *by_accuracy] if fair else [*by_accuracy, "air", "mdg"]
    return next(measure for measure in (*wanted, *among) if measure in among)


def accuracy_measure(dataset: Dataset) -> Measure:
    return "mda_balanced" if has_unequal_classes(dataset) else "mda"


def default_mtry(dataset: Dataset) -> int:
    """Regression's third of the features is dear on wide data, and finds only the strongest."""
    p = dataset.n_features
    return min(dataset.outcome.default_mtry(p), max(math.isqrt(p - 1) + 1, _FEW_CANDIDATES))


def default_nodesize(dataset: Dataset) -> int:
    if is_tall_and_wide(dataset):
        return dataset.n_samples // 4
    if dataset.outcome.task == "survival":
        # Cutting off one early death scores far above any real effect, so children must be large.
        return max(min(dataset.n_samples // 3, max(dataset.n_samples // 10, 60)), 1)
    return dataset.outcome.default_nodesize


def is_tall_and_wide(dataset: Dataset) -> bool:
    return dataset.n_samples >= _TALL and dataset.n_features >= 2 * dataset.n_samples


def has_unequal_classes(dataset: Dataset) -> bool:
    sizes = dataset.class_counts.values()
    return max(sizes, default=0) >= _UNEQUAL * min(sizes, default=1)


def _features_are_alike(dataset: Dataset) -> bool:
    spans = dataset.columns.n_values
    spans = spans[spans > 1]
    if len(spans) < _FEWEST_FOR_MDG or any(len(own) > 3 for own in dataset.levels.values()):
        return False
    low, high = np.quantile(spans, [0.25, 1])
    # Few values, as in genotypes, differ in how common each is (Nicodemus 2011).
    return bool(low * _LIKE_VALUES >= high and low > min(10, dataset.n_samples / 2))
