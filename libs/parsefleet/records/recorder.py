"""How a service does each piece of work once, and stores every attempt before it replies."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import Generic

from parsefleet.errors import ParsefleetError
from parsefleet.logs import is_structured, log_event, log_problem
from parsefleet.records.chunks import ChunkWriter, LogFollower, read_chunks
from parsefleet.records.journal import JournalWriter
from parsefleet.records.kinds import PARSES, SETTLEMENTS, Log, Record, charged_to, is_final
from parsefleet.records.tally import Tally
from parsefleet.store import Store
from parsefleet.v1.records_pb2 import Allowance, CallCounts, Settlement

_RUNS_KEPT = 4


class ResultIndex(Generic[Record]):
    """Finds a run's stored results by id, whichever replica wrote them.

    It is only a cache of which chunk holds which.
    """

    def __init__(self, store: Store, run_id: str, log: Log[Record]) -> None:
        self.writer = ChunkWriter(store, run_id, log, self._index)
        self._store = store
        self._log = log
        self._others = LogFollower(store, run_id, log, skipped_writer=self.writer.name)
        self._chunk_of: dict[str, str] = {}
        self._lock = asyncio.Lock()
        self._scans_begun = self._last_scan_done = 0

    async def find(self, ids: Iterable[str]) -> dict[str, Record]:
        """Returns the final results that any writer has stored for these ids."""
        if self.writer.failing:
            await self.writer.flush()  # It may hold the very results that are asked for.
        begun_before = self._scans_begun
        async with self._lock:
            if self._last_scan_done <= begun_before:  # One scan serves all who came before it began.
                self._scans_begun += 1
                await asyncio.to_thread(self._scan_other_writers)
                self._last_scan_done = self._scans_begun
        stored = {id_ for id_ in ids if id_ in self._chunk_of}
        return await asyncio.to_thread(self._read, stored) if stored else {}

    def _scan_other_writers(self) -> None:
        for key, records in self._others.new_chunks():
            self._index(key, records)

    def _read(self, ids: set[str]) -> dict[str, Record]:
        keys = sorted({self._chunk_of[id_] for id_ in ids})
        return {
            record.id: record
            for key, records in read_chunks(self._store, self._log, keys)
            for record in records
            if record.id in ids and is_final(record) and self._chunk_of[record.id] == key
        }

    def _index(self, key: str, records: list[Record]) -> None:
        for record in records:
            if is_final(record):
                self._chunk_of.setdefault(record.id, key)


class Batch(Generic[Record]):
    """The work of one RPC: the ids that are `missing` a result, and the `records` that it has so far."""

    def __init__(
        self, ids: Iterable[str], allowance: Allowance, writer: ChunkWriter[Record], journal: JournalWriter
    ) -> None:
        self.missing = list(dict.fromkeys(ids))
        self.allowance = allowance
        self.records: list[Record] = []
        self.caller_left = False
        self.unsettled = bool(allowance.work_id)
        """Whether the allowance may have bought something that no record shows, here or in an earlier request."""
        self.journal_error: ParsefleetError | None = None
        self._writer = writer
        self._journal = journal
        self._counts = CallCounts()

    @property
    def abandoned(self) -> bool:
        """Whether to start no more calls: nobody waits for them, or they could not be accounted for."""
        unwanted = self.caller_left or self.allowance.id in self._journal.revoked
        return unwanted or self._writer.failing or self.journal_error is not None

    @contextlib.asynccontextmanager
    async def model_call(self, record_count: int = 1) -> AsyncIterator[bool]:
        """Counts a call as in flight while the block runs, and yields whether it may be made."""
        self._counts.in_flight += record_count
        try:
            if self.allowance.journaled and not self.abandoned:
                self._journal.counts[self.allowance.id] = self._counts
                try:
                    await self._journal.flush()
                except ParsefleetError as error:  # Not raised here, so that the batch's other calls can end.
                    self.journal_error = error
            yield not self.abandoned
        finally:
            self._counts.in_flight -= record_count

    def add(self, *records: Record) -> None:
        """Stores records, charged to this batch's allowance."""
        for record in records:
            record.attempt.allowance_id = self.allowance.id
            self._counts.ended += 1
            self._counts.known_usd += record.attempt.charge.usd
            self._counts.assumed_usd += record.attempt.charge.assumed_usd
        self.add_as_charged(*records)

    def add_as_charged(self, *records: Record) -> None:
        """Stores records that name their own allowance."""
        self.records.extend(records)
        self._writer.add(*records)


