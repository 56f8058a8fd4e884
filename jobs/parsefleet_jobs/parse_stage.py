"""One arm's parses. A job that is bought is asked for under the same allowance until it is collected."""

import copy
import time
from collections.abc import Mapping, Sequence

from parsefleet import retries
from parsefleet.errors import UnavailableError
from parsefleet.records.kinds import succeeded
from parsefleet.v1.records_pb2 import FAILURE_KIND_BAD_REPLY, FAILURE_KIND_TRANSIENT, ParseRecord
from parsefleet_jobs.budget import Grant
from parsefleet_jobs.reuse import Reuse
from parsefleet_jobs.stage import MAX_ATTEMPTS, Controls, Job, Source, Stage

_MAX_JOBS_GONE = 3
_FIRST_WAITS_PAST_AN_OUTAGE = 3600  # An hour, which no Job waits between its restarts.
_HOW_IT_ENDS = " If a document is at fault, a resume after an hour's rest can count it as the arm's failure."


class ParseStage(Stage[ParseRecord, ParseRecord]):
    """What stops it, such as a refused key, stops no other arm."""

    stops_the_run = False

    def __init__(
        self, source: Source, stored: Mapping[str, ParseRecord], reuse: Reuse[ParseRecord], controls: Controls
    ) -> None:
        super().__init__(source, stored, reuse, controls, copy.copy)
        self._jobs_gone = 0
        self._successes = 0
        self._successes_when_sent: dict[str, int] = {}
        rested_before = time.time() - _FIRST_WAITS_PAST_AN_OUTAGE * retries.first_wait_seconds()
        self._rested = {id_ for id_ in self._failed_before if stored[id_].attempt.end_time.seconds < rested_before}

    def may_blame(self, parse_id: str) -> bool:
        """Whether one more failure of this parse may be put down to its document, and not to an outage.

        An outage can outlast a driver, so for a parse that failed under an earlier one, old successes prove nothing.
        It takes a success since its last try, or else a long rest. Even then the first try is not blamed: a retry
        queues behind new work, which shows an outage.
        """
        if self._breaker.pauses or not self._has_succeeded:
            return False
        if parse_id not in self._failed_before:
            return True
        seen = self._successes_when_sent.get(parse_id)
        return seen is not None and (self._successes > seen or parse_id in self._rested)

    async def obtain(self, job: Job[ParseRecord]) -> None:
        try:
            await super().obtain(job)
            if job.work_id in self._successes_when_sent and job.work_id not in self.results and not self._stopped:
                self.last_trouble = self.last_trouble.removesuffix(_HOW_IT_ENDS) + _HOW_IT_ENDS
        finally:
            self._controls.budget.leave_open(job.work_id)

    async def _send(self, job: Job[ParseRecord], ids: list[str], grant: Grant, lanes: int) -> Sequence[ParseRecord]:
        for tries in range(1, MAX_ATTEMPTS + 1):
            asked_for, successes = 0.0, self._successes
            try:
                (record,) = await super()._send(job, ids, grant, lanes)
            except UnavailableError as error:
                self.last_trouble = str(error)
            else:
                if not record.job_open:
                    self._successes_when_sent[job.work_id] = successes
                    self._successes += succeeded(record) and not grant.inherited  # That may predate the outage.
                    self._note_ended(record, bought_here=not grant.inherited)
                    return [record]
                grant.charged_usd, grant.left_open = None, True
                failure = record.attempt.failure
                if tries == MAX_ATTEMPTS and failure.kind == FAILURE_KIND_TRANSIENT:
                    failure.kind = FAILURE_KIND_BAD_REPLY  # Left for a resume. Many of these stop the arm.
                if failure.kind != FAILURE_KIND_TRANSIENT:
                    return [record]
                self.last_trouble, asked_for = failure.message, failure.retry_after_seconds
            if tries < MAX_ATTEMPTS and not self._controls.halt.cause:
                wait = retries.wait_seconds(tries, asked_for)
                await self._controls.halt.sleep(max(wait, self._lanes.request_interval_seconds))
            if self._controls.halt.cause:
                break
        self.stopped_by = self.stopped_by or UnavailableError(f"{self._title} stopped. {self.last_trouble}")
        return []

    def _note_ended(self, record: ParseRecord, bought_here: bool) -> None:
        """Jobs that are paid for and then not found point to a fault that buying again will not mend."""
        failure = record.attempt.failure
        self._jobs_gone = 0 if succeeded(record) else self._jobs_gone + (failure.reason == "job_gone" and bought_here)
        if self._jobs_gone >= _MAX_JOBS_GONE:
            self.stopped_by = self.stopped_by or UnavailableError(
                f"{self._title} stopped. {failure.message} Check its address."
            )
