"""A vendor's limits as a gateway keeps them: a slot for each open job, and the pace of all requests."""

import asyncio
import enum
import time
import uuid
from collections.abc import Awaitable, Callable

from parsefleet.records.kinds import now
from parsefleet.slots.shared import SharedSlots, Ticket
from parsefleet.slots.table import Key, find, job_limit
from parsefleet.store import Store
from parsefleet.v1.slots_pb2 import Slot, SlotTable
from parsefleet_gateway.results import STORE_PATIENCE_SECONDS
from parsefleet_gateway.vendors.arm import COMMAND, VendorArm
from parsefleet_gateway.vendors.claims import LEASES_FOR_A_PURCHASE

_MARGIN = 2  # A job that cannot be asked about is taken to last this many times the longest recent one.
_FADING = 0.98  # For each job, so that one slow day is forgotten.


class SharedAccount:
    """This gateway's part in one account, for all its arms and runs."""

    def __init__(self, store: Store, arm: VendorArm, check_abandoned: Callable[[], Awaitable[None]]) -> None:
        self._requests_per_minute = arm.account.requests_per_minute
        self.slots = SharedSlots(
            store,
            arm.account_name,
            0 if arm.account.per_run else job_limit(arm.account),
            is_gateway=True,
            requests_per_minute=self._requests_per_minute,
            check_abandoned=check_abandoned,
        )
        self._pacing = asyncio.Lock()
        self._last_request = float("-inf")

    async def pace(self) -> None:
        """Waits for a request's turn, within this gateway's share of the account's rate."""
        if not self._requests_per_minute:
            return
        async with self._pacing:
            slots = self.slots
            others = [one.requests_per_minute for one in slots.table.holders if one.id != slots.id]
            rates = [self._requests_per_minute, *filter(None, others)]
            due = self._last_request + 60 * len(rates) / min(rates)
            if len(rates) > 1:  # The others slow down only once they have seen this one.
                due = max(due, slots.joined_at + slots.renew_seconds)
            await asyncio.sleep(max(due - time.monotonic(), 0))
            self._last_request = time.monotonic()


class EarlierJob(enum.Enum):
    """What a dead gateway has left at the vendor, if it is nothing that can be polled here."""

    OVER = enum.auto()
    """Nothing: the job has ended, or never began."""
    LOST = enum.auto()
    """Perhaps a job whose id nobody has."""
    OUT_OF_REACH = enum.auto()
    """Perhaps a job that its own run can still collect."""


class JobSlot:
    """The slot of one parse. It stays taken for as long as the job may be open at the vendor, whoever has died."""

    def __init__(self, account: SharedAccount, key: Key) -> None:
        self._slots = account.slots
        self._key = key
        self._ticket: Ticket | None = None

    async def take(self, arm: VendorArm, job_is_open: bool, give_up: Callable[[], bool]) -> bool:
        """Takes over the driver's slot or an earlier gateway's, or else waits for one. False if it gave up."""
        run_id, parse_id = self._key
        slot = Slot(run_id=run_id, work_id=parse_id, count=1, keep_seconds=arm.variant.timeout_seconds)
        self._ticket = self._slots.request(slot, granted=job_is_open)
        return job_is_open or await self.confirm(give_up)

    async def confirm(self, give_up: Callable[[], bool]) -> bool:
        """Waits until a purchase keeps within the limit, which may have been lowered, and any pause is over."""
        assert self._ticket
        return await self._slots.wait_for(self._ticket, give_up, STORE_PATIENCE_SECONDS)

    def release(self, job_seconds: float = 0) -> None:
        """Frees the slot, since its job has ended or never began. A second call of any kind does nothing.

        `job_seconds` is the vendor's own time for a job that succeeded, without our waits for the store or a pause.
        """

        def note_time(table: SlotTable, slot: Slot) -> None:
            table.longest_job_seconds = max(job_seconds, table.longest_job_seconds * _FADING)
            table.slots.remove(slot)

        self._end(note_time if job_seconds else None)

    def abandon(self) -> None:
        """Leaves an open job to the next gateway that is asked for it, or that needs its slot."""

        def keep(table: SlotTable, slot: Slot) -> None:
            slot.holder, slot.unchecked = "", True
            slot.abandon_time.CopyFrom(now())

        self._end(keep)

    def let_expire(self, job_is_known: bool) -> None:
        """Keeps the slot for as long as a job may take, since the vendor does not say when this one ends."""
        self._end(lambda table, slot: _let_expire(table, slot, job_is_known))

    def clear_earlier(self, earlier: EarlierJob, holds_claim: bool) -> None:
        """Frees the slot that a dead gateway had, or lets it expire.

        Without the parse's claim, it must be seen to be abandoned still: its gateway may only have stalled.
        """
        # Whoever holds the claim has waited that long for it already.
        unmeasured_seconds = 0 if holds_claim else LEASES_FOR_A_PURCHASE * self._slots.lease_seconds

        def change(table: SlotTable) -> None:
            slot = find(table, self._key)
            if not (slot and slot.keep_seconds and slot in table.slots and (holds_claim or slot.unchecked)):
                return
            if earlier is EarlierJob.OVER:
                table.slots.remove(slot)
            else:
                _let_expire(table, slot, earlier is EarlierJob.OUT_OF_REACH, unmeasured_seconds)

        self._slots.edit(change)

    def _end(self, keep: Callable[[SlotTable, Slot], None] | None) -> None:
        if self._ticket:
            self._slots.release(self._ticket, keep)


def outlives_its_caller(arm: VendorArm) -> bool:
    """Whether the arm's work can go on once nobody waits for the reply. A program and a stream do not."""
    vendor = arm.adapter.vendor
    return vendor.name != COMMAND and not vendor.max_tokens_per_second


def _let_expire(table: SlotTable, slot: Slot, job_is_known: bool, unmeasured_seconds: float = 0) -> None:
    slot.keep_seconds = min(slot.keep_seconds, _MARGIN * table.longest_job_seconds or unmeasured_seconds)
    slot.holder, slot.unchecked = "", False
    slot.abandon_time.CopyFrom(now())
    if not job_is_known:  # The next attempt at this parse is another job, and needs a slot of its own.
        slot.work_id = uuid.uuid4().hex
    if not slot.keep_seconds:
        table.slots.remove(slot)
