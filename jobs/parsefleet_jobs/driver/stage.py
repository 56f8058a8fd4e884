"""Gets results from one service: each piece of work once, within the cap, trying again where that may help."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import grpc

from parsefleet.errors import CapReachedError, InputError, ParsefleetError, UnavailableError
from parsefleet.network import retries
from parsefleet.records.kinds import AnyRecord, Record, charged_to, is_result, succeeded
from parsefleet.rpc.client import Peer
from parsefleet.v1.records_pb2 import (
    FAILURE_KIND_BAD_REPLY,
    FAILURE_KIND_REFUSED,
    FAILURE_KIND_TRANSIENT,
    FAILURE_KIND_UNFIT,
    Allowance,
    Failure,
)
from parsefleet_jobs.driver.budget import Budget, Grant
from parsefleet_jobs.driver.lease import Lease
from parsefleet_jobs.driver.reservation import MustWait
from parsefleet_jobs.driver.schedule import Rank
from parsefleet_jobs.driver.shares import Share, Sharing
from parsefleet_jobs.driver.throttles import Breaker, Halt, ProbeGate, Slots
from parsefleet_jobs.reuse import Reuse

MAX_ATTEMPTS = 6
_MAX_RATE_LIMITS = 12  # They cost nothing, and are counted apart.
_MAX_CALLS_PER_RPC = 256  # Bounds a request, and what is set aside for it.
_CALLS_PER_SLOT = 4  # A batch's first call goes alone, so a small batch would leave many slots idle.

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Controls:
    """What all the stages of a run share."""

    budget: Budget
    lease: Lease
    halt: Halt
    concurrency: int
    team: str


@dataclass(frozen=True, eq=False)
class Work(Generic[Record]):
    """Records to get from a service, with their worst-case cost and the RPC that makes them."""

    ids: Sequence[str]
    usd_each: Callable[[Sequence[str]], float]
    """The worst case for each record, when these are asked for together."""
    send: Callable[[grpc.aio.Channel, Sequence[str], Allowance, int], Awaitable[Sequence[Record]]]
    """Makes the RPC for these ids, with an allowance and a number of slots."""
    divisible: bool = False
    """Whether each id is a call of its own."""
    headroom_usd: float = 0.0
    """What must stay free under the cap, for the work that follows."""
    work_id: str = ""
    """For work that a service can carry on with after a crash."""
    control: "Callable[[], Work[Record]] | None" = None
    """Makes the same work under a new id, whose result is only a test of the arm."""
    rank: Callable[[], Rank] | None = None
    """Its place among the work that waits for a slot. Without one, the first to come goes first."""


@dataclass(frozen=True)
class Source:
    """Where a stage's results come from."""

    stage: str
    title: str
    """For messages, such as `The reader`."""
    peer: Peer
    vendor: str
    """Who is paid. Empty for work that stays in the fleet."""
    slots: Slots
    sharing: Sharing | None
    """None for work that stays in the fleet."""
    bad_replies_allowed: int = 0
    """How often a piece of work is tried again after an unusable reply."""
    learns_price_first: bool = False
    """Whether calls go one at a time until one has shown what the vendor charges."""
    markup: float = 1.0
    """The most that a call has cost so far, as a multiple of its supposed worst case."""


