"""Standard Webhooks, sent at least once from an outbox in SQL, to allowed hosts only."""

import json
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import structlog
from sqlalchemy import Connection, insert, select, update
from standardwebhooks import Webhook

from vimstab.errors import InputError
from vimstab.service.settings import Settings
from vimstab.service.storage import keys
from vimstab.service.storage.database import OUTAGES, Clock, Database, SqlRow, new_id, utc_now
from vimstab.service.storage.tables import deliveries, studies

_TIMEOUT_SECONDS = 10
_SENDERS = 16
_SHOWN = "id", "status", "kind", "dataset_id", "external_id", "labels", "error", "digest"

log = structlog.get_logger(__name__)


def check_url(text: str, allowed_hosts: Collection[str]) -> httpx.URL:
    """Parsed by the library that will send to it, so the host checked is the host reached."""
    try:
        url = httpx.URL(text)
        host = f"[{url.host}]" if ":" in url.host else url.host
    except (httpx.InvalidURL, ValueError) as error:
        raise InputError(f"webhook_url is not a URL: {error}") from None
    if url.scheme not in ("http", "https") or not host or url.userinfo:
        raise InputError("webhook_url must be an http or https URL with no user name or password.")
    port = url.port if url.port is not None else {"http": 80, "https": 443}[url.scheme]
    if host not in allowed_hosts and f"{host}:{port}" not in allowed_hosts:
        raise InputError(
            f"webhook_url: this server does not deliver to {host}:{port}. "
            "Its operator can add the host to VIMSTAB_WEBHOOK_HOSTS."
        )
    return url


def enqueue(connection: Connection, study: SqlRow) -> None:
    if study.webhook_url is None:
        return
    event = f"study.{study.status}"
    payload = {
        "type": event,
        "timestamp": study.finished_at.isoformat(),
        "data": {name: getattr(study, name) for name in _SHOWN},
    }
    connection.execute(
        insert(deliveries).values(
            id=new_id(),
            study_id=study.id,
            event=event,
            payload=json.dumps(payload),
            status="pending",
            due=Clock(),
            attempts=[],
        )
    )


def of_study(database: Database, study_id: str) -> list[SqlRow]:
    return database.rows(select(deliveries).where(deliveries.c.study_id == study_id))


class Courier:
    """Sends on several threads, so that a slow receiver holds up no other."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._senders = ThreadPoolExecutor(_SENDERS, "webhook")
        self._free = threading.Semaphore(_SENDERS)
        self._tls = httpx.create_ssl_context()

    def send_due(self) -> None:
        due = deliveries.c.due <= Clock()
        waiting = select(deliveries.c.id, studies.c.lab, studies.c.webhook_url).join(studies)
        for row in self._database.rows(waiting.where(due).order_by(deliveries.c.due).limit(1000)):
            self._free.acquire()
            self._senders.submit(self._deliver, *row).add_done_callback(
                lambda _: self._free.release()
            )

    def _deliver(self, delivery_id: str, lab: str, url: str) -> None:
        this = deliveries.c.id == delivery_id
        # Should this process die while it sends, the delivery falls due again.
        taking = update(deliveries).values(due=Clock() + 3 * _TIMEOUT_SECONDS).returning(deliveries)
        try:
            with self._database.write() as connection:
                delivery = connection.execute(
                    taking.where(this, deliveries.c.due <= Clock())
                ).first()
            if delivery is None:
                return
            attempt = self._post(delivery, url, keys.webhook_secret(self._database, lab))
            log.info("webhook sent", study_id=delivery.study_id, **attempt)
            waits = self._settings.webhook_retry_seconds[len(delivery.attempts) :]
            status = "delivered" if attempt["error"] is None else "pending" if waits else "failed"
            outcome = {
                "status": status,
                "due": Clock() + waits[0] if status == "pending" else None,
                "attempts": [*delivery.attempts, attempt],
            }
            with self._database.write() as connection:
                connection.execute(update(deliveries).where(this).values(outcome))
        except OUTAGES as error:
            log.warning("database unavailable", error=str(error))

    def _post(self, delivery: SqlRow, url: str, secret: str) -> dict[str, Any]:
        now = utc_now()
        headers = {
            "content-type": "application/json",
            "webhook-id": delivery.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(secret).sign(delivery.id, now, delivery.payload),
        }
        try:
            # Checked again, since the operator may have changed the list. The answer's body is
            # never read, and neither a redirect nor a proxy is followed.
            with httpx.stream(
                "POST",
                check_url(url, self._settings.webhook_hosts),
                content=delivery.payload,
                headers=headers,
                timeout=_TIMEOUT_SECONDS,
                verify=self._tls,
                follow_redirects=False,
                trust_env=False,
            ) as answer:
                code = answer.status_code
                error = None if answer.is_success else f"The receiver answered {code}."
        except (httpx.HTTPError, InputError, OverflowError) as failure:
            code, error = None, f"{type(failure).__name__}: {failure}"
        return {"at": now.isoformat(), "status_code": code, "error": error}
