"""Why a request cannot be met."""

from collections.abc import Mapping, Sequence
from typing import Any

from vimstab.errors import InputError

_MOST_FAULTS = 10


class NotFoundError(InputError):
    """No such record, or another lab's."""


class ConflictError(InputError):
    """The record's state does not allow this."""


class NoRoomError(InputError):
    """The disk is nearly full, or the lab's quota is."""


class NotReadyError(ConflictError):
    """The same request will work later."""


def explain(faults: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's faults in a line, without the input, which may be huge or NaN."""
    return " ".join(dict.fromkeys(_explain_one(fault) for fault in faults[:_MOST_FAULTS]))


def _explain_one(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        place = f" at character {fault['loc'][-1]}" if fault["loc"] else ""
        return f"The body is not JSON: {fault['ctx']['error']}{place}."
    steps = [str(step)[:60] for step in fault["loc"]]
    if len(steps) > 1 and steps[0] in ("body", "query", "path", "header"):
        del steps[0]
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")[:300]
    if fault["type"] == "extra_forbidden":
        message = "there is no such field; /docs lists those there are"
    elif "UploadFile" in message:
        message = f"this must be a file; with curl, write -F {steps[0]}=@PATH"
    return f"{'.'.join(steps) or 'body'}: {message}."
