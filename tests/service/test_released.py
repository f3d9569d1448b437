"""What users stored with a release opens, whole, in this version."""

import io
import json
import lzma
import subprocess
import zipfile

import pytest

from tests.service.conftest import STACKS
from tests.service.processes import postgres_program
from tests.service.released.record import HERE, SPECS, served
from tests.service.stack import ok, serve
from vimstab.service.storage import space


def recorded(name):
    return lzma.decompress((HERE / f"{name}.xz").read_bytes())


@pytest.fixture(scope="module", params=STACKS)
def upgraded(request, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("released"), {}
    record = json.loads(recorded(f"{request.param}.json"))
    (folder / "data").mkdir()
    (folder / "data" / "api-key").write_text(record["key"])
    if request.param == "sqlite":
        (folder / "data" / "vimstab.db").write_bytes(recorded("sqlite.db"))
    else:
        settings["database_url"] = url = request.getfixturevalue("postgres").new_database()
        restoring = [postgres_program("psql"), "--set=ON_ERROR_STOP=1", url]
        subprocess.run(restoring, input=recorded("postgresql.sql"), check=True, capture_output=True)
    with serve(folder, **settings) as stack:
        stack.record = record
        stack.succeeded = [
            answer
            for answer in record["answers"].values()
            if isinstance(answer, dict) and answer.get("status") == "succeeded"
        ]
        yield stack


def as_much_as(old, new):
    """`new` without the fields that it has gained."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_much_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_much_as, old, new, strict=True))
    return new


def lost_fields(old, new, path=""):
    """Those of `old` that `new` lacks. A list is judged by its first item."""
    if isinstance(old, list) and isinstance(new, list) and old and new:
        return lost_fields(old[0], new[0], path)
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return set()
    within = (lost_fields(old[name], new[name], f"{path}/{name}") for name in old if name in new)
    return {f"{path}/{name}" for name in old if name not in new}.union(*within)


def test_the_study_that_was_running_ends_as_a_new_one_does(upgraded):
    study = upgraded.wait({"id": upgraded.record["running"]})
    assert (study["status"], study["error"]) == ("succeeded", None)
    assert upgraded.wait(ok(upgraded.client.post(f"{study['links']['self']}/rerun"), 201))[
        "reproduced"
    ]


def test_every_stored_value_is_served_as_before(upgraded):
    assert {study["kind"] for study in upgraded.succeeded} == {*SPECS, "replicates", "correlations"}
    for path, before in upgraded.record["answers"].items():
        now = served(upgraded.client.get(path))
        assert (now if path.endswith("/result") else as_much_as(before, now)) == before, path


def test_reports_and_archives_render(upgraded):
    """An archive holds the report and every figure. The first kinds are enough for the page."""
    one_of_each = {(study["kind"], study["dataset_name"]): study for study in upgraded.succeeded}
    for study in one_of_each.values() if upgraded.database.embedded else upgraded.succeeded[:3]:
        links = study["links"]
        with zipfile.ZipFile(io.BytesIO(upgraded.client.get(links["archive"]).content)) as archive:
            assert json.loads(archive.read("result.json")) == upgraded.get(links["result"])
            assert b"</html>" in archive.read("report.html")
    assert "</html>" in upgraded.client.get(links["report"]).text


def test_each_stored_spec_runs_again_and_gives_every_field_that_it_gave(upgraded):
    studies = {study["kind"]: study for study in upgraded.succeeded if study["dataset_id"]}
    for study in studies.values():
        again = upgraded.wait(ok(upgraded.client.post(f"{study['links']['self']}/rerun"), 201))
        assert (again["status"], again["error"]) == ("succeeded", None)
        assert again["spec"]["seed"] == study["spec"]["seed"]
        for route in ("", "/result", "/provenance", "/features"):
            before = upgraded.record["answers"][study["links"]["self"] + route]
            now = upgraded.get(again["links"]["self"] + route)
            assert lost_fields(before, now) == set(), (study["kind"], route)


def test_stored_studies_can_be_correlated_again(upgraded):
    [analysis] = [study for study in upgraded.succeeded if study["kind"] == "correlations"]
    body = {"study_ids": analysis["spec"]["study_ids"]}
    again = ok(upgraded.client.post("/v1/correlations", json=body), 201)
    assert again["points"] == upgraded.get(analysis["links"]["result"])["points"]


def test_what_was_stored_counts_against_the_quota_and_the_file_can_now_shrink(upgraded):
    [(stored,)] = upgraded.sql("SELECT sum(length(data)) FROM chunks")
    assert upgraded.sql("SELECT sum(bytes) FROM blobs WHERE lab = 'default'") == [(stored,)]
    with upgraded.database.read() as connection:
        assert space.used_by(connection, "default") > stored
    assert not upgraded.database.embedded or upgraded.database.pragma("auto_vacuum")
