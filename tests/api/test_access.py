import json

import httpx
import pytest

from tests.service.processes import until
from tests.service.stack import ok, refused
from vimstab.service.storage import keys

OPEN = {"/healthz", "/readyz"}


def operations(service):
    paths = service.get("/openapi.json")["paths"]
    return [(method, path) for path, methods in paths.items() for method in methods]


def test_only_the_probes_and_the_documentation_need_no_key(service):
    with httpx.Client(base_url=service.url, trust_env=False) as anyone:
        for path in (*OPEN, "/", "/docs", "/openapi.json"):
            assert anyone.get(path).status_code == 200
        for method, path in operations(service):
            if path not in OPEN:
                response = anyone.request(method, path)
                assert "Bearer" in refused(response, 401)
                assert response.headers.get_list("www-authenticate")[0].startswith("Basic realm")


def test_the_key_may_be_the_basic_password(lab):
    assert lab.client.get("/v1/studies", auth=("anyone", lab.key)).status_code == 200
    refused(lab.client.get("/v1/studies", auth=("anyone", "wrong")), 401)
    refused(lab.client.get("/v1/studies", headers={"Authorization": "Basic %"}), 401)


def test_another_labs_records_do_not_exist(service, lab, dataset_id):
    ids = {"study_id": lab.run(dataset_id)["id"], "dataset_id": dataset_id, "name": "any"}
    other = service.new_caller("stranger")
    for method, path in operations(service):
        if "{" in path:
            refused(other.client.request(method, path.format(**ids), params={"feature": "g0"}), 404)
    spec = {"dataset_id": dataset_id, "kind": "intrinsic"}
    refused(other.client.post("/v1/studies", json=spec), 404)
    refused(other.client.post("/v1/correlations", json={"study_ids": [ids["study_id"]] * 4}), 404)
    assert other.get("/v1/studies")["items"] == other.get("/v1/datasets")["items"] == []


def test_a_read_only_key_changes_nothing_and_a_revoked_key_sees_nothing(service, lab, dataset_id):
    reader = service.new_caller(lab.get("/v1/service-info")["lab"], read_only=True)
    assert reader.get(f"/v1/datasets/{dataset_id}")["id"] == dataset_id
    for method, path in [*operations(service), ("get", "/v1/webhook-secret")]:
        if (method != "get" or "secret" in path) and path != "/v1/session":
            assert "read-only" in refused(reader.client.request(method, path), 403)
    keys.revoke(service.database, reader.key)
    assert "revoked" in refused(reader.client.get("/v1/datasets"), 401)


@pytest.mark.parametrize(
    "headers",
    [{"Sec-Fetch-Site": "same-site"}, {"Origin": "http://other.example"}, {"Origin": "null"}],
)
def test_another_sites_page_cannot_write(lab, dataset_id, headers):
    path = f"/v1/datasets/{dataset_id}"
    refused(lab.client.delete(path, headers=headers), 403)
    ok(lab.client.get(path, headers=headers))
    assert lab.client.delete(path, headers={"Origin": lab.url}).status_code == 204


def test_unknown_routes_and_methods_are_problems_too(lab):
    assert "/docs" in refused(lab.client.get("/v1/study"), 404)
    assert "PUT" in refused(lab.client.put("/v1/studies"), 405)


def test_logs_carry_request_and_study_ids_and_nothing_holds_a_key(service, lab, dataset_id):
    lab.client.get(
        f"/v1/studies/{lab.key}", params={"key": lab.key}, headers={"X-Request-ID": lab.key}
    )
    spec = {"dataset_id": dataset_id, "kind": "intrinsic"}
    study = ok(lab.client.post("/v1/studies", json=spec, headers={"X-Request-ID": "lims-42"}), 201)

    def events():
        lines = [json.loads(line) for line in service.log().splitlines() if "lims-42" in line]
        return {line["event"] for line in lines if line.get("study_id") == study["id"]}

    until(lambda: events() == {"study queued", "study succeeded"})
    secret = lab.key.rpartition("_")[2]
    assert secret not in service.log() + str(service.sql("SELECT * FROM keys"))
