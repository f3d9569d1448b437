import io
import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import vimstab
from tests.service.conftest import ENDLESS
from tests.service.processes import until
from tests.service.stack import ok, refused
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.read import read_dataset
from vimstab.in_process import run_locally
from vimstab.report.exports.tables import TABLES
from vimstab.studies.kinds import parse_spec


@pytest.mark.parametrize(
    "spec",
    [
        {"kind": "intrinsic", "runs": 3, "forest": {"ntree": 20_000}},
        {"kind": "ntree_sweep", "runs": 3, "values": [10, 100, 20_000]},
        {"kind": "subsample", "subsamples": 8},
        {"kind": "converge", "runs": 4, "target": 0.9, "max_ntree": 8000},
        {"kind": "audit"},
    ],
    ids=lambda spec: spec["kind"],
)
def test_the_service_gives_the_numbers_of_a_run_in_process(lab, dataset_id, table, spec):
    study = lab.run(dataset_id, **spec, seed=3)
    dataset = read_dataset(table, ReadOptions(label="status")).dataset
    local = run_locally(dataset, parse_spec(spec | {"seed": 3}).resolve(dataset))
    assert lab.get(study["links"]["result"]) == local.documents.result
    for name, write in TABLES.items():
        assert lab.client.get(f"{study['links']['self']}/{name}").content == b"".join(write(local))
    rounds = sum(not unit["trees"] for unit in lab.get(study["links"]["provenance"])["units"])
    assert spec["kind"] != "converge" or rounds > 1


def test_a_study_reports_its_resolved_spec_and_what_made_it(lab, dataset_id):
    body = {"dataset_id": dataset_id, "kind": "intrinsic", "labels": {"plate": "P-1"}}
    response = lab.client.post("/v1/studies", json=body)
    study = lab.wait(ok(response, 201))
    assert response.headers["location"] == study["links"]["self"]
    assert (study["status"], study["progress"], study["error"]) == ("succeeded", 1, None)
    assert (study["labels"], study["spec"]["forest"]["mtry"]) == ({"plate": "P-1"}, 3)
    assert study["finished_at"].endswith("Z")
    provenance = lab.get(study["links"]["provenance"])
    assert provenance["dataset"] == lab.get(study["links"]["dataset"])
    assert provenance["seed"] == study["spec"]["seed"] is not None
    assert provenance["versions"]["vimstab"] == vimstab.__version__
    assert sum(unit["trees"] for unit in provenance["units"]) == 5000
    assert provenance["cpu_seconds"] > 0
    again = lab.wait(ok(lab.client.post("/v1/studies", json=study["spec"]), 201))
    assert again["digest"] == study["digest"]


def test_feature_pages_add_up_to_the_csv(lab, dataset_id):
    links = lab.run(dataset_id)["links"]
    rows, token = [], ""
    while token is not None:
        page = lab.get(links["features"], page_size=9, page_token=token)
        rows, token = rows + page["items"], page["next_page_token"]
    whole = pl.read_csv(io.BytesIO(lab.client.get(links["features_csv"]).content))
    assert [(row["feature"], row["score"]) for row in rows] == whole["feature", "score"].rows()
    [best] = lab.get(links["features"], measure="mdg", feature="g0")["items"]
    assert (best["measure"], best["rank"]) == ("mdg", 1)
    assert "mda_scaled" in refused(lab.client.get(links["features"], params={"measure": "x"}), 422)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"runz": 3}, "runz"),
        ({"runs": 1}, "runs"),
        ({"kind": "best"}, "intrinsic"),
        ({"forest": {"mtry": 13}}, "mtry"),
        ({"top_k": float("nan")}, "top_k"),
        ({"dataset_id": None}, "dataset_id"),
        ({"external_id": "\ud800"}, "external_id"),
        ({"labels": {"plate": ["P"]}}, "labels.plate"),
        ({"kind": "replicates"}, "simulat"),
        ({"runs": 1000, "forest": {"ntree": 1_000_000}}, "1,000,000,000 trees"),
    ],
)
def test_a_bad_spec_is_refused_by_name_and_stores_nothing(lab, dataset_id, change, named):
    body = json.dumps({"dataset_id": dataset_id, "kind": "intrinsic"} | change)
    headers = {"Content-Type": "application/json"}
    assert named in refused(lab.client.post("/v1/studies", content=body, headers=headers), 422)
    assert lab.get("/v1/studies")["items"] == []


