"""Figures for Prometheus. They come from SQL, so every API process gives the same."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from vimstab.service.storage.database import Clock, Database
from vimstab.service.storage.rows import Status
from vimstab.service.storage.tables import deliveries, studies, units, workers

_WINDOW_SECONDS = 60
_WAITING = units.c.state == "waiting"
_JUST_DONE = units.c.state == "done", units.c.since > Clock() - _WINDOW_SECONDS
_GAUGES = {
    "queue_depth": ("Units waiting for a worker.", select(func.count()).where(_WAITING)),
    "oldest_waiting_unit_seconds": (
        "How long the oldest of them has waited.",
        select(Clock() - func.min(units.c.since)).where(_WAITING),
    ),
    "running_units": (
        "Units that a worker holds.",
        select(func.count()).where(units.c.state == "running"),
    ),
    "trees_per_second": (
        "Trees finished in the last minute, per second.",
        select(func.sum(units.c.trees) / float(_WINDOW_SECONDS)).where(*_JUST_DONE),
    ),
    "live_workers": (
        "Worker processes heard from within a lease.",
        select(func.count()).where(workers.c.lease > Clock()),
    ),
    "pending_webhooks": (
        "Webhooks neither delivered nor given up.",
        select(func.count()).where(deliveries.c.due.is_not(None)),
    ),
}


class ServiceMetrics(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, (meaning, query) in _GAUGES.items():
            value = float(self._database.scalar(query) or 0)
            yield GaugeMetricFamily(f"vimstab_{name}", meaning, value)
        counting = select(studies.c.status, func.count().label("n")).group_by(studies.c.status)
        counts = {row.status: row.n for row in self._database.rows(counting)}
        by_status = GaugeMetricFamily("vimstab_studies", "Studies stored.", labels=["status"])
        for status in get_args(Status):
            by_status.add_metric([status], counts.get(status, 0))
        yield by_status
