"""Quotas, and a real file system that fills up."""

import errno
import os
import shutil
import subprocess

import pytest

from tests.service.conftest import write_table
from tests.service.processes import until
from tests.service.stack import refused, serve
from vimstab.service import studies
from vimstab.service.errors import NoRoomError
from vimstab.service.jobs.execution import Executor
from vimstab.service.storage import datasets, space

MIB = 1 << 20


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """`vimstab serve` with its data folder on 32 MiB."""
    folder = tmp_path_factory.mktemp("small")
    (disk := folder / "data").mkdir()
    mounting = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mounting, capture_output=True).returncode:
        pytest.skip("this user cannot mount a tmpfs")
    try:
        with serve(folder, sweep_seconds=0.2) as stack:
            stack.table = write_table(folder / "large.csv", 300, 400)
            yield stack
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def free(stack):
    return shutil.disk_usage(stack.data_dir).free


def upload(lab, table):
    files = {"file": table.read_bytes()}
    return lab.client.post("/v1/datasets", files=files, data={"label": "status"})


def upload_until_refused(lab, table):
    while (response := upload(lab, table)).status_code == 201:
        pass
    return refused(response, 507)


def delete_everything(lab):
    for kind in ("studies", "datasets"):
        for record in lab.get(f"/v1/{kind}")["items"]:
            assert lab.client.delete(f"/v1/{kind}/{record['id']}").status_code == 204


def restart(stack):
    stack.api.kill()
    stack.api.start()
    stack.await_ready(workers=1)


def test_one_lab_cannot_fill_the_disk_and_deleting_gives_it_back(small):
    at_first, other = free(small), small.new_caller("other")
    assert "the lab already stores" in upload_until_refused(small, small.table)
    other.run(other.upload(small.table, label="status")["id"], runs=2, forest={"ntree": 10})
    assert "disk is too full" in upload_until_refused(other, small.table)
    assert free(small) < at_first / 3
    for lab in (small, other):
        delete_everything(lab)
    until(lambda: free(small) > at_first - 2 * MIB)
    assert upload(small, small.table).status_code == 201


def test_a_disk_that_another_program_fills_is_recovered_by_deleting(small):
    while free(small) > 16 * MIB:
        small.upload(small.table, label="status")
    small.api.kill()
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        (small.data_dir / "other").write_bytes(bytes(32 * MIB))
    assert free(small) == 0
    restart(small)
    refused(upload(small, small.table), 507)
    delete_everything(small)
    small.run(small.upload(small.table, label="status")["id"], runs=2, forest={"ntree": 10})
    until((small.data_dir / "spare-room").exists)


def test_a_quota_counts_a_labs_datasets_and_studies_until_they_are_deleted(bench):
    def used():
        with bench.database.read() as connection:
            return space.used_by(connection, "lab")

    one_dataset = used()
    study_id = bench.submit(50)
    estimated = used()
    Executor(bench.service, "worker").work()
    assert one_dataset < used() != estimated
    allowed = bench.service.settings.model_copy(update={"max_lab_bytes": used() + 100})
    bench.service.space = space.Space(bench.database, allowed)
    for storing in (bench.submit, lambda: bench.upload("lab")):
        with pytest.raises(NoRoomError, match="VIMSTAB_MAX_LAB_BYTES"):
            storing()
    bench.add_lab("another")
    studies.remove(bench.database, "lab", study_id)
    datasets.remove(bench.database, "lab", bench.dataset_ids["lab"])
    assert used() == 0
    bench.upload("lab")
