from dataclasses import replace

import numpy as np
import pytest

from tests.studies.cohorts import batch_only, cohort, draw, study
from vimstab.datasets.design import Covariate, Design


def audit(dataset):
    return study(dataset, "audit", ntree=200, subsamples=5, shuffles=20)


def finds(verdict, real):
    """One more may come by chance, as a false discovery rate allows."""
    return set(real) <= set(verdict.trusted) and len(verdict.significant) <= len(real) + 1


def said(verdict):
    return " ".join(verdict.sentences)


@pytest.mark.parametrize("discrete", [False, True])
def test_what_a_batch_explains_is_confounded_and_the_rest_is_still_found(discrete):
    cells, y, batch = batch_only(0, discrete=discrete)
    cells[:2] += 2 * y
    cells[1] += 3 * batch
    verdict = audit(cohort(cells, y, covariates={"batch": batch})).result.verdict
    assert finds(verdict, ["f000", "f001"])
    assert sorted((one.feature, one.covariate) for one in verdict.confounded) == [
        (f"f0{number}", "batch") for number in range(50, 60)
    ]
    assert "The audit adjusted for batch." in verdict.sentences


def test_a_batch_alone_does_not_predict():
    cells, y, batch = batch_only(1, discrete=True)
    assert not audit(cohort(cells, y, covariates={"batch": batch})).result.verdict.predicts


def test_nothing_is_trusted_where_the_batch_is_the_label():
    cells, label = draw()
    verdict = audit(cohort(cells, **label, covariates={"plate": label["y"]})).result.verdict
    assert (verdict.significant, verdict.trusted, verdict.predicts) == ([], [], None)
    assert "apart from plate" in verdict.answers.signal[0]
    assert verdict.design.inseparable_from == ["plate"]


def test_depth_is_no_finding():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    reads = 0.7 * y + rng.normal(0, 0.4, 80)
    counts = rng.poisson(np.exp(rng.normal(0, 2, (150, 1)) + rng.normal(0, 0.5, (150, 80)) + reads))
    verdict = audit(cohort(counts, y)).result.verdict
    assert verdict.significant == []
    assert verdict.design.adjusted_for == ["sequencing depth"]


@pytest.mark.parametrize("named", [True, False])
def test_replicates_of_noise_are_no_finding(named):
    rng, subjects = np.random.default_rng(0), np.arange(64) // 4
    cells = rng.normal(size=(200, 64)) + 3 * rng.normal(size=(200, 16))[:, subjects]
    dataset = cohort(cells, subjects % 2, groups=subjects if named else None)
    verdict = audit(dataset).result.verdict
    assert (verdict.significant, verdict.predicts) == ([], False)
    assert ("probably replicates" in said(verdict)) != named


def test_a_copy_of_the_label_is_left_out_but_a_measurement_that_separates_is_found():
    cells, label = draw(effects=[20])
    cells[1] = 7 - label["y"]
    verdict = audit(cohort(cells, **label)).result.verdict
    assert (verdict.trusted[0], verdict.design.label_copies) == ("f000", ["f001"])
    assert "f001" not in verdict.significant


def test_a_consequence_of_the_label_is_named_and_removes_no_finding():
    cells, label = draw()
    plain = cohort(cells, **label)
    stage = Covariate("stage", "other", label["y"] * (1.0 + np.arange(80) % 3))
    verdict = audit(replace(plain, design=Design(covariates=(stage,)))).result.verdict
    assert verdict.significant == audit(plain).result.verdict.significant
    assert (verdict.design.follows_label, verdict.design.adjusted_for) == (["stage"], [])


@pytest.mark.parametrize(
    ("recorded", "words"), [(True, "could not check"), (False, "design was not checked")]
)
def test_it_says_what_it_could_not_check(recorded, words):
    cells, label = draw(p=10)
    dataset = replace(cohort(cells, **label), design=Design(recorded=recorded))
    assert words in said(audit(dataset).result.verdict)


def test_survival_is_adjusted_too():
    cells, label = draw(n=120, effects=[2, -2], task="survival")
    centre = np.arange(120) % 2
    label["y"] = label["y"] * np.exp(4 * centre)
    cells[-5:] += 3 * centre
    summary = audit(cohort(cells, **label, covariates={"centre": centre}))
    verdict, directions = (
        summary.result.verdict,
        dict(summary.features["feature", "direction"].rows()),
    )
    assert (verdict.predicts, verdict.prediction.metric) == (True, "concordance")
    assert sorted(verdict.trusted[:2]) == ["f000", "f001"]
    assert (directions["f000"], directions["f001"]) == ("higher risk", "lower risk")
    assert {one.feature for one in verdict.confounded} >= {f"f0{at}" for at in range(55, 60)}
