"""The kernel that Python calls: grow a run of trees, score each, and forget it."""

from typing import NamedTuple

from vimstab.forest.kernels.bagging import Sampler, draw_bag
from vimstab.forest.kernels.binning import Conditioning
from vimstab.forest.kernels.concordance import Risks, note_moves, rank_leaves, set_concordance_drops
from vimstab.forest.kernels.conditional import draw_conditional_donors
from vimstab.forest.kernels.permutation import (
    add_loss_rises,
    count_classes,
    draw_donors,
    finish_detours,
    walk_batch,
    walk_to_leaves,
)
from vimstab.forest.kernels.random import word_at
from vimstab.forest.kernels.row_sets import (
    RowSets,
    list_ranks,
    score_row_sets,
    suits_row_sets,
    tally_set_votes,
)
from vimstab.forest.kernels.simd.pointers import advanced, pointers
from vimstab.forest.kernels.tally import (
    NOT_WANTED,
    Tally,
    fetch_totals,
    tally_gains,
    tally_losses,
    tally_votes,
)
from vimstab.forest.kernels.tree import grow_tree, move_cuts_to_midpoints
from vimstab.forest.kernels.workspace import BATCH, GINI, LOG_RANK, Data, Search, Tree, Walks
from vimstab.jit import inlined, short_loop_kernel

#: How often a classification tree is drawn before a root that cannot split is accepted.
ROOT_ATTEMPTS = 32


class Workspace(NamedTuple):
    data: Data
    sampler: Sampler
    search: Search
    tree: Tree
    walks: Walks
    conditioning: Conditioning
    risks: Risks
    sets: RowSets
    tally: Tally


@short_loop_kernel
def grow_trees(workspace: Workspace, keys: tuple[int, ...], start: int, stop: int) -> None:
    data, sampler = pointers(workspace.data), pointers(workspace.sampler)
    search, tree = pointers(workspace.search), pointers(workspace.tree)
    walks, conditioning = pointers(workspace.walks), pointers(workspace.conditioning)
    risks, sets = pointers(workspace.risks), pointers(workspace.sets)
    tally = pointers(workspace.tally)
    sends_rows = (
        tally.mda != NOT_WANTED
        or tally.conditional != NOT_WANTED
        or tally.votes_out_of_bag
        or tally.n_held_out > 0
    )
    bagging, candidates, permutation = keys
    for number in range(start, stop):
        search.stream[0] = word_at(candidates, number)
        bag_size = n_splits = n_slots = 0
        for attempt in range(ROOT_ATTEMPTS if data.criterion == GINI else 1):
            bag_key = word_at(word_at(bagging, number), attempt)
            bag_size = draw_bag(data, sampler, bag_key, tree.items, walks.rows)
            n_splits, n_slots = grow_tree(data, search, tree, bag_size)
            if n_splits:
                break
        fetch_totals(tree, tally, n_slots)
        if sends_rows:
            move_cuts_to_midpoints(data, tree, n_splits)
        tally_gains(data, tree, tally, n_slots)
        n_rows = sampler.n_rows - bag_size
        shape = n_splits, n_slots, n_rows
        for conditional in range(2 if n_rows else 0):
            column = tally.conditional if conditional else tally.mda
            if column == NOT_WANTED:
                continue
            key = word_at(word_at(permutation, number), conditional)
            if conditional:
                draw_conditional_donors(data, tree, walks, conditioning, shape, key)
            else:
                draw_donors(walks, n_rows, n_slots, key)
            _permute(data, tree, walks, risks, sets, tally, column, shape)
        _predict(data, tree, walks, tally, n_rows)


@inlined
def _permute(
    data: Data,
    tree: Tree,
    walks: Walks,
    risks: Risks,
    sets: RowSets,
    tally: Tally,
    column: int,
    shape: tuple[int, int, int],
) -> None:
    """Tally what the tree loses out of bag to each feature's donors, and its votes on the way."""
    _, n_slots, n_rows = shape
    plain, by_sets = column == tally.mda, suits_row_sets(data, sets, shape)
    by_class = plain and (tally.by_class != NOT_WANTED or tally.balanced != NOT_WANTED)
    classes, votes = max(data.n_classes, 1) if by_class else 1, plain and tally.votes_out_of_bag
    for cell in range(n_slots * classes):
        walks.loss_rises[cell] = 0.0
    if classes > 1 or by_sets:
        count_classes(data, walks, n_rows)
    if by_sets:
        list_ranks(data, tree, walks, sets, shape, plain, sets.by_row)
        score_row_sets(data, tree, walks, sets, shape, classes)
        if votes:
            tally_set_votes(data, walks, sets, tally, shape)
    else:
        _walk(data, tree, walks, risks, tally, shape, classes, votes)
    tally_losses(tree, walks, tally, column, n_slots, n_rows, classes)


@inlined
def _walk(
    data: Data,
    tree: Tree,
    walks: Walks,
    risks: Risks,
    tally: Tally,
    shape: tuple[int, int, int],
    classes: int,
    votes: bool,
) -> None:
    """Set `loss_rises` by sending each row, and its detours, down the tree."""
    n_splits, n_slots, n_rows = shape
    survival = data.criterion == LOG_RANK
    step = n_slots + 1
    if survival:
        rank_leaves(tree, risks, n_splits + 1)
        step = risks.move_room // n_rows
    for low in range(0, max(n_slots, 1), step):
        window = low, min(low + step, n_slots)
        for first in range(0, n_rows, BATCH):
            count = min(BATCH, n_rows - first)
            n_detours = walk_batch(data, tree, walks, first, count)
            finish_detours(data, tree, walks, n_detours)
            if survival:
                note_moves(data, walks, risks, (first, count, n_detours), window, n_rows)
            else:
                add_loss_rises(data, tree, walks, first, count, n_detours, classes)
            if votes and low == 0:
                tally_votes(data, tree, walks, tally, advanced(walks.rows, first), count)
        if survival:
            set_concordance_drops(walks, risks, window, n_rows, n_splits + 1)


@inlined
def _predict(data: Data, tree: Tree, walks: Walks, tally: Tally, n_out_of_bag: int) -> None:
    """Tally the votes for held-out rows, and for out-of-bag ones that no permutation has walked."""
    for held_out in range(2):
        rows, n_rows = (
            (tally.held_out, tally.n_held_out) if held_out else (walks.rows, n_out_of_bag)
        )
        if held_out or (tally.votes_out_of_bag and tally.mda == NOT_WANTED):
            for first in range(0, n_rows, BATCH):
                batch, count = advanced(rows, first), min(BATCH, n_rows - first)
                walk_to_leaves(data, tree, walks, batch, count)
                tally_votes(data, tree, walks, tally, batch, count)
