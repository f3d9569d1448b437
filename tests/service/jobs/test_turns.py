"""A summary that outlasts a unit gives way to other studies, and loses nothing by it."""

import time
from typing import Literal

import pytest
from sqlalchemy import select, true

from vimstab.pauses import pause
from vimstab.service import studies
from vimstab.service.jobs import completion, lease
from vimstab.service.jobs.execution import Executor
from vimstab.service.storage import tables
from vimstab.studies.kinds import KINDS
from vimstab.studies.kinds.intrinsic import Intrinsic

STEPS = 40


@pytest.fixture
def slow(bench, monkeypatch):
    """Adds a kind whose summary lasts 40 units, and calls `slow.on_step` before each pause."""

    class Slow(Intrinsic):
        kind: Literal["slow"] = "slow"

        def summarise(self, dataset, grown):
            for step in range(STEPS):
                time.sleep(bench.service.settings.unit_seconds)
                Slow.on_step(self.runs, step)
                pause()
            return super().summarise(dataset, grown)

    monkeypatch.setitem(KINDS, "slow", Slow)
    return Slow


def work(bench):
    Executor(bench.service, "worker").work()


@pytest.mark.parametrize("lab", ["lab", "other"])
def test_trees_queued_during_a_long_summary_are_grown_before_it_ends(bench, slow, lab):
    bench.add_lab("other")
    later, grown = [], []

    def on_step(_, step):
        if step == 1:
            later.append(bench.submit(50, lab=lab))
        elif step == STEPS - 1:
            grown.append(studies.get(bench.database, lab, later[0]).grown_trees)

    slow.on_step = on_step
    long = bench.submit(50, kind="slow")
    work(bench)
    assert grown == [100]
    assert studies.get(bench.database, lab, later[0]).status == "succeeded"
    units = select(tables.units).where(tables.units.c.study_id == long, tables.units.c.trees == 0)
    assert len(bench.database.rows(units)) > STEPS

    slow.on_step = lambda *_: None
    undisturbed = bench.submit(50, kind="slow")
    work(bench)
    assert bench.study(long).digest == bench.study(undisturbed).digest is not None


def test_a_worker_holds_one_long_summary_and_tries_a_second_only_once(bench, slow):
    steps, second = [], []

    def on_step(runs, step):
        steps.append((runs, step))
        if len(steps) == 1:
            second.append(bench.submit(50, runs=3, kind="slow"))

    slow.on_step = on_step
    first = bench.submit(50, runs=2, kind="slow")
    work(bench)
    assert [bench.study(one).status for one in (first, *second)] == ["succeeded"] * 2
    assert steps.count((2, 0)) == 1
    assert steps[-STEPS:] == [(3, step) for step in range(STEPS)]
    assert len(steps) <= 2 * STEPS + 4


@pytest.mark.parametrize("mishap", ["cancelled", "lapsed"])
def test_a_summary_that_is_no_longer_this_workers_stops_at_its_next_pause(bench, slow, mishap):
    steps = []

    def on_step(_, step):
        steps.append(step)
        if len(steps) == 3 and mishap == "lapsed":
            completion.requeue_lapsed(bench.database, true())
        elif len(steps) == 3:
            studies.cancel(bench.database, "lab", study_id)

    slow.on_step = on_step
    study_id = bench.submit(50, kind="slow")
    work(bench)
    again = list(range(STEPS)) if mishap == "lapsed" else []
    assert steps == [0, 1, 2, *again]
    assert bench.study(study_id).status == ("succeeded" if again else "cancelled")


def test_cancelling_a_paused_summary_spares_the_work_beside_it(bench, slow, monkeypatch):
    exits, other = [], []
    monkeypatch.setattr(lease, "_SECONDS_TO_LET_GO", 0.5)
    monkeypatch.setattr(lease.os, "_exit", exits.append)

    def on_step(runs, step):
        if (runs, step) == (2, 0):
            other.append(bench.submit(50, runs=3, kind="slow"))
        elif runs == 3 and not bench.study(paused).done:
            studies.cancel(bench.database, "lab", paused)
            time.sleep(2.5)  # past the next renewal, and the time to let go

    slow.on_step = on_step
    paused = bench.submit(50, runs=2, kind="slow")
    work(bench)
    assert [bench.study(one).status for one in (paused, *other)] == ["cancelled", "succeeded"]
    assert not exits
