"""The scorer's gRPC service. Each RPC hands its work to a function of one of the folders, in a thread."""

import asyncio
from collections.abc import AsyncIterator
from typing import TypeVar

import grpc
import prometheus_client

from parsefleet import limits, settings
from parsefleet.audit_log import record_act
from parsefleet.kube.own_cluster import RELEASE_CONFIGMAP
from parsefleet.money.teams import read_limits
from parsefleet.rpc.callers import Credential, current_caller
from parsefleet.rpc.server import require_not_negative
from parsefleet.store import Store
from parsefleet.v1 import scorer_pb2_grpc
from parsefleet.v1.scorer_pb2 import (
    AnswerItemRequest,
    AnswerItemResponse,
    AuditRequest,
    AuditResponse,
    CancelRunRequest,
    CancelRunResponse,
    ChooseModelItemsRequest,
    ChooseModelItemsResponse,
    CompareRequest,
    CompareResponse,
    DescribeCallerRequest,
    DescribeCallerResponse,
    DescribeScorerRequest,
    DescribeScorerResponse,
    DrawItemRequest,
    DrawItemResponse,
    DrawModelItemRequest,
    DrawModelItemResponse,
    ExploreRequest,
    ExploreResponse,
    ExportRequest,
    ExportResponse,
    GateRequest,
    GateResponse,
    GetReviewRequest,
    GetReviewResponse,
    GetRunRequest,
    GetRunResponse,
    GetSpendRequest,
    GetSpendResponse,
    ImportAnswersRequest,
    ImportAnswersResponse,
    LaunchRunRequest,
    LaunchRunResponse,
    ListAuditRecordsRequest,
    ListAuditRecordsResponse,
    ListBaselinesRequest,
    ListBaselinesResponse,
    ListDatasetsRequest,
    ListDatasetsResponse,
    ListRunsRequest,
    ListRunsResponse,
    MakeBaselineFileRequest,
    MakeBaselineFileResponse,
    NextItemsRequest,
    NextItemsResponse,
    PublishRequest,
    PublishResponse,
    PurgeRequest,
    PurgeResponse,
    PushDatasetRequest,
    PushDatasetResponse,
    PushFileRequest,
    PushFileResponse,
    RecordRefusalRequest,
    RecordRefusalResponse,
    ReportRequest,
    ReportResponse,
    SampleAnswersRequest,
    SampleAnswersResponse,
    SetBaselineRequest,
    SetBaselineResponse,
    SignInRequest,
    SignInResponse,
    Team,
    UndoAnswerRequest,
    UndoAnswerResponse,
)
from parsefleet_scorer.admin import uploads
from parsefleet_scorer.admin.audit_log import find_records, record_refused_page
from parsefleet_scorer.admin.listing import RunListing
from parsefleet_scorer.admin.purge import purge
from parsefleet_scorer.admin.runs import cancel, export_files
from parsefleet_scorer.admin.spend import SpendReader
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.bundles.publish import bundle_files
from parsefleet_scorer.cluster.own_release import OwnRelease
from parsefleet_scorer.compare.baselines import all_baselines, move_baseline
from parsefleet_scorer.compare.file_baselines import as_file
from parsefleet_scorer.compare.judge_audit import judged_answers, sample
from parsefleet_scorer.monitoring.collector import StoreCollector
from parsefleet_scorer.reports.audit import audit_report
from parsefleet_scorer.reports.comparison import comparison_report
from parsefleet_scorer.reports.gate import gate_report
from parsefleet_scorer.reports.run import run_report
from parsefleet_scorer.reports.served import ServedExplorers
from parsefleet_scorer.review import asking, model_items
from parsefleet_scorer.review.importing import import_answers
from parsefleet_scorer.review.reviews import Reviews

_RECORDS_IN_A_PIECE = 500

Piece = TypeVar("Piece", PushDatasetRequest, PushFileRequest, ImportAnswersRequest)


