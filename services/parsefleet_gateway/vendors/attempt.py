"""One attempt at one parse or extraction by a vendor: claim it, buy it once, collect it, and end it with one record.

Any gateway can carry on from any step. Whoever ends the claim makes the attempt's only charge.
"""

import asyncio
import math
import time
from collections.abc import Callable

import httpx

from parsefleet.errors import MACHINE_ERRORS, CrashError, DocumentError, OwnFaultError, ParsefleetError
from parsefleet.formats.filetypes import PAGED
from parsefleet.formats.json_values import as_object, read_json, write_json
from parsefleet.money.cost import worst_parse_usd
from parsefleet.network import retries
from parsefleet.processes import own_faults
from parsefleet.records.chunks import FLUSH_SECONDS, read_log
from parsefleet.records.kinds import PARSES, free_attempt, is_final, now, succeeded
from parsefleet.records.recorder import Batch
from parsefleet.store import Store, layout
from parsefleet.text.redaction import without_signatures
from parsefleet.v1.records_pb2 import (
    FAILURE_KIND_BAD_REPLY,
    FAILURE_KIND_PERMANENT,
    FAILURE_KIND_TRANSIENT,
    Charge,
    Claim,
    Failure,
    ParseRecord,
)
from parsefleet_gateway.adapter import Fault, Job, Output, PartBill, RequestFault, too_few_pages
from parsefleet_gateway.events import note_attempt
from parsefleet_gateway.exchanges import Exchanges
from parsefleet_gateway.parser import Tools
from parsefleet_gateway.results import AttemptFiles, keep_blocks, keep_text, own_failure, patiently, place
from parsefleet_gateway.schemas.dialects import require_sendable
from parsefleet_gateway.task import Measures, Task
from parsefleet_gateway.vendors import faults
from parsefleet_gateway.vendors.account import EarlierJob, JobSlot, SharedAccount, outlives_its_caller
from parsefleet_gateway.vendors.arm import VendorArm
from parsefleet_gateway.vendors.call import VendorCall
from parsefleet_gateway.vendors.claims import Hold, has_open_job, overdue_at
from parsefleet_gateway.vendors.metering import meter, meter_parts, with_earlier, worst_stream_usd
from parsefleet_gateway.vendors.transport import Transport

# After this many wasted purchases, the arm cannot handle the document, and no resume pays for it again.
_MAX_FAILED_RUNS = 2
_MAX_FAILED_JOBS = 3
_MAX_WASTED = 8
_WATCH_SECONDS = 0.5
_EXCHANGES_HELD = 20  # A reply for one page can be a megabyte, and a document can have 2,000.