class Stage(Generic[Record, Kept]):
    """Gets and keeps the results of one source, such as the reader. It decides what to send, retry and give up."""

    stops_the_run = True
    """Whether an error that stops this stage halts all the others too."""

    def __init__(
        self,
        source: Source,
        stored: Mapping[str, Record],
        reuse: Reuse[Record],
        controls: Controls,
        keep: Callable[[Record], Kept],
    ) -> None:
        """`stored` has the run's records so far.

        `keep` picks what later work needs of a result. A whole record would hold on to all its RPC's memory.
        """
        self.results = {id_: keep(record) for id_, record in stored.items() if is_result(record)}
        self._keep = keep
        self.stopped_by: ParsefleetError | None = None
        self.last_error = ""
        self._source = source
        self._title = source.title
        self._slots = source.slots
        self._external = bool(source.vendor)
        self._reuse = reuse
        self._controls = controls
        self._breaker = Breaker()
        self._gate = ProbeGate(lambda: bool(self._breaker.pauses) or not self._knows_price)
        self._knows_price = not source.learns_price_first or any(map(_shows_price, stored.values()))
        self._markup = source.markup
        self._has_succeeded = any(map(succeeded, stored.values()))
        self._rate_limits = 0
        self._limited_at = 0.0
        self._in_progress: dict[str, asyncio.Event] = {}
        self._failed_before = stored.keys() - self.results.keys()
        # If nothing has ever fitted the model, the model is at fault, and a resume asks again.
        self._unfit = {
            id_ for id_, record in stored.items() if self.results and record.attempt.failure.kind == FAILURE_KIND_UNFIT
        }
        self._given_up = set(self._unfit)

    @property
    def left(self) -> int:
        """How many pieces of work a resume would take up."""
        return len(self._given_up - self._unfit if self.results else self._given_up)

    def why_left(self, noun: str) -> ParsefleetError:
        """The error that explains the work that is left. `noun` names that work, such as `answers`."""
        return self.stopped_by or UnavailableError(f"{self.left:,} of the {noun} could not be had. {self.last_error}")

    def give_up(self, id_: str, why: str) -> None:
        """Leaves a piece of work for a resume, without sending it."""
        self._given_up.add(id_)
        self.last_error = why

    async def obtain(self, work: Work[Record]) -> None:
        """Gets the work's records from an earlier run, or else from the service.

        It returns when each id is in `results` or is given up. An id that another call is getting is awaited.
        """
        wanted = [id_ for id_ in work.ids if id_ not in self.results and id_ not in self._given_up]
        others = {self._in_progress[id_] for id_ in wanted if id_ in self._in_progress}
        ours = [id_ for id_ in wanted if id_ not in self._in_progress]
        done = asyncio.Event()
        self._in_progress.update(dict.fromkeys(ours, done))
        try:
            if not self._controls.budget.is_open(work.work_id):
                reused = await self._reuse.take(ours)
                self.results.update((id_, self._keep(record)) for id_, record in reused.items())
                self._has_succeeded = self._has_succeeded or any(map(succeeded, reused.values()))
            await self._try_until_done(work, [id_ for id_ in ours if id_ not in self.results])
        except ParsefleetError as error:
            self.stopped_by = self.stopped_by or error
            # Under the cap, each stage goes as far as it can.
            if self.stops_the_run and not isinstance(error, CapReachedError):
                self._controls.halt.stop(error)
        finally:
            self._given_up.update(id_ for id_ in ours if id_ not in self.results)
            for id_ in ours:
                del self._in_progress[id_]
            done.set()
        for other in others:
            await other.wait()

    @property
    def is_stopped(self) -> bool:
        return self.stopped_by is not None or (self._external and self._controls.halt.cause is not None)

    async def _try_until_done(self, work: Work[Record], waiting: list[str]) -> None:
        """Sends the waiting ids until each has a result or has used up its attempts, or the stage stops."""
        failures: Counter[tuple[str, object]] = Counter()
        failed_rounds = 0  # In a row, with nothing but transient faults or a lost reply.
        while waiting and not self.is_stopped:
            try:
                records = await self._attempt(work, waiting[:_MAX_CALLS_PER_RPC])
            except MustWait as must:  # Here it holds no slot, which the run that has the money may need.
                await must.over.wait()
                continue
            failed = self._keep_results(work, records)
            failures.update((id_, _retry_class(failure)) for id_, failure in failed.items())
            # Those that failed go last, so that one bad question cannot hold up the rest.
            waiting = [id_ for id_ in waiting if id_ not in self.results and id_ not in failed]
            for id_, failure in failed.items():
                if failures[id_, _retry_class(failure)] < self._max_attempts(failure):
                    waiting.append(id_)
            transient = [failure for failure in failed.values() if failure.kind == FAILURE_KIND_TRANSIENT]
            only_limited = bool(transient) and all(failure.reason == "rate_limited" for failure in transient)
            if len(transient) < len(records):
                failed_rounds = 0
            elif not only_limited:
                failed_rounds += 1
            if failed_rounds == MAX_ATTEMPTS:
                # Each may have been another question's first failure, so the batch goes on while its service replies.
                self._breaker.note_out_of_attempts()
                failed_rounds = 0
                if not records:
                    waiting = []
            if self._breaker.tripped:
                raise UnavailableError(f"{self._title} keeps failing. {self.last_error}")
            if waiting and (transient or not records) and not self.is_stopped:
                await self._sleep(retries.wait_seconds(failed_rounds, _retry_after(transient)))

    def _max_attempts(self, failure: Failure) -> int:
        """How many attempts may end in a failure like this one. Zero means that it is not tried again."""
        if failure.points_to_document:  # ParseStage takes it from here.
            return 0
        if failure.kind == FAILURE_KIND_TRANSIENT:
            return _MAX_RATE_LIMITS if failure.reason == "rate_limited" else MAX_ATTEMPTS
        if failure.kind == FAILURE_KIND_BAD_REPLY:
            return 1 + self._source.bad_replies_allowed
        return 0

    def _keep_results(self, work: Work[Record], records: Sequence[Record]) -> dict[str, Failure]:
        """Keeps the results, and returns the failures by id."""
        failed = {record.id: record.attempt.failure for record in records if not is_result(record)}
        self.results.update((record.id, self._keep(record)) for record in records if record.id not in failed)
        self._unfit.update(id_ for id_, failure in failed.items() if failure.kind == FAILURE_KIND_UNFIT)
        for failure in failed.values():
            self.last_error = failure.message
            if failure.kind == FAILURE_KIND_REFUSED:
                raise InputError(f"{self._title} was refused. {failure.message}")
        if any(map(succeeded, records)):
            self._breaker.note_success()
            self._has_succeeded = True
        elif failed:
            # A resume starts with what failed last time, and that must not keep it from the rest.
            bad = sum(
                failure.kind == FAILURE_KIND_BAD_REPLY and not failure.points_to_document
                for id_, failure in failed.items()
                if id_ not in self._failed_before
            )
            self._breaker.note_bad_replies(work, bad if work.divisible else min(bad, 1))
        return failed

    async def _attempt(self, work: Work[Record], ids: list[str]) -> Sequence[Record]:
        """Takes slots, reserves one allowance, and sends one RPC. Returns no records if it was not sent, or lost its
        reply.
        """
        source, controls = self._source, self._controls
        slots = math.ceil(len(ids) / _CALLS_PER_SLOT) if work.divisible else 1
        is_bought = controls.budget.is_open(work.work_id)
        async with self._slots.take(slots, work.rank) as turn, self._gate.enter(is_bought):
            await self._wait_out_pause()
            if self.is_stopped:
                return []
            await source.peer.wait_until_ready()  # First, so that a dead service uses up no allowance.
            purpose = Allowance(stage=source.stage, vendor=source.vendor, work_id=work.work_id)
            reservation = controls.budget.reserve(
                purpose, lambda: work.usd_each(ids) * self._markup, len(ids), work.divisible, work.headroom_usd
            )
            # A job that is bought has its slot at the vendor already.
            share = Share(None if is_bought else source.sharing, work.work_id, turn.slots, lambda: self.is_stopped)
            try:
                await share.take()  # Before the money, so that none is set aside during the wait.
                self._follow_limit()
                if self.is_stopped:
                    return []
                share.release_unless_used()
                async with reservation as grant:
                    await share.take()
                    await self._wait_out_pause()
                    await controls.lease.require_held()
                    if self.is_stopped:
                        return []
                    turn.used, sent_at = True, time.monotonic()
                    records = await self._send(work, ids[: grant.count], grant, share.count)
            except UnavailableError as error:
                self.last_error = str(error)
                return []
            finally:
                share.release()
            self._back_off(records, sent_at)  # Before the slot is free, so that the next call finds the pause.
            return records

    def _follow_limit(self) -> None:
        """Takes up a limit that the operator has raised since the run began."""
        if sharing := self._source.sharing:
            wanted = self._controls.concurrency
            self._slots.grow_to(min(wanted, sharing.slots.table.limit or wanted))

    def _back_off(self, records: Sequence[Record], sent_at: float) -> None:
        """Pauses the account's slots after a rate limit, or after a string of transient faults."""
        failures = [record.attempt.failure for record in records]
        limited = [failure for failure in failures if failure.reason == "rate_limited"]
        if any(map(is_result, records)):
            self._rate_limits = 0
        elif limited and sent_at > self._limited_at:
            self._rate_limits += 1
            self._limited_at = time.monotonic()
        if limited:
            self._slots.pause(seconds := retries.wait_seconds(self._rate_limits, _retry_after(limited)))
            if self._source.sharing:
                self._source.sharing.slots.pause(seconds)
            if self._rate_limits > _MAX_RATE_LIMITS:
                self.stopped_by = self.stopped_by or UnavailableError(f"{self._title} stopped. {limited[0].message}")
        elif records and all(failure.kind == FAILURE_KIND_TRANSIENT for failure in failures):
            fresh = records[0].id not in self._failed_before or not self._has_succeeded
            if fresh and self._breaker.note_fault(sent_at):
                self._slots.pause(retries.wait_seconds(self._breaker.pauses, _retry_after(failures)))

    async def _send(self, work: Work[Record], ids: list[str], grant: Grant, slots: int) -> Sequence[Record]:
        """Makes the RPC, and notes on the grant what it cost."""
        async with self._source.peer.call() as channel:
            grant.sent, grant.left_open = True, False
            records = await work.send(channel, ids, grant.allowance, slots)
        grant.charged_usd = charged_to(grant.allowance, records)
        charged = [record for record in records if record.attempt.allowance_id == grant.allowance.id]
        self._learn_price(work.usd_each(ids), charged)
        return records

    def _learn_price(self, worst_usd_each: float, records: Sequence[Record]) -> None:
        """Raises the markup if a record cost more than its worst case, so that later allowances cover that."""
        self._knows_price = self._knows_price or any(map(_shows_price, records))
        highest_usd = max((record.attempt.charge.usd for record in records), default=0)
        if worst_usd_each and highest_usd > worst_usd_each * self._markup * (1 + 1e-9):
            self._markup = highest_usd / worst_usd_each

    async def _wait_out_pause(self) -> None:
        while self._slots.pause_seconds and not self.is_stopped:
            await self._sleep(self._slots.pause_seconds)

    async def _sleep(self, seconds: float) -> None:
        if self._external:
            await self._controls.halt.sleep(seconds)
        else:
            await asyncio.sleep(seconds)


def _shows_price(record: AnyRecord) -> bool:
    """Whether a record shows what the vendor charges this run."""
    return (succeeded(record) or record.attempt.charge.usd > 0) and not record.attempt.reused_from


def _retry_after(failures: Sequence[Failure]) -> float:
    """The longest wait that the vendor asked for."""
    return max((failure.retry_after_seconds for failure in failures), default=0)


def _retry_class(failure: Failure) -> object:
    """Failures of one class count toward the same limit of attempts."""
    return failure.kind, failure.reason == "rate_limited"
