import numpy as np
import pandas as pd
import polars as pl
import pytest

import vimstab
from tests.datasets.reading.tables import CLASSES, FEATURES, N, rows, text
from vimstab.datasets.arrays import dataset_from_arrays

SPEC = {"kind": "intrinsic", "seed": 1, "runs": 2, "forest": {"ntree": 20}}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data.csv").write_text(text(rows()))
    return str(tmp_path / "data.csv")


def test_a_file_that_was_read_gives_the_numbers_of_its_frame(path):
    data, frame = vimstab.read(path, label="class"), pd.DataFrame(FEATURES)
    assert (data.features, data.y.tolist()) == (tuple(FEATURES), CLASSES)
    assert np.array_equal(data.X, frame)
    expected = vimstab.importance(frame, CLASSES, 20, seed=1)
    assert np.array_equal(vimstab.importance(data, ntree=20, seed=1, n_jobs=2).mdg, expected.mdg)
    study = vimstab.run_study(data, SPEC)
    assert study.features.equals(vimstab.run_study(frame, CLASSES, SPEC).features)
    assert study.provenance["dataset"]["name"] == "data.csv"


def test_keywords_that_cannot_apply_are_refused(path):
    with pytest.raises(vimstab.InputError, match="`lable`: there is no such option"):
        vimstab.read(path, lable="class")
    with pytest.raises(vimstab.InputError, match="`groups` does not apply"):
        vimstab.importance(vimstab.read(path, "class"), groups=CLASSES)
    with pytest.raises(vimstab.InputError, match="`y` is needed"):
        vimstab.importance(np.eye(N))


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, dict])
def test_covariates_follow_their_samples_and_are_never_features(container):
    covariates = container({"batch": [7] * 8 + [9] * 8, "mass": FEATURES["mass"]})
    with pytest.warns(UserWarning, match="no label"):
        dataset = dataset_from_arrays(
            pd.DataFrame(FEATURES), [None, *CLASSES[1:]], covariates=covariates
        )
    batch, mass = dataset.design.adjusted_for
    assert (batch.levels, mass.values.tolist()) == (("7", "9"), FEATURES["mass"][1:])
    assert "mass" not in dataset.features
