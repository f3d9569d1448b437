"""What a LIMS does: upload a file, submit a study, verify the webhook and fetch the table.

VIMSTAB_WEBHOOK_HOSTS=127.0.0.1:9000 vimstab serve
KEY=$(cat vimstab-data/api-key) python examples/lims.py FILE --label COLUMN > features.csv
"""

import argparse
import hashlib
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
from standardwebhooks import Webhook, WebhookVerificationError


def checked(response: httpx.Response) -> httpx.Response:
    if response.is_error:
        sys.exit(response.json()["detail"])
    return response


def upload(vimstab: httpx.Client, path: Path, label: str, order: str) -> str:
    """The dataset's id. If this order's file is there already, it is not sent again."""
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        stored = checked(vimstab.get("/v1/datasets", params={"external_id": order})).json()
        for dataset in stored["items"]:
            if (dataset["sha256"], dataset["reading"]["label"]) == (sha256, label):
                return dataset["id"]
        file.seek(0)
        fields = {"label": label, "external_id": order}
        return checked(vimstab.post("/v1/datasets", files={"file": file}, data=fields)).json()["id"]


def open_receiver(port: int, secret: str, events: list[dict]) -> HTTPServer:
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            try:
                events.append(Webhook(secret).verify(body, dict(self.headers)))
                self.send_response(204)
            except WebhookVerificationError:
                self.send_response(400)
            self.end_headers()

    receiver = HTTPServer(("127.0.0.1", port), Receiver)
    receiver.timeout = 60
    return receiver


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--label", required=True)
    parser.add_argument("--order", default="order-1", help="the LIMS's own identifier")
    parser.add_argument("--kind", default="audit")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--port", type=int, default=9000, help="where to receive the webhook")
    options = parser.parse_args()

    headers = {"Authorization": f"Bearer {os.environ['KEY']}"}
    vimstab = httpx.Client(base_url=options.url, headers=headers, timeout=600)
    secret = checked(vimstab.get("/v1/webhook-secret")).json()["secret"]
    events: list[dict] = []
    with open_receiver(options.port, secret, events) as receiver:
        spec = {
            "dataset_id": upload(vimstab, options.file, options.label, options.order),
            "kind": options.kind,
            "external_id": options.order,
            "webhook_url": f"http://127.0.0.1:{options.port}/vimstab",
        }
        # Run again after a crash, this request finds the study that it made the first time.
        once = {"Idempotency-Key": hashlib.sha256(json.dumps(spec).encode()).hexdigest()}
        study = checked(vimstab.post("/v1/studies", json=spec, headers=once)).json()
        while not study["done"] and all(event["data"]["id"] != study["id"] for event in events):
            heard = len(events)
            receiver.handle_request()
            if len(events) == heard:  # A minute's silence: the webhook may have been missed.
                study = checked(vimstab.get(study["links"]["self"])).json()
    # For a study that failed, this request says why.
    sys.stdout.buffer.write(checked(vimstab.get(study["links"]["features_csv"])).content)


if __name__ == "__main__":
    main()
