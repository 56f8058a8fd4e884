"""A run's share of the month's money. Its driver spends only what it has reserved in the ledger.

A run that needs more, and has no call in flight to wait for, gives back all that it holds and joins the queue. So no
run that waits holds money, and none can wait for another that waits for it.
"""

import asyncio
import contextlib
import copy
import math
import random
from collections import defaultdict
from collections.abc import AsyncIterator

from parsefleet.errors import MonthSpentError, ParsefleetError, UnavailableError
from parsefleet.logs import log_event
from parsefleet.money.spend import Spend
from parsefleet.money.turns import ROUNDING_USD, Room, describe_wait, rooms_for
from parsefleet.progress import Progress
from parsefleet.records.kinds import now
from parsefleet.records.ledger import month_of, read_ledger, recount, set_spend, this_month, write_ledger
from parsefleet.rpc.client import Fleet
from parsefleet.store import Store
from parsefleet.v1.ledger_pb2 import Cost, Ledger, LedgerEntry
from parsefleet.v1.records_pb2 import Allowance
from parsefleet.v1.run_pb2 import Wait
from parsefleet_jobs.driver.lease import Lease
from parsefleet_jobs.planning.forecast import Forecast
from parsefleet_jobs.planning.offer import describe_scorer, limits_of
from parsefleet_jobs.planning.plan import Plan

_RETRY_SECONDS = 0.05


class MustWait(Exception):
    """Paid work cannot start until `over` is set. Whoever waits for that must hold nothing that other runs need."""

    def __init__(self, over: asyncio.Event) -> None:
        self.over = over


