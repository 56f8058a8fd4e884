"""The scorer's RPCs as plain functions."""

import os
from collections import defaultdict
from collections.abc import AsyncIterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Protocol

from parsefleet import identity, settings
from parsefleet.datasets.files import inner_path
from parsefleet.errors import InputError, NotFoundError
from parsefleet.formats import userfiles
from parsefleet.progress import Progress
from parsefleet.records.baseline_file import is_baseline_file, require_writable
from parsefleet.records.runs import status_name
from parsefleet.rpc.client import Peer
from parsefleet.text.times import read_time
from parsefleet.text.volume import read_volume
from parsefleet.v1 import scorer_pb2 as pb
from parsefleet.v1.audit_log_pb2 import AuditRecord
from parsefleet.v1.baseline_pb2 import Baseline
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_api.files import write_files


class _Piece(Protocol):
    content: bytes


async def fetch_report(scorer: Peer, request: pb.ReportRequest) -> str:
    async with scorer.call() as channel:
        return await _joined(ScorerServiceStub(channel).Report(request))


def pages_a_month(given: str | float | None, name: str) -> int:
    """Reads a volume, such as 400k, that was given as the flag or argument of this name. Zero is none."""
    try:
        return 0 if given is None else read_volume(given)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


async def fetch_comparison(scorer: Peer, request: pb.CompareRequest) -> str:
    async with scorer.call() as channel:
        return await _joined(ScorerServiceStub(channel).Compare(request))


def side(text: str) -> pb.Side:
    """Reads one side of a comparison: RUN or RUN:ARM."""
    if not isinstance(text, str):
        raise InputError(f"A run is named by its id, such as result.run_id, and not by a {type(text).__name__}.")
    run_id, colon, arm = text.partition(":")
    if is_baseline_file(run_id):
        raise InputError(f"compare takes runs. To hold one to a baseline file: parsefleet gate RUN --baseline {run_id}")
    if not run_id or (colon and not arm):
        raise InputError(f"{text!r} names no {'arm' if run_id else 'run'}. Write RUN or RUN:ARM.")
    return pb.Side(run_id=run_id, arm=arm)


async def fetch_audit(scorer: Peer, request: pb.AuditRequest) -> str:
    async with scorer.call() as channel:
        return await _joined(ScorerServiceStub(channel).Audit(request))


async def sample_answers(scorer: Peer, run_id: str, size: int, seed: int) -> list[pb.SampleAnswersResponse]:
    request = pb.SampleAnswersRequest(run_id=run_id, size=size, seed=seed)
    async with scorer.call() as channel:
        return [answer async for answer in ScorerServiceStub(channel).SampleAnswers(request)]


async def fetch_export(
    scorer: Peer, run_id: str, layout: str, folder: Path, progress: Progress
) -> dict[Path, bytearray]:
    """Returns each file's content, by its path below the folder. Nothing is written."""
    status = status_name((await fetch_run(scorer, run_id)).state)
    if status != "complete":
        progress.notice(f"{run_id} is {status}. Work that it has not done has no file.")
    files: dict[Path, bytearray] = defaultdict(bytearray)
    async with scorer.call() as channel:
        async for piece in ScorerServiceStub(channel).Export(pb.ExportRequest(run_id=run_id, layout=layout)):
            files[folder / inner_path(piece.path)] += piece.content
    return files


async def fetch_caller(scorer: Peer) -> pb.DescribeCallerResponse:
    async with scorer.call() as channel:
        return await ScorerServiceStub(channel).DescribeCaller(pb.DescribeCallerRequest())


async def fetch_run(scorer: Peer, run_id: str) -> pb.RunSummary:
    async with scorer.call() as channel:
        return (await ScorerServiceStub(channel).GetRun(pb.GetRunRequest(run_id=run_id))).run


async def find_run(scorer: Peer, run_id: str) -> pb.RunSummary | None:
    try:
        return await fetch_run(scorer, run_id)
    except NotFoundError:
        return None


