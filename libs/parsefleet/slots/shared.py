"""One process's part in an account's table of slots.

A driver takes a slot before it sets money aside. For a parse, the gateway then takes that slot over, and gives it back
when the job has ended. A gateway that finds none waits for one itself, so the limit holds whoever calls it.

One task writes all that the process has to say, so any number of waiting calls cost one request.
"""

import asyncio
import contextlib
import random
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from parsefleet import settings
from parsefleet.errors import DamagedError, NotFoundError, ParsefleetError
from parsefleet.records.kinds import now
from parsefleet.slots.expiry import Expiry
from parsefleet.slots.table import Key, find, key_of, remove, remove_slots, share_out, within_limit
from parsefleet.store import Store, codec, layout
from parsefleet.v1.slots_pb2 import Slot, SlotHolder, SlotTable

_RENEWALS_PER_LEASE = 4
_POLL_SECONDS = 0.25
_CLOSING_SECONDS = 2


@dataclass(eq=False)
class Ticket:
    """This process's request for a slot."""

    slot: Slot
    granted: bool = False
    count: int = 0
    """The calls that may be made now. Zero while it must wait."""
    queued: bool = False
    """Whether the table has shown that it must wait."""


class SharedSlots:
    """Takes and gives back the slots of one account, and keeps its pause after a rate limit."""

    def __init__(
        self,
        store: Store,
        account: str,
        limit: int,
        *,
        is_gateway: bool = False,
        requests_per_minute: float = 0,
        check_abandoned: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """A gateway's `limit` is the operator's word. A driver's is a copy, which serves until a gateway has spoken.

        `check_abandoned` is called now and then while this process waits for slots of which some are abandoned.
        """
        self.account = account
        self.id = uuid.uuid4().hex
        self.table = SlotTable(limit=limit)
        """As it was last read or written."""
        self.lease_seconds = settings.positive_number("PARSEFLEET_LEASE_SECONDS", 10)
        self.renew_seconds = self.lease_seconds / _RENEWALS_PER_LEASE
        self.joined_at = 0.0
        """When this process last entered the table's holders."""
        self._store = store
        self._key = layout.slot_table(account)
        self._limit = limit
        self._is_gateway = is_gateway
        self._requests_per_minute = requests_per_minute
        self._check_abandoned = check_abandoned
        self._expiry = Expiry(self.id, self.renew_seconds)
        self._poll_seconds = min(_POLL_SECONDS, self.renew_seconds)
        self._tickets: dict[Key, Ticket] = {}
        self._edits: list[Callable[[SlotTable], None]] = []
        self._version: str | None = None
        self._used_at = self._synced_at = self._renewed_at = float("-inf")
        self._error: ParsefleetError | None = None
        self._failing_since = 0.0
        self._changed, self._synced = asyncio.Event(), asyncio.Event()
        self._syncing: asyncio.Task[None] | None = None
        self._checking: asyncio.Task[None] | None = None

    @property
    def is_fresh(self) -> bool:
        """Whether this process has renewed so lately that no other can have taken it for dead."""
        return time.monotonic() - self._synced_at < self.lease_seconds / 2

    @property
    def is_waiting(self) -> bool:
        """Whether any work here waits for a pause to end, or for a slot that is not its own run's to free."""
        runs = {slot.run_id if slot.holder else "" for slot in self.table.slots}
        return any(
            self._pause_seconds or (ticket.queued and runs - {ticket.slot.run_id}) for ticket in self._tickets.values()
        )

    def request(self, slot: Slot, granted: bool = False) -> Ticket:
        """Asks for a slot. One for a job that is open already is `granted`: it counts at once, even over the limit."""
        ticket = self._tickets[key_of(slot)] = Ticket(slot, granted)
        if self.is_fresh and not self.table.limit and self._is_active:
            ticket.granted, ticket.count = True, slot.count
        else:
            self._wake()
        self._used_at = time.monotonic()
        return ticket

    async def wait_for(self, ticket: Ticket, give_up: Callable[[], bool], patience_seconds: float) -> bool:
        """Waits until the slot may be used. False if it gave up. Raises if the store fails for longer than that."""
        started = time.monotonic()
        while not (ticket.count and self.is_fresh and not self._pause_seconds):
            if give_up():
                return False
            if self._error and time.monotonic() - max(self._failing_since, started) > patience_seconds:
                raise self._error
            if self._syncing and self._syncing.done():
                self._syncing.result()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(self._pause_seconds or self._poll_seconds, self._poll_seconds)):
                    await self._synced.wait()
        return True

    def release(self, ticket: Ticket, keep: Callable[[SlotTable, Slot], None] | None = None) -> None:
        """Gives a slot back, unless another process has taken it over. With `keep`, that decides what becomes of it."""
        key = key_of(ticket.slot)
        if self._tickets.get(key) is not ticket:
            return
        del self._tickets[key]
        self._used_at = time.monotonic()

        def keep_if_ours(table: SlotTable) -> None:
            if keep and (slot := find(table, key)) and slot.holder == self.id and slot in table.slots:
                keep(table, slot)

        if keep and self.table.limit:
            self.edit(keep_if_ours)
        elif self.table.limit:
            self._wake()

    def pause(self, seconds: float) -> None:
        """Holds back the new calls of every run, since a rate limit is the whole account's."""
        until = time.monotonic() + seconds
        if until <= self._expiry.paused_until:
            return
        self._expiry.paused_until = until

        def publish(table: SlotTable) -> None:
            if self._pause_seconds:
                table.pause_time.CopyFrom(now())
                table.pause_seconds = self._pause_seconds

        self.edit(publish)

    def edit(self, change: Callable[[SlotTable], None]) -> None:
        """Has a change stored soon. It is made again on each try, to the table as it then is."""
        self._edits.append(change)
        self._wake()

    async def refresh(self) -> None:
        """Returns after the next try at reading the table."""
        self._used_at = time.monotonic()
        self._wake()
        await self._synced.wait()

    async def close(self) -> None:
        """Stores what is left to say, so that nobody need wait for this process's lease to run out."""
        self._used_at = float("-inf")
        if self._syncing:
            if self._edits or any(holder.id == self.id for holder in self.table.holders):
                self.edit(lambda table: None)
                await asyncio.wait([self._syncing], timeout=_CLOSING_SECONDS)
            self._syncing.cancel()
        if self._checking:
            self._checking.cancel()

    @property
    def _pause_seconds(self) -> float:
        return max(self._expiry.paused_until - time.monotonic(), 0)

    @property
    def _is_active(self) -> bool:
        return self._syncing is not None and not self._syncing.done()

    @property
    def _is_in_use(self) -> bool:
        return bool(self._tickets) or time.monotonic() - self._used_at < self.lease_seconds

    def _wake(self) -> None:
        self._changed.set()
        if not self._is_active:
            self._syncing = asyncio.create_task(self._keep_in_sync())

    async def _keep_in_sync(self) -> None:
        while True:
            self._changed.clear()
            was_in_use = self._is_in_use
            try:
                await self._sync()
                self._error = None
            except ParsefleetError as error:
                self._failing_since = self._failing_since if self._error else time.monotonic()
                self._error = error
            self._synced.set()
            self._synced = asyncio.Event()
            if not (was_in_use or self._is_in_use or self._edits):
                return
            queued = any(ticket.queued for ticket in self._tickets.values())
            if queued and any(slot.unchecked for slot in self.table.slots):
                self._start_check()
            if self._error:
                await asyncio.sleep(self._poll_seconds * random.uniform(1, 3))
                continue
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._poll_seconds if queued else self.renew_seconds):
                    await self._changed.wait()

    def _start_check(self) -> None:
        async def check(check_abandoned: Callable[[], Awaitable[None]]) -> None:
            with contextlib.suppress(ParsefleetError):
                await check_abandoned()
            await asyncio.sleep(self.renew_seconds)

        if self._check_abandoned and (self._checking is None or self._checking.done()):
            self._checking = asyncio.create_task(check(self._check_abandoned))

    async def _sync(self) -> None:
        """Reads the table, and writes it if this process has anything to change."""
        conflicts = 0
        while True:
            found, version = await self._read()
            table, tickets, edits = SlotTable(), list(self._tickets.values()), list(self._edits)
            table.CopyFrom(found)
            self._expiry.apply(table)
            for change in edits:
                change(table)
            self._set_limit(table)
            self._enter_tickets(table, tickets)
            share_out(table)
            started, was_holder = time.monotonic(), any(holder.id == self.id for holder in table.holders)
            renewed = self._enter_holder(table)
            if table == found:
                break
            table.write_id = uuid.uuid4().hex
            if version := await asyncio.to_thread(self._store.put_if, self._key, codec.encode(table), version):
                self._renewed_at = started if renewed else self._renewed_at
                self.joined_at = self.joined_at if was_holder else time.monotonic()
                break
            conflicts += 1
            await asyncio.sleep(random.uniform(0, min(0.005 * 2**conflicts, self._poll_seconds)))
        del self._edits[: len(edits)]
        self.table, self._version = table, version
        # After a reply that took a whole lease, the others may have taken this process for dead already.
        self._synced_at = time.monotonic() if time.monotonic() - started < self.lease_seconds else started
        usable = within_limit(table)
        for ticket in tickets:
            ticket.count = usable.get(key_of(ticket.slot), 0) if table.limit else ticket.slot.count
            if ticket.granted and not self._is_gateway:  # A gateway may have taken it over, and given it back.
                ticket.count = ticket.count or 1
            ticket.granted, ticket.queued = ticket.granted or bool(ticket.count), not ticket.count

    async def _read(self) -> tuple[SlotTable, str | None]:
        try:
            data, version = await asyncio.to_thread(self._store.get_versioned, self._key)
        except NotFoundError:
            return SlotTable(), None
        if version == self._version:
            return self.table, version
        try:
            return codec.decode(data, SlotTable, self._key), version
        except DamagedError:  # Every live process enters its own slots again.
            return SlotTable(), version

    def _set_limit(self, table: SlotTable) -> None:
        """Takes the lowest limit of the gateways at work, since their settings differ while they are being replaced."""
        own = self._limit if self._is_gateway else 0
        limits = [limit for limit in (own, *(holder.limit for holder in table.holders)) if limit]
        if limits:
            table.limit = min(limits)
        elif self._is_gateway or self._synced_at < 0 or not table.write_id:
            table.limit = self._limit

    def _enter_tickets(self, table: SlotTable, tickets: list[Ticket]) -> None:
        if not table.limit:
            remove_slots(table, lambda slot: True)
            return
        wanted = {key_of(ticket.slot) for ticket in tickets}
        remove_slots(table, lambda slot: slot.holder == self.id and key_of(slot) not in wanted)
        entered = {key_of(slot): slot for slot in (*table.slots, *table.queue)}
        for ticket in tickets:
            slot = entered.get(key_of(ticket.slot))
            if slot is None and (self._is_gateway or not ticket.granted):
                slots = table.slots if ticket.granted else table.queue
                slots.append(ticket.slot)
                slots[-1].holder = self.id
            elif slot and slot.holder != self.id and (self._is_gateway or not slot.keep_seconds):
                slot.holder, slot.keep_seconds, slot.unchecked = self.id, ticket.slot.keep_seconds, False
                slot.ClearField("abandon_time")

    def _enter_holder(self, table: SlotTable) -> bool:
        """Lists this process for as long as the others must know of it. Returns whether it renewed its lease."""
        states_limits = self._is_gateway and self._is_in_use and bool(self._limit or self._requests_per_minute)
        is_needed = states_limits or any(slot.holder == self.id for slot in (*table.slots, *table.queue))
        is_due = time.monotonic() - self._renewed_at > self.renew_seconds * 0.8
        if is_needed and not is_due and any(holder.id == self.id for holder in table.holders):
            return False
        if not is_needed and self._is_in_use:  # It may soon be, and leaving would cost a write.
            return False
        remove(table.holders, lambda holder: holder.id == self.id)
        if is_needed:
            holder = SlotHolder(id=self.id, update_time=now(), lease_seconds=self.lease_seconds)
            if self._is_gateway:
                holder.limit, holder.requests_per_minute = self._limit, self._requests_per_minute
            table.holders.append(holder)
        return is_needed
