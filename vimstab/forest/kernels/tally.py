"""Add one tree's gains, losses and votes to the forest's whole-number totals."""

from typing import NamedTuple

from vimstab.forest.kernels.simd.instructions import signed
from vimstab.forest.kernels.simd.pointers import Pointer, advanced, prefetch
from vimstab.forest.kernels.workspace import GINI, Data, Tree, Walks
from vimstab.forest.sums import COARSE, FINE
from vimstab.jit import inlined

NOT_WANTED = -1


class Tally(NamedTuple):
    """The totals that a run of trees adds to; see `sums.py`."""

    #: Per feature, its row of `totals`; -1 until a tree uses it.
    total_rows: Pointer
    #: One word: how many rows of `totals` are taken.
    n_used: Pointer
    #: A row for each feature used.
    totals: Pointer
    #: The columns of `totals`.
    width: int
    #: Features from this number up are shadows, whose gain counts against their original.
    n_real: int
    #: The column that counts the trees using a feature. This and the next five may be NOT_WANTED.
    uses: int
    #: The first column of MDG, or of AIR.
    gain: int
    #: The first column of MDA.
    mda: int
    #: The first column of conditional MDA.
    conditional: int
    #: The column of the first class's MDA.
    by_class: int
    #: The first column of balanced MDA.
    balanced: int
    #: The columns that a sum takes, and that a sum of squares takes after it.
    limbs: tuple[int, int]
    #: The power of two that brings gains into their unit.
    gain_scale: float
    #: The same for losses.
    loss_scale: float
    #: The same for leaves' values.
    value_scale: float
    #: A row for each row of the data, as in `Sums.votes`.
    votes: Pointer
    #: The columns of `votes`.
    vote_width: int
    #: Whether rows get votes from the trees that left them out of the bag.
    votes_out_of_bag: bool
    #: Rows that get a vote from every tree.
    held_out: Pointer
    #: How many there are.
    n_held_out: int


@inlined
def fetch_totals(tree: Tree, tally: Tally, n_slots: int) -> None:
    """In wide data a feature's totals are seldom in the cache, so ask for all of them at once."""
    for slot in range(n_slots):
        row = tally.total_rows[min(tree.slot_features[slot], tally.n_real - 1)]
        prefetch(tally.totals, 8 * row * tally.width)
        prefetch(tally.totals, 8 * (row + 1) * tally.width - 1)


@inlined
def _totals_of(tally: Tally, feature: int) -> Pointer:
    if tally.total_rows[feature] < 0:
        tally.total_rows[feature] = tally.n_used[0]
        for column in range(tally.width):
            tally.totals[tally.n_used[0] * tally.width + column] = 0
        tally.n_used[0] += 1
    return advanced(tally.totals, tally.total_rows[feature] * tally.width)


@inlined
def _add_real(columns: Pointer, value: float, limbs: int) -> None:
    rest = value * COARSE
    for limb in range(limbs):
        whole = signed(rest)
        columns[limb] += whole
        rest = (rest - whole) * FINE


@inlined
def _add_moments(tally: Tally, columns: Pointer, value: float) -> None:
    _add_real(columns, value, tally.limbs[0])
    _add_real(advanced(columns, tally.limbs[0]), value * value, tally.limbs[1])


@inlined
def tally_gains(data: Data, tree: Tree, tally: Tally, n_slots: int) -> None:
    if data.n_features > tally.n_real:
        n_slots = _net_of_shadows(tree, tally, n_slots)
    for slot in range(n_slots):
        totals = _totals_of(tally, tree.slot_features[slot])
        _add_moments(tally, advanced(totals, tally.gain), tree.slot_gains[slot] * tally.gain_scale)
        if tally.uses != NOT_WANTED:
            totals[tally.uses] += 1


@inlined
def _net_of_shadows(tree: Tree, tally: Tally, n_slots: int) -> int:
    """Merge each shadow's slot into its original's; return how many slots are left."""
    kept = 0
    for slot in range(n_slots):
        feature, gain = signed(tree.slot_features[slot]), tree.slot_gains[slot]
        if feature >= tally.n_real:
            feature, gain = feature - tally.n_real, -gain
        if tree.slot_of[feature] < 0:
            tree.slot_of[feature], tree.slot_features[kept] = kept, feature
            tree.slot_gains[kept] = 0.0
            kept += 1
        tree.slot_gains[tree.slot_of[feature]] += gain
    for slot in range(kept):
        tree.slot_of[tree.slot_features[slot]] = -1
    return kept


@inlined
def tally_losses(
    tree: Tree, walks: Walks, tally: Tally, column: int, n_slots: int, n_rows: int, classes: int
) -> None:
    """`classes` is how many columns each slot has in `loss_rises`."""
    for slot in range(n_slots):
        totals = advanced(tally.totals, tally.total_rows[tree.slot_features[slot]] * tally.width)
        rise = shares = 0.0
        for label in range(classes):
            class_rise = walks.loss_rises[slot * classes + label]
            rise += class_rise
            if classes > 1:
                share = class_rise / max(walks.class_sizes[label], 1)
                shares += share
                if tally.by_class != NOT_WANTED:
                    totals[tally.by_class + label] += signed(share * FINE)
        _add_moments(tally, advanced(totals, column), rise / n_rows * tally.loss_scale)
        if classes > 1 and tally.balanced != NOT_WANTED:
            _add_moments(tally, advanced(totals, tally.balanced), shares / classes)


@inlined
def tally_votes(
    data: Data, tree: Tree, walks: Walks, tally: Tally, rows: Pointer, count: int
) -> None:
    for member in range(count):
        votes = advanced(tally.votes, rows[member] * tally.vote_width + 1)
        predicted = tree.leaf_values[~walks.positions[member]]
        if data.criterion == GINI:
            votes[signed(predicted)] += 1
        else:
            votes[0] += 1
            _add_real(advanced(votes, 1), predicted * tally.value_scale, 2)
