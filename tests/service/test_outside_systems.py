"""Databases, brokers and readers as institutions really have them."""

import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

from tests.service.conftest import ENDLESS
from tests.service.processes import PgBouncer, Process, free_port, until
from tests.service.stack import environment, ok, serve, vimstab
from vimstab.service.jobs.queue import Waker
from vimstab.service.settings import Settings

OLD_SQLITE = Path(
    os.environ.get("OLD_SQLITE") or Path(__file__).parents[2] / ".tools/sqlite/lib/libsqlite3.so.0"
)


def use_every_table(stack, table):
    dataset = stack.upload(table, label="status", name="Tumeurs é 腫瘍")
    assert stack.get(f"/v1/datasets/{dataset['id']}")["name"] == "Tumeurs é 腫瘍"
    hook = f"http://127.0.0.1:{free_port()}/"
    study = stack.run(dataset["id"], runs=2, labels={"é": "腫"}, webhook_url=hook)
    assert study["labels"] == {"é": "腫"}
    assert stack.get(study["links"]["features"])["items"][0]["feature"] == "g0"
    until(lambda: stack.get(f"{study['links']['self']}/deliveries")["items"][0]["attempts"])
    ok(stack.client.post("/v1/session"))
    endless = stack.submit(dataset["id"], **ENDLESS)
    until(lambda: stack.get(endless["links"]["self"])["eta_seconds"])
    # The estimate comes as a unit ends, when for a moment the worker holds none.
    until(lambda: stack.sql("SELECT 1 FROM units WHERE state = 'running'"))
    stack.worker.workers()[0].kill()
    until(lambda: stack.sql("SELECT 1 FROM units WHERE crashes > 0"))
    for path in (study["links"]["self"], endless["links"]["self"], study["links"]["dataset"]):
        assert stack.client.delete(path).status_code == 204
    assert "Traceback" not in stack.log()
    assert "database unavailable" not in stack.log()


def test_sqlite_3_34_works(tmp_path, table):
    if not OLD_SQLITE.exists():
        pytest.skip("`make .tools/sqlite` installs SQLite 3.34")
    # Python's own library comes second, for the functions that 3.34 lacks and we never call.
    [own] = {m.path for m in psutil.Process().memory_maps() if "libsqlite3" in m.path}
    libraries = f"{OLD_SQLITE} {own}"
    asking = [sys.executable, "-c", "import sqlite3; print(sqlite3.sqlite_version)"]
    version = subprocess.check_output(asking, env=environment(LD_PRELOAD=libraries), text=True)
    assert version.startswith("3.34."), f"{sqlite3.sqlite_version} was not replaced"
    with serve(tmp_path, LD_PRELOAD=libraries, webhook_hosts="127.0.0.1") as stack:
        use_every_table(stack, table)


def test_an_sql_ascii_database_works_through_pgbouncer_in_transaction_mode(
    tmp_path, postgres, table
):
    url = postgres.new_database("ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    with PgBouncer(tmp_path, postgres) as pooler:
        url = url.replace(f":{postgres.port}/", f":{pooler.port}/")
        with serve(tmp_path, database_url=url, webhook_hosts="127.0.0.1") as stack:
            use_every_table(stack, table)


def test_a_database_that_cannot_hold_every_name_is_refused(tmp_path, postgres):
    url = postgres.new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    assert "--encoding=UTF8" in vimstab("migrate", database_url=url, data_dir=tmp_path).stderr


@pytest.mark.parametrize(
    ("name", "trusted", "fault"),
    [
        ("IP:127.0.0.1", False, "self.signed"),
        ("DNS:other.example", True, "mismatch"),
        ("IP:127.0.0.1", True, None),
    ],
)
def test_tls_to_redis_is_verified(tmp_path, name, trusted, fault):
    program = shutil.which("redis-server") or pytest.skip("redis-server is not installed")
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = "-keyout", key, "-out", certificate, "-addext", f"subjectAltName={name}"
    subprocess.run([*making.split(), *files], check=True, capture_output=True)
    command = [
        *(program, "--bind", "127.0.0.1", "--port", 0, "--tls-port", port, "--save", ""),
        *("--tls-key-file", key, "--tls-cert-file", certificate, "--tls-auth-clients", "no"),
    ]
    query = f"?ssl_ca_certs={certificate}" if trusted else ""
    waker = Waker(Settings(broker_url=f"rediss://127.0.0.1:{port}/0{query}"))
    with Process(command, tmp_path / "log", cwd=tmp_path) as redis:
        until(lambda: "Ready to accept" in redis.log.read_text())
        if fault is None:
            waker.publish(1)
        else:
            with pytest.raises(Exception, match=f"CERTIFICATE_VERIFY_FAILED.*{fault}"):
                waker.publish(1)


def test_java_streams_an_archive(lab, dataset_id, tmp_path):
    java = shutil.which("java") or pytest.skip("Java is not installed")
    archive = tmp_path / "crate.zip"
    archive.write_bytes(lab.client.get(lab.run(dataset_id, runs=2)["links"]["archive"]).content)
    with archive.open("rb") as stream, zipfile.ZipFile(archive) as zipped:
        reading = [java, Path(__file__).with_name("ListZip.java")]
        listed = subprocess.check_output(reading, stdin=stream, text=True)
        assert listed.splitlines() == [f"{e.filename} {e.file_size}" for e in zipped.infolist()]