class Scorer(scorer_pb2_grpc.ScorerServiceServicer):
    full_name = "parsefleet.v1.ScorerService"

    def __init__(self, store: Store, store_id: str) -> None:
        self._store = store
        self._store_id = store_id
        self._purging = asyncio.Lock()
        self._runs = RunListing(store)
        self._spend = SpendReader(store)
        read_limits()  # So that a bad setting stops the scorer as it starts.
        self._explorers = ServedExplorers(store)
        self._reviews = Reviews(store)
        self._release = OwnRelease(store)

    def attach(self, server: grpc.aio.Server) -> None:
        scorer_pb2_grpc.add_ScorerServiceServicer_to_server(self, server)

    def export_metrics(self) -> None:
        lister = self._release.find if settings.text(RELEASE_CONFIGMAP) else None
        prometheus_client.REGISTRY.register(StoreCollector(self._store, lister))

    async def close(self, grace_seconds: float) -> None:
        """Saves the reports that answers have outdated, and stops the workers. A stop can lose nothing else."""
        await asyncio.to_thread(self._reviews.close)
        await asyncio.to_thread(self._explorers.close)

    async def DescribeScorer(self, request: DescribeScorerRequest, context: object) -> DescribeScorerResponse:
        month = read_limits()
        return DescribeScorerResponse(
            store_id=self._store_id,
            approval_over_usd=settings.usd("PARSEFLEET_APPROVAL_OVER_USD"),
            monthly_ceiling_usd=month.ceiling_usd,
            teams=[Team(name=name, monthly_budget_usd=usd) for name, usd in month.budgets.items()],
        )

    async def SignIn(self, request: SignInRequest, context: object) -> SignInResponse:
        return await asyncio.to_thread(self._release.sign_in, request)

    async def DescribeCaller(self, request: DescribeCallerRequest, context: object) -> DescribeCallerResponse:
        caller = current_caller()
        return DescribeCallerResponse(name=caller.name, role=caller.role, teams=caller.teams)

    async def LaunchRun(self, request: LaunchRunRequest, context: object) -> LaunchRunResponse:
        job = await asyncio.to_thread(self._release.launch, list(request.command))
        return LaunchRunResponse(job_name=job.name)

    async def GetSpend(self, request: GetSpendRequest, context: object) -> GetSpendResponse:
        spend = await asyncio.to_thread(self._spend.month_spend, request.month, quick=request.quick)
        if not current_caller().sees_content:
            for line in spend.lines:
                line.approval_id = line.submitter = ""
        return spend

    async def Purge(self, request: PurgeRequest, context: object) -> PurgeResponse:
        async with self._purging:
            try:
                return await asyncio.to_thread(purge, self._store, request)
            finally:
                self._explorers.forget()
                self._reviews.forget()

    async def ListAuditRecords(
        self, request: ListAuditRecordsRequest, context: object
    ) -> AsyncIterator[ListAuditRecordsResponse]:
        require_not_negative(request, "limit")
        records = await asyncio.to_thread(find_records, self._store, request)
        for start in range(0, len(records), _RECORDS_IN_A_PIECE):
            yield ListAuditRecordsResponse(records=records[start : start + _RECORDS_IN_A_PIECE])

    async def RecordRefusal(self, request: RecordRefusalRequest, context: object) -> RecordRefusalResponse:
        await asyncio.to_thread(record_refused_page, self._store, request)
        return RecordRefusalResponse()

    async def ListRuns(self, request: ListRunsRequest, context: object) -> AsyncIterator[ListRunsResponse]:
        for run in await asyncio.to_thread(self._runs.summaries, request.private):
            yield ListRunsResponse(run=run)

    async def GetRun(self, request: GetRunRequest, context: object) -> GetRunResponse:
        return GetRunResponse(run=await asyncio.to_thread(self._runs.summary, request.run_id, request.private))

    async def CancelRun(self, request: CancelRunRequest, context: object) -> CancelRunResponse:
        job = await asyncio.to_thread(self._release.job_to_cancel, request.run_id)
        await asyncio.to_thread(cancel, self._store, request.run_id, job, request.job_deleted)
        return CancelRunResponse(run=await asyncio.to_thread(self._runs.summary, request.run_id))

    async def PushDataset(self, requests: AsyncIterator[PushDatasetRequest], context: object) -> PushDatasetResponse:
        index, first = await _joined(requests, PushDatasetRequest())
        async with self._purging:
            return await asyncio.to_thread(uploads.save_index, self._store, index, first.replace)

    async def PushFile(self, requests: AsyncIterator[PushFileRequest], context: object) -> PushFileResponse:
        content, first = await _joined(requests, PushFileRequest())
        await asyncio.to_thread(uploads.save_file, self._store, content, first.sha256)
        return PushFileResponse()

    async def ListDatasets(self, request: ListDatasetsRequest, context: object) -> ListDatasetsResponse:
        return ListDatasetsResponse(datasets=await asyncio.to_thread(uploads.summaries, self._store))

    async def Report(self, request: ReportRequest, context: object) -> AsyncIterator[ReportResponse]:
        report = await asyncio.to_thread(run_report, self._store, request)
        is_end_of_run = request.save and not request.cases and request.format in ("table", "json")
        if not (request.private or is_end_of_run):
            what = "report as HTML" if request.format == "html" else "report with cases" if request.cases else "report"
            await self._record_export(what, request.run_id, *request.more_run_ids)
        for piece in limits.pieces(report):
            yield ReportResponse(content=piece)

    async def Explore(self, request: ExploreRequest, context: object) -> AsyncIterator[ExploreResponse]:
        content = await asyncio.to_thread(self._explorers.explore, request)
        if not request.private:
            await self._record_export("explorer", request.run_id, per_visit=True)
        for piece in limits.pieces(content):
            yield ExploreResponse(content=piece)

    async def Compare(self, request: CompareRequest, context: object) -> AsyncIterator[CompareResponse]:
        report = await asyncio.to_thread(comparison_report, self._store, request)
        if not request.private:
            await self._record_export("comparison", request.first.run_id, request.second.run_id)
        for piece in limits.pieces(report):
            yield CompareResponse(content=piece)

    async def Gate(self, request: GateRequest, context: object) -> AsyncIterator[GateResponse]:
        whole = await asyncio.to_thread(gate_report, self._store, request)
        if whole.rerun_ids:
            yield whole
            return
        if not (request.private or (request.for_log and request.save)):  # That is a Job at the end of its run.
            await self._record_export("gate report", request.run_id)
        for piece in limits.pieces(whole.content):
            yield GateResponse(content=piece, tripped_arms=whole.tripped_arms, worse=whole.worse)

    async def SetBaseline(self, request: SetBaselineRequest, context: object) -> SetBaselineResponse:
        board = await asyncio.to_thread(build_board, self._store, request.run_id)
        moved = await asyncio.to_thread(move_baseline, self._store, request.name, board, request.reason)
        return SetBaselineResponse(baseline=moved)

    async def MakeBaselineFile(
        self, request: MakeBaselineFileRequest, context: object
    ) -> AsyncIterator[MakeBaselineFileResponse]:
        board = await asyncio.to_thread(build_board, self._store, request.run_id, request.scoring)
        content = await asyncio.to_thread(as_file, board)
        await self._record_export("baseline file", request.run_id)
        for piece in limits.pieces(content):
            yield MakeBaselineFileResponse(content=piece)

    async def ListBaselines(self, request: ListBaselinesRequest, context: object) -> ListBaselinesResponse:
        return ListBaselinesResponse(baselines=await asyncio.to_thread(all_baselines, self._store))

    async def SampleAnswers(
        self, request: SampleAnswersRequest, context: object
    ) -> AsyncIterator[SampleAnswersResponse]:
        answers = await asyncio.to_thread(judged_answers, self._store, request.run_id)
        await self._record_export("sample of answers", request.run_id)
        for answer in sample(answers, max(request.size, 0), request.seed):
            yield SampleAnswersResponse(id=answer.id, key=answer.key, answer=answer.answer)

    async def Export(self, request: ExportRequest, context: object) -> AsyncIterator[ExportResponse]:
        files = await asyncio.to_thread(export_files, self._store, request)
        await self._record_export("outputs", request.run_id)
        for path, content in files:
            for piece in limits.pieces(content):
                yield ExportResponse(path=path, content=piece)

    async def Publish(self, request: PublishRequest, context: object) -> AsyncIterator[PublishResponse]:
        files = bundle_files(self._store, request)
        file = await asyncio.to_thread(next, files, None)  # By now, a run that cannot be published is refused.
        what = "private bundle" if request.private else "bundle"
        await asyncio.to_thread(record_act, self._store, "published", sorted(set(request.run_ids)), object=what)
        while file:
            path, content = file
            for piece in limits.pieces(content):
                yield PublishResponse(path=path, content=piece)
            file = await asyncio.to_thread(next, files, None)

    async def Audit(self, request: AuditRequest, context: object) -> AsyncIterator[AuditResponse]:
        report = await asyncio.to_thread(audit_report, self._store, request)
        await self._record_export("audit of the judge", request.run_id)
        for piece in limits.pieces(report):
            yield AuditResponse(content=piece)

    async def GetReview(self, request: GetReviewRequest, context: object) -> GetReviewResponse:
        review = await asyncio.to_thread(self._reviews.open, request.run_id)
        return GetReviewResponse(status=await asyncio.to_thread(review.status, request.place_flags, request.blind))

    async def NextItems(self, request: NextItemsRequest, context: object) -> AsyncIterator[NextItemsResponse]:
        require_not_negative(request, "count")
        review = await asyncio.to_thread(self._reviews.open, request.run_id)
        pieces = await asyncio.to_thread(asking.next_items, review, request)
        if pieces[0].items:
            await self._record_export("review items", request.run_id, per_visit=bool(request.holder))
        for piece in pieces:
            yield piece

    async def DrawItem(self, request: DrawItemRequest, context: object) -> AsyncIterator[DrawItemResponse]:
        review = await asyncio.to_thread(self._reviews.open, request.run_id)
        drawn = await asyncio.to_thread(review.draw, request.item_id, request.whole_page)
        await self._record_export("pictures of review items", request.run_id, per_visit=True)
        for piece in limits.pieces(drawn.data):
            yield DrawItemResponse(
                content=piece, media_type=drawn.media_type, is_found=drawn.is_found, note=drawn.note, spot=drawn.spot
            )

    async def AnswerItem(self, request: AnswerItemRequest, context: object) -> AnswerItemResponse:
        review = await asyncio.to_thread(self._reviews.open, request.run_id)
        await asyncio.to_thread(asking.answer_item, review, request)
        return AnswerItemResponse()

    async def UndoAnswer(self, request: UndoAnswerRequest, context: object) -> UndoAnswerResponse:
        review = await asyncio.to_thread(self._reviews.open, request.run_id)
        return UndoAnswerResponse(item=await asyncio.to_thread(asking.undo_answer, review, request))

    async def ImportAnswers(
        self, requests: AsyncIterator[ImportAnswersRequest], context: object
    ) -> ImportAnswersResponse:
        content, first = await _joined(requests, ImportAnswersRequest())
        review = await asyncio.to_thread(self._reviews.open, first.run_id)
        response = await asyncio.to_thread(import_answers, review, content, first)
        await asyncio.to_thread(self._reviews.reports.save_now)
        return response

    async def ChooseModelItems(self, request: ChooseModelItemsRequest, context: object) -> ChooseModelItemsResponse:
        review = await asyncio.to_thread(self._reviews.open, request.run_id)
        return await asyncio.to_thread(model_items.choose_items, review, request.count)

    async def DrawModelItem(self, request: DrawModelItemRequest, context: object) -> DrawModelItemResponse:
        review = await asyncio.to_thread(self._reviews.open, request.run_id)
        await asyncio.to_thread(model_items.store_picture, review, request.item_id)
        return DrawModelItemResponse()

    async def _record_export(self, what: str, *run_ids: str, per_visit: bool = False) -> None:
        """Records that content is about to be handed out. The web app asks again for each view of a page."""
        per_visit = per_visit or current_caller().credential == Credential.WEB_TOKEN
        runs = sorted(set(filter(None, run_ids)))
        await asyncio.to_thread(record_act, self._store, "exported", runs, object=what, per_visit=per_visit)


async def _joined(requests: AsyncIterator[Piece], empty: Piece) -> tuple[bytes, Piece]:
    """Returns an upload's content, and its first piece, which has the other fields."""
    first = await anext(aiter(requests), empty)
    content = bytearray(first.content)
    async for request in requests:
        content += request.content
        limits.check_size("The upload", len(content))
    return bytes(content), first
