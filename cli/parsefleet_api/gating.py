"""Asks the scorer for a gate's verdict, and drives the reruns that it needs first."""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from parsefleet.errors import CheckFailedError, ParsefleetError
from parsefleet.progress import Progress
from parsefleet.records import baseline_file
from parsefleet.rpc.client import SERVICES, Fleet, Peer
from parsefleet.store import Store, open_store
from parsefleet.store.marker import prepare_store
from parsefleet.v1.scorer_pb2 import GateRequest, GateResponse
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_api.fleet import connect
from parsefleet_api.locations import Place
from parsefleet_jobs.driver.run import drive
from parsefleet_jobs.planning.admission import admit
from parsefleet_jobs.planning.draft import draft_run
from parsefleet_jobs.planning.resume import resolve
from parsefleet_jobs.planning.spec import Spec

if TYPE_CHECKING:
    from parsefleet_api.function_arms import FunctionArms

Rerun = Callable[[Sequence[str]], Awaitable[None]]
"""Drives the stored runs with these ids."""


@dataclass(frozen=True)
class Gated:
    """What a gate said."""

    report: str
    tripped: CheckFailedError | None
    reports: dict[str, str]
    """The report in each format that was asked for, the first too."""


def gate_of(spec: Spec) -> GateRequest | None:
    """The gate that a spec asks for, if it asks for one."""
    if not spec.baseline and spec.min_score is None:
        return None
    return GateRequest(
        baseline=spec.baseline or "",
        create_baseline=spec.create_baseline,
        max_drop=spec.max_drop,
        min_score=spec.min_score,
    )


async def fetch_gate(
    scorer: Peer, request: GateRequest, progress: Progress, rerun: Rerun | None = None, formats: Sequence[str] = ()
) -> Gated:
    """Returns the gate's verdict, with its report in these formats too. Without `rerun`, only finished reruns count."""
    request = copy.deepcopy(request)
    if baseline_file.is_baseline_file(request.baseline):
        request.baseline_file = baseline_file.read_bytes(request.baseline)
    pieces = await _ask(scorer, request, can_rerun=rerun is not None)
    if rerun and pieces[0].rerun_ids:
        try:
            await rerun(pieces[0].rerun_ids)
        except ParsefleetError as error:
            progress.notice(f"The changed cases could not be run again. {error}")
        pieces = await _ask(scorer, request, can_rerun=False)
    report = _text(pieces)
    reports = {request.format: report}
    for format_ in formats:
        if format_ not in reports:
            request.format, request.width, request.save, request.for_log = format_, 0, False, False
            reports[format_] = _text(await _ask(scorer, request, can_rerun=False))
    if not pieces[0].tripped_arms:
        return Gated(report, None, reports)
    against = f" against {request.baseline}" if request.baseline else ""
    message = f"{request.run_id} trips the gate{against}: {', '.join(pieces[0].tripped_arms)}."
    return Gated(report, CheckFailedError(" ".join([message, *pieces[0].worse])), reports)


def rerun_in(place: Place, progress: Progress, functions: "FunctionArms | None" = None) -> Rerun | None:
    """Returns a way to rerun for a caller that has only a scorer. A cluster has none: its arms run only in its Jobs."""
    if not isinstance(place, str):
        return None

    async def start_fleet_and_rerun(run_ids: Sequence[str]) -> None:
        store = open_store(place)
        store_id = await asyncio.to_thread(prepare_store, store)
        extra_arms = []
        if functions:
            first = await asyncio.to_thread(resolve, Spec(run_id=run_ids[0]), store)
            extra_arms = functions.for_gateway(first.suite.extracts)
        async with connect(SERVICES, store, store_id, extra_arms=extra_arms) as fleet:
            await drive_reruns(store, store_id, fleet, progress, run_ids)

    return start_fleet_and_rerun


async def drive_reruns(store: Store, store_id: str, fleet: Fleet, progress: Progress, run_ids: Sequence[str]) -> None:
    """Drives each rerun, even if another fails. They have no cap, so nothing that costs money can start."""
    for run_id in run_ids:
        try:
            resolved = await asyncio.to_thread(resolve, Spec(run_id=run_id), store)
            draft = await draft_run(resolved, store, store_id, fleet, progress)
            progress.notice(f"{draft.run.manifest.arms[0].name} fell. Running its changed cases again, as {run_id}.")
            plan = await admit(draft, store, fleet, progress)
            if incomplete := await drive(plan, store, fleet, progress):
                raise incomplete
        except ParsefleetError as error:
            progress.notice(f"The rerun {run_id} could not be made. {error}")


async def _ask(scorer: Peer, request: GateRequest, *, can_rerun: bool) -> list[GateResponse]:
    request = copy.deepcopy(request)
    request.can_rerun = can_rerun
    async with scorer.call() as channel:
        return [piece async for piece in ScorerServiceStub(channel).Gate(request)]


def _text(pieces: Sequence[GateResponse]) -> str:
    return b"".join(piece.content for piece in pieces).decode()
