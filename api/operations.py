"""The service about itself."""

from typing import Literal, get_args

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest
from pydantic import BaseModel, Field

from vimstab.forest import Measure
from vimstab.report.provenance import versions
from vimstab.service.jobs import units
from vimstab.service.metrics import ServiceMetrics
from vimstab.studies.kinds import KINDS

from .dependencies import Lab, TheService
from .problems import problems

probes = APIRouter(tags=["operations"])
router = APIRouter(tags=["operations"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    workers: int = Field(description="Live worker processes. With none, studies wait.")


class ServiceInfo(BaseModel):
    name: str = "vimstab"
    version: str
    versions: dict[str, str | int]
    lab: str = Field(description="The lab of the key that asked.")
    kinds: list[str]
    measures: list[str]
    workers: int
    limits: dict[str, int | float]
    webhook_hosts: list[str]


@probes.get("/healthz")
async def check_health() -> Health:
    """The process is alive."""
    return Health()


@probes.get("/readyz", responses=problems(503))
def check_readiness(service: TheService) -> Readiness:
    """The database answers. The broker need not: studies are kept until it is back."""
    return Readiness(workers=units.live_workers(service.database))


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(service: TheService) -> bytes:
    """The whole service's queue, pace and workers, for Prometheus."""
    return generate_latest(ServiceMetrics(service.database))


@router.get("/v1/service-info")
def get_service_info(service: TheService, lab: Lab) -> ServiceInfo:
    return ServiceInfo(
        version=versions()["vimstab"],
        versions=versions(),
        lab=lab,
        kinds=list(KINDS),
        measures=list(get_args(Measure)),
        workers=units.live_workers(service.database),
        limits={name: value for name, value in service.settings if name.startswith("max_")},
        webhook_hosts=service.settings.webhook_hosts,
    )
