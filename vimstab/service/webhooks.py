"""Standard Webhooks, sent at least once from an outbox in SQL, to allowed hosts only."""

import json
import random
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any

import httpx
import structlog
from sqlalchemy import Connection, insert, select, update
from standardwebhooks import Webhook

from vimstab.errors import InputError
from vimstab.service.settings import Settings
from vimstab.service.storage import keys
from vimstab.service.storage.database import OUTAGES, Clock, Database, new_id, records, utc_now
from vimstab.service.storage.rows import DeliveryRow, StudyRow
from vimstab.service.storage.tables import deliveries, studies

_TIMEOUT_SECONDS = 10
_LONGEST_WAIT_SECONDS = 86400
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


def enqueue(connection: Connection, study: StudyRow) -> None:
    if study.webhook_url is None:
        return
    event = f"study.{study.status}"
    payload = {
        "type": event,
        "timestamp": (study.finished_at or utc_now()).isoformat(),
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


def of_study(database: Database, study_id: str) -> list[DeliveryRow]:
    return database.records(
        DeliveryRow, select(deliveries).where(deliveries.c.study_id == study_id)
    )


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
        taking = update(deliveries).values(due=Clock() + 3 * _TIMEOUT_SECONDS)
        try:
            with self._database.write() as connection:
                if not connection.execute(taking.where(this, deliveries.c.due <= Clock())).rowcount:
                    return
                [delivery] = records(connection, DeliveryRow, select(deliveries).where(this))
            attempt, asked_wait = self._post(
                delivery, url, keys.webhook_secret(self._database, lab)
            )
            log.info("webhook sent", study_id=delivery.study_id, **attempt)
            waits = self._settings.webhook_retry_seconds[len(delivery.attempts) :]
            outcome: dict[str, Any] = {"attempts": [*delivery.attempts, attempt], "due": None}
            if attempt["error"] is None:
                outcome["status"] = "delivered"
            elif not waits or attempt["status_code"] == HTTPStatus.GONE:
                outcome["status"] = "failed"
            else:
                # With jitter, so that a receiver that comes back is not sent everything at once.
                outcome["due"] = Clock() + max(waits[0], asked_wait) * random.uniform(1, 1.2)
            with self._database.write() as connection:
                connection.execute(update(deliveries).where(this).values(outcome))
        except OUTAGES as error:
            log.warning("database unavailable", error=str(error))

    def _post(self, delivery: DeliveryRow, url: str, secret: str) -> tuple[dict[str, Any], float]:
        """The attempt as it is logged, and the seconds that the receiver asked us to wait."""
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
                code, wait = answer.status_code, _seconds(answer.headers.get("retry-after", ""))
                error = None if answer.is_success else f"The receiver answered {code}."
        except (httpx.HTTPError, InputError, OverflowError) as failure:
            code, wait, error = None, 0, f"{type(failure).__name__}: {failure}"
        return {"at": now.isoformat(), "status_code": code, "error": error}, wait


def _seconds(retry_after: str) -> float:
    """The header is a number of seconds, or a date."""
    try:
        if retry_after.isdigit():
            seconds: float = int(retry_after)
        else:
            seconds = parsedate_to_datetime(retry_after).timestamp() - utc_now().timestamp()
    except ValueError, OverflowError:
        return 0
    return min(seconds, _LONGEST_WAIT_SECONDS)