class Reservation:
    """What one driver may spend of the ceiling and of its team's budget."""

    def __init__(self, plan: Plan, store: Store, lease: Lease, progress: Progress, spend: Spend) -> None:
        """`spend` is that of earlier drivers."""
        self.wait: Wait | None = None
        """What the run waits for, while it does."""
        self.spend_is_estimated = any(entry.open for entry in spend.entries)
        """Whether it counts an allowance that was never settled. The store may know better."""
        self._plan = plan
        self._store = store
        self._lease = lease
        self._progress = progress
        self._run_id, self._team = plan.draft.run.manifest.run_id, plan.draft.team
        self._limits = plan.draft.offer.limits
        self._forecast = Forecast(plan.left)
        self._spent: dict[str, dict[tuple[str, str], float]] = defaultdict(lambda: defaultdict(float))
        """By month, and then by vendor and stage."""
        self._in_flight: dict[str, dict[str, float]] = defaultdict(dict)
        """By month, and then by allowance."""
        self._inherited: set[str] = set()
        self._earlier = spend
        self._month = ""
        """That of the ledger in which the run has its entry."""
        self._limit_usd = 0.0
        """What it may have spent and in flight in that month. The ledger never shows less."""
        self._needed_usd = 0.0
        """What it is asking the queue for."""
        self._granted_usd = 0.0
        """What the queue gave it, until a call uses that."""
        self._peak_usd = 0.0
        """The most that it has lately wanted in flight."""
        self._is_short = False
        """Whether it was lately given less than that."""
        self._rooms: list[Room] = []
        self._turn = asyncio.Event()
        self._updating = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def kept(self, fleet: Fleet, open_jobs: list[Allowance]) -> AsyncIterator[None]:
        """Keeps the run's entry current while the block runs, and then frees what is left.

        `open_jobs` are an earlier driver's, which this one will collect.
        """
        self._inherited = {allowance.id for allowance in open_jobs}
        for entry in self._earlier.entries:
            if entry.allowance.id in self._inherited:
                self.hold(entry.allowance)
            else:
                self._add_spend(entry.allowance, entry.known_usd + entry.assumed_usd)
        tasks = [asyncio.create_task(self._keep_current()), asyncio.create_task(self._follow_limits(fleet))]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self.wait = None
            with contextlib.suppress(ParsefleetError):  # Else whoever next needs the money finds the run stopped.
                await self._close()

    async def wait_to_start(self) -> None:
        """Waits until the run's whole need is reserved. Raises MonthSpentError if it no longer can be."""
        if self._inherited:  # A vendor does not keep those jobs for long, so they cannot wait.
            async with self._updating:
                await self._update()
            return None
        while True:
            try:
                return await self.take_turn(self._plan.needed_usd)
            except MustWait as must:
                await must.over.wait()

    def room_usd(self, month: str) -> float:
        """What new calls of this month may cost at worst."""
        if month != self._month:
            return 0.0
        return self._limit_usd - self._spent_usd(month) - self._in_flight_usd(month) + ROUNDING_USD

    async def extend(self, usd: float) -> None:
        """Makes room for this much more in flight, as far as no other run needs it. It waits for no other run."""
        month = this_month()
        self._peak_usd = max(self._peak_usd, self._in_flight_usd(month) + usd)
        if self.room_usd(month) < usd and not self._is_short:
            async with self._updating:
                if self.room_usd(month) < usd and not self._is_short:
                    self._peak_usd = max(self._peak_usd, self._in_flight_usd(month) + usd)
                    await self._update()

    async def take_turn(self, usd: float) -> None:
        """Reserves this much. Raises MustWait if other runs come first, and MonthSpentError if it can never be had."""
        async with self._updating:
            if self.wait is None and self.room_usd(this_month()) < usd:
                self._needed_usd = usd
                try:
                    await self._update()
                finally:
                    self._needed_usd = usd if self.wait else 0.0
                if spent := next((room for room in self._rooms if not room.can_ever_give(usd)), None):
                    raise MonthSpentError(f"{spent.shortfall(usd)} Resume it then, or next month.")
        if self.wait is not None:
            raise MustWait(self._turn)

    async def confirm(self) -> None:
        """Reserves again what is about to be sent. While the lease had lapsed, others may have been given the money."""
        if not self._month:
            return
        async with self._updating:
            # Another may be about to free the reservation, having seen the run silent. A write makes its own fail.
            await self._update(must_write=True)
        in_flight = self._in_flight[self._month]
        unreserved_usd = min(room.unreserved_usd for room in self._rooms)
        if in_flight.keys() - self._inherited and math.fsum(in_flight.values()) > unreserved_usd + ROUNDING_USD:
            raise UnavailableError("The run was taken for stopped, and other runs were given what it had reserved.")

    def hold(self, allowance: Allowance) -> None:
        """Counts an allowance as in flight."""
        self._in_flight[month_of(allowance.create_time)][allowance.id] = allowance.usd
        self._granted_usd = 0.0

    def settle(self, allowance: Allowance, usd: float) -> None:
        """Replaces an allowance in flight with what it cost."""
        del self._in_flight[month_of(allowance.create_time)][allowance.id]
        self._add_spend(allowance, usd)
        if usd and allowance.id not in self._inherited:
            self._forecast.note_paid(allowance)

    def _add_spend(self, allowance: Allowance, usd: float) -> None:
        self._spent[month_of(allowance.create_time)][allowance.vendor, allowance.stage] += usd

    def _spent_usd(self, month: str) -> float:
        return math.fsum(self._spent[month].values())

    def _in_flight_usd(self, month: str) -> float:
        return math.fsum(self._in_flight[month].values())

    async def _keep_current(self) -> None:
        """Gives back what the run no longer needs, and sees whether its turn has come."""
        while True:
            await asyncio.sleep(self._lease.renew_seconds * (1 if self.wait else 2))
            if self._month:
                async with self._updating:
                    with contextlib.suppress(ParsefleetError):  # What is reserved stays so.
                        await self._update()
                    self._peak_usd, self._is_short = self._in_flight_usd(self._month), False

    async def _follow_limits(self, fleet: Fleet) -> None:
        """Takes up a budget or a ceiling that the operator changes while the run works or waits."""
        while "scorer" in fleet:
            await asyncio.sleep(self._lease.renew_seconds * 10)
            if self._month:
                with contextlib.suppress(ParsefleetError):
                    self._limits = limits_of(await describe_scorer(fleet["scorer"]))

    async def _update(self, *, must_write: bool = False) -> None:
        """Rewrites the run's entry. Call it with `_updating` held."""
        while True:
            month = this_month()
            ledger, version = await asyncio.to_thread(read_ledger, self._store, month)
            stored = copy.deepcopy(ledger)
            if self._needed_usd or self._is_short:  # A dead run's reservation may be what is in the way.
                await asyncio.to_thread(recount, self._store, month, ledger)
            entry = await self._own_entry(ledger, month)
            wait = self._fill_in(entry, ledger, month)
            limit_usd = entry.spent_usd + entry.reserved_usd
            self._limit_usd = min(self._limit_usd, limit_usd)  # First, since calls go on starting during the write.
            is_current = ledger == stored and not must_write
            if is_current or await asyncio.to_thread(write_ledger, self._store, month, ledger, version):
                break
            await asyncio.sleep(random.uniform(0, _RETRY_SECONDS))
        self._month, self._limit_usd = month, limit_usd
        if self._needed_usd and entry.reserved_usd >= self._needed_usd:
            self._granted_usd = self._needed_usd
        self._is_short = entry.reserved_usd + ROUNDING_USD < self._peak_usd
        self._set_wait(wait)

    async def _own_entry(self, ledger: Ledger, month: str) -> LedgerEntry:
        """Finds the run's entry. If this driver has none, it holds nothing, and goes to the back of the queue."""
        entry = next((entry for entry in ledger.entries if entry.run_id == self._run_id), None)
        if entry is not None and entry.driver_id == self._lease.driver_id and month == self._month:
            return entry
        self._limit_usd = 0.0
        await self._lease.require_not_taken()  # Else this would overwrite the figures of the driver that took the run.
        if entry is not None:
            ledger.entries.remove(entry)
        return ledger.entries.add(run_id=self._run_id, team=self._team, driver_id=self._lease.driver_id)

    def _fill_in(self, entry: LedgerEntry, ledger: Ledger, month: str) -> Wait | None:
        """Enters what the run has spent, and what it reserves. Returns what it waits for, if it must."""
        self._enter_spend(entry, month)
        needed_usd = entry.needed_usd = self._needed_usd
        rooms = self._rooms = rooms_for(ledger.entries, self._limits, self._run_id, self._team)
        if not all(room.can_ever_give(needed_usd) for room in rooms):
            needed_usd = 0.0
        if needed_usd and (full := next((room for room in rooms if not room.can_give(needed_usd)), None)):
            entry.reserved_usd = self._in_flight_usd(month)
            return full.wait_for(needed_usd)
        entry.needed_usd = 0.0
        entry.reserved_usd = max(self._share_usd(rooms, entry), needed_usd, self._in_flight_usd(month))
        return None

    def _share_usd(self, rooms: list[Room], entry: LedgerEntry) -> float:
        """What the run should hold: its forecast, and room for its calls' worst case while others can spare it."""
        cap_usd = (self._plan.draft.spec.max_cost_usd or 0) - math.fsum(map(self._spent_usd, list(self._spent)))
        free_usd = min(room.free_usd for room in rooms)
        held_usd = min(self._limit_usd - entry.spent_usd, *(room.unreserved_usd for room in rooms))
        usd = min(max(self._forecast.likely_usd, self._granted_usd), cap_usd, max(held_usd, free_usd))
        # Twice the peak, so that few calls wait for a write. Half of what is free, so that a new run finds some.
        wanted_usd = min(2 * self._peak_usd, max(self._peak_usd, self._forecast.worst_usd), cap_usd)
        return usd + max(min(wanted_usd - usd, (free_usd - usd) / 2), 0)

    def _enter_spend(self, entry: LedgerEntry, month: str) -> None:
        set_spend(entry, ((Cost(vendor=who, stage=stage), usd) for (who, stage), usd in self._spent[month].items()))

    def _set_wait(self, wait: Wait | None) -> None:
        if wait is not None and wait != self.wait:
            self._progress.notice(describe_wait(wait))
            log_event("run_waiting", describe_wait(wait), run_id=self._run_id, team=self._team)
        elif wait is None and self.wait is not None:
            self._needed_usd = 0.0
            self._turn.set()
            self._turn = asyncio.Event()
        self.wait = wait

    async def _close(self) -> None:
        """Leaves only the run's spend in its entry."""
        while self._month:
            ledger, version = await asyncio.to_thread(read_ledger, self._store, self._month)
            entry = next((entry for entry in ledger.entries if entry.driver_id == self._lease.driver_id), None)
            if entry is None or self._in_flight[self._month]:  # Then only its records can tell.
                return
            self._enter_spend(entry, self._month)
            entry.driver_id, entry.reserved_usd, entry.needed_usd = "", 0.0, 0.0
            if self.spend_is_estimated:
                entry.recount_time.CopyFrom(now())
            elif not entry.spent_usd:
                ledger.entries.remove(entry)
            if await asyncio.to_thread(write_ledger, self._store, self._month, ledger, version):
                return
