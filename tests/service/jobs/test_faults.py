"""Whatever happens to a study on its way, its digest is that of an undisturbed run."""

import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.service.conftest import ENDLESS, write_table
from tests.service.processes import Postgres, Redis, until
from tests.service.stack import ok, parts, refused, serve
from vimstab.service.jobs.queue import Waker
from vimstab.service.settings import Settings

SETTINGS = {
    "lease_seconds": 2,
    "sweep_seconds": 0.2,
    "unit_seconds": 0.2,
    "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent / "sabotage"), *sys.path]),
}
SPEC = {"runs": 3, "seed": 5, "forest": {"ntree": 12_000}}
LAPSED = "SELECT 1 FROM units WHERE study_id = :id AND lapses > 0"


class Subject:
    """A stack, and one study that it has run undisturbed."""

    def __init__(self, stack):
        self.stack = stack
        table = write_table(stack.folder / "subject.csv", n_samples=400)
        self.dataset_id = stack.upload(table, label="status")["id"]
        self.digest = stack.run(self.dataset_id, **SPEC)["digest"]

    def submit(self, **change):
        return self.stack.submit(self.dataset_id, **SPEC | change)

    def under_way(self, **change):
        """A study that both workers are in the middle of."""
        self.stack.await_ready(workers=2)
        study = self.submit(**change)
        running = "SELECT 1 FROM units WHERE study_id = :id AND state = 'running'"
        until(lambda: len(self.stack.sql(running, id=study["id"])) == 2)
        return study

    def assert_unharmed(self, study):
        """Returns the most attempts that a unit took."""
        study = self.stack.wait(study, seconds=60)
        assert (study["status"], study["digest"]) == ("succeeded", self.digest), study["error"]
        return max(u["attempt"] for u in self.stack.get(study["links"]["provenance"])["units"])


@pytest.fixture(scope="module")
def shared_stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with (
        Postgres(folder) as postgres,
        Redis(folder) as redis,
        parts(folder, postgres.new_database(), redis.url, 2, **SETTINGS) as stack,
    ):
        stack.postgres, stack.redis = postgres, redis
        yield Subject(stack)


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    # The default lease: a restart must not have to wait for it.
    with serve(tmp_path_factory.mktemp("embedded"), 2, **SETTINGS | {"lease_seconds": 20}) as stack:
        yield Subject(stack)


@pytest.fixture(params=["shared_stack", "embedded"])
def subject(request):
    return request.getfixturevalue(request.param)


def test_a_killed_worker_process_is_replaced(subject):
    study = subject.under_way()
    subject.stack.worker.workers()[0].kill()
    subject.assert_unharmed(study)
    subject.stack.await_ready(workers=2)


def test_the_whole_service_is_killed_and_started_again(embedded):
    study = embedded.under_way()
    embedded.stack.api.kill()
    assert embedded.stack.sql("SELECT 1 FROM studies WHERE status = 'running'")
    embedded.stack.api.start()
    embedded.stack.await_ready()
    embedded.assert_unharmed(study)


def test_a_lost_queue_file_stops_nothing(embedded):
    for path in embedded.stack.data_dir.glob("queue.db*"):
        path.unlink()
    workers = embedded.stack.worker.workers()
    for worker in workers:
        worker.kill()
    until(lambda: not any(worker.is_running() for worker in workers))
    embedded.assert_unharmed(embedded.submit())


def test_a_killed_worker_takes_its_processes_with_it_and_another_carries_on(shared_stack):
    study, worker = shared_stack.under_way(), shared_stack.stack.worker
    children = worker.workers()
    worker.popen.kill()
    worker.popen.wait()

    def gone(child):
        return not child.is_running() or child.status() == psutil.STATUS_ZOMBIE

    until(lambda: all(map(gone, children)), 5, ignoring=[psutil.NoSuchProcess])
    worker.start()
    shared_stack.assert_unharmed(study)


def test_the_api_is_killed(shared_stack):
    study, stack = shared_stack.under_way(), shared_stack.stack
    stack.api.kill()
    stack.api.start()
    stack.await_ready()
    shared_stack.assert_unharmed(study)


def test_redis_is_flushed(shared_stack):
    study = shared_stack.under_way()
    shared_stack.stack.redis.client.flushall()
    shared_stack.assert_unharmed(study)
    shared_stack.assert_unharmed(shared_stack.submit())


def test_a_study_submitted_while_redis_is_down_runs_all_the_same(shared_stack):
    stack = shared_stack.stack
    stack.redis.kill()
    try:
        shared_stack.assert_unharmed(shared_stack.submit())
        until(lambda: "publish failed" in stack.api.log.read_text())
    finally:
        stack.redis.start()


def test_a_frozen_redis_holds_up_no_request(shared_stack):
    stack = shared_stack.stack
    failures = stack.log().count("publish failed")
    stack.redis.signal_group(signal.SIGSTOP)
    try:
        study = shared_stack.submit()
        # The answer came before the publisher had even given up.
        assert stack.log().count("publish failed") == failures
        until(lambda: stack.log().count("publish failed") > failures)
    finally:
        stack.redis.signal_group(signal.SIGCONT)
    shared_stack.assert_unharmed(study)


