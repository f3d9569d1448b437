"""A study of two datasets."""

import io
import json
import zipfile

from tests.service.conftest import write_table
from tests.service.stack import ok, refused

SMALL = {"seed": 1, "forest": {"ntree": 50}}


def test_a_second_dataset_is_named_in_the_provenance_and_held_by_its_study(
    lab, dataset_id, tmp_path
):
    second = lab.upload(write_table(tmp_path / "second.csv", seed=7), label="status")
    study = lab.run(dataset_id, "validation", validation_dataset_id=second["id"], **SMALL)
    assert "g0" in lab.get(study["links"]["result"])["validation"]["replicated"]
    assert lab.get(study["links"]["provenance"])["second_dataset"] == second
    assert lab.get("/v1/studies", dataset_id=second["id"])["items"] == [study]
    assert lab.client.get(study["links"]["report"]).status_code == 200
    with zipfile.ZipFile(io.BytesIO(lab.client.get(study["links"]["archive"]).content)) as archive:
        assert archive.read("validation/data/second.csv") == (tmp_path / "second.csv").read_bytes()
        assert json.loads(archive.read("validation/dataset.json"))["sha256"] == second["sha256"]
    assert "Studies use" in refused(lab.client.delete(study["links"]["second_dataset"]), 409)
    again = lab.wait(ok(lab.client.post(f"{study['links']['self']}/rerun"), 201))
    assert again["reproduced"]
    for path in (study["links"]["self"], again["links"]["self"], study["links"]["second_dataset"]):
        assert lab.client.delete(path).status_code == 204


def test_another_labs_dataset_cannot_be_the_second(service, lab, dataset_id, table):
    theirs = service.new_caller("neighbours").upload(table, label="status")["id"]
    body = {"dataset_id": dataset_id, "kind": "validation", "validation_dataset_id": theirs}
    assert theirs in refused(lab.client.post("/v1/studies", json=body), 404)


def test_a_panels_predictions_are_linked(lab, dataset_id):
    links = lab.run(dataset_id, "panel", **SMALL)["links"]
    assert len(lab.client.get(links["predictions_csv"]).text.splitlines()) > 60
