"""The scorer's RPCs, as one person may use them."""

import contextlib
import json
import logging
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, Protocol

from starlette.requests import Request

from parsefleet.errors import NotFoundError, ParsefleetError, UnavailableError
from parsefleet.logs import log_event
from parsefleet.rpc.callers import Caller, acting_as, plain_name
from parsefleet.rpc.client import Peer, RefusedError
from parsefleet.store.layout import is_name
from parsefleet.v1 import scorer_pb2 as pb
from parsefleet.v1.review_pb2 import ReviewItem, ReviewStatus
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub

if TYPE_CHECKING:
    from parsefleet.v1.scorer_pb2_grpc import ScorerServiceAsyncStub


class _Piece(Protocol):
    content: bytes


class Scorer:
    """Pages reach the scorer through this alone.

    Only an analyst's requests are not private, so no other content gets here than a review's items and their pictures.
    """

    def __init__(self, request: Request) -> None:
        self._peer: Peer = request.app.state.scorer
        self._place_flags: Sequence[str] = request.app.state.place_flags
        self._person_id: str = request.state.user.id
        self._caller = Caller(
            plain_name(request.state.user.name or self._person_id), person_role=request.state.user.role.value
        )
        self.private = not request.state.user.sees_content

    def explain(self, error: Exception, without_content: str) -> str:
        """Returns an error's message. That can name a file or a case, so a viewer gets the other text."""
        return without_content if self.private else str(error)

    async def record_refusal(self, run_id: str, page: str) -> None:
        """Tells the log and the audit log that the person's role may not open a run's `explorer` or `review`."""
        run_id = run_id if is_name(run_id) else ""
        caller = self._caller
        log_event(
            "page_refused",
            level=logging.WARNING,
            page=page,
            run_id=run_id,
            caller=self._person_id,
            role=caller.person_role,
        )
        with contextlib.suppress(ParsefleetError):  # They are refused either way.
            async with self._stub() as stub:
                await stub.RecordRefusal(pb.RecordRefusalRequest(run_id=run_id, page=page))

    async def runs(self) -> list[pb.RunSummary]:
        """Every run, newest first."""
        async with self._stub() as stub:
            replies = stub.ListRuns(pb.ListRunsRequest(private=self.private))
            return [reply.run async for reply in replies]

    async def find_run(self, run_id: str) -> pb.RunSummary | None:
        if not is_name(run_id):
            return None
        request = pb.GetRunRequest(run_id=run_id, private=self.private)
        try:
            async with self._stub() as stub:
                return (await stub.GetRun(request)).run
        except NotFoundError:
            return None

    async def explore(self, run_id: str, part: str = "") -> bytes:
        """A run's explorer without its evidence, or one part of that."""
        request = pb.ExploreRequest(run_id=run_id, part=part, private=self.private)
        async with self._stub() as stub:
            return await _joined(stub.Explore(request))

    async def report(
        self,
        run_ids: Sequence[str],
        format_: str,
        *,
        cases: bool = False,
        monthly_pages: int = 0,
        core_hour_usd: float | None = None,
    ) -> bytes:
        """One run's board, or the trend over several."""
        request = pb.ReportRequest(
            run_id=run_ids[0],
            more_run_ids=run_ids[1:],
            format=format_,
            cases=cases,
            private=self.private,
            monthly_pages=monthly_pages,
            core_hour_usd=core_hour_usd,
        )
        async with self._stub() as stub:
            return await _joined(stub.Report(request))

    async def comparison(self, first: pb.Side, second: pb.Side, scoring: str) -> Any:
        request = pb.CompareRequest(first=first, second=second, scoring=scoring, format="json", private=self.private)
        async with self._stub() as stub:
            return json.loads(await _joined(stub.Compare(request)))

    async def gate(self, run: pb.RunSummary) -> bytes:
        """The page of the gate that the run met. If none is recorded, the run is held to its baseline as it is now."""
        request = pb.GateRequest(
            run_id=run.run_id,
            baseline=run.gate.baseline_run_id,
            max_drop=run.gate.max_drop if run.gate.HasField("max_drop") else None,
            min_score=run.gate.min_score if run.gate.HasField("min_score") else None,
            format="html",
            private=self.private,
        )
        async with self._stub() as stub:
            return await _joined(stub.Gate(request))

    async def spend(self, month: str) -> pb.GetSpendResponse:
        async with self._stub() as stub:
            spend: pb.GetSpendResponse = await stub.GetSpend(pb.GetSpendRequest(month=month, quick=True))
        if self.private:
            for line in spend.lines:
                line.approval_id = line.submitter = ""  # Free text, and a person's name.
        return spend

    async def review_status(self, run_id: str) -> ReviewStatus:
        """How far a review has come. It names no parser, not even to an analyst, whose answers that could sway."""
        request = pb.GetReviewRequest(run_id=run_id, blind=True, place_flags=self._place_flags)
        async with self._stub() as stub:
            return (await stub.GetReview(request)).status

    async def next_items(self, run_id: str, count: int, tab: str) -> list[ReviewItem]:
        request = pb.NextItemsRequest(run_id=run_id, count=count, holder=tab)
        async with self._stub() as stub:
            return [item async for reply in stub.NextItems(request) for item in reply.items]

    async def draw_item(self, run_id: str, item_id: str, whole_page: bool) -> pb.DrawItemResponse:
        """An item's picture, in one piece."""
        request = pb.DrawItemRequest(run_id=run_id, item_id=item_id, whole_page=whole_page)
        async with self._stub() as stub:
            pieces = [piece async for piece in stub.DrawItem(request)]
        pieces[0].content = b"".join(piece.content for piece in pieces)
        return pieces[0]

    async def answer_item(self, request: pb.AnswerItemRequest) -> None:
        """Stores an answer as this person's."""
        request.reviewer = self._person_id
        async with self._stub() as stub:
            await stub.AnswerItem(request)

    async def undo_answer(self, run_id: str, item_id: str, tab: str) -> None:
        request = pb.UndoAnswerRequest(run_id=run_id, item_id=item_id, reviewer=self._person_id, holder=tab)
        async with self._stub() as stub:
            await stub.UndoAnswer(request)

    @asynccontextmanager
    async def _stub(self) -> AsyncIterator["ScorerServiceAsyncStub"]:
        try:
            with acting_as(self._caller):  # Each call then carries the person's name.
                async with self._peer.call() as channel:
                    yield ScorerServiceStub(channel)
        except RefusedError as error:  # That is the operator's to fix, and says nothing of the page.
            raise UnavailableError(str(error)) from error


async def _joined(pieces: AsyncIterable[_Piece]) -> bytes:
    return b"".join([piece.content async for piece in pieces])
