import json
import signal
import socket
import subprocess
from pathlib import Path

import httpx
import polars as pl
import pytest

from tests.cli.test_run import QUICK
from tests.service.processes import until
from tests.service.stack import VIMSTAB, environment, serve


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("service")) as running:
        yield running


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in Path(folder).rglob("*.*")}


def test_a_server_gives_the_same_words_and_files_as_a_local_run(command, service, monkeypatch):
    arguments = *QUICK, "--ignore", "batch", "--ignore", "NA", "--kind", "label_permutation"
    here = command(*arguments, "--out", "here")
    monkeypatch.setenv("VIMSTAB_API_KEY", service.key)
    there = command(*arguments, "--out", "there", "--url", service.url)
    assert there.exit == 0
    assert there.out.splitlines()[:-1] == here.out.splitlines()[:-1]
    local, remote = files("here"), files("there")
    assert local.keys() == remote.keys()
    differing = {name for name in local if local[name] != remote[name]}
    assert differing == {"provenance.json", "report.html"}
    assert b"<nav" not in remote["report.html"]


def test_a_refused_spec_gives_the_servers_reason_and_leaves_no_dataset(command, service):
    Path("quick.json").write_text('{"kind": "intrinsic", "forest": {"mtry": 99}}')
    lab = service.new_caller("tidy")
    assert "mtry" in command(*QUICK, "--url", service.url, "--key", lab.key).exit
    assert lab.get("/v1/datasets")["items"] == []


def test_a_wrong_key_is_named_as_the_cause_and_not_repeated(command, service):
    message = command(*QUICK, "--url", service.url, "--key", "vst_secret").exit
    assert "key is unknown" in message
    assert "secret" not in message


def test_a_server_that_is_not_there_is_one_line(command):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        message = command(*QUICK, "--url", f"http://{address}", "--key", "k").exit
    assert f"Could not talk to {address}" in message


def test_ctrl_c_cancels_the_study_on_the_server(command, service):
    spec = {"kind": "intrinsic", "runs": 100, "forest": {"ntree": 1_000_000}}
    Path("quick.json").write_text(json.dumps(spec))
    lab = service.new_caller("impatient")
    with subprocess.Popen(
        [VIMSTAB, "run", *QUICK, "--url", service.url],
        env=environment(api_key=lab.key),
        # A test runner in the background passes on its own deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            until(lambda: any(s["progress"] for s in lab.get("/v1/studies")["items"]), 120)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert [study["status"] for study in lab.get("/v1/studies")["items"]] == ["cancelled"]


def test_a_lost_answer_to_the_submission_makes_no_second_study(command, service, monkeypatch):
    lab, post, answers = service.new_caller("unlucky"), httpx.Client.post, []

    def losing_the_first(client, path, **options):
        response = post(client, path, **options)
        if path == "v1/studies":
            answers.append(response)
            if len(answers) == 1:
                raise httpx.RemoteProtocolError("Server disconnected")
        return response

    monkeypatch.setattr(httpx.Client, "post", losing_the_first)
    assert command(*QUICK, "--url", service.url, "--key", lab.key).exit == 0
    assert (len(answers), len(lab.get("/v1/studies")["items"])) == (2, 1)


def test_the_command_waits_out_a_restart_of_the_server(command, tmp_path):
    spec = {"kind": "intrinsic", "runs": 2, "forest": {"ntree": 100_000}}
    Path("quick.json").write_text(json.dumps(spec))
    with serve(tmp_path / "service", lease_seconds=2) as service:
        arguments = [VIMSTAB, "run", *QUICK, "--url", service.url]
        with subprocess.Popen(arguments, env=environment(api_key=service.key)) as process:
            until(lambda: service.get("/v1/studies")["items"], 120)
            service.api.kill()
            service.launch("serve", "--port", service.port, "--data-dir", service.data_dir)
    assert process.returncode == 0
    assert Path("data-intrinsic/report.html").exists()


def test_a_validation_takes_its_second_file_and_sheet_here_and_on_a_server(command, service):
    table = pl.read_csv("data.csv").with_columns(id=pl.format("s{}", pl.int_range(pl.len())))
    table.head(30).select("id", pl.exclude("id", "class")).write_csv("second.csv")
    table.head(30).select("id", "class").write_csv("sheet.csv")
    Path("quick.json").write_text('{"seed": 1, "forest": {"ntree": 50}}')
    lab = service.new_caller("validating")
    arguments = *QUICK, "--validation", "second.csv"
    there = "--url", service.url, "--key", lab.key
    for where in ((), there):
        assert "--validation second.csv" in command(*arguments, *where).exit
    assert lab.get("/v1/datasets")["items"] == []
    assert command(*arguments, "--validation-samples", "sheet.csv", "--out", "here").exit == 0
    assert (
        command(*arguments, "--validation-samples", "sheet.csv", "--out", "there", *there).exit == 0
    )
    local, remote = files("here"), files("there")
    assert local["result.json"] == remote["result.json"]
    for written in (local, remote):
        assert json.loads(written["provenance.json"])["second_dataset"]["name"] == "second.csv"
