"""One gateway works on a parse at a time. Its claim says how far it came, for whoever must carry on."""

import asyncio
import contextlib
import time
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from parsefleet import settings
from parsefleet.errors import NotFoundError, UnavailableError
from parsefleet.records.kinds import now
from parsefleet.store import Store, codec
from parsefleet.v1.records_pb2 import Claim
from parsefleet_gateway.results import patiently

_RENEWALS_PER_LEASE = 4
LEASES_FOR_A_PURCHASE = 3  # To take a live purchase for dead is to pay twice. To take over a poll costs nothing.


class ClaimLostError(UnavailableError):
    """Another gateway took this one for dead, and carries on with the parse."""


def overdue_at(claim: Claim) -> float:
    """When a purchase counts as dead unless its claim is renewed, in seconds since the epoch."""
    return claim.update_time.ToNanoseconds() / 1e9 + claim.lease_seconds * LEASES_FOR_A_PURCHASE


def has_open_job(claim: Claim) -> bool:
    """Whether there is a job to poll. Not if its next step may have been bought, which a poll would buy again."""
    return claim.job_id not in ("", claim.buying_after) and not claim.HasField("record")


class Hold:
    """One gateway's lease on the claim of one parse. Every write is a compare-and-swap."""

    def __init__(self, store: Store, key: str) -> None:
        self.claim = Claim()
        self.lost = False
        self._store = store
        self._key = key
        self._holder = uuid.uuid4().hex
        self._seconds = settings.positive_number("PARSEFLEET_LEASE_SECONDS", 10)
        self._version: str | None = None
        self._writing = asyncio.Lock()
        self._written_at = time.monotonic()

    @property
    def is_overdue(self) -> bool:
        """Whether it has gone unrenewed for so long that another gateway may take a purchase over."""
        return time.monotonic() - self._written_at > self._seconds * LEASES_FOR_A_PURCHASE

    async def wait_until_free(self, give_up: Callable[[], bool]) -> Claim | None:
        """Waits until nobody holds the claim, and returns it. None if there is none.

        A holder is dead when it is seen not to renew: no clocks are compared.
        """
        found, self._version = await self._read()
        seen_at = time.monotonic()
        while found and found.holder and not found.HasField("record"):
            leases = LEASES_FOR_A_PURCHASE if found.buying and found.job_id == found.buying_after else 1
            if time.monotonic() - seen_at > found.lease_seconds * leases:
                break
            if give_up():
                raise UnavailableError("Another gateway is working on this parse.")
            await asyncio.sleep(min(found.lease_seconds / _RENEWALS_PER_LEASE, 1))
            found, version = await self._read()
            if version != self._version:
                self._version, seen_at = version, time.monotonic()
        return found

    async def take(self, claim: Claim) -> bool:
        """Writes this claim over the one that `wait_until_free` saw. False if another gateway was quicker."""
        self.claim = claim
        self.claim.MergeFrom(Claim(holder=self._holder, lease_seconds=self._seconds))
        try:
            await self.add(Claim())
        except ClaimLostError:
            self.lost = False
            return False
        return True

    async def add(self, facts: Claim) -> None:
        """Merges facts into the claim, and returns once they are stored."""
        async with self._writing:
            self.claim.MergeFrom(facts)
            await self._write()

    async def let_go(self) -> None:
        """Releases the claim, so that the next gateway need not wait for the lease to run out."""
        async with self._writing:
            if not self.lost:
                self.claim.ClearField("holder")
                with contextlib.suppress(UnavailableError, TimeoutError):
                    await asyncio.wait_for(self._write(), self._seconds)

    @asynccontextmanager
    async def renewing(self) -> AsyncIterator[None]:
        """Renews the lease in the background while the block runs."""

        async def renew() -> None:
            while not self.lost:
                await asyncio.sleep(self._seconds / _RENEWALS_PER_LEASE)
                with contextlib.suppress(UnavailableError):
                    await self.add(Claim())

        renewals = asyncio.create_task(renew())
        try:
            yield
        finally:
            renewals.cancel()

    def require_held(self) -> None:
        if self.lost:
            raise ClaimLostError("Another gateway has taken over this parse.")

    async def _write(self) -> None:
        self.require_held()
        self.claim.update_time.CopyFrom(now())
        data, stamped_at = codec.encode(self.claim), time.monotonic()
        while not (version := await patiently(lambda: self._store.put_if(self._key, data, self._version))):
            found, self._version = await self._read()
            # If it is ours, an earlier write arrived and its reply did not.
            self.lost = found is None or found.holder != self._holder
            self.require_held()
        self._version, self._written_at = version, stamped_at

    async def _read(self) -> tuple[Claim | None, str | None]:
        try:
            data, version = await patiently(lambda: self._store.get_versioned(self._key))
        except NotFoundError:
            return None, None
        return codec.decode(data, Claim, self._key), version
