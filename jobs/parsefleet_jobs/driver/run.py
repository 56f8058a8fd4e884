"""The driver's entry point: takes a run's lease, does its work, and stores its final state."""

import asyncio
import contextlib
import logging
import textwrap
import time
from dataclasses import dataclass

from parsefleet.errors import CapReachedError, InputError, MonthSpentError, ParsefleetError, UnavailableError
from parsefleet.logs import log_event
from parsefleet.money.turns import describe_wait
from parsefleet.progress import Progress
from parsefleet.records.cache import update_pack
from parsefleet.records.journal import revoke
from parsefleet.records.kinds import LOGS
from parsefleet.records.runs import RunRecords, read_purge
from parsefleet.rpc.client import Fleet
from parsefleet.store import Store
from parsefleet.units import ParseUnit
from parsefleet.v1.run_pb2 import (
    RUN_STATUS_CAPPED,
    RUN_STATUS_COMPLETE,
    RUN_STATUS_RUNNING,
    RUN_STATUS_UNFINISHED,
    RunState,
)
from parsefleet_jobs.driver.budget import Budget
from parsefleet_jobs.driver.dispatch import Driver
from parsefleet_jobs.driver.lease import Lease, launch_id
from parsefleet_jobs.driver.reservation import Reservation
from parsefleet_jobs.driver.stage import Controls
from parsefleet_jobs.driver.stages import Stages
from parsefleet_jobs.driver.throttles import Halt
from parsefleet_jobs.planning.model_review import require_no_rival
from parsefleet_jobs.planning.plan import Plan, reused_records
from parsefleet_jobs.planning.run_events import log_run_stopped, note_run_started

_PACKING_SECONDS = 30


async def drive(plan: Plan, store: Store, fleet: Fleet, progress: Progress) -> ParsefleetError | None:
    """Does all that is left of the run. Returns why it is not complete, if it is not. It may be cancelled."""
    held, started = _HeldRun(plan, store, fleet, progress), time.monotonic()
    cause: BaseException | None = None
    try:
        cause = await held.carry_out()
    except BaseException as error:
        cause = error
        raise
    finally:
        log_run_stopped(plan, cause, time.monotonic() - started, held.budget.spent_usd if held.budget else None)
    return cause


async def _require_still_admitted(plan: Plan, store: Store) -> None:
    """Checks that the run may go on. While no lease showed, others may have purged it, or begun the same review."""
    manifest = plan.draft.run.manifest
    purged = set((await asyncio.to_thread(read_purge, store, manifest.run_id)).document_ids)
    if any(document.id in purged for document in manifest.dataset.documents):
        raise InputError("Documents were purged from the run while it worked. Purge them again, for what came since.")
    if manifest.review_of:
        await asyncio.to_thread(require_no_rival, store, plan.draft)


def _take_over_records(store: Store, run_id: str) -> RunRecords:
    """Reads the run once no service can start another model call for an earlier driver, which would go uncounted."""
    stored = RunRecords(store, run_id)
    return RunRecords(store, run_id) if revoke(store, run_id, stored.unsettled_batches) else stored


async def _keep_packing(store: Store, run_id: str) -> None:
    """Packs the logs' chunks while the run waits, so that its report need not fetch each alone at the end."""
    counts = {log.name: 0 for log in LOGS}
    while True:
        await asyncio.sleep(_PACKING_SECONDS)
        for name, count in counts.items():
            with contextlib.suppress(ParsefleetError):
                counts[name] = await asyncio.to_thread(update_pack, store, run_id, name, count)


