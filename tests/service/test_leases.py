"""The rules of units and leases, step by step, with no worker process to race with."""

from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import event, func, select, true, update
from sqlalchemy.exc import OperationalError
from vimstab.api.problems import problem_for

from tests.service.conftest import STACKS
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.errors import InputError
from vimstab.service import studies
from vimstab.service.context import Service
from vimstab.service.isolation.intake import read_upload
from vimstab.service.jobs import completion, rounds, sweep, units
from vimstab.service.jobs.execution import Executor
from vimstab.service.settings import Settings
from vimstab.service.storage import blobs, datasets, keys, schema, tables
from vimstab.service.storage.database import utc_now
from vimstab.service.storage.sources import Source
from vimstab.service.submission import Filing, Request, submit
from vimstab.studies.kinds import parse_spec


class Bench:
    def __init__(self, settings, table):
        self.service = Service(settings)
        self.service.waker.wake = lambda workers: None
        self.database, self.table = self.service.database, table
        schema.migrate(self.database)
        self.dataset_ids = {}
        self.add_lab("lab")

    def add_lab(self, lab):
        keys.create(self.database, lab)
        self.dataset_ids[lab] = self.upload(lab)

    def upload(self, lab, **companions):
        folder = self.service.settings.data_dir
        sources = {"file": Source.write("genes.csv", folder, [self.table.read_bytes()])}
        new = read_upload(sources, ReadOptions(label="status"), ReadLimits(), folder)
        return datasets.add(
            self.service, lab, new._replace(sources=sources | companions), "genes", None
        )["id"]

    def submit(self, ntree=10_000, runs=2, lab="lab", kind="intrinsic", **spec):
        spec = parse_spec(
            {"kind": kind, "runs": runs, "seed": 1, "forest": {"ntree": ntree}} | spec
        )
        return submit(self.service, lab, Request(Filing(dataset_id=self.dataset_ids[lab]), spec))

    def claim(self):
        return units.claim(self.database, "worker", self.service.settings)

    def finish(self, claim, seconds):
        """As if the unit had been grown in that time."""
        done = rounds.Work(claim.spans, claim.unit.trees, claim.unit.cost)
        with units.completing(self.database, claim, seconds, seconds) as connection:
            rounds.count_grown(connection, claim.study.id, done, seconds)

    def study(self, study_id):
        return studies.get(self.database, "lab", study_id)

    def change(self, statement):
        with self.database.write() as connection:
            connection.execute(statement)


@pytest.fixture(params=STACKS)
def bench(request, tmp_path, table):
    shared = request.param == "postgresql"
    url = request.getfixturevalue("postgres").new_database() if shared else None
    bench = Bench(
        Settings(data_dir=tmp_path, database_url=url, unit_seconds=0.02, lease_seconds=1000), table
    )
    yield bench
    bench.database.engine.dispose()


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
