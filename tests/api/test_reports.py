"""The exports, from a real server."""

from pathlib import Path

import httpx
import pytest
from rocrate.rocrate import ROCrate

from tests.report.studies import MARKUP
from tests.service.stack import ok, refused, serve

TUMOURS = Path(__file__).parents[2] / "examples" / "tumours.csv"
EXPORTS = {
    "report": "text/html",
    "archive": "application/zip",
    "figures": "application/json",
    "figures/r-squared.svg": "image/svg+xml",
    "figures/forecast.png": "image/png",
    **{f"{table}.csv": "text/csv" for table in ("features", "scores", "stability", "pairs")},
}
QUICK = {"runs": 3, "forest": {"ntree": 20}}
ENDLESS = {"runs": 50, "forest": {"ntree": 20_000}}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture(scope="module")
def study(service):
    dataset = service.upload(TUMOURS, label="class", name=f'{MARKUP}"; é')
    return service.run(dataset["id"], **QUICK)


@pytest.fixture
def endless(service, study):
    started = service.submit(study["dataset_id"], **ENDLESS)
    yield started
    service.client.post(f"/v1/studies/{started['id']}/cancel")


@pytest.mark.parametrize(("path", "media_type"), EXPORTS.items())
def test_an_export_is_for_its_own_lab_alone(service, study, path, media_type):
    address = f"/v1/studies/{study['id']}/{path}"
    response = service.client.get(address)
    assert response.status_code == 200
    assert response.headers["content-type"].startswith(media_type)
    refused(service.new_caller("another").client.get(address), 404)
    refused(httpx.get(service.url + address, trust_env=False), 401)


def test_exports_of_an_unfinished_study_say_to_come_back(service, endless):
    for path in EXPORTS:
        response = service.client.get(f"/v1/studies/{endless['id']}/{path}")
        refused(response, 409)
        assert "retry-after" in response.headers


def test_a_datasets_name_cannot_break_out_of_the_file_name_header(service, study):
    header = service.client.get(study["links"]["scores_csv"]).headers["content-disposition"]
    assert header.count('"') == header.count(";") == 2
    assert header.endswith("-intrinsic-scores.csv")
    assert "<" not in header


def test_a_figure_that_a_study_lacks_names_those_that_it_has(service, study):
    listed = [figure["name"] for figure in service.get(study["links"]["figures"])["items"]]
    detail = refused(service.client.get(f"{study['links']['figures']}/variance-shares.svg"), 404)
    assert listed
    assert ", ".join(listed) in detail


def test_the_archive_holds_the_uploaded_file_byte_for_byte(service, study, tmp_path):
    path = tmp_path / "crate.zip"
    path.write_bytes(service.client.get(study["links"]["archive"]).content)
    assert ROCrate(path).get("data/tumours.csv").source.read_bytes() == TUMOURS.read_bytes()


def test_a_correlation_analysis_has_a_report(service):
    ids = []
    for seed in range(3):
        model = {"model": "binary", "seed": seed}
        dataset = ok(service.client.post("/v1/simulations", json=model), 201)
        ids.append(service.run(dataset["id"], **QUICK)["id"])
    analysis = ok(service.client.post("/v1/correlations", json={"study_ids": ids}), 201)
    here = f"/v1/studies/{analysis['id']}"
    assert "Stability against features per sample" in service.client.get(f"{here}/report").text
    for path in ("archive", "features.csv", "scores.csv", "stability.csv", "pairs.csv"):
        assert service.client.get(f"{here}/{path}").status_code == 200


def test_only_a_panel_has_predictions(service, study):
    assert "only features.csv" in refused(
        service.client.get(f"{study['links']['self']}/predictions.csv"), 404
    )


def test_every_request_with_a_body_has_an_example(service):
    document = service.get("/openapi.json")
    bodies = {
        (method, path): body
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
        for body in operation.get("requestBody", {}).get("content", {}).values()
    }

    def has_example(body):
        name = body["schema"].get("$ref", "").rpartition("/")[2]
        schema = document["components"]["schemas"].get(name, body["schema"])
        return any({"example", "examples"} & set(part) for part in (body, schema))

    assert len(bodies) >= 5
    assert [request for request, body in bodies.items() if not has_example(body)] == []