async def fetch_runs(scorer: Peer) -> list[pb.RunSummary]:
    async with scorer.call() as channel:
        return [reply.run async for reply in ScorerServiceStub(channel).ListRuns(pb.ListRunsRequest())]


async def cancel_run(scorer: Peer, run_id: str, job_deleted: bool = False) -> pb.RunSummary:
    async with scorer.call() as channel:
        return (
            await ScorerServiceStub(channel).CancelRun(pb.CancelRunRequest(run_id=run_id, job_deleted=job_deleted))
        ).run


async def fetch_baselines(scorer: Peer) -> Sequence[Baseline]:
    async with scorer.call() as channel:
        return (await ScorerServiceStub(channel).ListBaselines(pb.ListBaselinesRequest())).baselines


async def set_baseline(scorer: Peer, name: str, run_id: str, reason: str) -> Baseline:
    if is_baseline_file(name):
        raise InputError(f"{name} names a file. To write it: parsefleet baseline save {run_id} --out {name}")
    request = pb.SetBaselineRequest(name=name, run_id=run_id, reason=reason)
    async with scorer.call() as channel:
        return (await ScorerServiceStub(channel).SetBaseline(request)).baseline


async def save_baseline(scorer: Peer, run_id: str, path: Path, scoring: str = "") -> None:
    """Writes a run's baseline file. It replaces an earlier one."""
    require_writable(path)
    request = pb.MakeBaselineFileRequest(run_id=run_id, scoring=scoring)
    async with scorer.call() as channel:
        text = await _joined(ScorerServiceStub(channel).MakeBaselineFile(request))
    write_files({path: text.encode()})


async def fetch_datasets(scorer: Peer) -> pb.ListDatasetsResponse:
    async with scorer.call() as channel:
        return await ScorerServiceStub(channel).ListDatasets(pb.ListDatasetsRequest())


async def fetch_spend(scorer: Peer, month: str, *, quick: bool = False) -> pb.GetSpendResponse:
    async with scorer.call() as channel:
        return await ScorerServiceStub(channel).GetSpend(pb.GetSpendRequest(month=month, quick=quick))


async def purge(scorer: Peer, request: pb.PurgeRequest) -> pb.PurgeResponse:
    async with scorer.call() as channel:
        return await ScorerServiceStub(channel).Purge(request)


async def fetch_audit_records(scorer: Peer, request: pb.ListAuditRecordsRequest) -> list[AuditRecord]:
    async with scorer.call() as channel:
        pieces = ScorerServiceStub(channel).ListAuditRecords(request)
        return [record async for piece in pieces for record in piece.records]


def purge_request(document: str | None, dataset: str | None, run_id: str | None, before: str | None) -> pb.PurgeRequest:
    """Makes the request for the one of these that is given. A document is a file, or an id."""
    if sum(target is not None for target in (document, dataset, run_id, before)) != 1:
        raise InputError("Give one of --document, --dataset, --run and --before.")
    if "" in (document, dataset, run_id):  # As from a variable that is not set.
        raise InputError("What to purge is empty. Name it.")
    if document and settings.user_path(document).is_file():
        return pb.PurgeRequest(document_sha256=identity.sha256(userfiles.read_file(settings.user_path(document))))
    if document:
        return pb.PurgeRequest(document_id=document)
    if dataset:
        location = dataset.rstrip("/") if "://" in dataset else os.path.realpath(settings.user_path(dataset))
        return pb.PurgeRequest(dataset=location)
    if before is not None:
        time = read_time(before, "--before")
        if time > datetime.now(UTC) + timedelta(days=1):
            raise InputError(f"{time:%Y-%m-%d} is in the future. To purge every run, give tomorrow's date.")
        request = pb.PurgeRequest()
        request.before_time.FromDatetime(time)
        return request
    return pb.PurgeRequest(run_id=run_id or "")


async def _joined(pieces: AsyncIterable[_Piece]) -> str:
    return b"".join([piece.content async for piece in pieces]).decode()
