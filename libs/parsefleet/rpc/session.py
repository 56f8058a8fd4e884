"""A caller's grant, which is renewed for as long as they go on calling."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable

from parsefleet.errors import ParsefleetError
from parsefleet.v1.scorer_pb2 import SignInResponse

_RENEW_AT = 0.25
_USE_UNTIL = 0.9  # Both are shares of a grant's life.
_RETRY_SECONDS = 10


class Session:
    """Holds the grant that `sign_in` gets from the scorer."""

    def __init__(self, sign_in: Callable[[], Awaitable[SignInResponse]]) -> None:
        self.grant = ""
        self._sign_in = sign_in
        self._renew_time = self._end_time = 0.0  # By the wall clock, which goes on while a laptop sleeps.
        self._signing_in = asyncio.Lock()
        self._renewal: asyncio.Task[None] | None = None

    async def refresh(self) -> None:
        """Makes sure of a grant. While the last one holds, no call waits for a scorer that may be down."""
        now = time.time()
        if now >= self._end_time:
            await self._renew()
        elif now >= self._renew_time and not self._signing_in.locked():
            self._renew_time = now + _RETRY_SECONDS
            self._renewal = asyncio.create_task(self._renew_early())

    def close(self) -> None:
        if self._renewal:
            self._renewal.cancel()

    async def _renew_early(self) -> None:
        with contextlib.suppress(ParsefleetError):  # If it still fails when the grant ends, the caller is told.
            await self._renew()

    async def _renew(self) -> None:
        known = self.grant, self._end_time
        async with self._signing_in:
            if known == (self.grant, self._end_time):  # Else another call has renewed it meanwhile.
                asked = time.time()
                reply = await self._sign_in()
                self.grant = reply.grant
                self._renew_time = asked + reply.valid_seconds * _RENEW_AT
                self._end_time = asked + reply.valid_seconds * _USE_UNTIL
