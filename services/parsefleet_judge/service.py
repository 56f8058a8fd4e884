"""The judge's RPCs."""

import asyncio

import grpc

from parsefleet import identity
from parsefleet.errors import InputError
from parsefleet.model.models import Models, Reply, Role
from parsefleet.model.wire import no_pictures
from parsefleet.money.cost import share
from parsefleet.network.hosts import destinations_of
from parsefleet.records.kinds import VERDICTS, free_attempt
from parsefleet.records.recorder import Batch, Recorder
from parsefleet.rpc.server import require_not_negative
from parsefleet.store import Store, codec, layout
from parsefleet.text import token_rule
from parsefleet.units import ANSWERS_PER_JUDGE_CALL
from parsefleet.v1 import judge_pb2_grpc
from parsefleet.v1.catalog_pb2 import Model
from parsefleet.v1.judge_pb2 import (
    AnswerKey,
    AskModelRequest,
    AskModelResponse,
    DescribeJudgeRequest,
    DescribeJudgeResponse,
    JudgeRequest,
    JudgeResponse,
    ShownItem,
)
from parsefleet.v1.records_pb2 import FAILURE_KIND_BAD_REPLY, FAILURE_KIND_UNFIT, Bucket, Failure, VerdictRecord
from parsefleet_judge import model_judge, model_reviewer

ROLE = Role("judge", "judge", token_rule.TOKEN_JUDGE, "2", model_judge.TEXTS, default_output_tokens=8192)
REVIEWER = Role("reviewer", "judge", None, "", model_reviewer.TEXTS, default_output_tokens=2048, service="judge")


class Judge(judge_pb2_grpc.JudgeServiceServicer):
    """Grades each distinct answer once, with a model or the token rule, and stores the verdict before it replies."""

    full_name = "parsefleet.v1.JudgeService"

    def __init__(self, store: Store, store_id: str) -> None:
        self._store = store
        self._store_id = store_id
        self._models = Models(ROLE)
        self._reviewers = Models(REVIEWER)
        self._recorder = Recorder(store, VERDICTS)

    def attach(self, server: grpc.aio.Server) -> None:
        judge_pb2_grpc.add_JudgeServiceServicer_to_server(self, server)

    def export_metrics(self) -> None:
        self._models.export_metrics()

    async def close(self, grace_seconds: float) -> None:
        await self._recorder.close(grace_seconds)
        await self._models.close()
        await self._reviewers.close()

    async def DescribeJudge(self, request: DescribeJudgeRequest, context: object) -> DescribeJudgeResponse:
        models = self._reviewers if request.as_reviewer else self._models
        model = models.describe(request.name)
        return DescribeJudgeResponse(
            model=model, obstacle=await models.why_unavailable(model, request.offline), store_id=self._store_id
        )

    async def Judge(self, request: JudgeRequest, context: object) -> JudgeResponse:
        require_not_negative(request.allowance, "usd", "record_count")
        key_id = identity.answer_key_id(request.key)
        answers = {
            identity.verdict_id(request.judge_fingerprint, key_id, answer): " ".join(answer.split())
            for answer in request.answers
        }

        async def work(batch: Batch[VerdictRecord]) -> None:
            if len(answers) > ANSWERS_PER_JUDGE_CALL:
                raise InputError(f"A Judge request takes at most {ANSWERS_PER_JUDGE_CALL} distinct answers. Split it.")
            model = self._models.resolve(request.judge, request.judge_fingerprint, destinations_of(request))
            if not model.host:
                batch.add(*(_token_verdict(id_, request.key, answers[id_]) for id_ in batch.missing))
                return
            prompt = model_judge.judge_prompt(request.key, {id_: answers[id_] for id_ in batch.missing})
            self._models.check_allowance(model, [prompt], batch.allowance)
            # The whole allowance is at stake, however few of the answers are still missing.
            async with self._models.slots, batch.model_call(batch.allowance.record_count) as allowed:
                if allowed:
                    await self._models.call(
                        model, prompt, lambda reply: batch.add(*_model_verdicts(batch.missing, reply))
                    )

        return JudgeResponse(records=await self._recorder.once(request.run_id, answers, request.allowance, work))

    async def AskModel(self, request: AskModelRequest, context: object) -> AskModelResponse:
        require_not_negative(request.allowance, "usd", "record_count")
        run_id, item = request.run_id, request.item

        async def work(batch: Batch[VerdictRecord]) -> None:
            model = self._reviewers.resolve(request.reviewer, request.reviewer_fingerprint, destinations_of(request))
            picture = await asyncio.to_thread(self._store.get, layout.item_picture(run_id, item.id))
            prompt = model_reviewer.review_prompt(item, picture)
            self._reviewers.check_allowance(model, [prompt], batch.allowance)
            note = layout.shown_item(run_id, item.id, identity.sha256(model.host.encode()))
            await asyncio.to_thread(self._store.put, note, codec.encode(ShownItem(item=item, host=model.host)))
            async with self._models.slots, batch.model_call() as allowed:  # The replica's limit is for both roles.
                if allowed:
                    await self._reviewers.call(
                        model, prompt, lambda reply: batch.add(_item_verdict(request, model, reply))
                    )

        return AskModelResponse(records=await self._recorder.once(run_id, [item.id], request.allowance, work))


