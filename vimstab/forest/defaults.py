"""Turn what a user asks of a forest into parameters that suit the dataset, or refuse."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.forest.params import ForestParams, Output

# Wang 2016's names for multiples of the default, here in halves.
_MTRY_HALVES = {"one": 0, "dwdef": 1, "def": 2, "updef": 3}


def resolve_params(
    dataset: Dataset,
    mtry: int | str = "def",
    nodesize: int | None = None,
    replace: bool = True,
    balance: bool = False,
    outputs: Iterable[Output] = ForestParams.outputs,
) -> ForestParams:
    if nodesize is None:
        nodesize = dataset.outcome.default_nodesize
    if not isinstance(nodesize, Integral) or not 1 <= nodesize < dataset.n_samples:
        raise InputError(
            f"nodesize is {nodesize!r}, but must be a whole number from 1 to "
            f"{dataset.n_samples - 1} for a tree to split {dataset.n_samples} samples."
        )
    if balance:
        _check_balance(dataset)
    mtry = _resolve_mtry(dataset, mtry)
    return ForestParams(mtry, int(nodesize), bool(replace), bool(balance), frozenset(outputs))


def _resolve_mtry(dataset: Dataset, mtry: int | str) -> int:
    p = dataset.n_features
    if isinstance(mtry, str) and mtry in _MTRY_HALVES:
        default = dataset.outcome.default_mtry(p)
        return min(max(default * _MTRY_HALVES[mtry] // 2, 1), p)
    if not isinstance(mtry, Integral) or not 1 <= mtry <= p:
        raise InputError(
            f"mtry is {mtry!r}, but the dataset has {p} features: give a whole number from 1 to "
            f"{p}, or one of {', '.join(_MTRY_HALVES)}."
        )
    return int(mtry)


def _check_balance(dataset: Dataset) -> None:
    if not dataset.classes:
        raise InputError("balance evens out classes, and regression has none: leave it out.")
    if dataset.design.subjects is not None:
        label_of_group = np.empty(dataset.design.subjects.max() + 1, dataset.y.dtype)
        label_of_group[dataset.design.subjects] = dataset.y
        if (label_of_group[dataset.design.subjects] != dataset.y).any():
            raise InputError(
                "balance draws whole groups from each class, but some groups have samples of "
                "several classes: leave balance out."
            )
