"""The gateway's RPCs. It runs a free parser itself, and hands an adapter's work to a `VendorAttempt`."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TypeVar

import grpc
import httpx

from parsefleet import telemetry
from parsefleet.errors import CrashError, DocumentError, InputError, OwnFaultError, ParsefleetError, UnavailableError
from parsefleet.formats.filetypes import WORD
from parsefleet.logs import add_to_lines
from parsefleet.network.hosts import destinations_of, forbidden
from parsefleet.processes import own_faults
from parsefleet.processes.workers import Timed, Workers
from parsefleet.records.kinds import PARSES, free_attempt, is_result
from parsefleet.records.recorder import Batch, Recorder
from parsefleet.rpc.server import NotReadyError, require_not_negative
from parsefleet.store import Store, layout
from parsefleet.text.phrases import suggest
from parsefleet.units import SOURCE
from parsefleet.v1 import gateway_pb2_grpc
from parsefleet.v1.gateway_pb2 import (
    ExtractRequest,
    ExtractResponse,
    FreeSlotsRequest,
    FreeSlotsResponse,
    ListArmsRequest,
    ListArmsResponse,
    ParseRequest,
    ParseResponse,
    PrintWordFilesRequest,
    PrintWordFilesResponse,
    RenderFormulasRequest,
    RenderFormulasResponse,
)
from parsefleet.v1.records_pb2 import FAILURE_KIND_PERMANENT, Failure, ParseRecord
from parsefleet_gateway.adapter import Given
from parsefleet_gateway.catalog import all_arms, gives_way
from parsefleet_gateway.events import note_attempt
from parsefleet_gateway.exchanges import Exchanges
from parsefleet_gateway.open_source.arm import OpenSourceParser, open_source_arm
from parsefleet_gateway.open_source.environments import Environment
from parsefleet_gateway.open_source.workers import WarmWorkers
from parsefleet_gateway.parser import Argument, CpuMeter, Parsed, Parser, Result
from parsefleet_gateway.programs import Formulas, WordFiles
from parsefleet_gateway.results import AttemptFiles, as_stored, keep_blocks, keep_text, own_failure
from parsefleet_gateway.task import Measures, Task
from parsefleet_gateway.vendors.abandoned import AbandonedAttempt
from parsefleet_gateway.vendors.accounts import Accounts
from parsefleet_gateway.vendors.arm import VendorArm
from parsefleet_gateway.vendors.attempt import VendorAttempt
from parsefleet_gateway.vendors.transport import new_client

AnAttempt = TypeVar("AnAttempt", bound=VendorAttempt)


class Gateway(gateway_pb2_grpc.GatewayServiceServicer):
    """Runs each parse once, and stores its record before it replies. It is also the `Tools` that arms are lent."""

    full_name = "parsefleet.v1.GatewayService"

    def __init__(self, store: Store, store_id: str, extra_arms: Sequence[Parser] = ()) -> None:
        """`extra_arms` are the functions of a Python caller, in whose process this gateway runs."""
        self._store = store
        self._store_id = store_id
        self._arms = all_arms()
        for arm in extra_arms:
            if arm.name in self._arms and not gives_way(self._arms[arm.name]):
                raise InputError(f"There is an arm named {arm.name} already. Give the function another name.")
            self._arms[arm.name] = arm
        self._case_formats = {
            arm.adapter.case_format.file_type: arm.adapter.case_format
            for arm in self._arms.values()
            if isinstance(arm, VendorArm) and arm.adapter.case_format
        }
        vendor_arms = {name: arm for name, arm in self._arms.items() if isinstance(arm, VendorArm)}
        self._accounts = Accounts(store, vendor_arms, self._collect_abandoned)
        self._client: httpx.AsyncClient | None = None
        self._recorder = Recorder(store, PARSES)
        self._measures = Measures(self)
        self._formulas, self._word_files = Formulas(), WordFiles()
        self._workers = Workers()
        self._warm_workers = WarmWorkers(self._workers.count)
        # Both kinds of worker wait here, so that no more run than there are cores. The loop's threads are the store's.
        self._threads = ThreadPoolExecutor(self._workers.count)

    def attach(self, server: grpc.aio.Server) -> None:
        gateway_pb2_grpc.add_GatewayServiceServicer_to_server(self, server)

    def export_metrics(self) -> None:
        for name, arm in self._arms.items():
            telemetry.expect_arm(name, is_ready=not arm.readiness().obstacles)

    async def close(self, grace_seconds: float) -> None:
        self._accounts.stop_checks()
        await self._recorder.close(grace_seconds)
        await self._accounts.close()
        if self._client:
            await self._client.aclose()
        await self._formulas.close()
        self._workers.close()
        self._warm_workers.close()
        self._threads.shutdown(cancel_futures=True)

    async def ListArms(self, request: ListArmsRequest, context: object) -> ListArmsResponse:
        arms = dict(self._arms)
        for name in request.names:
            with contextlib.suppress(InputError):  # The caller reports a name that is not listed.
                arms.setdefault(name, open_source_arm(name, None))
        return ListArmsResponse(
            arms=[arm.describe() for arm in arms.values()],
            store_id=self._store_id,
            readiness={name: arm.readiness() for name, arm in arms.items()},
        )

    async def Parse(self, request: ParseRequest, context: object) -> ParseResponse:
        return await self._carry_out(Task(request, case_format=self._case_formats.get(request.file_type)))

    async def Extract(self, request: ExtractRequest, context: object) -> ExtractResponse:
        layout.document(request.schema_sha256)  # Refuses what is not a hash.
        response = await self._carry_out(Task(request.work, request))
        return ExtractResponse(record=response.record, error_output=response.error_output)

    async def PrintWordFiles(
        self, pieces: AsyncIterator[PrintWordFilesRequest], context: object
    ) -> PrintWordFilesResponse:
        return await self._word_files.print(pieces)

    async def RenderFormulas(self, request: RenderFormulasRequest, context: object) -> RenderFormulasResponse:
        return await self._formulas.render(request.formulas)

    async def FreeSlots(self, request: FreeSlotsRequest, context: object) -> FreeSlotsResponse:
        arm = self._arm_named(request.arm)
        if isinstance(arm, VendorArm):
            await self._accounts.check_abandoned(arm)
        return FreeSlotsResponse()

    async def in_worker(self, function: Callable[[Argument], Result], data: Argument) -> Timed[Result]:
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._workers.run, function, data)

    async def in_warm_worker(self, environment: Environment, data: bytes, file_type: str, page_count: int) -> Parsed:
        work = partial(self._warm_workers.parse, environment, data, file_type, page_count)
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def _carry_out(self, task: Task) -> ParseResponse:
        """Checks a request, and returns its stored result or makes one attempt at it."""
        request, exchanges = task.request, Exchanges()
        require_not_negative(request, "request_interval_seconds", "max_attempts", "seconds_since_lost", "printed_pages")
        require_not_negative(request.allowance, "usd", "record_count")
        arm = self._arm_named(request.arm)
        _require_right_input(arm, task)
        parse_id = task.new_record().id
        add_to_lines(run_id=request.run_id, arm=arm.name, parse_id=parse_id, document_sha256=request.document_sha256)

        async def work(batch: Batch[ParseRecord]) -> None:
            if isinstance(arm, Parser):
                _require_servable(arm, request)
                batch.add(await self._parse_here(arm, task, exchanges))
            else:
                attempt = self._attempt(VendorAttempt, arm, task, batch, exchanges)
                await attempt.carry_out(lambda: _require_servable(arm, request))

        records = await self._recorder.once(request.run_id, [parse_id], request.allowance, work)
        if not records:
            raise UnavailableError("The gateway cannot store records just now. Check the store.")
        return ParseResponse(record=records[0], error_output="" if is_result(records[0]) else exchanges.error_output)

    def _arm_named(self, name: str) -> Parser | VendorArm:
        if name not in self._arms:
            raise InputError(f"There is no arm {name!r}. {suggest(name, self._arms)}")
        return self._arms[name]

    def _attempt(
        self, kind: type[AnAttempt], arm: VendorArm, task: Task, batch: Batch[ParseRecord], exchanges: Exchanges
    ) -> AnAttempt:
        self._client = self._client or new_client()
        return kind(
            arm, task, batch, self._store, self._client, self, self._measures, exchanges, self._accounts.of(arm)
        )

    async def _collect_abandoned(self, arm: VendorArm, stored: ExtractRequest) -> None:
        """Collects a job that nobody follows any more, for the run that bought it."""
        request = stored.work
        _require_servable(arm, request)
        task = Task(request, stored if stored.schema_sha256 else None, self._case_formats.get(request.file_type))
        parse_id = task.new_record().id
        add_to_lines(run_id=request.run_id, arm=arm.name, parse_id=parse_id, document_sha256=request.document_sha256)

        async def work(batch: Batch[ParseRecord]) -> None:
            collecting = asyncio.create_task(self._attempt(AbandonedAttempt, arm, task, batch, Exchanges()).collect())
            stack.callback(collecting.cancel)  # Another run's job must not hold up a gateway that is closing.
            await collecting

        with contextlib.ExitStack() as stack:
            await self._recorder.once(request.run_id, [parse_id], request.allowance, work)

    async def _parse_here(self, parser: Parser, task: Task, exchanges: Exchanges) -> ParseRecord:
        """Runs a free parser, stores its output, and returns the record of its success or failure."""
        request, record = task.request, task.new_record()
        try:
            given = await task.read(self._store, self)
            parsed = await self._run_parser(parser, given)
            record.MergeFrom(await asyncio.to_thread(keep_text, self._store, request.run_id, parsed.markdown))
            if parsed.blocks:
                blocks = map(as_stored, parsed.blocks)
                record.blocks_sha256 = await asyncio.to_thread(keep_blocks, self._store, request.run_id, blocks)
            pages = request.printed_pages or parsed.page_count
            if pages is None and parser.input_role == SOURCE:
                with contextlib.suppress(DocumentError):  # The parser has read what we cannot.
                    pages, _ = await self._measures.size(given)
            facts = ParseRecord(
                attempt=free_attempt(parsed.seconds),
                page_count=pages,
                warnings=parsed.warnings,
                cpu_seconds=parsed.cpu_seconds,
            )
        except (OwnFaultError, CrashError) as error:
            facts = ParseRecord(attempt=free_attempt(failure=own_failure(error, exchanges)))
            if exchanges:
                await AttemptFiles(self._store, request.run_id, record.id).put(exchanges.name, exchanges.encoded())
        except DocumentError as error:
            failure = Failure(kind=FAILURE_KIND_PERMANENT, reason=error.reason, message=error.message)
            facts = ParseRecord(attempt=free_attempt(failure=failure))
        record.MergeFrom(facts)
        note_attempt(record)
        return record

    async def _run_parser(self, parser: Parser, given: Given) -> Parsed:
        """Calls a parser. An exception that is not one of ours is a fault of its code, and not of the document."""
        meter = CpuMeter(self)
        tools = self if isinstance(parser, OpenSourceParser) else meter  # Its warm worker measures itself.
        try:
            if parser.extract:
                parsed = await parser.extract(given.data, given.file_type, given.schema, given.guidelines)
            elif parser.parse_word and given.file_type == WORD:
                parsed = await parser.parse_word(given.data, tools)
            else:
                parsed = await parser.parse(given.data, tools)
            return replace(parsed, cpu_seconds=meter.seconds) if parsed.cpu_seconds is None else parsed
        except ParsefleetError:
            raise
        except (Exception, SystemExit) as error:
            raise own_faults.from_exception(error) from error


def _require_right_input(arm: Parser | VendorArm, task: Task) -> None:
    """Raises unless the arm is for this kind of work: a parse, an extraction, or one format of cases."""
    if arm.describe().extracts != bool(task.extraction):
        raise InputError(f"{arm.name} is an arm for {'Parse' if task.extraction else 'Extract'}. Call that.")
    if task.parses_word and not arm.describe().reads_word:
        raise InputError(f"{arm.name} reads no Word files. Name another arm.")
    case_format = arm.adapter.case_format if isinstance(arm, VendorArm) else None
    if case_format and case_format != task.case_format:
        raise InputError(f"{arm.name} takes only {case_format.plural}. Name another arm.")
    if task.case_format and not case_format:
        raise InputError(f"{arm.name} takes no {task.case_format.plural}. Name another arm.")


def _require_servable(arm: Parser | VendorArm, request: ParseRequest) -> None:
    """Raises unless the arm has the run's settings, is ready, and sends documents only where the run allows."""
    described = arm.describe()
    if described.fingerprint != request.arm_fingerprint:
        raise InputError(
            f"This gateway's {arm.name} has other settings than the run's. "
            "Give every replica the run's release and settings, or start a new run with --reuse."
        )
    problems = arm.readiness().obstacles
    if bad_destination := forbidden(arm.name, described.host, destinations_of(request)):
        raise InputError(" ".join([*problems, bad_destination]))
    if problems:
        raise NotReadyError(" ".join(problems))
