"""Runs an app on loopback."""

import os
import signal
import socket
from collections.abc import Callable
from types import FrameType

import uvicorn
from starlette.types import ASGIApp


def listen(port: int) -> socket.socket:
    """Raises OSError if the port is taken. Clients that connect from now on are answered once the app runs."""
    listener = socket.create_server(("127.0.0.1", port), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # inherited; or a word could wait 40 ms for an ACK
    return listener


def run(app: ASGIApp, listener: socket.socket, on_ready: Callable[[], None], on_exit: Callable[[], None]) -> None:
    def leave(number: int, frame: FrameType | None) -> None:
        """A stream never ends by itself and nothing is being written, so there is nothing to wait for."""
        on_exit()
        os._exit(0)

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            leave(sig, frame)

        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready()

    signal.signal(signal.SIGHUP, leave)
    Server(uvicorn.Config(app, log_level="error", ws="none", proxy_headers=False, server_header=False)).run([listener])
