import httpx
import pytest

from tests.service.stack import ok, refused
from vimstab.service.storage import keys

NAVIGATING = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
JAVA = {"Accept": "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"}


@pytest.fixture
def browser(service):
    with httpx.Client(base_url=service.url, trust_env=False) as client:
        yield client


def sign_in(browser, key):
    response = browser.post("/v1/session", headers={"Authorization": f"Bearer {key}"})
    assert ok(response) == ok(browser.get("/v1/session"))
    return response.headers["set-cookie"]


def test_a_cookie_stands_for_the_key_but_not_on_another_sites_page(browser, lab, dataset_id):
    cookie = sign_in(browser, lab.key)
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert lab.key.rpartition("_")[2] not in cookie
    path = f"/v1/datasets/{dataset_id}"
    refused(browser.delete(path, headers={"Sec-Fetch-Site": "same-site"}), 403)
    refused(browser.get(path, headers={"Authorization": "Bearer wrong"}), 401)
    refused(browser.post("/v1/session"), 403)
    assert browser.delete(path, headers={"Sec-Fetch-Site": "same-origin"}).status_code == 204


@pytest.mark.parametrize("ending", ["signing out", "revoking", "expiry"])
def test_a_session_ends(service, browser, ending):
    key = keys.create(service.database, "readers", read_only=True)
    cookie = {"Cookie": sign_in(browser, key).partition(";")[0]}
    assert "read-only" in refused(browser.post("/v1/studies"), 403)
    if ending == "signing out":
        assert browser.delete("/v1/session").status_code == 204
    elif ending == "revoking":
        keys.revoke(service.database, key)
    else:
        service.sql("UPDATE sessions SET expires = expires - :week", week=keys.SESSION_SECONDS + 1)
    refused(browser.get("/v1/session", headers=cookie), 401)


def test_a_person_gets_a_page_for_an_error_and_a_program_gets_json(browser, lab):
    for client, path, status in [
        (browser, "/v1/studies/any/report", 401),
        (lab.client, "/v1/studies/any/report", 404),
        (lab.client, "/nowhere", 404),
        (lab.client, "/v1/studies?page_size=<b>", 422),
    ]:
        page = client.get(path, headers=NAVIGATING)
        assert (page.status_code, page.headers["content-type"][:9]) == (status, "text/html")
        assert "Basic" not in page.headers.get("www-authenticate", "")
        refused(client.get(path, headers=JAVA), status)
