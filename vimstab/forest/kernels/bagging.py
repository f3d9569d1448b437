"""Which rows a tree learns from, and which test it."""

from typing import NamedTuple

import numpy as np

from vimstab.forest.kernels.random import below_at
from vimstab.forest.kernels.simd.pointers import Pointer
from vimstab.forest.kernels.workspace import GINI, VARIANCE, Data, make_item
from vimstab.forest.params import ForestParams
from vimstab.forest.training import Training
from vimstab.jit import inlined


class Sampler(NamedTuple):
    """Units, which are rows or whole groups, numbered stratum by stratum."""

    #: The training rows in order of class or of time, which every node then keeps.
    rows: Pointer
    #: For each of those, its unit.
    units: Pointer
    #: How many rows there are.
    n_rows: int
    #: Per stratum, one past its last unit. Classes are strata if bags are balanced.
    stratum_ends: Pointer
    #: How many strata there are.
    n_strata: int
    #: How many units each stratum gives a bag.
    draws_per_stratum: int
    #: Whether a unit can be drawn again.
    replace: bool
    #: Per unit, its draws in the current bag.
    times_drawn: Pointer


def new_sampler(training: Training, params: ForestParams) -> Sampler:
    rows, groups, response = training.rows, training.groups, training.response
    labels = response.codes[rows] * (response.criterion != VARIANCE)
    in_order = np.argsort(labels, kind="stable")
    rows, labels = rows[in_order], labels[in_order]
    units = first_rows = np.arange(len(rows))
    if groups is not None:
        _, first_rows, units = np.unique(groups[rows], return_index=True, return_inverse=True)
        units = first_rows.argsort().argsort()[units]
    sizes = np.bincount(labels[first_rows]) if params.balance else np.array([len(first_rows)])
    sizes = sizes[sizes > 0]
    draws = int(sizes.min())
    return Sampler(
        rows=rows.astype(np.int32),
        units=units.astype(np.int32),
        n_rows=len(rows),
        stratum_ends=np.cumsum(sizes, dtype=np.int64),
        n_strata=len(sizes),
        draws_per_stratum=params.draws(draws),
        replace=params.replace,
        times_drawn=np.empty(len(first_rows), np.int32),
    )


@inlined
def draw_bag(data: Data, sampler: Sampler, key: int, items: Pointer, out_of_bag: Pointer) -> int:
    """Fill `items` with the rows drawn and `out_of_bag` with the rest; count the former."""
    start = 0
    for stratum in range(sampler.n_strata):
        end = sampler.stratum_ends[stratum]
        if sampler.replace:
            for unit in range(start, end):
                sampler.times_drawn[unit] = 0
            for draw in range(start, start + sampler.draws_per_stratum):
                sampler.times_drawn[start + below_at(key, draw, end - start)] += 1
        else:
            wanted = sampler.draws_per_stratum
            for unit in range(start, end):
                taken = below_at(key, unit, end - unit) < wanted
                sampler.times_drawn[unit] = taken
                wanted -= taken
        start = end
    in_bag = 0
    for at in range(sampler.n_rows):
        row, weight = sampler.rows[at], sampler.times_drawn[sampler.units[at]]
        items[in_bag] = make_item(row, weight, data.response[row] if data.criterion == GINI else 0)
        out_of_bag[at - in_bag] = row
        in_bag += weight > 0
    return in_bag
