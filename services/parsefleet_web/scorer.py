"""The scorer's reading RPCs, as one person may use them."""

import json
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, Protocol

from starlette.requests import Request

from parsefleet.errors import NotFoundError, UnavailableError
from parsefleet.rpc.client import Peer, RefusedError
from parsefleet.store.layout import is_name
from parsefleet.v1 import scorer_pb2 as pb
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub

if TYPE_CHECKING:
    from parsefleet.v1.scorer_pb2_grpc import ScorerServiceAsyncStub


class _Piece(Protocol):
    content: bytes


class Scorer:
    """Pages reach the scorer through this alone. For a viewer every request is private, so no content gets here."""

    def __init__(self, request: Request) -> None:
        self._peer: Peer = request.app.state.scorer
        self.private = not request.state.user.sees_content

    def explain(self, error: Exception, without_content: str) -> str:
        """Returns an error's message. That can name a file or a case, so a viewer gets the other text."""
        return without_content if self.private else str(error)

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
            spend: pb.GetSpendResponse = await stub.GetSpend(pb.GetSpendRequest(month=month))
        if self.private:
            for line in spend.lines:
                line.ClearField("approval_id")  # It is free text.
        return spend

    async def monthly_ceiling_usd(self) -> float | None:
        async with self._stub() as stub:
            about = await stub.DescribeScorer(pb.DescribeScorerRequest())
        return about.monthly_ceiling_usd if about.HasField("monthly_ceiling_usd") else None

    @asynccontextmanager
    async def _stub(self) -> AsyncIterator["ScorerServiceAsyncStub"]:
        try:
            async with self._peer.call() as channel:
                yield ScorerServiceStub(channel)
        except RefusedError as error:  # That is the operator's to fix, and says nothing of the page.
            raise UnavailableError(str(error)) from error


async def _joined(pieces: AsyncIterable[_Piece]) -> bytes:
    return b"".join([piece.content async for piece in pieces])
