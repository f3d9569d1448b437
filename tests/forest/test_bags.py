import numpy as np
import pytest

from tests.forest.grown import GrownTree, forest, make_dataset
from vimstab import InputError
from vimstab.forest import resolve_params

X = np.random.default_rng(0).normal(size=(100, 3))
Y = np.arange(100) >= 80
GROUPS = np.arange(100) // 4


def bags(dataset, count=30, rows=None, **asked):
    params = resolve_params(dataset, **asked)
    return np.array([GrownTree(dataset, params, seed, rows).weights for seed in range(count)])


def test_a_bag_is_n_draws_with_replacement():
    weights = bags(make_dataset(X, Y), 200)
    assert set(weights.sum(axis=1)) == {100}
    assert (weights > 0).mean() == pytest.approx(1 - 0.99**100, abs=0.01)
    assert np.abs(weights.mean(axis=0) - 1).max() < 4 / np.sqrt(200)


def test_without_replacement_a_bag_is_632_in_a_thousand_rounded_up():
    weights = bags(make_dataset(X, Y), 200, replace=False)
    assert set(weights.sum(axis=1)) == {64}
    assert weights.max() == 1
    assert np.abs(weights.mean(axis=0) - 0.64).max() < 4 * 0.48 / np.sqrt(200)


@pytest.mark.parametrize(("replace", "each"), [(True, 20), (False, 13)])
def test_balance_draws_equally_from_every_class(replace, each):
    weights = bags(make_dataset(X, Y), balance=True, replace=replace)
    assert set(weights[:, Y].sum(axis=1)) == set(weights[:, ~Y].sum(axis=1)) == {each}


@pytest.mark.parametrize(("balance", "drawn"), [(False, 25), (True, 10)])
def test_no_subject_is_both_in_and_out_of_the_bag(balance, drawn):
    order = np.random.default_rng(1).permutation(100)
    weights = bags(make_dataset(X, Y[order], groups=GROUPS[order]), balance=balance)
    by_group = weights[:, np.argsort(order)].reshape(-1, 25, 4)
    assert not np.ptp(by_group, axis=2).any()
    assert set(by_group[:, :, 0].sum(axis=1)) == {drawn}
    assert not balance or set(by_group[:, 20:, 0].sum(axis=1)) == {5}


def test_rows_outside_a_subset_are_never_drawn():
    weights = bags(make_dataset(X, Y), rows=np.arange(0, 100, 2))
    assert set(weights[:, ::2].sum(axis=1)) == {50}
    assert not weights[:, 1::2].any()


def test_balance_is_refused_where_it_has_no_meaning():
    with pytest.raises(InputError, match="regression"):
        resolve_params(make_dataset(X, X[:, 0], regression=True), balance=True)
    with pytest.raises(InputError, match="several classes"):
        resolve_params(make_dataset(X, Y, groups=np.arange(100) % 25), balance=True)


def test_a_tree_whose_root_cannot_split_is_drawn_again():
    mostly_constant = np.column_stack([np.arange(100), np.zeros((100, 2))])
    dataset = make_dataset(mostly_constant, Y)
    params = resolve_params(dataset, mtry=1)
    assert all(GrownTree(dataset, params, seed).root.children for seed in range(30))


@pytest.mark.parametrize(
    ("rare", "groups", "asked", "cause"),
    [
        (
            2,
            None,
            {"balance": True, "replace": False},
            "No class 001 sample .* 2 class 001 samples",
        ),
        (1, None, {"balance": True}, "No class 001 sample could ever be out of bag"),
        (4, GROUPS, {"balance": True}, "1 class 001 subject,"),
        (20, GROUPS % 2, {"replace": False}, "No sample could .* 2 subjects"),
    ],
)
def test_a_class_that_no_tree_could_be_tested_on_is_refused(rare, groups, asked, cause):
    with pytest.raises(InputError, match=cause):
        resolve_params(make_dataset(X, np.arange(100) < rare, groups=groups), **asked)


def test_the_root_is_split_even_if_its_bag_is_no_larger_than_nodesize():
    dataset = make_dataset(np.arange(40)[:, None], np.arange(40) < 20)
    assert forest(dataset, 100, nodesize=35, outputs={"oob"}).oob_error <= 0.05
