"""Telling a gene or a metabolite from the covariate whose name it has, as AGE or PC1 do."""

import re
from collections.abc import Collection
from functools import cached_property

import numpy as np

from vimstab.datasets.reading.columns.cell_text import MISSING
from vimstab.datasets.reading.columns.design_names import Meaning
from vimstab.datasets.reading.columns.numbers import NumberStyle, parse_numbers
from vimstab.datasets.reading.columns.roles import Roles

_SYMBOL = re.compile(r"[A-Z]+\d*")
#: Covariates keep to the edges of a table, with fewer features than this on one side.
_EDGE = 20
_NEIGHBOURS = 10
_OLDEST, _ADULT = 120, 18


class Namesakes:
    def __init__(self, roles: Roles, style: NumberStyle, named: Collection[int]) -> None:
        """`named` are the variables with a covariate's name."""
        self._roles, self._table, self._style, self._named = roles, roles.table, style, named

    def is_measured(self, variable: int, meaning: Meaning) -> bool:
        table = self._table
        if not _SYMBOL.fullmatch(table.names[variable]) or meaning.topic == "bmi":
            return False
        numbers = self._numbers(variable)
        if not len(numbers) or np.isnan(numbers).any():
            return False
        before = int(np.searchsorted(self._others, variable))
        near = self._others[max(before - _NEIGHBOURS, 0) : before + _NEIGHBOURS].tolist()
        n_alike = sum(_are_whole(self._numbers(at)) == _are_whole(numbers) for at in near)
        if 2 * n_alike <= len(near):
            return False
        is_amid = min(before, len(self._others) - before) >= _EDGE
        # A matrix that comes with a sheet has left its covariates there.
        is_in_matrix = bool(table.from_sheet) and table.transposed
        return is_amid or is_in_matrix or not _could_be(meaning, numbers)

    @cached_property
    def _others(self) -> np.ndarray:
        return np.setdiff1d(np.flatnonzero(self._roles.free()), list(self._named))

    def _numbers(self, variable: int) -> np.ndarray:
        texts = [text for text in self._table.texts(variable) if text not in MISSING]
        return parse_numbers(texts, self._style)


def _are_whole(numbers: np.ndarray) -> bool:
    return not (numbers[~np.isnan(numbers)] % 1).any()


def _could_be(meaning: Meaning, numbers: np.ndarray) -> bool:
    low, high = numbers.min(), numbers.max()
    if meaning.topic == "age":  # a logarithm of expression stays under 18
        return bool(low >= 0 and high <= _OLDEST and (high >= _ADULT or _are_whole(numbers)))
    if meaning.topic == "sex":
        return len(np.unique(numbers)) <= 3
    if meaning.topic == "origin" and meaning.numbers_are == "quantities":  # centred, or shares
        return bool(low < 0 or high <= 1)
    # Batches repeat, and injections count up.
    return bool(2 * len(np.unique(numbers)) <= len(numbers) or high - low < 3 * len(numbers))
