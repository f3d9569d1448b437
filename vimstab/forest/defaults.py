"""Turn what a user asks of a forest into parameters that suit the dataset, or refuse."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.forest.measures import MEASURES, measures_for
from vimstab.forest.params import ForestParams, Output
from vimstab.wording import counted

# Wang 2016's names for multiples of the default, here in halves.
_MTRY_HALVES = {"one": 0, "dwdef": 1, "def": 2, "updef": 3}


def resolve_params(
    dataset: Dataset,
    mtry: int | str = "def",
    nodesize: int | None = None,
    replace: bool = True,
    balance: bool = False,
    outputs: Iterable[Output] = ForestParams.outputs,
    *,
    n_features: int | None = None,
) -> ForestParams:
    """`n_features` is for a forest that is prepared on only so many of the features."""
    if nodesize is None:
        nodesize = dataset.outcome.default_nodesize
    if not isinstance(nodesize, Integral) or not 1 <= nodesize < dataset.n_samples:
        raise InputError(
            f"nodesize is {nodesize!r}, but must be a whole number from 1 to "
            f"{dataset.n_samples - 1} for a tree to split {dataset.n_samples} samples."
        )
    if balance:
        _check_balance(dataset)
    mtry = _resolve_mtry(dataset, mtry, n_features or dataset.n_features)
    params = ForestParams(mtry, int(nodesize), bool(replace), bool(balance), frozenset(outputs))
    _check_out_of_bag(dataset, params)
    usable = measures_for(dataset.outcome)
    for name in MEASURES:
        if name in params.outputs and name not in usable:
            raise InputError(
                f"{name} gives every class equal weight, and {dataset.outcome.task} has no "
                "classes: use mda."
            )
    return params


def _resolve_mtry(dataset: Dataset, mtry: int | str, p: int) -> int:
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
        raise InputError(
            f"balance evens out classes, and {dataset.outcome.task} has none: leave it out."
        )
    if dataset.design.subjects is not None:
        label_of_group = np.empty(dataset.design.subjects.max() + 1, dataset.y.dtype)
        label_of_group[dataset.design.subjects] = dataset.y
        if (label_of_group[dataset.design.subjects] != dataset.y).any():
            raise InputError(
                "balance draws whole groups from each class, but some groups have samples of "
                "several classes: leave balance out."
            )


def _check_out_of_bag(dataset: Dataset, params: ForestParams) -> None:
    """A class that is in every bag is never tested, so accuracy and MDA would ignore it."""
    subjects = dataset.design.subjects
    noun = "sample" if subjects is None else "subject"
    first_rows = (
        np.arange(dataset.n_samples)
        if subjects is None
        else np.unique(subjects, return_index=True)[1]
    )
    sizes = np.bincount(dataset.y[first_rows]) if params.balance else np.array([len(first_rows)])
    fewest = int(sizes.min())
    if fewest > 1 and (params.replace or params.draws(fewest) < fewest):
        return
    which = f"{dataset.classes[sizes.argmin()]} " if params.balance else ""
    taken = "both" if fewest > 1 else "it"
    mends = ["leave balance out"] * params.balance + ["set replace to true"] * (fewest > 1)
    raise InputError(
        f"No {which}sample could ever be out of bag, where trees are tested: the data has "
        f"{counted(fewest, which + noun)}, and every bag would take {taken}. "
        f"{', or '.join([f'Add more {which}{noun}s', *mends])}."
    )
