"""Lets a process that lacks LibreOffice or Chromium use the gateway's. In a cluster, no other pod has them."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from parsefleet.errors import UnavailableError
from parsefleet.rpc.client import Peer
from parsefleet.v1.gateway_pb2_grpc import GatewayServiceStub

if TYPE_CHECKING:
    from parsefleet.v1.gateway_pb2_grpc import GatewayServiceAsyncStub

Reply = TypeVar("Reply")

_WAITS_SECONDS = (0.2, 2)


@dataclass(frozen=True)
class RemoteGateway:
    peer: Peer
    loop: asyncio.AbstractEventLoop

    def call(self, send: Callable[["GatewayServiceAsyncStub"], Awaitable[Reply]]) -> Reply:
        """Makes a free call and waits for its reply, on any thread but the loop's own."""
        return asyncio.run_coroutine_threadsafe(self._with_retries(send), self.loop).result()

    async def _with_retries(self, send: Callable[["GatewayServiceAsyncStub"], Awaitable[Reply]]) -> Reply:
        waits = iter(_WAITS_SECONDS)
        while True:
            await self.peer.wait_until_ready()
            try:
                async with self.peer.call() as channel:
                    return await send(GatewayServiceStub(channel))
            except UnavailableError:  # The replica may have been stopping.
                if (seconds := next(waits, None)) is None:
                    raise
                await asyncio.sleep(seconds)


# Suites are plain functions that know no fleet, so they find the gateway here.
_offered: list[RemoteGateway] = []


@contextlib.contextmanager
def offering(gateway: Peer) -> Iterator[None]:
    """Makes a gateway in another process known while the block runs. Enter it on the peer's event loop."""
    remote = RemoteGateway(gateway, asyncio.get_running_loop())
    _offered.append(remote)
    try:
        yield
    finally:
        _offered.remove(remote)


def remote_gateway() -> RemoteGateway | None:
    return _offered[-1] if _offered else None
