import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.studies.cohorts import TASKS, batch_only, cohort, draw, sample, study
from vimstab import InputError
from vimstab.agreement.prediction import Performance
from vimstab.studies.digest import digest
from vimstab.studies.kinds.panel.folds import NestedFolds
from vimstab.studies.kinds.panel.selection import smallest_adequate


def panel_study(dataset, **fields):
    quick = {"folds": 5, "repeats": 1, "max_size": 12, "panel_ntree": 50}
    return study(dataset, "panel", **quick | fields)


@pytest.mark.parametrize("task", TASKS)
def test_the_panel_is_the_few_real_features_whatever_the_label(task):
    summary = panel_study(sample(task=task))
    panel = summary.result.panel
    metric = {"regression": "r_squared", "survival": "concordance"}.get(task, "auc")
    assert panel.metric == metric
    assert panel.value_ci[0] <= getattr(panel, metric) <= panel.value_ci[1]
    assert panel.value > 0.7
    assert set(panel.features) <= {"f000", "f001", "f002"}
    assert [row.size for row in panel.curve] == [1, 2, 3, 5, 8, 12, 60]
    assert summary.features.filter("in_panel")["feature"].to_list() == panel.features
    assert summary.features["panel_frequency"].sum() == pytest.approx(len(panel.features))
    assert len(panel.roc) == {"two classes": 1, "three classes": 3}.get(task, 0)
    assert len(panel.predictions) == 80


def test_the_auc_is_that_of_the_predictions_and_of_the_curve():
    panel = panel_study(sample(effects=(1, 1, 1)), repeats=3).result.panel
    observed = [row.observed == "b" for row in panel.predictions]
    expected = roc_auc_score(observed, [row.votes["b"] for row in panel.predictions])
    (roc,) = panel.roc
    assert panel.auc == pytest.approx(expected, abs=1e-4)
    assert np.trapezoid(roc.true_positive_rate, roc.false_positive_rate) == pytest.approx(
        expected, abs=1e-3
    )


def test_noise_predicts_nothing_however_many_features_there_are_to_choose_from():
    results = [panel_study(sample(n=60, p=500, effects=(), seed=seed)).result for seed in range(12)]
    assert np.mean([result.panel.auc for result in results]) == pytest.approx(0.5, abs=0.06)
    assert sum("No panel" in result.sentences[0] for result in results) >= 11


def test_a_subjects_other_samples_never_vouch_for_it():
    rng = np.random.default_rng(0)
    subjects = np.arange(120) % 30
    cells = rng.normal(size=(100, 30))[:, subjects] + 0.2 * rng.normal(size=(100, 120))
    panel = panel_study(cohort(cells, subjects % 2, groups=subjects)).result.panel
    assert panel.auc < 0.75
    assert not panel.beats_chance


@pytest.mark.parametrize("discrete", [False, True])
def test_a_batch_neither_predicts_nor_enters_the_panel(discrete):
    cells, y, batch = batch_only(1, discrete=discrete)
    assert panel_study(cohort(cells, y)).result.panel.auc > 0.7
    assert not panel_study(cohort(cells, y, covariates={"batch": batch})).result.panel.beats_chance
    cells[0] = np.clip(cells[0] + 2 * y, 0, 2) if discrete else cells[0] + 4 * y
    panel = panel_study(cohort(cells, y, covariates={"batch": batch}), max_size=3).result.panel
    assert panel.features[0] == "f000"
    assert panel.auc > 0.8
    (roc,) = panel.roc
    area = np.trapezoid(roc.true_positive_rate, roc.false_positive_rate)
    assert area == pytest.approx(panel.auc, abs=0.01)
    assert not set(panel.features) & {f"f{number:03}" for number in range(50, 60)}


def test_a_label_that_is_the_batch_gets_no_estimate():
    cells, label = draw()
    result = panel_study(cohort(cells, covariates={"batch": label["y"]}, **label)).result
    assert (result.panel.auc, result.panel.roc) == (None, [])
    assert "covariates" in result.sentences[0]


def test_no_prediction_comes_from_a_forest_that_saw_its_sample_or_its_outer_fold():
    folds = NestedFolds(sample(n=30), 4, 2, 1)
    numbers = [np.full(len(folds.held_out(number)), number) for number in range(folds.count)]
    for repeat in range(2):
        fold_of = folds.of_rows(repeat)
        for row, number in enumerate(folds.gather(numbers, repeat)):
            assert row in folds.held_out(int(number))
        for fold in range(4):
            inner = folds.gather(numbers, repeat, fold)
            for row, number in zip(np.flatnonzero(fold_of != fold), inner, strict=True):
                assert {row, *np.flatnonzero(fold_of == fold)} <= set(folds.held_out(int(number)))


def test_the_smallest_size_within_a_standard_error_of_the_best_is_taken():
    curve = [Performance("auc", auc, (auc - 0.098, auc + 0.098)) for auc in (0.7, 0.79, 0.81, 0.85)]
    assert smallest_adequate(curve) == 2


def test_threads_change_no_number():
    assert digest(panel_study(sample())) == digest(panel_study(sample(), n_jobs=2))


@pytest.mark.parametrize(
    ("y", "cause"),
    [(np.arange(18) % 2, "at least 20 samples"), (np.arange(40) < 4, "at least 5 samples in each")],
)
def test_too_few_samples_are_refused_with_the_reason(y, cause):
    with pytest.raises(InputError, match=cause):
        panel_study(cohort(draw(n=len(y))[0], y))


def test_three_folds_leave_survivals_large_nodes_room_to_split():
    summary = study(sample(n=60, p=10, task="survival"), "panel", folds=3, repeats=1, ntree=30)
    assert summary.result.panel.concordance > 0.7
