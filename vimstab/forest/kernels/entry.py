"""The kernel that Python calls: grow a run of trees, score each, and forget it."""

from vimstab.forest.kernels.bagging import Sampler, draw_bag
from vimstab.forest.kernels.conditional import Conditioning, draw_conditional_donors
from vimstab.forest.kernels.permutation import (
    add_loss_rises,
    draw_donors,
    finish_detours,
    walk_batch,
)
from vimstab.forest.kernels.random import word_at
from vimstab.forest.kernels.simd.pointers import pointers
from vimstab.forest.kernels.tally import NOT_WANTED, Tally, tally_gains, tally_losses, tally_votes
from vimstab.forest.kernels.tree import grow_tree
from vimstab.forest.kernels.workspace import BATCH, Data, Search, Tree, Walks
from vimstab.jit import inlined, kernel

#: How often a classification tree is drawn before a root that cannot split is accepted.
ROOT_ATTEMPTS = 32

Workspace = tuple[Data, Sampler, Search, Tree, Walks, Conditioning, Tally]


@kernel
def grow_trees(workspace: Workspace, keys: tuple[int, ...], start: int, stop: int) -> None:
    data, sampler, search = pointers(workspace[0]), pointers(workspace[1]), pointers(workspace[2])
    tree, walks = pointers(workspace[3]), pointers(workspace[4])
    conditioning, tally = pointers(workspace[5]), pointers(workspace[6])
    bagging, candidates, permutation = keys
    for number in range(start, stop):
        search.stream[0] = word_at(candidates, number)
        bag_size = n_splits = n_slots = 0
        for attempt in range(ROOT_ATTEMPTS if data.n_classes else 1):
            bag_key = word_at(word_at(bagging, number), attempt)
            bag_size = draw_bag(data, sampler, bag_key, tree.items, walks.rows)
            n_splits, n_slots = grow_tree(data, search, tree, bag_size)
            if n_splits:
                break
        tally_gains(data, tree, tally, n_slots)
        n_rows = sampler.n_rows - bag_size
        for conditional in range(2 if n_rows else 0):
            column = tally.conditional if conditional else tally.mda
            if column == NOT_WANTED:
                continue
            key = word_at(word_at(permutation, number), conditional)
            if conditional:
                draw_conditional_donors(
                    data, tree, walks, conditioning, (n_splits, n_slots, n_rows), key
                )
            else:
                draw_donors(walks, n_rows, n_slots, key)
            _score_out_of_bag(data, tree, walks, tally, column, n_slots, n_rows)


@inlined
def _score_out_of_bag(
    data: Data, tree: Tree, walks: Walks, tally: Tally, column: int, n_slots: int, n_rows: int
) -> None:
    plain = column == tally.mda
    classes = data.n_classes if plain and tally.by_class != NOT_WANTED and data.n_classes else 1
    for cell in range(n_slots * classes):
        walks.loss_rises[cell] = 0.0
    if classes > 1:
        for label in range(classes):
            walks.class_sizes[label] = 0
        for at in range(n_rows):
            walks.class_sizes[data.response[walks.rows[at]]] += 1
    for first in range(0, n_rows, BATCH):
        count = min(BATCH, n_rows - first)
        n_detours = walk_batch(data, tree, walks, first, count)
        finish_detours(data, tree, walks, n_detours)
        add_loss_rises(data, tree, walks, first, count, n_detours, classes)
        if plain and tally.vote_width:
            tally_votes(data, tree, walks, tally, first, count)
    tally_losses(tree, walks, tally, column, n_slots, n_rows, classes)
