import hashlib
import io
import json
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rocrate.rocrate import ROCrate

from tests.report.studies import make_dataset, small_study
from vimstab.in_process import run_locally
from vimstab.report.exports.archive import archive
from vimstab.report.exports.file_names import safe_file_name
from vimstab.report.exports.tables import scores_csv
from vimstab.report.study import SourceFile
from vimstab.studies.kinds import parse_spec


@pytest.fixture(scope="module")
def zipped(tmp_path_factory):
    files = [
        SourceFile("../../tumeurs été #1.csv", lambda: [b"a,b\n", b"1,2\n"]),
        SourceFile("result.json", lambda: [b"id,class\n"], "samples"),
    ]
    path = tmp_path_factory.mktemp("crate") / "study.zip"
    path.write_bytes(b"".join(archive(replace(small_study("intrinsic"), files=files))))
    return path


def test_the_archive_is_a_process_run_crate(zipped):
    crate = ROCrate(zipped)
    assert crate.root_dataset["conformsTo"].id == "https://w3id.org/ro/wfrun/process/0.5"
    assert all(
        crate.root_dataset[key] for key in ("name", "description", "datePublished", "license")
    )
    [action] = crate.get_by_type("CreateAction")
    assert crate.root_dataset["mentions"] is action
    assert action["instrument"].type == "SoftwareApplication"
    assert action["startTime"] <= action["endTime"]
    inputs = {file["name"] for file in action["object"]}
    assert inputs == {"tumeurs_été_1.csv", "result.json", "dataset.json", "spec.json"}
    results = {file.id for file in action["result"]}
    assert {"result.json", "provenance.json", "scores.csv", "report.html"} <= results


def test_the_crate_describes_each_file_with_its_digest(zipped, tmp_path):
    crate = ROCrate(zipped)
    crate.write(tmp_path)
    with zipfile.ZipFile(zipped) as opened:
        stored = {name: opened.read(name) for name in opened.namelist()}
    assert stored["data/tumeurs_été_1.csv"] == b"a,b\n1,2\n"
    del stored["ro-crate-metadata.json"]
    assert all((tmp_path / name).read_bytes() == content for name, content in stored.items())
    assert sorted(
        (file["sha256"], int(file["contentSize"])) for file in crate.data_entities
    ) == sorted((hashlib.sha256(content).hexdigest(), len(content)) for content in stored.values())


def test_the_archived_spec_gives_the_archived_scores_again(zipped):
    with zipfile.ZipFile(zipped) as opened:
        again = run_locally(make_dataset(), parse_spec(json.loads(opened.read("spec.json"))))
        assert b"".join(scores_csv(again)) == opened.read("scores.csv")


def test_a_correlation_analysis_archives_to_the_same_bytes_each_time():
    first, second = (b"".join(archive(small_study("correlations"))) for _ in range(2))
    assert first == second
    assert "figures/features-per-sample.svg" in zipfile.ZipFile(io.BytesIO(first)).namelist()


@given(st.text())
def test_any_name_becomes_one_harmless_path_segment(name):
    safe = safe_file_name(name)
    assert safe[0] not in ".-"
    assert not set(safe) & set('/\\:"\r\n\0 ')
    assert len(safe.encode()) <= 240
