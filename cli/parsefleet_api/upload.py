"""Sends a dataset to a scorer, which keeps it in its store."""

import asyncio
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from parsefleet import identity, limits
from parsefleet.datasets import DatasetFiles
from parsefleet.datasets.pushed import location_of
from parsefleet.errors import UnavailableError
from parsefleet.progress import Progress
from parsefleet.rpc.client import Peer
from parsefleet.store import codec, layout, open_store
from parsefleet.store.marker import prepare_store
from parsefleet.v1.run_pb2 import PushedDataset, PushedPart
from parsefleet.v1.scorer_pb2 import PushDatasetRequest, PushDatasetResponse, PushFileRequest
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_api.fleet import configured_address
from parsefleet_api.locations import Place, ask_scorer
from parsefleet_jobs.planning.spec import Spec
from parsefleet_suites import Suite
from parsefleet_suites.dataset import Fetch, load_dataset, require_sampling
from parsefleet_suites.sampling import ALL, DEFAULT_PAGES, Sample
from parsefleet_suites.suite import MissingSplitError

_VERSION_DIGITS = 12


@dataclass(frozen=True)
class Upload:
    index: PushedDataset
    readers: Mapping[str, Callable[[], bytes]]
    """By the hash of each file."""

    @property
    def location(self) -> str:
        return location_of(self.index)


@dataclass(frozen=True)
class Pushed:
    files_sent: int
    previous: str
    """What the name pointed to until this push. Empty if it was new, or pointed to the same version."""


def whole_dataset(
    suite: Suite, files: DatasetFiles, name: str | None, split: str | None, progress: Progress, pages: str | None = None
) -> Upload:
    """Prepares every split that the dataset has, unless one is named.

    Of a folder that runs draw a sample from, it takes `pages`, or as many as any run can.
    """
    require_sampling(suite, pages)
    layout.dataset_versions(name or _usual_name(files))  # A bad name is refused before any download.
    parts, missing = [], []
    for wanted in [split] if split else suite.splits:
        try:
            if suite.sampling:
                parts.append(_part(suite, files, wanted, False, progress, pages or str(limits.MAX_RANKED_PAGES)))
            else:
                parts += [_part(suite, files, wanted, smoke, progress) for smoke in (False, True)]
        except MissingSplitError as error:
            missing.append(error)
            if error.is_partial and not split:
                progress.notice(str(error))
    if not parts:
        raise missing[0]
    return _upload(PushedDataset(name=name or "", suite=suite.name), parts, files)


def for_one_run(suite: Suite, files: DatasetFiles, spec: Spec, progress: Progress) -> Upload:
    """Prepares only what one run uses. A purge of the run removes it."""
    split = spec.split or suite.splits[0]
    if suite.sampling:
        size = Sample(spec.pages or DEFAULT_PAGES, spec.smoke).size
        part = _part(suite, files, split, False, progress, str(size or ALL))
    else:
        part = _part(suite, files, split, spec.smoke, progress)
    return _upload(PushedDataset(suite=suite.name, run_id=spec.run_id or ""), [part], files)


def push_to(place: Place, upload: Upload, progress: Progress, replace: bool) -> Pushed:
    """Pushes to a cluster or a store, which is made if it is new."""
    if isinstance(place, str) and not configured_address("scorer"):
        prepare_store(open_store(place))
    return ask_scorer(place, push, upload, progress, replace)


async def push(scorer: Peer, upload: Upload, progress: Progress, replace: bool = False) -> Pushed:
    """Sends only the files that the store lacks. `replace` lets it take its name from another dataset."""
    reply = await _push_index(upload, scorer, replace)
    missing = reply.missing_sha256s
    for done, sha256 in enumerate(missing, 1):
        content = await asyncio.to_thread(upload.readers[sha256])
        async with scorer.call() as channel:
            await ScorerServiceStub(channel).PushFile(
                PushFileRequest(content=piece, sha256=sha256) for piece in limits.pieces(content)
            )
        progress.update("upload", done, len(missing))
    if missing and (await _push_index(upload, scorer, replace)).missing_sha256s:
        raise UnavailableError("Files left the store during the upload, perhaps in a purge. Run this again.")
    return Pushed(len(missing), reply.previous)


async def _push_index(upload: Upload, scorer: Peer, replace: bool) -> PushDatasetResponse:
    index = codec.encode(upload.index)
    limits.check_size(f"The index of {upload.index.origin}", len(index))
    async with scorer.call() as channel:
        return await ScorerServiceStub(channel).PushDataset(
            PushDatasetRequest(content=piece, replace=replace) for piece in limits.pieces(index)
        )


def _part(
    suite: Suite, files: DatasetFiles, split: str, smoke: bool, progress: Progress, pages: str = ""
) -> tuple[PushedPart, Fetch]:
    loaded = load_dataset(suite, files, split, smoke, progress, pages=pages)
    part = PushedPart(split=split, smoke=smoke, dataset=loaded.dataset, cases=map(json.dumps, loaded.cases))
    if loaded.inventory:
        part.pages = ALL if len(loaded.cases) == loaded.inventory.pages else pages
    return part, loaded.fetch


def _upload(index: PushedDataset, parts: Sequence[tuple[PushedPart, Fetch]], files: DatasetFiles) -> Upload:
    """Completes the index. Its version depends on the content alone, so that any machine can work it out."""
    size = sum(len(case) for part, _ in parts for case in part.cases)
    limits.check_size(f"The index of {files.location}", size)  # Before it is copied, hashed and encoded.
    index.parts.extend(part for part, _ in parts)
    index.name = index.name or _usual_name(files)
    for part in index.parts:
        part.dataset.ClearField("location")
    index.version = identity.digest(codec.to_dict(index))[:_VERSION_DIGITS]
    index.origin = files.location
    for part in index.parts:
        part.dataset.location, part.dataset.origin = location_of(index), files.location
    readers = {file.sha256: partial(fetch, file) for part, fetch in parts for file in part.dataset.documents}
    return Upload(index, readers)


def _usual_name(files: DatasetFiles) -> str:
    last = re.sub(r"(://.*)@.*", r"\1", files.location).rstrip("/").rpartition("/")[2]
    plain = re.sub(r"[^A-Za-z0-9._-]+|\.\.+", "-", last)[:80].strip("._-")
    # Two names in another script must not become one.
    return last if layout.is_name(last) else f"{plain or 'dataset'}-{identity.sha256(last.encode())[:6]}"