@dataclass
class _HeldRun:
    """A run while this driver holds its lease."""

    plan: Plan
    store: Store
    fleet: Fleet
    progress: Progress
    driver: Driver | None = None
    budget: Budget | None = None
    reservation: Reservation | None = None
    store_is_failing: bool = False

    def __post_init__(self) -> None:
        self.lease = Lease(self.store, self.plan.draft.run.manifest.run_id, self._readmit)

    async def carry_out(self) -> ParsefleetError | None:
        """Does the work while renewing the lease. On an error or a cancel, it first waits for the calls that are paid
        for.
        """
        await self.lease.acquire(self._current_state(), self.progress)
        work = asyncio.create_task(self._work())
        try:
            await self._renew_until_done(work)
            why_incomplete = work.result()
        except BaseException as error:
            work.cancel()
            if self.budget and self.budget.in_flight:
                self.progress.notice(
                    f"Waiting up to {self.budget.settle_seconds:g} s for calls that are already paid for. "
                    "Ctrl-C again abandons them."
                )
            cause = error if isinstance(error, ParsefleetError) else UnavailableError("The run was stopped.")
            with contextlib.suppress(ParsefleetError):
                await self._renew_until_done(work)
                await self._release(cause)
            await asyncio.gather(work, return_exceptions=True)
            raise
        await self._release(why_incomplete)
        return why_incomplete

    async def _renew_until_done(self, work: asyncio.Task[ParsefleetError | None]) -> None:
        while not work.done():
            await asyncio.wait([work], timeout=self.lease.renew_seconds)
            await self._renew()
            if not (work.done() or work.cancelling()):
                self.lease.require_not_cancelled()

    async def _renew(self) -> None:
        """Renews the lease, and says so if the store fails, since paid work may then wait for minutes."""
        try:
            await self.lease.write(self._current_state())
        except UnavailableError as error:
            if not self.store_is_failing:
                self.progress.notice(f"{error}\nThe run waits, and goes on if that is fixed soon.")
                log_event("store_failing", str(error), level=logging.WARNING)
            self.store_is_failing = True
        else:
            if self.store_is_failing:
                self.progress.notice("The store works again.")
                log_event("store_recovered")
            self.store_is_failing = False

    async def _readmit(self) -> None:
        """Checks, after the lease has lapsed, that the run may go on and still has its money."""
        await _require_still_admitted(self.plan, self.store)
        if self.reservation:
            await self.reservation.confirm()

    async def _work(self) -> ParsefleetError | None:
        """Reads what is stored, sets up the budget and the stages, and runs every unit."""
        plan, draft, store = self.plan, self.plan.draft, self.store
        manifest = draft.run.manifest
        await _require_still_admitted(plan, store)  # Again, now that its lease shows.
        await asyncio.to_thread(note_run_started, store, plan, self.lease.last_cap_usd)
        stored = await asyncio.to_thread(_take_over_records, store, manifest.run_id)
        earlier = await asyncio.to_thread(reused_records, store, manifest)
        wanted = {unit.id for unit in draft.units if isinstance(unit, ParseUnit)}
        wanted -= await asyncio.to_thread(lambda: stored.parse_results.keys())
        open_jobs = {id_: allowance for id_, allowance in stored.spend.open_jobs.items() if id_ in wanted}
        cap, spent = draft.spec.max_cost_usd, stored.spend.total_usd
        reservation = self.reservation = Reservation(plan, store, self.lease, self.progress, stored.spend)
        self.budget = Budget(store, manifest.run_id, cap, plan.approval_id, spent, open_jobs, reservation)
        controls = Controls(self.budget, self.lease, Halt(), draft.spec.concurrency, draft.team)
        stages = Stages(manifest, store, self.fleet, stored, earlier, controls)
        self.driver = Driver(manifest, draft.units, self.fleet, stages, controls, cap_suffices=not plan.warning)
        async with contextlib.AsyncExitStack() as closing:
            await closing.enter_async_context(reservation.kept(self.fleet, list(open_jobs.values())))
            closing.push_async_callback(stages.close)
            closing.push_async_callback(self.budget.close)
            try:
                await reservation.wait_to_start()
            except MonthSpentError as error:
                return error
            closing.callback(asyncio.create_task(_keep_packing(store, manifest.run_id)).cancel)
            await self.driver.run()
        self._show_error_output(stages)
        if reservation.spend_is_estimated:
            self.budget.spent_usd = (await asyncio.to_thread(RunRecords, self.store, manifest.run_id)).spend.total_usd
        return self.driver.why_incomplete()

    def _show_error_output(self, stages: Stages) -> None:
        """Shows each failed arm's own error to whoever gave the command. It may quote a document, so no Job's log gets
        it.
        """
        for name, stage in stages.parses.items():
            if stage.error_output and not launch_id():
                self.progress.notice(f"{name} ended with this error:\n{textwrap.indent(stage.error_output, '  ')}")

    async def _release(self, why_incomplete: ParsefleetError | None) -> None:
        """Stores the final status, which gives up the lease."""
        state = self._current_state()
        state.ClearField("wait")
        if why_incomplete is None:
            state.status = RUN_STATUS_COMPLETE
        else:
            state.status = RUN_STATUS_CAPPED if isinstance(why_incomplete, CapReachedError) else RUN_STATUS_UNFINISHED
            state.message = str(why_incomplete)
        await self.lease.write(state)

    def _current_state(self) -> RunState:
        """Returns the state to store, and shows its progress."""
        stages = list(self.driver.progress.values()) if self.driver else []
        for stage in stages:
            self.progress.update(stage.stage, stage.done, stage.total, stage.failed, stage.waiting_for)
        wait = self.reservation.wait if self.reservation else None
        return RunState(
            status=RUN_STATUS_RUNNING,
            reserves=True,
            wait=wait,
            message=describe_wait(wait) if wait else "",
            stages=stages,
            spent_usd=self.budget.spent_usd if self.budget else None,
            max_cost_usd=self.plan.draft.spec.max_cost_usd,
            approval_id=self.plan.approval_id,
        )
