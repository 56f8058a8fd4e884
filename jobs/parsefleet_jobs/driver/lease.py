"""One driver holds a run at a time. The lease is the run's state object, written only by compare-and-swap."""

import asyncio
import contextlib
import time
import uuid
from collections.abc import Awaitable, Callable

from google.protobuf.timestamp_pb2 import Timestamp

from parsefleet import settings
from parsefleet.errors import DamagedError, InputError, NotFoundError, UnavailableError
from parsefleet.progress import Progress
from parsefleet.records.kinds import now
from parsefleet.records.runs import CANCELLED
from parsefleet.store import Store, codec, layout
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, RUN_STATUS_RUNNING, RunState

_RENEWALS_PER_LEASE = 10


class LeaseTakenError(InputError):
    """Another driver holds the run."""


def launch_id() -> str:
    """The id that all the pods of one Kubernetes Job share. Empty outside a Job."""
    return settings.text("PARSEFLEET_LAUNCH_ID") or ""


class Lease:
    """A driver's exclusive hold on a run."""

    def __init__(self, store: Store, run_id: str, readmit: Callable[[], Awaitable[None]]) -> None:
        """`readmit` is called after the lease has lapsed, when others took the run for stopped. It raises to end the
        run.
        """
        self._store = store
        self._run_id = run_id
        self._key = layout.state(run_id)
        self.driver_id = uuid.uuid4().hex
        self._seconds = settings.positive_number("PARSEFLEET_LEASE_SECONDS", 10)
        self.renew_seconds = min(self._seconds / _RENEWALS_PER_LEASE, 1)
        self._version: str | None = None
        self._renewed_at = 0.0
        self.last_cap_usd: float | None = None
        self._cancel_time: Timestamp | None = None
        self._complete_time: Timestamp | None = None
        self._complete_usd = 0.0
        self._readmit = readmit
        self._lapses = self._lapses_checked = 0
        self._readmitting = asyncio.Lock()

    async def acquire(self, state: RunState, progress: Progress) -> None:
        """Takes the run, or raises LeaseTakenError.

        A holder counts as dead once it has been seen not to renew for its whole lease. No clocks are compared.
        """
        found, self._version = await self._read()
        if found.status == RUN_STATUS_RUNNING:
            progress.notice(f"A driver holds this run. Waiting up to {found.lease_seconds:g} s to see if it is alive.")
        deadline = time.monotonic() + found.lease_seconds
        while found.status == RUN_STATUS_RUNNING and time.monotonic() < deadline:
            await asyncio.sleep(self.renew_seconds)
            found, version = await self._read()
            if found.status == RUN_STATUS_RUNNING and version != self._version:
                if not found.launch_id or found.launch_id != launch_id():
                    raise self._taken()
                deadline = time.monotonic() + found.lease_seconds  # This Job's last pod is still stopping.
            self._version = version
        if found.HasField("cancel_time") and found.launch_id and found.launch_id == launch_id():
            raise InputError(CANCELLED)  # As bad input, which ends the Job.
        self.last_cap_usd = found.max_cost_usd if found.HasField("max_cost_usd") else None
        self._complete_time = found.update_time if found.status == RUN_STATUS_COMPLETE else None
        self._complete_usd = found.spent_usd
        await self.write(state)

    async def write(self, state: RunState) -> None:
        """Stores the run's state. That renews the lease, or with any status but running, gives it up."""
        started = time.monotonic()
        state.MergeFrom(RunState(driver_id=self.driver_id, update_time=now(), lease_seconds=self._seconds))
        state.MergeFrom(RunState(launch_id=launch_id(), cancel_time=self._cancel_time))
        # Running it again does not make it newer, unless it bought more: a month's spend finds its runs by this time.
        if self._complete_time and state.status == RUN_STATUS_COMPLETE and state.spent_usd < self._complete_usd + 1e-9:
            state.update_time.CopyFrom(self._complete_time)
        if not state.HasField("max_cost_usd"):  # Running a finished run again needs no cap, and must not erase its own.
            state.MergeFrom(RunState(max_cost_usd=self.last_cap_usd))
        while True:
            version = await asyncio.to_thread(self._store.put_if, self._key, codec.encode(state), self._version)
            if version:
                break
            found, self._version = await self._read()
            # If it is ours, a cancel has marked it, or an earlier write arrived and its reply did not.
            if found.driver_id != self.driver_id:
                raise self._taken()
            if found.HasField("cancel_time"):
                self._cancel_time = found.cancel_time
                state.cancel_time.CopyFrom(found.cancel_time)
        if self._renewed_at and time.monotonic() - self._renewed_at > self._seconds:
            self._lapses += 1
        self._version, self._renewed_at = version, started

    def require_not_cancelled(self) -> None:
        if self._cancel_time is not None:
            raise UnavailableError(CANCELLED)

    async def require_not_taken(self) -> None:
        """Looks in the store, and raises LeaseTakenError if another driver has taken the run."""
        found, _ = await self._read()
        if found.driver_id not in (self.driver_id, ""):
            raise self._taken()

    async def require_held(self) -> None:
        """Waits until the lease is fresh enough that no rival can have taken the run. Call it before paying."""
        await self._wait_for_renewal()
        async with self._readmitting:
            if (lapses := self._lapses) > self._lapses_checked:
                await self._readmit()
                self._lapses_checked = lapses

    async def _wait_for_renewal(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._seconds):
                while time.monotonic() - self._renewed_at > self._seconds / 2:  # noqa: ASYNC110
                    await asyncio.sleep(self.renew_seconds)
                return
        raise UnavailableError(f"The lease on the run could not be renewed. Check the store {self._store.location}.")

    async def _read(self) -> tuple[RunState, str | None]:
        try:
            data, version = await asyncio.to_thread(self._store.get_versioned, self._key)
        except NotFoundError:
            return RunState(), None
        try:
            return codec.decode(data, RunState, self._key), version
        except DamagedError:  # It holds nothing that the records do not.
            return RunState(), version

    def _taken(self) -> LeaseTakenError:
        return LeaseTakenError(
            f"Another driver is running {self._run_id}. "
            f"Follow it with `parsefleet watch {self._run_id}`, or use a new --run-id."
        )
