"""What a webhook's receiver needs: the signing secret, and the log of deliveries."""

from datetime import UTC, datetime
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from vimstab.service import webhooks
from vimstab.service.storage import keys

from .dependencies import Lab, Page, TheService, TheStudy
from .problems import problems

router = APIRouter(prefix="/v1", tags=["webhooks"])


class WebhookSecret(BaseModel):
    secret: str = Field(description="For any Standard Webhooks library.")


class Attempt(BaseModel):
    at: datetime
    status_code: int | None
    error: str | None


class Delivery(BaseModel):
    id: str = Field(description="The `webhook-id` header, the same in every attempt.")
    event: str
    status: Literal["pending", "delivered", "failed"]
    next_attempt_at: datetime | None
    attempts: list[Attempt]


@router.get("/webhook-secret")
def get_webhook_secret(
    request: Request, response: Response, service: TheService, lab: Lab
) -> WebhookSecret:
    """The secret with which this lab's webhooks are signed."""
    if request.state.caller.read_only:
        raise HTTPException(403, "The secret can sign messages, so a read-only key cannot have it.")
    response.headers["Cache-Control"] = "no-store"
    return WebhookSecret(secret=keys.webhook_secret(service.database, lab))


@router.get("/studies/{study_id}/deliveries", responses=problems(404))
def list_deliveries(service: TheService, study: TheStudy) -> Page[Delivery]:
    """Each attempt to tell the study's `webhook_url` that it has ended."""
    items = [
        Delivery(
            **row._asdict(),
            next_attempt_at=datetime.fromtimestamp(row.due, UTC) if row.due else None,
        )
        for row in webhooks.of_study(service.database, study.id)
    ]
    return Page(items=items, next_page_token=None)
