"""Slow, obvious versions of what the kernels compute, on plain values."""

from itertools import combinations

import numpy as np
from scipy.stats import chi2_contingency


def impurity(y, weights, regression):
    """Weighted Gini impurity times the weight, or the residual sum of squares."""
    if regression:
        return float((weights * (y - np.average(y, weights=weights)) ** 2).sum())
    shares = np.bincount(y, weights) / weights.sum()
    return float(weights.sum() * (1 - (shares**2).sum()))


def gain(y, weights, left, regression):
    sides = sum(impurity(y[side], weights[side], regression) for side in (left, ~left))
    return impurity(y, weights, regression) - sides


def every_split(column, categorical):
    values = np.unique(column)
    if not categorical:
        return [column <= value for value in values[:-1]]
    sizes = range(1, len(values))
    return [np.isin(column, subset) for size in sizes for subset in combinations(values[1:], size)]


def best_gain(X, categorical, y, weights, regression):
    """None if no feature can split the rows."""
    splits = [left for f in range(X.shape[1]) for left in every_split(X[:, f], f in categorical)]
    return max((gain(y, weights, left, regression) for left in splits), default=None)


def filled(column, rows, categorical):
    known = column[rows][~np.isnan(column[rows])]
    fill = np.bincount(known.astype(int)).argmax() if categorical else np.median(known)
    return np.where(np.isnan(column), fill, column)


def loss_rises(tree, X, y, feature, donors, regression):
    """For each out-of-bag row, how much its loss rises when it takes its donor's value."""

    def losses(cells):
        errors = np.array([tree.predict(row) for row in cells]) - y[tree.out_of_bag]
        return errors**2 if regression else (errors != 0).astype(float)

    permuted = X[tree.out_of_bag]
    permuted[:, feature] = X[donors, feature]
    return losses(permuted) - losses(X[tree.out_of_bag])


def conditioning_cells(tree, X):
    """For each feature used, a label per out-of-bag row: it is permuted within equal labels."""
    bins = {}
    for feature in tree.features:
        splits = [node for node in tree.splits() if node.feature == feature]
        turns = [[node.goes_left(X[row]) for node in splits] for row in tree.out_of_bag]
        bins[feature] = np.unique(turns, axis=0, return_inverse=True)[1]

    def associated(one, other):
        table = np.zeros((bins[one].max() + 1, bins[other].max() + 1))
        np.add.at(table, (bins[one], bins[other]), 1)
        return one != other and chi2_contingency(table, correction=False).pvalue < 0.05

    return {
        feature: [
            tuple(bins[other][at] for other in bins if other in linked)
            for at in range(len(tree.out_of_bag))
        ]
        for feature in bins
        for linked in [{other for other in bins if associated(feature, other)}]
    }


def hazard(times, events, weights, at):
    """Nelson and Aalen's cumulative hazard at each time of `at`."""
    steps = np.unique(times[events])
    rises = np.array(
        [weights[events & (times == t)].sum() / weights[times >= t].sum() for t in steps]
    )
    return (at[:, None] >= steps) @ rises


def log_rank(events, expected, weights, left, least):
    """None where a side has under `least` draws, or expects no event."""
    sides = [(weights * expected)[side].sum() for side in (left, ~left)]
    if min(weights[left].sum(), weights[~left].sum()) < least or min(sides) == 0:
        return None
    return (weights * (events - expected))[left].sum() ** 2 * (1 / sides[0] + 1 / sides[1])


def concordance(times, events, risks):
    outlived = (times[:, None] < times) | (times[:, None] == times) & ~events
    comparable = events[:, None] & outlived
    credit = (risks[:, None] > risks) + (risks[:, None] == risks) / 2
    return credit[comparable].mean() if comparable.any() else np.nan
