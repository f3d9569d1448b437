"""Whole journeys through the pages, with a real server and a real browser."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.browser import browser
from tests.report.studies import MARKUP
from tests.service.stack import ok, serve

__all__ = ["browser"]

EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = {"runs": 3, "forest": {"ntree": 20}}
ENDLESS = {"runs": 50, "forest": {"ntree": 20_000}}
PATIENCE_MS = 120_000
DROP = """(zone, [name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture
def lab(service, request):
    """One with nothing stored."""
    return service.new_caller(re.sub(r"\W", "", request.node.name)[-40:])


@pytest.fixture
def dataset(lab):
    return lab.upload(EXAMPLES / "tumours.csv", label="class", name=MARKUP)


@pytest.fixture
def endless(lab, dataset):
    started = lab.submit(dataset["id"], **ENDLESS)
    yield started
    lab.client.post(f"/v1/studies/{started['id']}/cancel")


@pytest.fixture
def visitor(browser, service):
    """A phone's browser that has not signed in. No script may fail, or fetch from elsewhere."""
    faults, fetched = [], []
    with browser.new_context(viewport={"width": 390, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: fetched.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert faults == []
    assert all(url.startswith(("http://127.0.0.1:", "data:", "blob:")) for url in fetched)


@pytest.fixture
def page(visitor, lab):
    visitor.goto(lab.url)
    sign_in(visitor, lab.key)
    expect(visitor.get_by_role("button", name="Sign out")).to_be_visible()
    return visitor


def sign_in(page, key):
    """By keyboard alone."""
    expect(page.get_by_label("Your lab's key")).to_be_focused()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(key)
    page.keyboard.press("Enter")


def field(page, name):
    return page.locator(f'#upload .field[data-name="{name}"]').first


def fact(page, name):
    return page.locator(f'.summary dt:text-is("{name}") + dd')


def choose_example(page):
    page.get_by_label("Data file").set_input_files(EXAMPLES / "expression.csv")
    field(page, "samples").evaluate(DROP, ["samples.csv", (EXAMPLES / "samples.csv").read_text()])
    expect(field(page, "label").locator("option", has_text="diagnosis")).to_be_attached()
    page.get_by_label("Label", exact=True).select_option("diagnosis")
    expect(fact(page, "Label")).to_contain_text("disease (50), healthy (50)")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_two_files_to_a_verdict_and_back_to_the_list(page, lab):
    choose_example(page)
    expect(fact(page, "Adjusted for")).to_have_text("age, batch")
    assert lab.get("/v1/datasets")["items"] == []
    assert fits(page)
    page.get_by_role("button", name="Start the audit").press("Enter")
    expect(page.locator("#verdict")).to_contain_text("G012")
    with page.expect_download() as download:
        page.get_by_role("link", name="features.csv").click()
    assert "G012" in pl.read_csv(download.value.path(), infer_schema=False)["feature"]
    with page.expect_download() as download:
        page.get_by_role("link", name="Save this report").click()
    assert download.value.suggested_filename == "expression-audit-report.html"
    assert re.findall(r'<a href="[^#]', download.value.path().read_text()) == []
    page.go_back()
    page.get_by_role("link", name="Report").click()
    page.get_by_role("link", name="All studies").click()
    expect(page.locator("#studies li")).to_contain_text("succeeded")
    assert fits(page)


def test_a_refusal_shows_beside_the_option_that_settles_it(page, lab):
    rows = [f"{at % 7},{at},{'a' if at % 2 else 'b'}" for at in range(30)]
    rows[0] = "0,0,B"
    field(page, "file").evaluate(DROP, ["typed.csv", "\n".join(["x,y,state", *rows])])
    expect(field(page, "label").locator("select")).to_be_visible()
    page.get_by_label("Label", exact=True).select_option("state")
    expect(field(page, "label_case").get_by_role("alert")).to_contain_text("letter case")
    expect(page.get_by_role("button", name="Start the audit")).to_be_hidden()
    page.get_by_label("Label case").select_option("merge")
    expect(fact(page, "Label")).to_contain_text("2 classes")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("button", name="Store without starting").click()
    expect(page.get_by_role("heading", name="typed.csv")).to_be_visible()
    assert sorted(lab.get("/v1/datasets")["items"][0]["classes"].values()) == [15, 15]


def test_a_label_that_the_menu_lacks_can_be_typed(page):
    page.get_by_label("Data file").set_input_files(EXAMPLES / "tumours.csv")
    field(page, "label").locator("select").select_option(label="Another name…")
    page.keyboard.type("class")
    page.keyboard.press("Enter")
    expect(fact(page, "Label")).to_contain_text("class: 2 classes")


def test_a_columns_role_is_changed_where_it_is_shown(page):
    choose_example(page)
    age = page.get_by_label("Role of age")
    age.focus()
    age.select_option("other")
    expect(fact(page, "Adjusted for")).to_have_text("batch")
    expect(age).to_be_focused()
    page.get_by_label("Role of batch").select_option("group")
    expect(fact(page, "Subjects")).to_have_text("2, by batch")
    page.get_by_label("Role of batch").select_option("adjusted")
    expect(fact(page, "Subjects")).to_have_text("No column names them")
    page.get_by_text(re.compile(r"^The first \d+ features")).click()
    page.get_by_label("Role of G002").select_option("left_out")
    expect(fact(page, "Features")).to_have_text("199")
    expect(fact(page, "Left out")).to_contain_text("G002")


def test_a_study_that_is_refused_leaves_nothing_stored_and_the_form_as_it_was(page, lab):
    choose_example(page)
    page.get_by_label("Study", exact=True).select_option("data_perturbation")
    page.get_by_text("Settings").click()
    page.get_by_label("Folds").fill("500")
    page.get_by_role("button", name="Start the study").click()
    expect(page.get_by_role("alert")).to_contain_text("Ask for fewer folds")
    assert lab.get("/v1/datasets")["items"] == []
    expect(fact(page, "Samples")).to_have_text("100")


def test_a_wrong_key_is_told_so_and_a_mailed_link_opens_after_signing_in(visitor, lab, dataset):
    study = lab.run(dataset["id"], **QUICK)
    visitor.goto(lab.url + study["links"]["report"])
    visitor.get_by_role("link", name="Sign in").click()
    sign_in(visitor, "vst_wrong")
    expect(visitor.get_by_role("alert")).to_contain_text("unknown or revoked")
    sign_in(visitor, lab.key)
    expect(visitor.locator("#verdict")).to_contain_text("Kuncheva")
    visitor.get_by_role("link", name="All studies").click()
    visitor.get_by_role("button", name="Sign out").click()
    expect(visitor.get_by_label("Your lab's key")).to_be_visible()
    assert visitor.goto(lab.url + study["links"]["report"]).status == 401


def test_a_sign_in_link_leads_only_into_this_server(page, lab):
    page.goto(f"{lab.url}/#/sign-in?next=//127.0.0.1:{lab.url.rpartition(':')[2]}/docs")
    expect(page).to_have_url(f"{lab.url}/#/")


def test_a_study_is_followed_cancelled_rerun_and_deleted(page, lab, endless):
    page.goto(lab.url + endless["links"]["report"])
    page.get_by_role("link", name="See how the study stands").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(MARKUP)
    first = page.locator("progress").get_attribute("value")
    expect(page.locator("progress")).not_to_have_attribute("value", first)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".tag")).to_have_text("cancelled")
    page.get_by_role("button", name="Rerun").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    assert lab.get("/v1/studies")["items"][0]["rerun_of"] == endless["id"]
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#studies li")).to_have_count(1)
    assert [study["id"] for study in lab.get("/v1/studies")["items"]] == [endless["id"]]
    assert page.locator("main img").count() == 0


def test_a_dataset_is_used_again_and_cannot_be_deleted_while_a_study_uses_it(page, lab, dataset):
    page.get_by_role("link", name="Datasets").click()
    page.get_by_role("link", name="Use again").click()
    page.reload()
    page.get_by_label("Study", exact=True).select_option("intrinsic")
    page.get_by_text("Settings").click()
    page.get_by_label("Runs").fill("2")
    page.get_by_role("button", name="Start the study").click()
    expect(page.locator("#methods")).to_contain_text("We grew 2 forests")
    page.goto(f"{lab.url}/#/datasets")
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("alert")).to_contain_text("Delete them first")


def test_back_and_reload_keep_the_page_of_the_list(page, lab, dataset):
    oldest, *_ = [lab.submit(dataset["id"], runs=2, forest={"ntree": 1}) for _ in range(51)]
    page.get_by_role("link", name="Studies").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Studies")
    page.get_by_role("link", name="Older").click()
    page.reload()
    expect(page.locator("#studies li")).to_have_id(f"study-{oldest['id']}")
    page.go_back()
    expect(page.locator("#studies li")).to_have_count(50)


def test_a_read_only_key_is_offered_no_change(visitor, service, lab, dataset):
    lab.run(dataset["id"], **QUICK)
    visitor.goto(lab.url)
    sign_in(visitor, service.new_caller(lab.get("/v1/session")["lab"], read_only=True).key)
    expect(visitor.get_by_role("link", name="Report")).to_be_visible()
    expect(visitor.locator("main").get_by_role("button")).to_have_count(0)


def test_an_unknown_study_gets_a_page_with_a_way_on(page, lab):
    assert page.goto(f"{lab.url}/v1/studies/{'0' * 32}/report").status == 404
    page.get_by_role("link", name="All studies").click()
    expect(page.get_by_text("No studies yet")).to_be_visible()


def test_another_sites_form_cannot_use_the_session(page, lab, endless, tmp_path):
    cancel = f"{lab.url}/v1/studies/{endless['id']}/cancel"
    (tmp_path / "index.html").write_text(f'<form method="post" action="{cancel}"><button>Go')
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        with page.expect_response(cancel) as answer:
            page.click("button")
        site.shutdown()
    assert answer.value.status == 403
    assert not lab.get(f"/v1/studies/{endless['id']}")["done"]


def test_the_docs_need_no_key(visitor, service):
    faults = []
    visitor.on("console", lambda message: message.type == "error" and faults.append(message.text))
    visitor.goto(f"{service.url}/docs")
    visitor.locator('.opblock-post [data-path="/v1/studies"]').click()
    expect(visitor.locator(".opblock-body")).to_contain_text('"dataset_id"')
    assert faults == []


def test_an_upload_through_the_docs_sends_only_what_was_filled_in(page, lab):
    page.set_viewport_size({"width": 1200, "height": 900})
    page.goto(f"{lab.url}/docs")
    page.locator('.opblock-post [data-path="/v1/datasets"]').click()
    page.get_by_role("button", name="Try it out").click()
    page.locator('[data-property-name="file"] input').set_input_files(EXAMPLES / "tumours.csv")
    page.locator('[data-property-name="label"] input[type=text]').fill("mean_area")
    # The form takes up what was typed only after a pause.
    expect(page.locator('[data-property-name="label"] input[type=checkbox]')).to_be_disabled()
    with page.expect_response(re.compile("/v1/datasets")) as answer:
        page.get_by_role("button", name="Execute").click()
    assert answer.value.status == 201, answer.value.text()
    [uploaded] = ok(lab.client.get("/v1/datasets"))["items"]
    expected = lab.upload(EXAMPLES / "tumours.csv", label="mean_area")
    assert (uploaded["name"], uploaded["task"]) == ("tumours.csv", "regression")
    assert (uploaded["reading"], uploaded["external_id"]) == (expected["reading"], None)
