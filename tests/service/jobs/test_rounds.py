"""Studies of several rounds, and units whose cost was misjudged."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import pytest
from sqlalchemy import func, select

from vimstab.forest import prepare
from vimstab.service import studies
from vimstab.service.jobs.execution import Executor
from vimstab.service.storage import results, study_files, tables
from vimstab.studies import cutting
from vimstab.studies.digest import digest
from vimstab.studies.estimate import Cost
from vimstab.studies.kinds import KINDS, parse_spec
from vimstab.studies.kinds.intrinsic import Intrinsic
from vimstab.studies.plan import Grown, Round
from vimstab.studies.runner import run


class InRounds(Intrinsic):
    """Passing forests in rounds 0 and 1, no new trees in round 2, and more kept ones in round 3."""

    kind: Literal["in_rounds"] = "in_rounds"

    def plan(self, dataset, state=None):
        number, training = (state or {}).get("number", 0), partial(prepare, dataset)
        groups = super().plan(dataset)
        if number < 3:
            groups = {name: replace(group, read_at=(2,)) for name, group in groups.items()}
        if number < 2:
            passing = self.plan_runs(training, self.params(dataset), {}, "passing", number)
            groups["passing"] = replace(passing, kept=False)
        return groups

    def end_round(self, dataset, grown):
        number, carried = (grown.round.state or {}).get("number", 0), dict(grown.round.carried)
        for at, readoff in enumerate(grown.readoffs.get("passing", ())):
            carried[f"file/{number}/{at}"] = readoff.scores.sums.totals
        carried.setdefault("large", np.random.default_rng(0).random(700_000))
        if number < 3:
            return Round({"number": number + 1}, carried)
        summary = self.summarise(dataset, Grown(grown.round, grown.readoffs))
        summary.result.n_filled = int(sum((one % 997).sum() for one in carried.values()))
        return summary


@pytest.mark.parametrize("n_workers", [1, 2, 3])
def test_rounds_hand_on_their_arrays_and_drop_what_is_not_kept(bench, monkeypatch, n_workers):
    """The workers take a round each in turn, so with several each has missed some."""
    monkeypatch.setitem(KINDS, "in_rounds", InRounds)
    study_id = bench.submit(3000, 3, kind="in_rounds")
    executors = [Executor(bench.service, "worker") for _ in range(n_workers)]
    shares, forests_held = [], set()
    while claim := bench.claim():
        executors[(claim.study.round_state or {}).get("number", 0) % n_workers].execute(claim)
        study = bench.study(study_id)
        shares.append(studies.progress(study))
        assert (studies.eta_seconds(study) or 0) >= 0
        if not claim.spans:
            forests_held |= {row.forest for row in bench.database.rows(select(tables.sums))}
    dataset = bench.service.cache.load(study.dataset_id)
    assert study.digest == digest(run(dataset, parse_spec(study.spec))), study.error
    assert forests_held == {0, 1, 2}
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert study_files.carried(bench.database, study_id) == {}


def test_a_unit_far_longer_than_estimated_hands_back_its_trees(bench, monkeypatch):
    executor = Executor(bench.service, "worker")
    undisturbed = bench.submit(100_000)
    executor.work()
    monkeypatch.setattr(cutting, "cost", lambda *_: Cost(1e-12, 1e-12))
    misjudged = bench.submit(100_000)
    of_study = select(tables.units.c.trees).where(tables.units.c.study_id == misjudged)
    assert bench.database.rows(of_study) == [(200_000,)]
    Executor(bench.service, "worker").work()
    trees = [row.trees for row in bench.database.rows(of_study)]
    assert sum(trees) == 200_000
    assert max(trees) < 50_000
    assert bench.study(misjudged).digest == bench.study(undisturbed).digest is not None


def test_a_million_forests_are_counted_and_queued_without_making_one(bench, monkeypatch):
    many = replace(next(iter(bench.plan().values())), count=1_000_000, read_at=(1,), forest=None)
    monkeypatch.setattr(Intrinsic, "plan", lambda *_: {"runs": many})
    monkeypatch.setattr(Intrinsic, "pairs", lambda *_: 1)
    study = bench.study(bench.submit())
    assert study.planned_trees == 1_000_000
    assert study.planned_cost > 100
    assert bench.database.scalar(select(func.count()).select_from(tables.units)) < 10_000


@pytest.mark.parametrize("table_name", ["features", "pairs"])
def test_a_results_tables_are_stored_in_chunks(bench, monkeypatch, table_name):
    whole = bench.submit(50)
    Executor(bench.service, "worker").work()
    monkeypatch.setattr(study_files, "CHUNK_BYTES", 500)
    chunked = bench.submit(50)
    Executor(bench.service, "worker").work()
    chunks = tables.study_chunks.c
    longest = select(func.max(func.length(chunks.data))).where(chunks.study_id == chunked)
    assert bench.database.scalar(longest) == 500
    expected, found = (
        getattr(results.finished_study(bench.service, bench.study(one)), table_name)
        for one in (whole, chunked)
    )
    assert found.height
    assert found.equals(expected)
