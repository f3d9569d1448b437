import pytest

from tests.studies.genes import genes, index_row, study
from vimstab import InputError
from vimstab.datasets.arrays import dataset_from_arrays
from vimstab.studies.kinds import parse_spec
from vimstab.studies.runner import run

DATA = genes(p=200, real=30, effect=1.0)


@pytest.mark.parametrize("target", [0.4, 0.8])
def test_fresh_runs_meet_the_target_and_half_as_many_trees_do_not(target):
    found = study(DATA, "converge", measure="mdg", target=target).result.convergence
    assert found.reached
    assert found.ci[0] >= target
    enough, half = (
        index_row(
            study(DATA, "intrinsic", seed=2, runs=20, forest={"ntree": n}).result.stability, "mdg"
        )
        for n in (found.ntree, found.ntree // 2)
    )
    assert half.mean < target <= enough.mean


def test_no_tree_is_grown_twice_and_the_result_is_that_of_growing_them_at_once():
    dataset, grown = dataset_from_arrays(*DATA), []
    spec = parse_spec({"kind": "converge", "seed": 1, "target": 0.75}).resolve(dataset)
    summary = run(dataset, spec, on_progress=lambda trees, _: grown.append(trees))
    last = index_row(summary.result.stability)
    assert grown[-1] == 10 * last.setting["ntree"] > 5000
    assert last == index_row(study(DATA, "intrinsic", forest=last.setting).result.stability)


def test_it_gives_up_at_max_ntree_and_says_what_would_be_needed():
    result = study(DATA, "converge", max_ntree=700).result
    assert (result.convergence.reached, result.convergence.ntree) == (False, 700)
    assert [warning.code for warning in result.warnings] == ["target_not_reached"]
    assert index_row(result.trees_needed).ntree > 700


def test_mard_converges_downwards():
    found = study(DATA, "converge", index="mard", measures=["mdg"], target=0.3).result.convergence
    assert found.measure == "mdg"
    assert 0.2 < found.mean < found.ci[1] <= 0.3


@pytest.mark.parametrize(
    ("data", "fields", "cause"),
    [(DATA, {"runs": 2}, "runs"), (genes(p=1, real=1), {}, "One feature")],
)
def test_a_study_with_no_interval_to_go_by_is_refused(data, fields, cause):
    with pytest.raises(InputError, match=cause):
        study(data, "converge", **fields)
