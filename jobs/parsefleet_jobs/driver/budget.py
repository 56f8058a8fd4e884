"""The cap. The worst case of every paid RPC is set aside, and stored, before it is sent."""

import asyncio
import contextlib
import math
import time
import uuid
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from google.protobuf.timestamp_pb2 import Timestamp

from parsefleet import settings
from parsefleet.errors import CapReachedError, ParsefleetError
from parsefleet.money.cost import dollars
from parsefleet.money.spend import journaled_usd
from parsefleet.records import journal
from parsefleet.records.chunks import ChunkWriter, LogFollower
from parsefleet.records.kinds import ALLOWANCES, SETTLEMENTS, now
from parsefleet.records.ledger import month_of
from parsefleet.store import Store
from parsefleet.v1.records_pb2 import Allowance, CallCounts, Settlement
from parsefleet_jobs.driver.reservation import MustWait, Reservation

_POLL_SECONDS = 0.25


def settle_seconds() -> float:
    """How long to wait for the settlement of an RPC whose reply was lost."""
    return settings.positive_number("PARSEFLEET_SETTLE_SECONDS", 10)


@dataclass
class Grant:
    """An allowance in use. All of it counts as spent from `sent` until `charged_usd` is known."""

    allowance: Allowance
    count: int
    """The records that it covers."""
    sent: bool = False
    charged_usd: float | None = None
    inherited: bool = False
    """From an earlier driver."""
    left_open: bool = False
    """The service has said that the job is still to be collected, so no settlement will come."""


