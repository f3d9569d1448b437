import io
import subprocess
import sys
import threading
import time
from datetime import datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import polars as pl
import pytest
from standardwebhooks import Webhook

from tests.r import rscript_with
from tests.service.conftest import ENDLESS
from tests.service.processes import free_port, until
from tests.service.stack import environment, refused
from vimstab.errors import InputError
from vimstab.service.webhooks import check_url


@pytest.fixture
def receiver():
    """Answers with each of `statuses` in turn, then with 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.received.append((self.path, body, dict(self.headers)))
            self.send_response(server.statuses.pop(0) if server.statuses else 204)
            self.send_header("Location", "/elsewhere")
            self.send_header("Retry-After", server.retry_after)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.statuses, server.retry_after = [], [], "soon"
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def settled_delivery(lab, study):
    path = f"{study['links']['self']}/deliveries"
    return until(lambda: [d for d in lab.get(path)["items"] if d["status"] != "pending"])[0]


def test_a_webhook_is_signed_and_retried_and_follows_no_redirect(lab, dataset_id, receiver):
    receiver.statuses += [500, 307]
    study = lab.run(dataset_id, webhook_url=receiver.url, external_id="order-9")
    delivery = settled_delivery(lab, study)
    assert delivery["status"] == "delivered"
    assert [attempt["status_code"] for attempt in delivery["attempts"]] == [500, 307, 204]
    verifier = Webhook(lab.get("/v1/webhook-secret")["secret"])
    assert len(receiver.received) == 3
    for path, body, headers in receiver.received:
        event = verifier.verify(body, headers)
        assert (path, headers["webhook-id"]) == ("/hook", delivery["id"])
        assert event["type"] == "study.succeeded"
        assert (event["data"]["id"], event["data"]["external_id"]) == (study["id"], "order-9")


def test_a_receiver_that_never_accepts_is_given_up(lab, dataset_id, receiver):
    receiver.statuses += [503] * 9
    study = lab.submit(dataset_id, **ENDLESS, webhook_url=receiver.url)
    lab.client.post(f"{study['links']['self']}/cancel")
    delivery = settled_delivery(lab, study)
    assert (delivery["event"], delivery["status"]) == ("study.cancelled", "failed")
    assert len(delivery["attempts"]) == 3


def test_a_receiver_that_is_gone_is_not_tried_again(lab, dataset_id, receiver):
    receiver.statuses += [410]
    delivery = settled_delivery(lab, lab.run(dataset_id, runs=2, webhook_url=receiver.url))
    assert (delivery["status"], len(delivery["attempts"])) == ("failed", 1)


@pytest.mark.parametrize("as_date", [False, True])
def test_retries_wait_as_long_as_they_are_asked_to_and_not_in_step(
    lab, dataset_id, receiver, as_date
):
    receiver.statuses += [429] * 3
    receiver.retry_after = formatdate(time.time() + 3600, usegmt=True) if as_date else "3600"

    def wait_after_an_attempt():
        study = lab.run(dataset_id, runs=2, webhook_url=receiver.url)
        path = f"{study['links']['self']}/deliveries"
        [delivery] = until(lambda: [d for d in lab.get(path)["items"] if d["attempts"]])
        tried, due = delivery["attempts"][0]["at"], delivery["next_attempt_at"]
        return round((datetime.fromisoformat(due) - datetime.fromisoformat(tried)).total_seconds())

    waits = [wait_after_an_attempt() for _ in range(3)]
    assert 3400 < min(waits) < max(waits) < 4400


def test_a_url_off_the_list_is_refused_at_submission(lab, dataset_id, receiver):
    # The test's own receiver, under a name that is not on the list.
    url = receiver.url.replace("127.0.0.1", "localhost")
    body = {"dataset_id": dataset_id, "kind": "intrinsic", "webhook_url": url}
    assert "VIMSTAB_WEBHOOK_HOSTS" in refused(lab.client.post("/v1/studies", json=body), 422)
    assert lab.get("/v1/studies")["items"] == receiver.received == []


@pytest.mark.parametrize(
    "url",
    [
        "https://lims.example/",
        "https://lims.example.other.example:8443/",
        "https://lims.example:8443@other.example/",
        "https://user:word@lims.example:8443/",
        "ftp://lims.example:8443/",
        "https://lims.example:8443/\n",
        "https://[",
        "",
    ],
)
def test_only_a_listed_host_and_port_will_do(url):
    assert check_url("https://LIMS.example:8443/a?b", ["lims.example:8443"]).host == "lims.example"
    with pytest.raises(InputError, match="webhook_url"):
        check_url(url, ["lims.example:8443"])


def test_the_lims_example_fetches_the_table_and_is_safe_to_repeat(lab, table):
    script = Path(__file__).parents[2] / "examples" / "lims.py"
    options = "--label", "status", "--url", lab.url, "--port", str(free_port())
    env = environment(KEY=lab.key, NO_PROXY="127.0.0.1")
    first, second = (
        subprocess.check_output([sys.executable, script, table, *options], env=env) for _ in "12"
    )
    assert pl.read_csv(io.BytesIO(first))["feature"][0] == "g0"
    assert second == first
    [study] = lab.get("/v1/studies")["items"]
    assert settled_delivery(lab, study)["status"] == "delivered"


def test_the_r_example_prints_the_best_features(lab, table):
    script = Path(__file__).parents[2] / "examples" / "lims.R"
    command = [rscript_with("httr2"), script, table, "status", lab.url]
    env = environment(KEY=lab.key, NO_PROXY="127.0.0.1")
    header, best, *_ = subprocess.check_output(command, env=env, text=True).splitlines()
    assert header.split() == ["feature", "measure", "score", "rank"]
    assert best.split()[1] == "g0"
