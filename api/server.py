"""The application under uvicorn."""

import socket

import uvicorn

from vimstab.service.settings import Settings

from .app import create_app


class Server(uvicorn.Server):
    def __init__(self, settings: Settings) -> None:
        self._app = create_app(settings)
        config = uvicorn.Config(
            self._app,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=5,
            # Longer than clients and proxies keep a connection, so that they close it first.
            timeout_keep_alive=75,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Answer held requests now, rather than break them off when the time is up."""
        self._app.state.waiting_room.release_all()
        await super().shutdown(sockets)
