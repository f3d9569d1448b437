"""The rules of units and leases, step by step, with no worker process to race with."""

from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import event, func, select, true, update
from sqlalchemy.exc import OperationalError
from vimstab.api.problems import problem_for

from tests.service.bench import Bench
from vimstab.errors import InputError
from vimstab.service import studies
from vimstab.service.jobs import completion, sweep, units
from vimstab.service.jobs.execution import Executor
from vimstab.service.settings import Settings
from vimstab.service.storage import blobs, tables
from vimstab.service.storage.database import utc_now
from vimstab.service.storage.sources import Source


def test_no_order_of_claims_lapses_and_late_finishes_changes_the_result(bench):
    executor = Executor(bench.service, "worker")
    undisturbed = bench.submit()
    executor.work()

    @settings(max_examples=8)
    @given(st.lists(st.sampled_from(["claim", "claim", "lapse", "first", "last"]), max_size=16))
    def check(steps):
        study_id, held = bench.submit(), []
        for step in steps:
            if step == "claim":
                held += filter(None, [bench.claim()])
            elif step == "lapse":
                completion.requeue_lapsed(bench.database, true())
            elif held:
                executor.execute(held.pop(0 if step == "first" else -1))
        for claim in held:
            executor.execute(claim)
        executor.work()
        assert bench.study(study_id).digest == bench.study(undisturbed).digest is not None

    check()


def test_a_worker_whose_lease_has_gone_can_neither_renew_nor_store(bench):
    bench.submit()
    stale = bench.claim()
    completion.requeue_lapsed(bench.database, true())
    assert bench.claim().unit.number == stale.unit.number
    with pytest.raises(units.LeaseLostError):
        units.renew(bench.database, stale, 1000)
    Executor(bench.service, "worker").execute(stale)
    assert bench.database.rows(select(tables.sums)) == []


def test_lapses_are_not_crashes_but_they_too_have_an_end(bench):
    study_id, lapses = bench.submit(), 0
    while bench.claim():
        completion.requeue_lapsed(bench.database, true())
        lapses += 1
    assert lapses == 25
    assert "fell silent" in bench.study(study_id).error


def test_a_small_study_passes_large_ones_which_then_take_turns(bench):
    large = [bench.submit(ntree=1_000_000, runs=5) for _ in range(2)]
    assert [bench.claim().study.id for _ in range(2)] == large
    small = bench.submit()
    n_units = bench.database.scalar(select(func.count()).where(tables.units.c.study_id == small))
    assert n_units > 1
    assert [bench.claim().study.id for _ in range(n_units + 4)] == [small] * n_units + large * 2


@pytest.mark.parametrize("seconds_of_small_units", [0.01, 1])
def test_labs_share_the_workers_by_time_however_many_studies_they_queue(
    bench, seconds_of_small_units
):
    bench.service.settings = bench.service.settings.model_copy(update={"unit_seconds": 1000})
    bench.add_lab("busy")
    for _ in range(30):
        bench.submit(50, lab="busy")
    bench.submit(ntree=1_000_000, runs=50)
    spent = {"lab": 0, "busy": 0}
    for _ in range(20):
        claim = bench.claim()
        seconds = seconds_of_small_units if claim.study.lab == "busy" else 0.05
        bench.finish(claim, seconds)
        spent[claim.study.lab] += seconds
        assert abs(spent["lab"] - spent["busy"]) <= 1.1 * max(seconds_of_small_units, 0.05)


@pytest.mark.parametrize("paused", [0, 86400])
def test_the_time_left_follows_what_units_really_took(bench, paused):
    """Two workers have each spent the last ten seconds on a unit estimated at 0.02."""
    study_id = bench.submit(ntree=100_000)
    for claim in [bench.claim(), bench.claim()]:
        bench.finish(claim, 10)
    bench.change(update(tables.studies).values(started_at=utc_now() - timedelta(0, 10 + paused)))
    study = bench.study(study_id)
    pairs_left = study.planned_trees / study.grown_trees - 1
    assert studies.eta_seconds(study) == pytest.approx(10 * pairs_left, rel=0.2)


def test_a_study_of_a_later_release_with_no_workers_left_fails_with_the_mend(bench):
    study_id = bench.submit()
    bench.change(update(tables.studies).values(release="99.0.0"))
    bench.change(update(tables.units).values(since=0))
    assert bench.claim() is None
    sweep.sweep(bench.service)
    assert bench.study(study_id).status == "queued"
    sweep.report_alive(bench.database, "newer", 1000)
    sweep.sweep(bench.service)
    assert "rerun" in bench.study(study_id).error


def test_an_earlier_releases_study_starts_afresh_once_its_workers_are_gone(bench):
    executor = Executor(bench.service, "worker")
    undisturbed = bench.submit()
    executor.work()
    study_id = bench.submit()
    executor.execute(bench.claim())
    stale = bench.claim()
    sweep.report_alive(bench.database, "older", 1000)
    for table in (tables.studies, tables.workers):
        bench.change(update(table).values(release="0.0.9+engine.1"))
    sweep.report_alive(bench.database, "newer", 1000)
    sweep.sweep(bench.service)
    assert bench.claim() is None
    bench.change(update(tables.workers).where(tables.workers.c.name == "older").values(lease=0))
    sweep.sweep(bench.service)
    assert bench.study(study_id).grown_trees == 0
    for claim in (bench.claim(), stale):
        executor.execute(claim)
    executor.work()
    assert bench.study(study_id).digest == bench.study(undisturbed).digest is not None


def test_the_chunks_of_an_upload_whose_process_died_are_swept_away(bench, table):
    count = select(func.count()).select_from(tables.chunks)
    before = bench.database.scalar(count)
    with bench.database.write() as connection:
        [blob_id] = blobs.reserve(connection, "lab", [0])
    blobs.fill(bench.database, blob_id, table)
    blobs.purge(bench.database)
    assert bench.database.scalar(count) == before + 1
    bench.change(update(tables.blobs).values(expires=tables.blobs.c.expires - 3601))
    blobs.purge(bench.database)
    assert bench.database.scalar(count) == before


@pytest.mark.parametrize("limit", ["trees", "study_seconds", "memory_bytes", "result_bytes"])
def test_each_limit_refuses_a_study_with_its_estimate(tmp_path, table, limit):
    bench = Bench(Settings(data_dir=tmp_path, **{f"max_{limit}": 1}), table)
    with pytest.raises(InputError, match=f"estimated .* .VIMSTAB_MAX_{limit.upper()}"):
        bench.submit(ntree=1_000_000)


def test_a_database_that_fills_up_keeps_nothing_of_the_upload(tmp_path, table):
    bench = Bench(Settings(data_dir=tmp_path), table)
    before = [bench.database.rows(select(t)) for t in (tables.datasets, tables.chunks)]
    bench.database.engine.dispose()
    # Room for the first of the file's chunks, but not for the second.
    limit = "PRAGMA max_page_count = 400"
    event.listen(bench.database.engine, "connect", lambda connection, _: connection.execute(limit))
    file = Source.write("large", tmp_path, [bytes(9 << 20)])
    with pytest.raises(OperationalError) as full:
        bench.upload("lab", samples=file)
    assert problem_for(full.value).status_code == 507
    blobs.purge(bench.database)
    assert [bench.database.rows(select(t)) for t in (tables.datasets, tables.chunks)] == before
