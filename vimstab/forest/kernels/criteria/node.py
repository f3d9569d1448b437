"""A node, as every criterion describes it."""

from typing import NamedTuple

from vimstab.forest.kernels.simd.pointers import Pointer


class Node(NamedTuple):
    #: As `Data.criterion`.
    criterion: int
    #: Its rows; see `workspace.make_item`.
    items: Pointer
    #: Its number of distinct rows.
    size: int
    #: Its number of draws.
    weight: int
    #: How many classes it holds; 0 where the outcome has none.
    n_classes: int
    #: How many words the sums of one side of a cut take.
    n_planes: int
    #: The sum of squared class totals, or of responses, or of expected events.
    total: int
    #: Its draws that had the event; 0 but in survival.
    n_events: int
    #: The fewest draws that a child may have; 1 but in survival.
    least_child: int
    #: No split can score higher; 0 if there is nothing to gain.
    ceiling: float
    #: The draws of its first class; 0 where the outcome has none.
    first_class: int
