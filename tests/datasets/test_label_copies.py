import numpy as np
import pandas as pd
import pytest

from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.datasets.label_copies import label_copies

RANDOM = np.random.default_rng(0)
Y = np.arange(30) % 3
GENES = {f"g{k}": RANDOM.random(30) for k in range(12)}
SNPS = {f"m{k}": RANDOM.integers(3, size=30) for k in range(12)}


@pytest.mark.parametrize(
    ("others", "name", "cells", "is_copy"),
    [
        (GENES, "g99", 2 - Y, True),
        (GENES, "arm", np.array([*"xyz"])[Y], True),
        (SNPS, "pheno2", Y, True),
        (SNPS, "m99", Y, False),
        (GENES, "rs123", Y, False),
        (GENES, "apoe", np.array(["AA", "AG", "GG"])[Y], False),
        (GENES, "level", Y + RANDOM.random(30) / 2, False),
        (GENES, "nearly", np.r_[1, Y[1:]], False),
    ],
)
def test_only_a_recoding_is_a_copy(others, name, cells, is_copy):
    dataset = dataset_from_arrays(pd.DataFrame(others | {name: cells}), Y)
    assert label_copies(dataset) == (name,) * is_copy
    assert (
        label_copies(dataset_from_arrays(pd.DataFrame(others | {name: cells}), Y, keep=name)) == ()
    )


def test_a_match_that_chance_allows_is_no_copy():
    X = 5 * RANDOM.integers(2, size=(8, 2000))
    y = np.arange(8) % 2
    assert (5 * y == X.T).all(axis=1).any()
    assert label_copies(dataset_from_arrays(X, y)) == ()


def test_a_measured_label_in_another_unit_and_a_status_are_copies():
    y, events = RANDOM.random(30), Y > 0
    frame = pd.DataFrame(
        GENES | {"inches": y / 2.54 + 1, "close": y + GENES["g0"] / 100, "died": events}
    )
    assert label_copies(dataset_from_arrays(frame, y)) == ("inches",)
    dataset = dataset_from_arrays(frame, y, event=events)
    assert label_copies(dataset) == ("died", "inches")
    assert dataset.without(["died", "inches"]).features == tuple(sorted(["close", *GENES]))
