"""The exports and the pages, from a real server and in a real browser."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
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
PATIENCE_MS = 60_000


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


@pytest.fixture
def page(browser, service):
    """A browser whose user has typed the key as the password."""
    with browser.new_context(http_credentials={"username": "", "password": service.key}) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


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


def test_the_front_page_makes_a_browser_ask_for_the_key(service):
    response = httpx.get(service.url, trust_env=False)
    assert response.status_code == 401
    assert response.headers["www-authenticate"].startswith("Basic ")


def test_the_front_page_shows_names_as_text_and_leads_to_a_report(service, study, page):
    page.goto(service.url)
    row = page.locator(f"#study-{study['id']}")
    expect(row).to_contain_text(MARKUP, timeout=PATIENCE_MS)
    assert page.locator("tbody img").count() == 0
    row.get_by_text("Report").click()
    expect(page.locator("#verdict")).to_contain_text("Kuncheva", timeout=PATIENCE_MS)
    assert page.locator("img").first.evaluate("image => image.decode().then(() => true)")


def test_the_front_page_follows_a_study_without_a_reload(service, endless, page):
    page.goto(service.url)
    row = page.locator(f"#study-{endless['id']}")
    expect(row.locator("progress")).to_be_visible(timeout=PATIENCE_MS)
    first = row.locator("progress").get_attribute("value")
    expect(row.locator("progress")).not_to_have_attribute("value", first, timeout=PATIENCE_MS)
    service.client.post(f"/v1/studies/{endless['id']}/cancel")
    expect(row).to_contain_text("cancelled", timeout=PATIENCE_MS)
    expect(row.get_by_text("Report")).to_be_hidden()


def test_another_sites_form_cannot_use_the_browsers_key(service, endless, page, tmp_path):
    cancel = f"{service.url}/v1/studies/{endless['id']}/cancel"
    (tmp_path / "index.html").write_text(f'<form method="post" action="{cancel}"><button>Go')
    page.goto(service.url)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        with page.expect_response(cancel) as answer:
            page.click("button")
        site.shutdown()
    assert answer.value.status == 403
    assert not service.get(f"/v1/studies/{endless['id']}")["done"]


def test_the_docs_need_no_key_and_no_other_host(service, browser):
    with browser.new_context() as context:
        page, fetched, faults = context.new_page(), [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(f"{service.url}/docs")
        page.locator('.opblock-post [data-path="/v1/studies"]').click(timeout=PATIENCE_MS)
        expect(page.locator(".opblock-body")).to_contain_text('"dataset_id"', timeout=PATIENCE_MS)
    assert all(url.startswith((service.url, "data:")) for url in fetched)
    assert faults == []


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
