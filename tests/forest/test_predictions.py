"""Forests on some of the features, and what forests predict."""

from dataclasses import replace

import numpy as np
import pytest

from tests.forest.grown import GrownTree, cells_of, forest, make_dataset
from vimstab import InputError
from vimstab.forest import Scores, Streams, Sums, grow, measures_for, prepare, resolve_params

TASKS = ["classification", "regression", "survival"]


def dataset_of(task, features=slice(None)):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(400, 6)), rng.integers(5, size=400)])
    y = 50 + X[:, 1] + X[:, 6] % 2 + rng.normal(size=400)
    X[::9, 4] = np.nan
    X = X[:, features]
    if task == "classification":
        return make_dataset(X, np.digitize(y, [50, 51]), [X.shape[1] - 1])
    events = rng.random(400) < 0.7 if task == "survival" else None
    return make_dataset(X, y, [X.shape[1] - 1], regression=True, events=events)


def grown(dataset, training, ntree=20, **asked):
    sums = grow(training, resolve_params(dataset, **asked), Streams.derive(1), 0, ntree)
    return Scores(Sums.from_bytes(sums.to_bytes()))


@pytest.mark.parametrize("task", TASKS)
def test_a_forest_on_some_features_is_that_of_a_dataset_with_no_others(task):
    features = np.array([1, 4, 6])
    wide, narrow = dataset_of(task), dataset_of(task, features)
    outputs = measures_for(wide.outcome)
    some = grown(wide, prepare(wide, features=features), outputs=outputs, n_features=3)
    alone = grown(narrow, prepare(narrow), outputs=outputs)
    for name in outputs:
        assert some.measure(name)[features].tolist() == alone.measure(name).tolist()
        assert not np.delete(some.measure(name), features).any()


@pytest.mark.parametrize("task", TASKS)
def test_predictions_are_those_of_the_trees(task):
    dataset, rows, held_out = dataset_of(task), np.arange(100), np.arange(399, 99, -1)
    tree = GrownTree(dataset, resolve_params(dataset), 1, rows)
    training = prepare(dataset, held_out=held_out)
    scores = grown(dataset, training, 1, outputs={"mdg", "oob"})
    expected = np.array(
        [tree.predict(row) for row in cells_of(replace(dataset, columns=training.columns))]
    )
    expected = np.eye(3)[expected.astype(int)] if dataset.classes else expected
    assert scores.held_out_predictions == pytest.approx(expected[held_out])
    expected[tree.weights > 0] = np.nan
    assert scores.predictions == pytest.approx(expected[rows], nan_ok=True)


@pytest.mark.parametrize("task", TASKS)
def test_predictions_do_not_depend_on_the_other_outputs_or_on_held_out_labels(task):
    dataset, held_out = dataset_of(task), np.arange(300, 400)
    others = dataset.outcome.take(np.r_[:300, :100])
    one = grown(dataset, prepare(dataset, held_out=held_out), outputs={"oob"})
    other = grown(
        dataset, prepare(dataset, None, others, held_out=held_out), outputs={"oob", "mda", "air"}
    )
    np.testing.assert_array_equal(one.predictions, other.predictions)
    np.testing.assert_array_equal(one.held_out_predictions, other.held_out_predictions)
    assert one.oob_error == other.oob_error
    assert not len(grown(dataset, prepare(dataset, held_out=held_out)).predictions)


def test_a_held_out_row_cannot_be_trained_on():
    with pytest.raises(ValueError, match="held-out"):
        prepare(dataset_of("regression"), np.arange(10), held_out=[9])


def test_balanced_mda_sees_what_marks_a_rare_class():
    rng = np.random.default_rng(1)
    y = np.arange(400) < 12
    X = rng.normal(size=(400, 5)) + 3 * np.outer(y, [1, 0, 0, 0, 0])
    scores = forest(make_dataset(X, y), 300, outputs={"mda_balanced"})
    assert scores.measure("mda_balanced")[0] > 4 * scores.measure("mda")[0] > 0


@pytest.mark.parametrize("task", TASKS[1:])
def test_balanced_mda_is_refused_without_classes(task):
    with pytest.raises(InputError, match=f"{task} has no classes"):
        resolve_params(dataset_of(task), outputs={"mda_balanced"})