class _Run(Generic[Record]):
    """What a service holds in memory for one run."""

    def __init__(self, store: Store, run_id: str, log: Log[Record]) -> None:
        self.index = ResultIndex(store, run_id, log)
        self.journal = JournalWriter(store, run_id)
        self.settlements = ChunkWriter(store, run_id, SETTLEMENTS, self._drop_from_journal)
        self.in_flight: dict[asyncio.Task[None], set[str]] = {}
        self.tally = Tally(run_id, log.name) if log.name != PARSES.name and is_structured() else None

    def _drop_from_journal(self, key: str, stored: list[Settlement]) -> None:
        for settlement in stored:
            self.journal.counts.pop(settlement.allowance_id, None)

    @property
    def idle(self) -> bool:
        return not self.in_flight and self.index.writer.idle and self.settlements.idle


class Recorder(Generic[Record]):
    """A service's access to its log, for all runs."""

    def __init__(self, store: Store, log: Log[Record]) -> None:
        self._store = store
        self._log = log
        self._runs: dict[str, _Run[Record]] = {}

    async def once(
        self, run_id: str, ids: Iterable[str], allowance: Allowance, work: Callable[[Batch[Record]], Awaitable[None]]
    ) -> list[Record]:
        """Returns the stored results for these ids, and whatever `work` adds for the rest.

        The work outlives a caller that hangs up, so that calls which are already paid for are still recorded.
        """
        run = self._run(run_id)
        batch = Batch(ids, allowance, run.index.writer, run.journal)
        wanted = set(batch.missing)
        overlapping = [task for task, held in run.in_flight.items() if held & wanted]
        task = asyncio.create_task(self._do_batch(run, batch, overlapping, work))
        run.in_flight[task] = wanted
        task.add_done_callback(run.in_flight.pop)
        try:
            await asyncio.shield(task)
        except asyncio.CancelledError:
            batch.caller_left = True
            task.add_done_callback(_log_late_error)
            raise
        return batch.records

    async def close(self, grace_seconds: float) -> None:
        """Lets running work end, cancels what outlasts the grace, and stores what is left."""
        tasks = [task for run in self._runs.values() for task in run.in_flight]
        if tasks:
            _, late = await asyncio.wait(tasks, timeout=grace_seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        for run in self._runs.values():
            if run.tally:
                run.tally.flush()
            try:
                await run.index.writer.close()
                await run.settlements.close()
            except ParsefleetError as error:
                message = f"Some records were not stored, and a resume will repeat their work. {error}"
                log_problem("records_lost", message, level=logging.ERROR)

    async def _do_batch(
        self,
        run: _Run[Record],
        batch: Batch[Record],
        overlapping: list[asyncio.Task[None]],
        work: Callable[[Batch[Record]], Awaitable[None]],
    ) -> None:
        try:
            if overlapping:
                await asyncio.wait(overlapping)
            stored = await run.index.find(batch.missing)
            batch.records.extend(stored.values())
            batch.missing = [id_ for id_ in batch.missing if id_ not in stored]
            batch.unsettled = batch.unsettled and bool(batch.missing)
            if batch.missing and not batch.abandoned:
                await work(batch)
                if run.tally:
                    run.tally.add(batch.records[len(stored) :])
            if batch.journal_error and not batch.records:
                raise batch.journal_error
        finally:
            await run.index.writer.flush()
            if batch.allowance.id and not batch.unsettled:
                run.settlements.add(
                    Settlement(allowance_id=batch.allowance.id, charged_usd=charged_to(batch.allowance, batch.records))
                )
                with contextlib.suppress(ParsefleetError):  # The results are safe, and the writer keeps trying.
                    await run.settlements.flush()

    def _run(self, run_id: str) -> _Run[Record]:
        """Returns a run's state, and forgets idle runs beyond the few most recently used."""
        run = self._runs.pop(run_id, None) or _Run(self._store, run_id, self._log)
        for old in list(self._runs)[:-_RUNS_KEPT]:
            if self._runs[old].idle:
                del self._runs[old]
        self._runs[run_id] = run  # Last, as the most recently used.
        return run


def _log_late_error(work: asyncio.Task[None]) -> None:
    """Logs the error of work whose caller has left. asyncio would log its message, which could quote a document."""
    error = None if work.cancelled() else work.exception()
    if isinstance(error, ParsefleetError):
        log_event("work_failed", f"Work ended after its caller had left. {error}")
    elif error:
        message = f"Work failed with {type(error).__name__} after its caller had left."
        log_problem("work_failed", message, level=logging.ERROR, error=error)
