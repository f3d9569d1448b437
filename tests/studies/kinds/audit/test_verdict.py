import json

import numpy as np
import pytest

from tests.studies.genes import feature_row, genes, study
from vimstab import InputError
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.studies.estimate import estimate
from vimstab.studies.kinds import parse_spec
from vimstab.studies.kinds.audit.verdict import without_forest_noise

QUICK = {"forest": {"ntree": 400}}


def test_it_trusts_the_real_genes_and_says_so():
    summary = study(genes(), "audit")
    verdict = summary.result.verdict
    assert verdict.predicts
    assert sorted(verdict.trusted) == ["x0", "x1", "x2", "x3", "x4"]
    assert feature_row(summary, "x0", verdict.measure)["flags"] == ["trusted", "significant"]
    assert verdict.spurious == []
    assert verdict.more_samples_would_help
    assert verdict.more_trees_would_help == (verdict.trees_needed > verdict.ntree)
    assert ", ".join(verdict.trusted) in " ".join(verdict.sentences)
    assert {"predicts", "trusted", "measure", "trees_needed"} < {r.name for r in verdict.rules}


@pytest.mark.parametrize("seed", range(3))
def test_it_trusts_nothing_in_noise(seed):
    verdict = study(genes(p=100, real=0, seed=seed), "audit", **QUICK).result.verdict
    assert (verdict.predicts, verdict.trusted, verdict.trusted_blocks) == (False, [], [])


def test_it_prefers_mda_where_mdg_favours_features_with_many_values():
    rng = np.random.default_rng(0)
    X, y = (rng.random((200, 30)) < 0.2).astype(float), np.arange(200) % 2
    X[:, 0], X[:, 1:4] = y ^ (rng.random(200) < 0.15), rng.normal(size=(200, 3))
    verdict = study((X, y), "audit", **QUICK).result.verdict
    assert (verdict.measure, verdict.trusted) == ("mda", ["x0"])
    causes = {one.feature: one.likely_causes for one in verdict.spurious if one.measure == "mdg"}
    assert [causes[name] for name in ("x1", "x2", "x3")] == [["many_levels"]] * 3


def test_twins_that_share_one_place_are_trusted_as_a_block():
    X, y = genes(p=20, real=1, effect=3.0)
    X[:, 1] = X[:, 2] = X[:, 0]
    verdict = study((X, y), "audit", select_k=[1], **QUICK).result.verdict
    assert verdict.trusted == []
    assert [sorted(block) for block in verdict.trusted_blocks] == [["x0", "x1", "x2"]]


def test_it_audits_regression():
    X = genes(p=20, real=0)[0]
    verdict = study((X, X[:, 2] + X[:, 4]), "audit", **QUICK).result.verdict
    assert (verdict.predicts, verdict.prediction.metric) == (True, "r_squared")
    assert sorted(verdict.trusted[:2]) == ["x2", "x4"]
    # In this draw x1 follows the label by chance, at a rank correlation of 0.37.
    assert verdict.significant[2:] == ["x1"]


@pytest.mark.parametrize("kind", ["audit", "label_permutation", "sources", "intrinsic"])
@pytest.mark.parametrize(("n", "p"), [(3, 2), (4, 1), (6, 50)])
def test_tiny_data_gives_a_valid_result(kind, n, p):
    measures = ["mda", "mda_scaled", "mdg", "mda_per_use", "mda_conditional", "air"]
    summary = study(genes(n, p, 1), kind, measures=measures, forest={"ntree": 20})
    json.dumps(summary.result.model_dump(mode="json"), allow_nan=False)
    assert len(summary.features) == 6 * p
    assert kind != "audit" or summary.result.verdict.trusted == []


@pytest.mark.parametrize("kind", ["audit", "converge", "label_permutation", "sources"])
def test_a_resolved_spec_parses_back_to_itself_and_bounds_its_plan(kind):
    dataset = dataset_from_arrays(*genes())
    spec = parse_spec({"kind": kind}).resolve(dataset)
    assert parse_spec(spec.model_dump(mode="json")).resolve(dataset) == spec
    assert (
        sum(group.count * group.ntree for group in spec.plan(dataset).values())
        <= estimate(spec, dataset).trees
    )
    assert "forests" in spec.methods()


def test_forests_are_larger_for_wide_data_and_smaller_where_trees_are_dear():
    def ntree(n, p):
        return parse_spec({"kind": "audit"}).resolve(dataset_from_arrays(*genes(n, p))).forest.ntree

    assert ntree(50, 5000) > ntree(50, 30) > ntree(20_000, 30)


def test_shuffled_forests_cannot_be_larger_than_the_real_ones():
    with pytest.raises(InputError, match="shuffle_ntree"):
        study(genes(), "audit", shuffle_ntree=500, **QUICK)


def test_the_forests_noise_is_taken_out_of_data_stability():
    assert without_forest_noise(0.7, 1.0) == pytest.approx(0.7)
    assert without_forest_noise(0.7, 0.7) == without_forest_noise(0.0, 0.0) == 1
    assert 0.7 < without_forest_noise(0.7, 0.9) < 0.75
