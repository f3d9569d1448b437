"""Multipart forms as people and their tools fill them in."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

# A list of features may come as a field for each. Starlette's own limit is 1,000.
_MOST_FIELDS = 100_000
_MOST_TEXT_BYTES = 16 << 20
# FastAPI goes through all of the fields once for each name.
_MOST_NAMES = 100


class FormRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_form(request: Request) -> Response:
            return await handle(_FormRequest(request.scope, request.receive))

        return handle_form


class _FormRequest(Request):
    async def form(self, **_: Any) -> FormData:  # type: ignore[override]
        if not self.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise HTTPException(422, "Send the file as multipart/form-data: curl -F file=@PATH.")
        parser = _Parser(
            self.headers,
            self.stream(),
            max_files=_MOST_NAMES,
            max_fields=_MOST_FIELDS,
            max_part_size=_MOST_TEXT_BYTES,
        )
        try:
            fields = (await parser.parse()).multi_items()
        except MultiPartException as error:
            raise HTTPException(
                413 if "Too many" in error.message else 400, error.message
            ) from None
        names = set(list(dict(fields))[:_MOST_NAMES])
        return FormData([field for field in fields if field[0] in names and _is_filled(field[1])])


class _Parser(MultiPartParser):
    """Files go to disk, but text is held in memory, so all of it together has a limit."""

    _text_bytes = 0

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._current_part.file is None:
            self._text_bytes += end - start
            if self._text_bytes > _MOST_TEXT_BYTES:
                raise MultiPartException(
                    f"Too many bytes of text fields: the limit is {_MOST_TEXT_BYTES:,}. "
                    "With curl, a file needs an @, as in -F file=@PATH."
                )
        super().on_part_data(data, start, end)


def _is_filled(value: str | UploadFile) -> bool:
    """A browser sends an untouched field as empty text, or as a file with no name or content."""
    return bool(value.filename or value.size) if isinstance(value, UploadFile) else value != ""
