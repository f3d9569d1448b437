"""The broker's one job is to wake idle workers.

A message names no unit: a worker that wakes takes units from SQL until none is left. So a
message that is lost, late or repeated costs at most SWEEP_SECONDS, after which an idle
worker looks in SQL unasked.
"""

import json
import threading
from queue import Empty
from typing import Any

import structlog
from celery import Celery
from kombu.transport import sqlalchemy as sql_transport
from sqlalchemy import Engine, event

from vimstab.service.release import RELEASE
from vimstab.service.settings import Settings

WORK_TASK = "vimstab.work"

log = structlog.get_logger(__name__)


class _SqliteChannel(sql_transport.Channel):
    def _engine_from_config(self) -> Engine:
        engine: Engine = super()._engine_from_config()
        event.listen(engine, "connect", _unsynced)
        return engine

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """Kombu's own takes the write lock for every poll, and keeps spent rows for ever."""
        engine, _ = self._open()
        with engine.begin() as connection:
            oldest = connection.exec_driver_sql(
                "SELECT m.id, m.payload FROM kombu_message m"
                " JOIN kombu_queue q ON q.id = m.queue_id WHERE q.name = ? ORDER BY m.id LIMIT 1",
                (queue,),
            ).first()
            taking = "DELETE FROM kombu_message WHERE id = ?"
            if oldest is None or not connection.exec_driver_sql(taking, (oldest.id,)).rowcount:
                raise Empty
        return json.loads(oldest.payload)


def _unsynced(connection: Any, _: Any) -> None:
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")


class SqliteTransport(sql_transport.Transport):
    Channel = _SqliteChannel
    polling_interval = 0.05


def create_celery(settings: Settings) -> Celery:
    app = Celery("vimstab", set_as_current=False)
    app.conf.update(
        # A worker of another release could not take the work, so it must not take the message.
        task_default_queue=f"vimstab-{RELEASE}",
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_redirect_stdouts=False,
    )
    if settings.broker_url:
        app.conf.broker_url = _verified(settings.broker_url.get_secret_value())
        # Without timeouts a frozen Redis blocks its caller for ever.
        app.conf.broker_transport_options = {"socket_timeout": 5, "socket_connect_timeout": 5}
    else:
        # With the usual "sqla+" before it, the URL would override the transport.
        app.conf.broker_url = settings.sqlite_url("queue.db")
        app.conf.broker_transport = f"{__name__}:{SqliteTransport.__name__}"
    return app


def _verified(url: str) -> str:
    """Kombu's own default for TLS is to trust any certificate."""
    if not url.startswith("rediss://") or "ssl_cert_reqs=" in url:
        return url
    return f"{url}{'&' if '?' in url else '?'}ssl_cert_reqs=required"


class Waker:
    """Publishes from a thread of its own, so that no request or unit waits for the broker."""

    def __init__(self, settings: Settings) -> None:
        self._celery = create_celery(settings)
        self._owed = 0
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def wake(self, workers: int) -> None:
        with self._changed:
            # A woken worker takes all the work there is, so calls need not add up.
            self._owed = max(self._owed, workers)
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="waker", daemon=True)
                self._thread.start()
            self._changed.notify()

    def publish(self, messages: int) -> None:
        with self._celery.producer_or_acquire() as producer:
            producer.connection.ensure_connection(max_retries=0)
            for _ in range(messages):
                self._celery.send_task(WORK_TASK, producer=producer, ignore_result=True)

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._owed > 0)
                messages, self._owed = self._owed, 0
            try:
                self.publish(messages)
            except Exception as error:
                log.warning("publish failed; workers will find the work in SQL", error=str(error))