def _token_verdict(id_: str, key: AnswerKey, answer: str) -> VerdictRecord:
    return VerdictRecord(
        id=id_, attempt=free_attempt(), bucket=_bucket(token_rule.better_bucket(key, answer) or "other")
    )


def _model_verdicts(ids: list[str], reply: Reply) -> list[VerdictRecord]:
    """A record for each answer of one call, with an equal share of its charge. The first keeps the whole reply."""
    verdicts = model_judge.read_verdicts(reply.text, {model_judge.item_id(id_) for id_ in ids})
    records = []
    for id_ in ids:
        record = VerdictRecord(id=id_, attempt=reply.attempt)
        record.attempt.charge.CopyFrom(share(reply.attempt.charge, len(ids)))
        if verdict := verdicts.get(model_judge.item_id(id_)):
            record.MergeFrom(VerdictRecord(bucket=_bucket(verdict.bucket), why=verdict.why))
        elif not reply.attempt.HasField("failure"):
            message = "The judge's reply held no usable verdict on this answer. Resume, or use a stronger judge."
            record.attempt.failure.CopyFrom(Failure(kind=FAILURE_KIND_BAD_REPLY, reason="no_verdict", message=message))
        elif reply.attempt.failure.kind == FAILURE_KIND_UNFIT:  # A batch too long for the judge is no arm's fault.
            record.attempt.failure.kind = FAILURE_KIND_BAD_REPLY
        records.append(record)
    records[0].MergeFrom(VerdictRecord(usage=reply.usage, reply=reply.text))
    return records


def _item_verdict(request: AskModelRequest, model: Model, reply: Reply) -> VerdictRecord:
    record = VerdictRecord(
        id=request.item.id, attempt=reply.attempt, usage=reply.usage, reply=reply.text, reviewer=model.name
    )
    failure = record.attempt.failure
    if model_reviewer.NO_PICTURE in reply.text:  # Some servers drop a picture that their model cannot take.
        failure.CopyFrom(no_pictures(model.name, model.host))
        if request.takes_pictures:
            failure.kind, failure.message = FAILURE_KIND_BAD_REPLY, f"{model.name} said that it saw no picture."
    elif failure.kind == FAILURE_KIND_UNFIT:  # It must stay open, for a model with a longer context.
        failure.kind = FAILURE_KIND_BAD_REPLY
    elif not reply.attempt.HasField("failure"):
        record.answer = model_reviewer.read_answer(reply.text)
    return record


def _bucket(name: str) -> Bucket.ValueType:
    return Bucket.Value(f"BUCKET_{name.upper()}")