@pytest.mark.parametrize("path", ["/v1/studies", "/v1/simulations", "/v1/comparisons"])
def test_a_body_that_is_not_json_is_explained(lab, path):
    assert "--json" in refused(lab.client.post(path, data={"kind": "intrinsic"}), 422)
    headers = {"Content-Type": "application/json"}
    assert "not JSON" in refused(lab.client.post(path, content="{kind}", headers=headers), 422)
    deep = lab.client.post(path, content="[" * 100_000, headers=headers)
    refused(deep, 422 if "comparisons" in path else 400)


def test_racing_requests_with_one_idempotency_key_make_one_study(service, lab, dataset_id, table):
    def send(caller=lab, **change):
        body = {"dataset_id": dataset_id, "kind": "intrinsic"} | change
        return caller.client.post("/v1/studies", json=body, headers={"Idempotency-Key": "order-1"})

    with ThreadPoolExecutor(8) as threads:
        ids = set(threads.map(lambda _: ok(send(), 201)["id"], range(8)))
    assert [study["id"] for study in lab.get("/v1/studies")["items"]] == list(ids)
    assert "Idempotency-Key" in refused(send(runs=3), 422)
    other = service.new_caller("another")
    assert (
        ok(send(other, dataset_id=other.upload(table, label="status")["id"]), 201)["id"] not in ids
    )


def test_the_list_is_paged_newest_first_and_filtered(lab, dataset_id):
    made = [lab.run(dataset_id, runs=2, external_id=f"order-{n % 2}")["id"] for n in range(3)]

    def listed(**filters):
        return [study["id"] for study in lab.get("/v1/studies", **filters)["items"]]

    token = lab.get("/v1/studies", page_size=2)["next_page_token"]
    assert listed(page_size=2) + listed(page_token=token) == made[::-1]
    assert listed(external_id="order-1", dataset_id=dataset_id, status="succeeded") == [made[1]]
    assert listed(status="failed") == listed(dataset_id="other") == listed(kind="audit") == []


def test_a_rerun_says_whether_it_agrees(service, lab, dataset_id):
    study = lab.run(dataset_id)

    def rerun():
        return lab.wait(ok(lab.client.post(f"{study['links']['self']}/rerun"), 201))

    again = rerun()
    assert (again["rerun_of"], again["reproduced"]) == (study["id"], True)
    service.sql("UPDATE studies SET digest = 'other' WHERE id = :id", id=study["id"])
    assert rerun()["reproduced"] is False


def test_small_studies_pass_a_large_one_which_can_then_be_cancelled(service, lab, dataset_id):
    links = lab.submit(dataset_id, **ENDLESS)["links"]
    early = lab.client.get(links["result"])
    assert "wait=" in refused(early, 409)
    assert int(early.headers["retry-after"]) > 0
    with ThreadPoolExecutor(60) as threads:
        # More than the server has threads.
        held = [threads.submit(lab.get, links["self"], wait=600) for _ in range(60)]
        small = lab.run(dataset_id)
        until(lambda: lab.get(links["self"])["eta_seconds"])
        assert "vimstab_live_workers 2.0" in (metrics := lab.client.get("/metrics").text)
        assert "vimstab_queue_depth 0.0" not in metrics
        assert ok(lab.client.post(f"{links['self']}/cancel"))["status"] == "cancelled"
        assert {answer.result()["status"] for answer in held} == {"cancelled"}
    late = lab.client.get(links["result"])
    assert "cancelled" in refused(late, 409)
    assert "retry-after" not in late.headers
    assert not service.sql("SELECT 1 FROM units WHERE state != 'done'")
    refused(lab.client.post(f"{small['links']['self']}/cancel"), 409)