class Budget:
    """What a run has spent and set aside, against its cap and its reservation."""

    def __init__(
        self,
        store: Store,
        run_id: str,
        cap_usd: float | None,
        approval_id: str,
        spent_usd: float,
        open_jobs: Mapping[str, Allowance],
        reservation: Reservation,
    ) -> None:
        """`open_jobs` are an earlier driver's, by parse. They are part of `spent_usd`, and will be asked for again."""
        self._open = dict(open_jobs)
        self._held = {allowance.id: allowance.usd for allowance in open_jobs.values()}
        self.spent_usd = max(spent_usd - math.fsum(self._held.values()), 0)
        self._reservation = reservation
        self._store = store
        self._run_id = run_id
        self._cap_usd = cap_usd or 0.0
        self._approval_id = approval_id
        self._queue = asyncio.Lock()  # First come, first served: else cheap reads would starve the judge.
        self._freed = asyncio.Event()
        self._allowances = ChunkWriter(store, run_id, ALLOWANCES)
        self._settlements = ChunkWriter(store, run_id, SETTLEMENTS)
        self.settle_seconds = settle_seconds()
        self._follower = LogFollower(store, run_id, SETTLEMENTS)
        self._following = asyncio.Lock()
        self._settled: dict[str, float] = {}

    @property
    def in_flight(self) -> bool:
        return bool(self._held)

    def is_open(self, work_id: str) -> bool:
        """Whether an earlier driver bought this parse, and it is still to be collected."""
        return work_id in self._open

    def leave_open(self, work_id: str) -> None:
        """Counts an earlier driver's job as spent, if this driver has not asked for it after all."""
        if allowance := self._open.pop(work_id, None):
            self._release(Grant(allowance, 1, sent=True))

    @asynccontextmanager
    async def reserve(
        self, purpose: Allowance, usd_each: Callable[[], float], count: int, divisible: bool, headroom_usd: float
    ) -> AsyncIterator[Grant]:
        """Sets money aside, stores the allowance, and settles it when the block ends.

        It covers `count` records, or as many as fit if the work is divisible, with `headroom_usd` to spare. `purpose`
        gives the stage, the vendor and the work. Raises CapReachedError and MustWait.
        """
        if allowance := self._open.pop(purpose.work_id, None):
            grant = Grant(allowance, 1, sent=True, inherited=True)
        elif usd_each():
            # Parses wait outside the queue. Else a costly one would hold up the reads, and parses could go unread.
            async with contextlib.nullcontext() if purpose.work_id else self._queue:
                least = 1 if divisible else count
                count, at = await self._wait_for_room(usd_each, count, least, headroom_usd, purpose)
                allowance = Allowance(id=uuid.uuid4().hex, usd=usd_each() * count, record_count=count, create_time=at)
                allowance.MergeFrom(purpose)
                allowance.approval_id = self._approval_id
                allowance.journaled = not purpose.work_id  # A parse has its claim instead.
                self._held[allowance.id] = allowance.usd
                self._reservation.hold(allowance)
            grant = Grant(allowance, count)
        else:
            yield Grant(Allowance(), count)
            return
        try:
            if not grant.sent:
                self._allowances.add(allowance)
                await self._allowances.flush()
            yield grant
        finally:
            try:
                if grant.sent and grant.charged_usd is None and not grant.left_open:
                    grant.charged_usd = await self._wait_for_settlement(allowance)
                    if grant.charged_usd is None and allowance.journaled:
                        grant.charged_usd = await self._revoke(allowance)
            finally:
                self._release(grant)

    async def close(self) -> None:
        try:
            await self._allowances.close()
        finally:
            await self._settlements.close()

    async def _wait_for_room(
        self, worst_usd: Callable[[], float], most: int, least: int, headroom_usd: float, purpose: Allowance
    ) -> tuple[int, Timestamp]:
        """Waits until at least `least` records fit under the cap and the reservation.

        Returns how many do, up to `most`, and when that was, since a reservation is for one month.
        """
        while True:
            if purpose.work_id:
                async with self._queue:  # Behind the reads and verdicts that wait.
                    pass
            if self._cap_room_usd() >= worst_usd() * least + headroom_usd:
                await self._reservation.extend(min(worst_usd() * most + headroom_usd, self._cap_room_usd()))
            usd_each, at = worst_usd(), now()
            step_usd = usd_each * least + headroom_usd
            room_usd = min(self._cap_room_usd(), self._reservation.room_usd(month_of(at)))
            if room_usd >= step_usd:
                return max(min(most, int((room_usd - headroom_usd) / usd_each)), least), at
            if len(self._held) > len(self._open):
                await self._freed.wait()
            elif self._held:  # Only an earlier driver's jobs, which may be waiting for this caller's slot.
                raise MustWait(self._freed)
            elif self._cap_room_usd() >= step_usd:
                await self._reservation.take_turn(step_usd)
            else:
                raise CapReachedError(
                    f"The run stopped at its cap of {dollars(self._cap_usd)}: its next step could cost up to "
                    f"{dollars(step_usd)}, which is more than is left. Resume with a higher --max-cost-usd."
                )

    def _cap_room_usd(self) -> float:
        return self._cap_usd - self.spent_usd - math.fsum(self._held.values())

    async def _wait_for_settlement(self, allowance: Allowance) -> float | None:
        """Returns what an RPC with no reply cost, or None if its service does not say so in time.

        The service may still be at work. If the RPC were sent again now, another replica would buy it twice.
        """
        deadline = time.monotonic() + self.settle_seconds
        while allowance.id not in self._settled and time.monotonic() < deadline:
            async with self._following:
                with contextlib.suppress(ParsefleetError):
                    await asyncio.to_thread(self._read_settlements)
            if allowance.id not in self._settled:
                await asyncio.sleep(_POLL_SECONDS)
        return self._settled.get(allowance.id)

    async def _revoke(self, allowance: Allowance) -> float | None:
        """Stops further calls on an allowance, and returns the most that it can have cost. None if the store fails."""
        self._reservation.spend_is_estimated = True
        try:
            await asyncio.to_thread(journal.revoke, self._store, self._run_id, [allowance.id])
            journals = await asyncio.to_thread(journal.read_journals, self._store, self._run_id)
            async with self._following:  # Last, since an entry leaves its journal once it is settled.
                await asyncio.to_thread(self._read_settlements)
        except ParsefleetError:
            return None
        counts = journal.counts_by_allowance(journals.values()).get(allowance.id, CallCounts())
        return self._settled.get(allowance.id, journaled_usd(allowance, counts))

    def _read_settlements(self) -> None:
        for _, settlements in self._follower.new_chunks():
            self._settled.update((settled.allowance_id, settled.charged_usd) for settled in settlements)

    def _release(self, grant: Grant) -> None:
        """Replaces what was set aside with what was spent, and wakes the work that waits for room."""
        del self._held[grant.allowance.id]
        usd = 0.0
        if not grant.sent:
            self._settlements.add(Settlement(allowance_id=grant.allowance.id))
        elif grant.charged_usd is None:
            usd = grant.allowance.usd
            self._reservation.spend_is_estimated = True
        else:
            usd = grant.charged_usd
        self.spent_usd += usd
        self._reservation.settle(grant.allowance, usd)
        self._freed.set()
        self._freed = asyncio.Event()