def test_postgresql_is_restarted(shared_stack):
    study, stack = shared_stack.under_way(), shared_stack.stack
    stack.postgres.stop()
    try:
        during = stack.client.get(study["links"]["self"])
        assert "database" in refused(during, 503)
        assert during.headers["retry-after"]
        refused(stack.client.get("/readyz"), 503)
        ok(stack.client.get("/healthz"))
    finally:
        stack.postgres.start()
    shared_stack.assert_unharmed(study)
    assert stack.sql("SELECT max(crashes) FROM units WHERE study_id = :id", id=study["id"]) == [
        (0,)
    ]


def test_messages_that_come_many_times_repeat_no_work(shared_stack):
    waker = Waker(Settings(broker_url=shared_stack.stack.redis.url))
    waker.publish(20)
    study = shared_stack.submit()
    waker.publish(100)
    assert shared_stack.assert_unharmed(study) == 1


def test_a_stalled_worker_that_wakes_after_its_lease_changes_nothing(shared_stack):
    study, stack = shared_stack.under_way(), shared_stack.stack
    stack.worker.signal_group(signal.SIGSTOP)
    try:
        until(lambda: stack.sql(LAPSED, id=study["id"]))
    finally:
        stack.worker.signal_group(signal.SIGCONT)
    assert shared_stack.assert_unharmed(study) > 1


def test_so_does_one_on_sqlite(tmp_path):
    with serve(tmp_path, 2, **SETTINGS) as stack:
        subject = Subject(stack)
        study, stalled = subject.under_way(), stack.worker.workers()
        # SQLite has one lock for all writers, so the workers are stopped while neither holds it.
        with stack.database.write():
            for worker in stalled:
                worker.suspend()
        try:
            until(lambda: stack.sql(LAPSED, id=study["id"]))
        finally:
            for worker in stalled:
                worker.resume()
        assert subject.assert_unharmed(study) > 1


@pytest.mark.parametrize(("nodesize", "reason"), [(11, "signal 9"), (12, "MemoryError")])
def test_a_unit_that_always_crashes_fails_its_own_study_alone(subject, nodesize, reason):
    study = subject.under_way()
    doomed = subject.stack.wait(subject.submit(forest={"ntree": 5, "nodesize": nodesize}))
    assert doomed["status"] == "failed"
    assert reason in doomed["error"]
    assert reason in refused(subject.stack.client.get(doomed["links"]["result"]), 409)
    subject.assert_unharmed(study)


def test_cancelling_frees_the_cores(subject):
    study, stack = subject.under_way(**ENDLESS), subject.stack
    ok(stack.client.post(f"{study['links']['self']}/cancel"))
    children = stack.worker.workers()

    def idle():
        before = sum(child.cpu_times().user for child in children)
        time.sleep(0.5)
        return sum(child.cpu_times().user for child in children) - before < 0.05

    until(idle, 5)


def test_cancelling_also_ends_work_that_never_looks_up(subject):
    stack = subject.stack
    stack.await_ready(workers=2)
    children = stack.worker.workers()
    study = subject.submit(forest={"ntree": 5, "nodesize": 13})
    until(lambda: stack.get(study["links"]["self"])["status"] == "running")
    stack.client.delete(study["links"]["self"])
    until(lambda: not all(child.is_running() for child in children), 5)


def test_a_worker_of_another_engine_adds_nothing(shared_stack):
    stack = shared_stack.stack
    stranger = stack.launch("worker", "--workers", 1, SABOTAGE_ENGINE="other")
    [(name,)] = until(lambda: stack.sql("SELECT name FROM workers WHERE release LIKE '%other'"))
    study = shared_stack.submit()
    # Its queue is its own, so wake it as a study of its own release would.
    from_its_release = Waker(Settings(broker_url=stack.redis.url))
    from_its_release._celery.conf.task_default_queue = "vimstab-{}".format(
        *stack.sql("SELECT release FROM workers WHERE name = :name", name=name)[0]
    )
    from_its_release.publish(1)
    shared_stack.assert_unharmed(study)
    stranger.kill()
    assert not stack.sql("SELECT 1 FROM units WHERE worker = :name", name=name)


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux's prlimit")
@pytest.mark.parametrize("room", [0.3, 1.1], ids=["while receiving", "while storing"])
def test_a_full_disk_leaves_no_half_dataset(embedded, tmp_path, room):
    stack = embedded.stack
    table = write_table(tmp_path / "large.csv", 2000, 300)
    before, api = stack.get("/v1/datasets"), psutil.Process(stack.api.popen.pid)
    limits = api.rlimit(psutil.RLIMIT_FSIZE)
    api.rlimit(psutil.RLIMIT_FSIZE, (int(room * table.stat().st_size), limits[1]))
    try:
        files = {"file": table.read_bytes()}
        response = stack.client.post("/v1/datasets", files=files, data={"label": "status"})
    finally:
        api.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert "disk" in refused(response, 507)
    assert stack.get("/v1/datasets") == before
    assert stack.sql("SELECT count(*) FROM blobs WHERE expires IS NULL") == [(2,)]
    embedded.assert_unharmed(embedded.submit())
