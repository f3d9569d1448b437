import threading
import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.studies.making import resolved, signal_data
from vimstab.datasets.simulations import BinaryModel, simulate
from vimstab.forest import prepare
from vimstab.studies.cutting import Cutter
from vimstab.studies.kinds.intrinsic import Intrinsic
from vimstab.studies.pieces import Grower, new_spans, pieces_of, total_up
from vimstab.studies.plan import Grown, Piece, Plan, Round
from vimstab.studies.runner import run

SMALL = {
    "intrinsic": {"runs": 3},
    "ntree_sweep": {"runs": 3, "values": [7, 20, 45]},
    "mtry_sweep": {"runs": 3},
    "data_perturbation": {"runs": 2, "folds": 3},
    "subsample": {"subsamples": 4},
    "replicates": {"subsamples": 3, "replicates": 3},
}


@pytest.mark.parametrize("kind", SMALL)
def test_threads_change_no_bit(kind):
    dataset = simulate(BinaryModel(seed=1, cases=60, controls=60))
    spec = resolved(dataset, kind, **SMALL[kind])
    one, *others = (run(dataset, spec, n_jobs) for n_jobs in (1, 2, 4))
    for other in others:
        assert other.result.model_dump_json() == one.result.model_dump_json()
        assert other.features.equals(one.features)
        assert other.pairs.equals(one.pairs)


@pytest.mark.parametrize("workers", [1, 3])
def test_units_cut_anywhere_and_finished_in_any_order_give_the_same_sums(workers):
    dataset = signal_data()
    spec = resolved(dataset, "ntree_sweep", **SMALL["ntree_sweep"])
    plan = Plan(spec.plan(dataset))
    spans, grower, cutter = new_spans(plan), Grower(plan), Cutter(dataset, plan)
    units = list(cutter.cut(spans, cutter.cost(spans) / 20, workers))
    whole = list(pieces_of(plan, spans))
    cut = [piece for unit in reversed(units) for piece in pieces_of(plan, unit)]
    assert len(cut) > len(whole)
    expected, found = (
        {
            key: sums.to_bytes()
            for key, sums in total_up(plan, ((p, grower(p)) for p in pieces)).items()
        }
        for pieces in (whole, cut)
    )
    assert found == expected


@settings(max_examples=25)
@given(st.integers(1, 300), st.integers(1, 5000), st.floats(0.002, 2), st.integers(1, 8))
def test_units_hold_each_tree_once_and_little_more_than_their_seconds(runs, ntree, seconds, n):
    dataset = signal_data()
    plan = Plan(resolved(dataset, "intrinsic", ntree, runs=runs + 1).plan(dataset))
    cutter = Cutter(dataset, plan)
    units = list(cutter.cut(new_spans(plan), seconds, n))
    reached = [0] * len(plan)
    for forest, start, stop in pieces_of(plan, (span for unit in units for span in unit)):
        assert reached[forest] == start < stop
        reached[forest] = stop
    assert set(reached) == {ntree}
    assert max(map(cutter.cost, units)) < 1.5 * seconds


def test_a_lost_piece_is_noticed():
    dataset = signal_data()
    plan = Plan(resolved(dataset, "intrinsic", runs=2).plan(dataset))
    short = [piece._replace(start=1) for piece in pieces_of(plan, new_spans(plan))]
    with pytest.raises(RuntimeError, match="lacks some of its first"):
        total_up(plan, [(piece, Grower(plan)(piece)) for piece in short])


class InTwoRounds(Intrinsic):
    def plan(self, dataset, state=None):
        sizes = (10, 30) if state else (10,)
        training, params = partial(prepare, dataset), self._params(dataset)
        return {"runs": self.plan_runs(training, params, {}, read_at=sizes)}

    def end_round(self, dataset, grown):
        if grown.round.state is None:
            return Round({"round": 2})
        return self.summarise(dataset, Grown(grown.round, {"runs": grown.at("runs", 30)}))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_second_round_grows_only_what_is_new(n_jobs):
    dataset = signal_data()
    spec = resolved(dataset, "intrinsic", runs=3)
    calls = []
    rounds = run(
        dataset, InTwoRounds(**spec.model_dump()), n_jobs, lambda *call: calls.append(call)
    )
    assert rounds.features.equals(run(dataset, spec).features)
    assert calls[-1] == (90, 90)
    assert (np.diff([grown for grown, _ in calls]) >= 0).all()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_progress_callback_can_stop_a_study_and_leaves_no_thread(n_jobs):
    def stop(grown, planned):
        raise KeyboardInterrupt

    dataset = signal_data()
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        run(dataset, resolved(dataset, "intrinsic", ntree=1_000_000, runs=1000), n_jobs, stop)
    assert threading.active_count() == threads


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_memory_does_not_grow_with_the_number_of_trees(n_jobs):
    dataset = signal_data((15, 15), features=300)

    def peak(ntree):
        spec = resolved(dataset, "subsample", ntree, subsamples=2)
        tracemalloc.start()
        try:
            run(dataset, spec, n_jobs)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(20_000) < 1.5 * peak(2000)


def test_trees_still_grow_when_their_set_up_has_used_up_the_time(monkeypatch):
    dataset, clock = signal_data(), [0]
    plan = Plan(resolved(dataset, "intrinsic", 5_000).plan(dataset))

    def slowly(make):
        clock[0] += 10
        return make()

    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    monkeypatch.setattr("vimstab.studies.pieces._make_training", slowly)
    assert Grower(plan)(Piece(0, 2_000, 5_000), deadline=3).n_trees == 3_000
