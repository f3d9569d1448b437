import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.studies.genes import genes, study
from vimstab import InputError, StableImportanceSelector


@parametrize_with_checks([StableImportanceSelector()])
def test_it_passes_the_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


def test_it_keeps_the_real_features_in_a_pipeline():
    X, y = genes(real=4)
    pipeline = make_pipeline(StableImportanceSelector(4, random_state=0), LogisticRegression())
    assert pipeline.fit(X, y)[0].get_support(indices=True).tolist() == [0, 1, 2, 3]
    assert cross_val_score(pipeline, X, y, cv=3).mean() > 0.9


def test_a_frame_with_text_and_gaps_keeps_its_own_order_of_columns():
    X, y = genes(p=3, real=1)
    X[::7, 0] = np.nan
    frame = pd.DataFrame(X, columns=["z", "m", "b"]).assign(a=np.where(y, "up", "down"))
    selector = StableImportanceSelector(2, random_state=0).set_output(transform="pandas")
    assert selector.fit_transform(frame, y).columns.tolist() == ["z", "a"]


def test_its_frequencies_are_those_of_a_subsample_study_on_any_number_of_threads():
    X, y = genes(p=30, effect=0.7)
    selector = StableImportanceSelector(5, subsamples=8, ntree=50, random_state=1, n_jobs=2)
    summary = study((X, y), "subsample", subsamples=8, measures=["mda"], forest={"ntree": 50})
    expected = dict(summary.features["feature", "top_5_frequency"].rows())
    assert selector.fit(X, y).frequencies_ == pytest.approx([expected[f"x{i}"] for i in range(30)])


def test_it_selects_for_regression_with_groups():
    X, _ = genes(p=12, real=0)
    selector = StableImportanceSelector(2, random_state=0)
    selector.fit(X, X[:, 3] + X[:, 7], groups=np.arange(60) // 2)
    assert selector.get_support(indices=True).tolist() == [3, 7]


@pytest.mark.parametrize(
    "bad", [{"k": 0}, {"threshold": 80}, {"fdr": 0}, {"measure": "gini"}, {"ntree": 0}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        StableImportanceSelector(**bad).fit(*genes())


def test_noise_is_not_kept_because_there_are_fewer_than_k_columns(shared):
    table = pd.read_csv(shared / "small-cases/selector-keeps-all/data.csv", index_col="id")
    X, y = table.drop(columns="group"), table["group"]
    assert StableImportanceSelector(random_state=0).fit(X, y).get_feature_names_out() == ["m0"]
    assert StableImportanceSelector(fdr=1, random_state=0).fit(X, y).get_support().all()


def test_it_selects_for_survival():
    X, _ = genes(n=120, p=12, real=0)
    rng = np.random.default_rng(1)
    y = np.empty(120, [("event", bool), ("time", float)])
    y["event"], y["time"] = rng.random(120) < 0.7, rng.exponential(np.exp(-1.5 * X[:, 4]))
    assert StableImportanceSelector(random_state=0).fit(X, y).get_support(indices=True) == [4]
