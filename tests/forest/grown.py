"""One tree read back from the kernel's arrays, in terms of plain values."""

from dataclasses import dataclass, replace

import numpy as np

from vimstab.datasets.dataset import build_dataset
from vimstab.datasets.packing import as_stored, pack
from vimstab.forest import Scores, Streams, grow, prepare, resolve_params
from vimstab.forest.growing import set_up
from vimstab.forest.kernels.entry import grow_trees
from vimstab.forest.kernels.workspace import CUT, FEATURE, LEFT, LEVELS, SLOT


def make_dataset(X, y, categorical=(), groups=None, regression=False, events=None):
    """Levels and classes are renumbered from 0, in order."""
    X, levels = np.array(X, float), {}
    for feature in categorical:
        known = ~np.isnan(X[:, feature])
        values, X[known, feature] = np.unique(X[known, feature], return_inverse=True)
        levels[feature] = tuple(f"level {at:05}" for at in range(len(values)))
    classes = []
    if not regression and events is None:
        labels, y = np.unique(y, return_inverse=True)
        classes = [f"class {at:03}" for at in range(len(labels))]
    names = [f"x{at}" for at in range(X.shape[1])]
    return build_dataset(
        names, [X.T], y, classes, levels=levels, groups=groups, events=events, keep_order=True
    )


def packed(dataset):
    """With its codes at two bits a cell, however small it is."""
    codes = as_stored(pack(dataset.columns.codes[:]), dataset.n_samples)
    return replace(dataset, columns=dataset.columns._replace(codes=codes))


def cells_of(dataset):
    return dataset.columns.decode(np.arange(dataset.n_features)).T


def forest(dataset, ntree, seed=1, **asked):
    params = resolve_params(dataset, **asked)
    return Scores(grow(prepare(dataset), params, Streams.derive(seed), 0, ntree))


@dataclass
class Node:
    rows: np.ndarray
    value: float = np.nan
    feature: int | None = None
    threshold: float | None = None
    right_levels: set | None = None
    children: tuple = ()

    def goes_left(self, row):
        if self.right_levels is not None:
            return row[self.feature] not in self.right_levels
        return row[self.feature] <= self.threshold

    def descendants(self):
        yield self
        for child in self.children:
            yield from child.descendants()


class GrownTree:
    """Takes only each split's feature and its partition of the bag from the kernel.

    Thresholds and regression leaves are worked out here, so walking this tree checks them.
    """

    def __init__(self, dataset, params, seed, rows=None):
        training, streams = prepare(dataset, rows), Streams.derive(seed)
        workspace, keys = set_up(training, params, streams, 1)[2][0]
        grow_trees(workspace, keys, 0, 1)
        self._data, sampler, search, self._tree, self._walks, *_ = workspace
        self._dataset, self._X = dataset, training.columns.decode(np.arange(dataset.n_features)).T
        self.weights = np.zeros(dataset.n_samples, int)
        self.weights[sampler.rows] = sampler.times_drawn[sampler.units]
        self.out_of_bag = sampler.rows[self.weights[sampler.rows] == 0]
        self._slots, self._codes = {}, training.columns.codes
        self.routes = set(np.flatnonzero(search.routes_run).tolist())
        self.root = self._read(self._tree.splits[LEFT], np.flatnonzero(self.weights))
        self.scores = Scores(grow(training, params, streams, 0, 1))

    def _read(self, position, rows):
        tree, node = self._tree, Node(rows)
        if position < 0:
            node.value = tree.leaf_values[~position]
            if self._dataset.outcome.task == "regression":
                node.value = np.average(self._dataset.y[rows], weights=self.weights[rows])
            return node
        record = tree.splits[position:]
        node.feature = int(record[FEATURE])
        self._slots[node.feature] = record[SLOT]
        column = self._X[rows, node.feature]
        if start := record[LEVELS]:
            bits = np.unpackbits(tree.right_levels[start:].view(np.uint8), bitorder="little")
            node.right_levels = set(np.flatnonzero(bits[: -self._data.spans[node.feature]]))
        else:
            left = self._codes[node.feature, rows] <= record[CUT]
            node.threshold = (column[left].max() + column[~left].min()) / 2
        left = np.array([node.goes_left(self._X[row]) for row in rows])
        node.children = tuple(
            self._read(record[LEFT + side], rows[left != side]) for side in (0, 1)
        )
        return node

    @property
    def features(self):
        return list(self._slots)

    def splits(self):
        return [node for node in self.root.descendants() if node.children]

    def donors(self, feature):
        """Those of the last permutation made, which is the conditional one if there was one."""
        start = self._walks.donor_starts[self._slots[feature]]
        return self._walks.donors[start : start + len(self.out_of_bag)]

    def predict(self, row):
        node = self.root
        while node.children:
            node = node.children[not node.goes_left(row)]
        return node.value