class VendorAttempt:
    """One attempt, from taking the claim to storing the record. Start reading at `carry_out`."""

    def __init__(
        self,
        arm: VendorArm,
        task: Task,
        batch: Batch[ParseRecord],
        store: Store,
        client: httpx.AsyncClient,
        tools: Tools,
        measures: Measures,
        exchanges: Exchanges,
        account: SharedAccount,
    ) -> None:
        self._arm = arm
        self._described = arm.describe()
        self._task = task
        self._request = request = task.request
        self._batch = batch
        self._store = store
        self._client = client
        self._tools = tools
        self._measures = measures
        self._exchanges = exchanges
        self._record = task.new_record()
        self._hold = Hold(store, layout.claim(request.run_id, self._record.id))
        self._account = account
        self._slot = JobSlot(account, (request.run_id, self._record.id))
        self._call: VendorCall | None = None
        self._last_caller_left_at = time.time() - request.seconds_since_lost
        self._stream_closed_at = math.inf
        self._delivered_pages: int | None = None
        self._page_sizes: list[tuple[float, float]] = []
        self._started = time.monotonic()

    async def carry_out(self, require_servable: Callable[[], None]) -> None:
        """Takes the claim and makes the attempt, unless another gateway has ended it already.

        `require_servable` raises if this gateway must not serve the request.
        """
        batch, hold = self._batch, self._hold
        batch.unsettled = True
        while True:
            found = await hold.wait_until_free(lambda: batch.caller_left)
            if found and found.HasField("record") and self._answers_request(found):
                await self._return_ended(found.record)
                return
            left_open = found if found and not found.HasField("record") else None
            batch.unsettled = left_open is not None
            require_servable()
            batch.unsettled = True
            # By this time an earlier holder's stream had closed: the holder was dead, or `_submit` had closed it.
            self._stream_closed_at = max(self._last_caller_left_at, overdue_at(left_open)) if left_open else math.inf
            past = found or Claim()
            fresh = Claim(allowance=self._request.allowance, wasted=past.wasted, failed_attempts=past.failed_attempts)
            claim = left_open or fresh
            claim.request = self._task.encoded()
            if await hold.take(claim):
                break
        async with hold.renewing():
            try:
                failure = await self._outcome(taken_over=left_open is not None)
                self._leave_slot(self._record.job_open, failure)
                await self._end(failure)
            except BaseException:
                self._leave_slot(self._has_open_job or hold.lost)
                await self._interrupt()
                raise

    def _answers_request(self, ended: Claim) -> bool:
        """Whether an ended claim's record is this request's answer: a final result, or what its allowance bought."""
        return is_final(ended.record) or (bool(ended.allowance.id) and ended.allowance.id == self._request.allowance.id)

    async def _return_ended(self, record: ParseRecord) -> None:
        """Replies with the record of an ended claim, and logs it if the gateway that ended it died first."""
        await asyncio.sleep(FLUSH_SECONDS)
        if record in await asyncio.to_thread(read_log, self._store, self._request.run_id, PARSES):
            self._batch.records.append(record)
        else:
            self._batch.add_as_charged(record)
        self._batch.unsettled = False

    async def _outcome(self, taken_over: bool) -> Failure | None:
        """Gets and stores the output. Returns the failure, if there is one."""
        if taken_over and not self._has_open_job:
            is_lost = self._hold.claim.buying and outlives_its_caller(self._arm)
            self._slot.clear_earlier(EarlierJob.LOST if is_lost else EarlierJob.OVER, holds_claim=True)
            return _interrupted()
        if not await self._slot.take(self._arm, self._has_open_job, self._is_unwanted):
            return _stopped(Fault).failure
        self._started = time.monotonic()
        try:
            self._call = call = await self._new_call()
            try:
                output, seconds = await self._obtain(call)
            except (Fault, ParsefleetError):
                raise
            except MACHINE_ERRORS as error:
                raise own_faults.from_exception(error) from error
            except Exception as error:  # An adapter expects a sound reply, and so fails in many ways on another.
                raise faults.unreadable(self._arm, error) from None
            # At once, so that the next job starts while this one is stored.
            self._slot.release((seconds or 0) if call.job_id else call.longest_purchase_seconds)
            await self._accept(call, output, seconds)
        except (OwnFaultError, CrashError) as error:
            self._record.job_open = self._has_open_job
            return own_failure(error, self._exchanges)
        except DocumentError as error:
            return Failure(kind=FAILURE_KIND_PERMANENT, reason=error.reason, message=error.message)
        except Fault as fault:
            self._record.job_open = isinstance(fault, RequestFault) and self._has_open_job
            return fault.failure
        return None

    @property
    def _has_open_job(self) -> bool:
        return has_open_job(self._hold.claim)

    def _is_unwanted(self) -> bool:
        return self._batch.abandoned or self._hold.lost

    def _leave_slot(self, job_is_open: bool, failure: Failure | None = None) -> None:
        """Gives the slot back, unless the vendor may still be at work."""
        if failure and failure.reason == "still_running":
            self._slot.let_expire(job_is_known=True)
        elif job_is_open:
            self._slot.abandon()
        elif self._call and self._call.awaits_reply and outlives_its_caller(self._arm):
            self._slot.let_expire(job_is_known=False)
        else:
            self._slot.release()

    async def _new_call(self) -> VendorCall:
        """Loads and measures the input, and refuses one that is too large or that the allowance does not cover."""
        arm, request, claim = self._arm, self._request, self._hold.claim
        given = await self._task.read(self._store, self._tools)
        require_sendable(given.schema)
        pages, text_bytes = await self._measures.size(given)
        pages = request.printed_pages or pages
        if len(given.data) > arm.adapter.max_bytes:
            most = f"{arm.adapter.max_bytes / 1e6:.4g} MB"
            raise DocumentError("too_large", f"The file is over {most}, the most that {arm.name} takes.")
        worst = worst_parse_usd(self._described, pages, text_bytes)
        if not claim.job_id and worst > claim.allowance.usd * (1 + 1e-9):
            raise Fault(
                FAILURE_KIND_TRANSIENT,
                "allowance",
                f"{arm.name} could cost ${worst:.4f} on this document, and its allowance is "
                f"${claim.allowance.usd:.4f}. Give every gateway the same prices, and resume.",
            )
        # Before the purchase, since a worker that was lost after it would waste it.
        if not (self._task.extraction or self._task.case_format or self._task.parses_word):
            self._page_sizes = await self._measures.page_sizes(given)
        return VendorCall(
            arm=arm,
            given=given,
            page_count=pages,
            tools=self._tools,
            exchanges=self._exchanges,
            files=AttemptFiles(self._store, request.run_id, self._record.id),
            transport=Transport(self._client, arm, self._exchanges),
            account=self._account,
            request_interval_seconds=request.request_interval_seconds,
            before_buying=self._before_buying,
            note_bill=self._note_bill,
            not_bought=self._not_bought,
            bought=bool(claim.job_id),
            job_id=claim.job_id,
            repeats_uploads=not request.max_attempts,
        )

    async def _before_buying(self, parts: list[PartBill]) -> None:
        """Stores that a purchase is under way, so that no other gateway repeats it. Raises if the run has stopped."""
        job_id = self._hold.claim.job_id
        stopped = _stopped(RequestFault if job_id else Fault)  # A job that is bought stays open for the resume.
        if not await self._slot.confirm(self._is_unwanted) or self._batch.abandoned:
            raise stopped
        if parts:
            self._count_parts(parts)
        await self._hold.add(Claim(buying=True, buying_after=job_id, buy_time=now()))
        # If that write stalled, the slot may have gone to another run meanwhile.
        if not self._account.slots.is_fresh and not await self._slot.confirm(self._is_unwanted):
            await self._not_bought()
            raise stopped

    async def _note_bill(self) -> None:
        """Stores what the parts have cost, now that none is in flight."""
        if self._hold.claim.HasField("paged_charge"):
            self._count_parts([])
            await self._hold.add(Claim())
            if len(self._exchanges) >= _EXCHANGES_HELD:
                await self._store_exchanges()
                self._exchanges.start_new_file()

    def _count_parts(self, in_flight: list[PartBill]) -> None:
        """Puts in the claim what another gateway is to charge, should this one die now."""
        assert self._call
        charge, _ = meter_parts(self._described, [*self._call.bill.parts, *in_flight])
        self._hold.claim.paged_charge.CopyFrom(charge)

    async def _not_bought(self) -> None:
        """Stores that the next step was refused at no cost, which leaves the earlier job open."""
        if self._hold.claim.buying_after:
            self._hold.claim.ClearField("buying_after")
            await self._hold.add(Claim())

    async def _obtain(self, call: VendorCall) -> tuple[Output, float | None]:
        """Submits, unless there is a job already, and polls each job in turn. Returns the output, and its seconds if
        known.
        """
        seconds: float | None
        if call.job_id:
            found, seconds = await call.collect(self._hold)
        else:
            found, seconds = await self._submit(call), call.busy_seconds
        timed = True
        while isinstance(found, Job):
            timed = timed and seconds is not None
            await self._note_job(call, found, seconds or 0.0)
            found, seconds = await call.collect(self._hold)
        return found, seconds if timed else None

    async def _submit(self, call: VendorCall) -> Job | Output:
        """Calls the adapter's `submit`.

        It closes a stream once another gateway may have taken over, since that one counts it as closed by then.
        """
        if not self._arm.adapter.vendor.max_tokens_per_second:
            return await self._arm.adapter.submit(call)
        submit = asyncio.ensure_future(self._arm.adapter.submit(call))
        try:
            while not submit.done():
                self._hold.require_held()
                if self._batch.caller_left and self._hold.is_overdue:
                    raise Fault(FAILURE_KIND_TRANSIENT, "interrupted", "The gateway lost its run and its store.")
                await asyncio.wait([submit], timeout=_WATCH_SECONDS)
            return submit.result()
        finally:
            submit.cancel()

    async def _note_job(self, call: VendorCall, job: Job, seconds: float) -> None:
        """Stores a new job's id in the claim, so that any gateway can collect it."""
        if not job.id or job.id == call.job_id:
            raise faults.unreadable(self._arm)
        credits = with_earlier(self._hold.claim.earlier_credits, job.earlier_credits)
        await self._hold.add(
            Claim(
                job_id=job.id,
                submit_time=now(),
                submit_seconds=seconds,
                earlier_credits=-1 if credits is None else credits,
            )
        )
        call.job_id = job.id
        await self._store_exchanges()

    async def _accept(self, call: VendorCall, output: Output, seconds: float | None) -> None:
        """Checks the output, removes secrets from it, stores it, and fills in the record."""
        has_pages = call.given.file_type in PAGED
        if has_pages:
            self._delivered_pages = max(call.page_count, output.page_count or 0)
        else:  # Our own count is only an estimate.
            self._delivered_pages = max(output.page_count or 0, 0) or call.page_count
        if has_pages and output.page_count is not None and output.page_count < call.page_count:
            raise too_few_pages(output.page_count, call.page_count)
        text = call.secrets.clean(output.text)
        if text != output.text:
            self._record.warnings.append("The output held a key or a link to itself, which was removed.")
        if self._task.extraction:  # A link in it may be the very value that was asked for.
            text = await asyncio.to_thread(lambda: write_json(as_object(read_json(text))))
        elif self._task.case_format:
            text = self._task.case_format.redact(text)
        else:
            text = without_signatures(text)
        self._record.MergeFrom(await patiently(lambda: keep_text(self._store, self._request.run_id, text)))
        self._record.MergeFrom(
            ParseRecord(
                page_count=call.page_count,
                warnings=output.warnings,
                untimed=seconds is None,
                cpu_seconds=call.cpu_seconds,
            )
        )
        self._record.attempt.duration_seconds = seconds or 0.0
        await self._accept_boxes(call, output)

    async def _accept_boxes(self, call: VendorCall, output: Output) -> None:
        placed, warnings = await asyncio.to_thread(place, output.regions, self._page_sizes)
        self._record.warnings.extend(warnings)
        if blocks := [*output.blocks, *placed]:
            for block in blocks:
                block.kind = call.secrets.clean(block.kind)
                block.markdown = without_signatures(call.secrets.clean(block.markdown))
            self._record.blocks_sha256 = await patiently(lambda: keep_blocks(self._store, self._request.run_id, blocks))

    async def _end(self, failure: Failure | None) -> None:
        """Finishes the record. An open job is left for later, and any other attempt is charged and ends the claim."""
        record, claim = self._record, self._hold.claim
        record.attempt.MergeFrom(free_attempt(time.monotonic() - self._started if failure else 0, failure))
        if self._call:
            self._call.secrets.clean_record(record)
        await self._store_exchanges()
        if record.job_open:
            self._leave_open()
            await self._hold.let_go()
        else:
            self._charge()
            wasted = [record.attempt.failure.reason] if self._was_wasted() else []
            if wasted:
                so_far = [*claim.wasted, *wasted]
                record.attempt.failure.points_to_document = _points_to_document(so_far + wasted)
                if self._request.arm_is_working and _points_to_document(so_far):
                    record.attempt.failure.kind = FAILURE_KIND_PERMANENT
            await self._hold.add(Claim(record=record, wasted=wasted, failed_attempts=self._apply_retry_rule()))
            self._batch.unsettled = False
        note_attempt(record)
        self._batch.add_as_charged(record)

    def _apply_retry_rule(self) -> int:
        """Lets a benchmark's own retry rule decide if a failure is final. Returns how many attempts have failed."""
        record, failed = self._record, self._hold.claim.failed_attempts
        if not self._request.max_attempts or succeeded(record) or not retries.is_attempt(record):
            return failed
        failure = record.attempt.failure
        retryable = retries.is_retryable(retries.error_class(record), failure.http_status)
        again = retryable and failed + 1 < self._request.max_attempts
        failure.kind = FAILURE_KIND_TRANSIENT if again else FAILURE_KIND_PERMANENT
        failure.points_to_document = not again  # The rule alone decides on further attempts.
        return failed + 1

    def _was_wasted(self) -> bool:
        """Whether money was spent for nothing, perhaps through the document's fault. Getting some pages is no waste."""
        call = self._call
        if call is None or not call.bought or call.bill.has_parts_delivered:
            return False
        return self._record.attempt.failure.reason in faults.WASTED

    def _leave_open(self) -> None:
        """Makes the failure one that a resume takes up, since the job can still be collected."""
        failure = self._record.attempt.failure
        if failure.kind == FAILURE_KIND_PERMANENT:
            failure.kind = FAILURE_KIND_BAD_REPLY
        failure.message += (
            " The job is paid for: a resume asks for it again, and a new run with --reuse buys it afresh."
        )

    def _charge(self) -> None:
        """Puts the attempt's cost on the record: metered if it was made here, and otherwise as the claim tells."""
        record, claim, call = self._record, self._hold.claim, self._call
        record.attempt.allowance_id = claim.allowance.id
        reason = record.attempt.failure.reason
        if reason == "missing_pages" and call and self._delivered_pages is None:
            self._delivered_pages = call.page_count
        if call and call.bill.parts:
            charge, record.charge_basis = meter_parts(self._described, call.bill.parts)
            record.attempt.charge.CopyFrom(charge)
        elif call and call.bought:
            call.bill.credits = with_earlier(claim.earlier_credits, call.bill.credits)
            pages = call.bill.pages or self._delivered_pages
            charge, record.charge_basis = meter(self._described, call.bill, pages, self._worst_usd())
            record.attempt.charge.CopyFrom(charge)
        elif not call and claim.HasField("paged_charge"):
            record.attempt.charge.CopyFrom(claim.paged_charge)
        elif not call and claim.buying:
            record.attempt.charge.CopyFrom(Charge(assumed_usd=self._worst_usd()))

    def _worst_usd(self) -> float:
        """The most that this attempt can have cost so far, which is often far less than its allowance."""
        claim, attempt, adapter = self._hold.claim, self._record.attempt, self._arm.adapter
        if adapter.vendor.max_tokens_per_second and attempt.HasField("failure") and claim.HasField("buy_time"):
            closed_at = min(attempt.end_time.ToNanoseconds() / 1e9, self._stream_closed_at)
            seconds = closed_at - claim.buy_time.ToNanoseconds() / 1e9
            return worst_stream_usd(self._described, claim.allowance.usd, seconds, adapter.vendor.max_tokens_per_second)
        return claim.allowance.usd

    async def _store_exchanges(self) -> None:
        if self._exchanges:
            files = AttemptFiles(self._store, self._request.run_id, self._record.id)
            await files.put(self._exchanges.name, await asyncio.to_thread(self._exchanges.encoded))

    async def _interrupt(self) -> None:
        """Ends an attempt that was cut short. An open job waits for the next gateway, and all else is charged now."""
        claim = self._hold.claim
        if self._hold.lost or claim.HasField("record"):
            return
        if self._has_open_job:
            await self._hold.let_go()
        else:
            self._record = self._task.new_record()
            await self._end(_interrupted())


def _points_to_document(wasted: list[str]) -> bool:
    """Whether so many purchases were wasted, for these reasons, that the document is the likely cause."""
    failed_jobs = sum(reason in (faults.JOB_FAILED, faults.TIMEOUT) for reason in wasted)
    failed_runs = wasted.count(own_faults.EXIT_STATUS)
    return failed_runs >= _MAX_FAILED_RUNS or failed_jobs >= _MAX_FAILED_JOBS or len(wasted) >= _MAX_WASTED


def _stopped(kind: type[Fault]) -> Fault:
    return kind(FAILURE_KIND_TRANSIENT, "interrupted", "The run was stopped before the request was sent.")


def _interrupted() -> Failure:
    return Failure(kind=FAILURE_KIND_TRANSIENT, reason="interrupted", message="The gateway was stopped during a parse.")
