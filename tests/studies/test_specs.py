import json
from pathlib import Path

import numpy as np
import pytest

from tests.studies.making import resolved, signal_data, table
from vimstab import InputError
from vimstab.datasets.simulations import BinaryModel, simulate
from vimstab.studies.estimate import estimate
from vimstab.studies.kinds import KINDS, parse_spec
from vimstab.studies.plan import Plan

EXAMPLES = sorted((Path(__file__).parents[2] / "examples" / "specs").glob("*.json"))
PAPERS_KINDS = "intrinsic ntree_sweep mtry_sweep data_perturbation subsample replicates".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def simulated():
    return simulate(BinaryModel(seed=1, cases=50, controls=50))


@pytest.mark.parametrize("kind", KINDS)
def test_a_resolved_spec_survives_json_and_resolves_to_itself(simulated, kind):
    second = simulate(BinaryModel(seed=2, cases=50, controls=50)) if kind == "validation" else None
    simulated = parse_spec({"kind": kind}).study_data(simulated, second)
    spec = parse_spec({"kind": kind}).resolve(simulated)
    assert 0 <= spec.seed < 2**53
    assert parse_spec(json.loads(spec.model_dump_json())).resolve(simulated) == spec
    assert spec.methods().endswith(".")


@pytest.mark.parametrize("kind", PAPERS_KINDS)
def test_the_estimate_counts_the_trees_of_the_plan(simulated, kind):
    spec = resolved(simulated, kind)
    assert estimate(spec, simulated).trees == sum(
        group.ntree for _, group in Plan(spec.plan(simulated))
    )


@pytest.mark.parametrize("kind", PAPERS_KINDS)
def test_no_two_forests_share_a_stream_or_a_name(simulated, kind):
    groups = resolved(simulated, kind).plan(simulated).values()
    plan = [group.forest(number) for group in groups for number in range(group.count)]
    assert len({key for forest in plan for key in forest.streams}) == 3 * len(plan)
    assert len({(str(forest.setting), forest.run) for forest in plan}) == len(plan)


def test_resolving_fills_the_forest_and_drops_sizes_that_select_everything():
    spec = resolved(signal_data(features=16), "intrinsic", select_k=[20, 10, 16, 5, 10])
    assert (spec.forest.mtry, spec.forest.nodesize, spec.select_k) == (4, 1, [5, 10])


def test_every_example_spec_works_and_every_experiment_has_one(simulated):
    specs = [parse_spec(json.loads(path.read_text())).resolve(simulated) for path in EXAMPLES]
    assert {spec.kind for spec in specs} >= set(PAPERS_KINDS)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "needs a kind"),
        ({"kind": "intrinsik"}, "intrinsic.*not 'intrinsik'"),
        ({"kind": "intrinsic", "run": 3}, "run: .*Did you mean runs"),
        ({"kind": "intrinsic", "ntree": 3}, "Did you mean forest.ntree"),
        ({"kind": "intrinsic", "forest": {"mtry": "many"}}, "forest.mtry: .*'dwdef'"),
        ({"kind": "intrinsic", "runs": 1}, "runs: .* 2"),
        ({"kind": "intrinsic", "top_k": 1}, "top_k"),
        ({"kind": "intrinsic", "forest": {"mtry": 13}}, "mtry"),
        ({"kind": "ntree_sweep", "values": [50, 50]}, "two different"),
        ({"kind": "mtry_sweep", "values": ["one", 1]}, "all come to mtry 1"),
        ({"kind": "mtry_sweep", "values": [1, 13]}, "mtry"),
        ({"kind": "data_perturbation", "folds": 61}, "only 60 samples"),
        ({"kind": "data_perturbation", "folds": 2, "forest": {"nodesize": 40}}, "nodesize"),
        ({"kind": "subsample", "fraction": 0.999}, "leaves none out"),
        ({"kind": "subsample", "subsamples": 1}, "subsamples"),
        ({"kind": "replicates"}, "simulated dataset"),
    ],
)
def test_a_spec_that_cannot_work_is_refused_with_the_reason(fields, cause):
    with pytest.raises(InputError, match=cause):
        parse_spec(fields).resolve(signal_data())


def test_more_folds_than_groups_are_refused():
    with pytest.raises(InputError, match="only 6 groups"):
        resolved(signal_data(groups=np.arange(60) // 10), "data_perturbation")


def test_a_fold_that_would_leave_one_class_is_refused():
    with pytest.raises(InputError, match="only one value of the label"):
        resolved(table([np.arange(20)], [0] * 19 + [1]), "data_perturbation")
