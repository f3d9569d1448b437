import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.conftest import ENDLESS
from tests.service.processes import free_port, until
from tests.service.stack import environment, serve, vimstab


def test_serve_makes_one_private_key_and_ctrl_c_stops_everything(tmp_path, table):
    with serve(tmp_path) as service, ThreadPoolExecutor() as threads:
        assert (service.data_dir / "api-key").stat().st_mode & 0o777 == 0o600
        assert service.data_dir.stat().st_mode & 0o777 == 0o700
        assert service.key not in service.log()
        assert f"open {service.url}/ and sign in" in service.log()
        [curl] = [line for line in service.log().splitlines() if "curl" in line]
        env = environment(NO_PROXY="127.0.0.1")
        assert b'"items":[]' in subprocess.check_output(curl, shell=True, env=env)

        study = service.submit(service.upload(table, label="status")["id"], **ENDLESS)
        held = threads.submit(service.get, study["links"]["self"], wait=60)
        until(lambda: service.get(study["links"]["self"])["eta_seconds"])
        children = service.api.children()
        service.api.signal_group(signal.SIGINT)
        assert service.api.popen.wait(20) == 0
        assert held.result()["status"] == "running"
        assert children
        assert not any(child.is_running() for child in children)
        assert "Traceback" not in service.log()
        assert not service.sql("SELECT 1 FROM units WHERE state = 'running' OR crashes > 0")


def test_keys_are_created_listed_and_revoked(tmp_path):
    folder = "--data-dir", tmp_path / "data"
    [key] = vimstab("keys", "create", "Smith lab", "--read-only", *folder).stdout.splitlines()
    listing = vimstab("keys", "list", *folder).stdout
    key_id, _, state, lab = listing.splitlines()[1].split(maxsplit=3)
    assert (state, lab) == ("read-only", "Smith lab")
    assert key_id in key
    assert key not in listing
    assert vimstab("keys", "revoke", key_id, *folder).returncode == 0
    assert "revoked" in vimstab("keys", "list", *folder).stdout


def assert_one_line(finished, named):
    assert finished.returncode == 1
    [line] = finished.stderr.splitlines()
    assert named in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("arguments", "settings", "named"),
    [
        (["keys", "revoke", "nothing"], {}, "No key"),
        (["migrate"], {"lease_seconds": "soon"}, "VIMSTAB_LEASE_SECONDS"),
        (["migrate"], {"database_url": "hunter2"}, "VIMSTAB_DATABASE_URL"),
        (["worker"], {"broker_url": "hunter2"}, "VIMSTAB_BROKER_URL"),
    ],
)
def test_a_mistake_is_one_clear_line(tmp_path, arguments, settings, named):
    assert_one_line(vimstab(*arguments, data_dir=tmp_path, **settings), named)


def test_a_port_that_is_taken_is_one_clear_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_one_line(vimstab("serve", "--port", port, data_dir=tmp_path), "--port")


def test_a_database_that_is_not_ready_is_one_clear_line(tmp_path, postgres):
    def api(url):
        return vimstab("api", "--port", free_port(), database_url=url, data_dir=tmp_path)

    assert_one_line(api(postgres.new_database()), "vimstab migrate")
    assert_one_line(api(postgres.url("absent").replace("admin", "admin:hunter2")), "absent")


def test_help_loads_no_heavy_library():
    loading = "import sys, vimstab.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", loading], text=True).split()
    assert not {"celery", "fastapi", "numba", "polars", "sqlalchemy"} & set(loaded)
