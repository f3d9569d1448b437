"""Which rankings are compared with which, and what the jackknife leaves out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

Unit = Literal["run", "setting"]


class Pairing(NamedTuple):
    """Comparisons of rows `left` with rows `right`, averaged in equal stretches into points."""

    left: np.ndarray
    right: np.ndarray
    #: 2 × points: what users call each point's two sides.
    labels: np.ndarray
    #: 2 × comparisons: the independent units, from 0, that each rests on. One unit may stand twice.
    units: np.ndarray


def all_pairs(count: int, first_row: int = 0) -> Pairing:
    """Every pair among `count` independent rankings in consecutive rows."""
    sides = np.array(np.triu_indices(count, 1))
    return Pairing(sides[0] + first_row, sides[1] + first_row, sides + 1, sides)


def against_first(count: int) -> Pairing:
    """Row 0, which is fixed, against each of the `count` independent rankings after it."""
    others = np.arange(count)
    first = np.zeros_like(others)
    return Pairing(first, others + 1, np.array([first, others + 1]), np.array([others, others]))


def within_settings(n_settings: int, runs: int, leave_out: Unit = "run") -> Pairing:
    """A point per pair of runs, averaged over settings. Each setting's runs stand together."""
    pairs = np.array(np.triu_indices(runs, 1))
    run = pairs.repeat(n_settings, axis=1)
    setting = np.tile(np.arange(n_settings), (2, pairs.shape[1]))
    left, right = setting * runs + run
    return Pairing(left, right, pairs + 1, run if leave_out == "run" else setting)


def between_settings(labels: Sequence[int], runs: int, leave_out: Unit = "run") -> Pairing:
    """A point per pair of settings: each run of one against the next run of the other.

    Never the same run, since a forest agrees too well with its own first trees.
    """
    pairs = np.array(np.triu_indices(len(labels), 1))
    setting = pairs.repeat(runs, axis=1)
    run = np.tile([np.arange(runs), (np.arange(runs) + 1) % runs], pairs.shape[1])
    left, right = setting * runs + run
    return Pairing(left, right, np.array(labels)[pairs], run if leave_out == "run" else setting)
