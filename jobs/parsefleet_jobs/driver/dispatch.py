"""Carries out a suite's units. Stages overlap: each unit starts as soon as what it waits for has landed."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import grpc

from parsefleet import identity
from parsefleet.errors import CapReachedError, InputError, ParsefleetError, UnavailableError
from parsefleet.money.cost import worst_call_usd
from parsefleet.network.hosts import destinations_of
from parsefleet.records.kinds import succeeded
from parsefleet.rpc.client import Fleet
from parsefleet.units import (
    ANSWERS_PER_JUDGE_CALL,
    JUDGED_ANSWER_CHARS,
    ExtractUnit,
    JudgeUnit,
    ParseUnit,
    ReadUnit,
    ReviewUnit,
    Unit,
)
from parsefleet.v1.gateway_pb2 import ExtractRequest, ExtractResponse, ParseRequest, ParseResponse
from parsefleet.v1.gateway_pb2_grpc import GatewayServiceStub
from parsefleet.v1.judge_pb2 import AskModelRequest, JudgeRequest
from parsefleet.v1.judge_pb2_grpc import JudgeServiceStub
from parsefleet.v1.reader_pb2 import Ask, ReadRequest
from parsefleet.v1.reader_pb2_grpc import ReaderServiceStub
from parsefleet.v1.records_pb2 import Allowance, AnswerRecord, ParseRecord, VerdictRecord
from parsefleet.v1.run_pb2 import Manifest, StageProgress
from parsefleet.v1.scorer_pb2 import DrawModelItemRequest
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_jobs.driver.schedule import LAST, Rank, Schedule
from parsefleet_jobs.driver.stage import Controls, Work
from parsefleet_jobs.driver.stages import Stages

Answers = dict[str, list[str]]
"""By question."""


class Driver:
    """Turns each unit into work for its stage, and counts the progress."""

    def __init__(
        self,
        manifest: Manifest,
        units: Sequence[Unit],
        fleet: Fleet,
        stages: Stages,
        controls: Controls,
        cap_suffices: bool,
    ) -> None:
        """`cap_suffices` says whether the run is expected to end within its cap."""
        self._manifest = manifest
        self._fleet = fleet
        self._stages = stages
        self._schedule = Schedule(
            units, controls.budget.is_open, lambda unit: unit.id in stages.parses[unit.arm.name].results, cap_suffices
        )
        self._halt = controls.halt
        self._destinations = destinations_of(manifest.dataset)
        self._first_reads: dict[str, asyncio.Event] = {}
        self._parsed: dict[str, ParseRecord] = {}
        # Answers that the cap leaves no room to judge would buy nothing.
        self._judge_call_usd = worst_call_usd(
            manifest.judge, manifest.judge.prompt_overhead_bytes + JUDGED_ANSWER_CHARS
        )
        # Pictures are drawn just ahead of the calls, so that a run which stops has drawn few in vain.
        self._items_in_hand = asyncio.Semaphore(2 * controls.concurrency)
        self._tasks: dict[Unit, asyncio.Task[Any]] = {}
        totals = {
            "parse": sum(isinstance(unit, ParseUnit) for unit in units),
            "read": sum(len(unit.questions) * unit.asks for unit in units if isinstance(unit, ReadUnit)),
            "judge": sum(isinstance(unit, JudgeUnit) for unit in units),
            "review": sum(isinstance(unit, ReviewUnit) for unit in units),
        }
        self._progress = {stage: StageProgress(stage=stage, total=total) for stage, total in totals.items() if total}

    @property
    def progress(self) -> dict[str, StageProgress]:
        for stage, progress in self._progress.items():
            progress.waiting_for[:] = self._stages.waiting_for(stage)
        return self._progress

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for unit in self._schedule.starting_order:
                if isinstance(unit, ParseUnit):
                    self._tasks[unit] = group.create_task(self._parse(unit))
                elif isinstance(unit, ReadUnit):
                    self._tasks[unit] = group.create_task(self._read(unit))
                elif isinstance(unit, ReviewUnit):
                    self._tasks[unit] = group.create_task(self._review(unit))
                else:
                    self._tasks[unit] = group.create_task(self._judge(unit))

    def why_incomplete(self) -> ParsefleetError | None:
        """One error that says why work is left, or None if none is. Its type decides the exit code."""
        left = {noun: stage for noun, stage in self._stages.by_noun().items() if stage.left}
        if not left:
            return None
        causes = [self._halt.cause] if self._halt.cause else []
        for noun, stage in left.items():
            if stage.stopped_by or not self._halt.cause:
                causes.append(stage.why_left(noun))
        capped = [cause for cause in causes if isinstance(cause, CapReachedError)]
        others = [cause for cause in causes if cause not in capped]
        message = "\n".join(dict.fromkeys(map(str, [*others, *capped[:1]])))
        if capped and not self._halt.cause:
            return type(capped[0])(message)
        return (
            InputError(message) if any(isinstance(cause, InputError) for cause in others) else UnavailableError(message)
        )

    async def _parse(self, unit: ParseUnit) -> None:
        stage, parse = self._stages.parses[unit.arm.name], ParseRecord()
        if isinstance(unit, ExtractUnit) and unit.after:
            await self._tasks[unit.after]
            if unit.after.id not in self._parsed or not succeeded(self._parsed[unit.after.id]):
                self._count("parse", done=0, of=1)
                return
            parse = self._parsed[unit.after.id]
            unit = unit.given_text(parse.text_bytes)
        await stage.obtain(self._parse_work(unit, parse))
        if (record := stage.results.get(unit.id)) is not None:
            self._parsed[unit.id] = record
            self._schedule.note_parsed(unit, record)
        self._count("parse", done=int(record is not None and succeeded(record)), of=1)

    def _parse_work(self, unit: ParseUnit, parse: ParseRecord) -> Work[ParseRecord]:
        """The work for one parse or extraction. `parse` is the one whose text an extraction is given, or else empty."""
        arm = unit.arm
        stage = self._stages.parses[arm.name]
        lost_at: float | None = None
        was_sent = False

        async def send(channel: grpc.aio.Channel, _: Sequence[str], allowance: Allowance, __: int) -> list[ParseRecord]:
            nonlocal lost_at, was_sent
            was_sent = True
            request = ParseRequest(
                run_id=self._manifest.run_id,
                arm=arm.name,
                arm_fingerprint=arm.fingerprint,
                document_sha256=unit.document.sha256,
                repeat=unit.repeat,
                allowance=allowance,
                request_interval_seconds=self._stages.slots[arm.account.vendor].request_interval_seconds,
                destinations=self._destinations,
                arm_is_working=stage.may_blame(unit.id),
                file_type=unit.document.file_type,
                printed_pages=unit.printed_pages,
                max_attempts=unit.max_attempts,
                seconds_since_lost=0 if lost_at is None else time.monotonic() - lost_at,
            )
            try:
                response = await _call_gateway(channel, unit, request, parse)
            except grpc.aio.AioRpcError:
                lost_at = time.monotonic()
                raise
            unit.note_charge(response.record)
            stage.note_error_output(unit.id, response.error_output)
            return [response.record]

        def control() -> Work[ParseRecord]:
            return self._parse_work(replace(unit, repeat=-random.randrange(1, 2**31)), parse)

        def rank() -> Rank:
            return LAST if was_sent else self._schedule.rank(unit)  # So that one bad document holds up no other.

        return Work([unit.id], lambda _: unit.worst_usd(), send, work_id=unit.id, control=control, rank=rank)

    async def _read(self, unit: ReadUnit) -> Answers:
        """Asks one text's questions once its parses have ended, and returns the answers that were had."""
        for parse in unit.parses:
            await self._tasks[parse]
        reader, parts = self._manifest.reader, unit.parts(self._parsed)
        asks = {id_: asked for asked, id_ in unit.answer_ids(parts, reader).items()} if parts else {}

        async def send(
            channel: grpc.aio.Channel, ids: Sequence[str], allowance: Allowance, slots: int
        ) -> Sequence[AnswerRecord]:
            request = ReadRequest(
                run_id=self._manifest.run_id,
                reader=reader.name,
                reader_fingerprint=reader.fingerprint,
                parts=parts,
                repeat=unit.repeat,
                asks=[Ask(question=asks[id_][0], ask=asks[id_][1]) for id_ in ids],
                max_parallel_calls=slots,
                allowance=allowance,
                destinations=self._destinations,
            )
            return (await ReaderServiceStub(channel).Read(request)).records

        if parts:
            usd_each = unit.worst_usd_per_answer(
                reader, sum(self._parsed[parse.id].text_bytes for parse in unit.parses)
            )
            work = Work(list(asks), lambda _: usd_each, send, divisible=True, headroom_usd=self._judge_call_usd)
            async with self._after_first_read(identity.shown_text_id(parts)):
                await self._stages.answers.obtain(work)
        answers: Answers = defaultdict(list)
        for id_, (question, _) in asks.items():
            if (answer := self._stages.answers.results.get(id_)) is not None:
                answers[question].append(answer)
        self._count("read", done=sum(map(len, answers.values())), of=len(unit.questions) * unit.asks)
        return answers

    @asynccontextmanager
    async def _after_first_read(self, shown_text: str) -> AsyncIterator[None]:
        """Lets the first read of a text end before any other starts.

        Repeats often give the same text. Read side by side, each would pay to write it to the prompt cache.
        """
        read = asyncio.Event()
        first = self._first_reads.setdefault(shown_text, read)
        if first is not read:
            await first.wait()
        try:
            yield
        finally:
            read.set()

    async def _judge(self, unit: JudgeUnit) -> None:
        """Judges one question's answers, in a call for each full batch of distinct answers and one for the rest."""
        seen: set[str] = set()
        waiting: dict[str, str] = {}
        async with asyncio.TaskGroup() as calls:
            for next_read in asyncio.as_completed([self._tasks[read] for read in unit.reads]):
                for answer in (await next_read).get(unit.key.question, ()):
                    id_ = unit.verdict_id(self._manifest.judge, answer)
                    if id_ not in seen and id_ not in self._stages.verdicts.results:
                        waiting[id_] = answer
                    seen.add(id_)
                    if len(waiting) == ANSWERS_PER_JUDGE_CALL:
                        calls.create_task(self._judge_together(unit, waiting))
                        waiting = {}
            await self._judge_together(unit, waiting)
        all_judged = bool(seen) and seen <= self._stages.verdicts.results.keys()
        self._count("judge", done=int(all_judged), of=1)

    async def _judge_together(self, unit: JudgeUnit, answers: dict[str, str]) -> None:
        judge = self._manifest.judge

        async def send(
            channel: grpc.aio.Channel, ids: Sequence[str], allowance: Allowance, _: int
        ) -> Sequence[VerdictRecord]:
            request = JudgeRequest(
                run_id=self._manifest.run_id,
                judge=judge.name,
                judge_fingerprint=judge.fingerprint,
                key=unit.key,
                answers=[answers[id_] for id_ in ids],
                allowance=allowance,
                destinations=self._destinations,
            )
            return (await JudgeServiceStub(channel).Judge(request)).records

        def usd_each(ids: Sequence[str]) -> float:
            return unit.worst_usd(judge, [answers[id_] for id_ in ids]) / len(ids)

        await self._stages.verdicts.obtain(Work(list(answers), usd_each, send))

    async def _review(self, unit: ReviewUnit) -> None:
        """Has the scorer store an item's picture, and the judge show it to the model."""
        stage, reviewer = self._stages.reviews, self._manifest.judge

        async def send(
            channel: grpc.aio.Channel, _: Sequence[str], allowance: Allowance, __: int
        ) -> Sequence[VerdictRecord]:
            request = AskModelRequest(
                run_id=self._manifest.run_id,
                reviewer=reviewer.name,
                reviewer_fingerprint=reviewer.fingerprint,
                item=unit.item,
                allowance=allowance,
                destinations=self._destinations,
                takes_pictures=reviewer.name in stage.results.values(),
            )
            return (await JudgeServiceStub(channel).AskModel(request)).records

        async with self._items_in_hand:
            if not stage.is_stopped and unit.id not in stage.results:
                await self._draw(unit)
            await stage.obtain(Work([unit.id], lambda _: unit.worst_usd(reviewer), send))
        self._count("review", done=int(unit.id in stage.results), of=1)

    async def _draw(self, unit: ReviewUnit) -> None:
        """Has the scorer store an item's picture. A page that cannot be drawn holds up no other."""
        request = DrawModelItemRequest(run_id=self._manifest.review_of, item_id=unit.id)
        try:
            async with self._fleet["scorer"].call() as channel:
                await ScorerServiceStub(channel).DrawModelItem(request)
        except InputError as error:
            self._stages.reviews.give_up(unit.id, f"An item's picture could not be drawn. {error}")
        except ParsefleetError as error:
            self._halt.stop(error)

    def _count(self, stage: str, done: int, of: int) -> None:
        self._progress[stage].done += done
        self._progress[stage].failed += of - done


async def _call_gateway(
    channel: grpc.aio.Channel, unit: ParseUnit, request: ParseRequest, parse: ParseRecord
) -> ParseResponse | ExtractResponse:
    if not isinstance(unit, ExtractUnit):
        return await GatewayServiceStub(channel).Parse(request)
    extraction = ExtractRequest(
        work=request,
        schema_sha256=unit.schema.sha256,
        guidelines_sha256=unit.guidelines.sha256,
        parse_id=parse.id,
        text_sha256=parse.text_sha256,
    )
    return await GatewayServiceStub(channel).Extract(extraction)
