"""The application: its routes, its gate, its background chores and its OpenAPI document."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import Any

from fastapi import FastAPI

import vimstab
from vimstab.service.context import Service
from vimstab.service.isolation.children import Children
from vimstab.service.jobs.sweep import repeat, sweep
from vimstab.service.settings import Settings
from vimstab.service.webhooks import Courier
from vimstab.studies.comparison import ComparisonSpec

from . import (
    analyses,
    datasets,
    operations,
    pages,
    reports,
    results,
    session,
    studies,
    uploads,
    webhooks,
)
from .gate import Gate
from .heavy import HeavyWork
from .problems import Problem, answer_with_problems, problems
from .waiting import WaitingRoom

_OUTBOX_SECONDS = 0.25
_SECURITY = {
    "bearer": {"type": "http", "scheme": "bearer", "description": "An API key."},
    "basic": {"type": "http", "scheme": "basic", "description": "Any name; the key as password."},
}


def create_app(settings: Settings) -> FastAPI:
    service = Service(settings)
    app = FastAPI(
        title="vimstab",
        summary=vimstab.__doc__,
        version=vimstab.__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.state.waiting_room = WaitingRoom(service.database)
    app.add_middleware(Gate, service=service)
    answer_with_problems(app)
    for module in (
        uploads,
        datasets,
        studies,
        results,
        reports,
        analyses,
        webhooks,
        session,
        operations,
    ):
        app.include_router(module.router, responses=problems(401, 403, 422, 503))
    app.include_router(operations.probes)
    app.include_router(pages.router)
    app.openapi = cache(partial(_completed, app.openapi))  # type: ignore[method-assign]
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    settings = service.settings
    stop = threading.Event()
    repeat(partial(sweep, service), settings.sweep_seconds, stop)
    repeat(Courier(service.database, settings).send_due, _OUTBOX_SECONDS, stop)
    with Children() as children:
        app.state.heavy_work = HeavyWork(children, settings.concurrent_uploads)
        yield
    stop.set()


def _completed(generate: Any) -> dict[str, Any]:
    """Add what FastAPI cannot see: the gate, and the body that a child process parses."""
    document = generate()
    for model in (Problem, ComparisonSpec):
        document["components"]["schemas"][model.__name__] = model.model_json_schema()
    document["components"]["securitySchemes"] = _SECURITY
    for path in document["paths"].values():
        for operation in path.values():
            if "401" in operation["responses"]:
                operation["security"] = [{scheme: []} for scheme in _SECURITY]
    return document
