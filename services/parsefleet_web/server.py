"""Serves the app with uvicorn, on the caller's event loop."""

import asyncio
import contextlib
import math
import os
import socket
from collections.abc import AsyncIterator, Iterator

import uvicorn
from starlette.applications import Starlette

from parsefleet.errors import InputError

_KEEP_ALIVE_SECONDS = 75  # Longer than a proxy in front keeps its connections, or it would reuse one that is closing.


def listen(host: str, port: int) -> socket.socket:
    """Takes a port before the app is made, since the app's links need its number. Port 0 is any free one."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such address"
        raise InputError(f"Cannot listen on {host}:{port}: {why}. Give another --port.") from error


@contextlib.asynccontextmanager
async def serving(app: Starlette, listener: socket.socket, grace_seconds: float) -> AsyncIterator[None]:
    """Serves while the block runs. Open requests then get the grace period to end."""
    config = uvicorn.Config(
        app,
        access_log=False,  # An address can hold a one-time token, a sign-in's code or a document's name.
        log_config=None,
        log_level="critical",  # Its errors are the guard's to log, or are only requests that a stop cut off.
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=math.ceil(grace_seconds),
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await running


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals to the command."""
        yield
