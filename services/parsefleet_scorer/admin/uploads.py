"""Takes pushed datasets into the store. The index comes first, so that a purge can find the files of a broken push."""

import contextlib

from parsefleet import identity
from parsefleet.audit_log import recording
from parsefleet.datasets.lineage import distinctive_files, without_revision
from parsefleet.datasets.pushed import all_pushed, documents_of, location_of, read_pushed
from parsefleet.errors import DamagedError, InputError, NotFoundError
from parsefleet.records.kinds import now
from parsefleet.records.runs import counted_case_ids, read_purge, would_undo_purge
from parsefleet.store import Store, codec, layout
from parsefleet.text.phrases import count
from parsefleet.v1.run_pb2 import PushedDataset
from parsefleet.v1.scorer_pb2 import DatasetSummary, PushDatasetResponse


def save_index(store: Store, index: bytes, replace: bool) -> PushDatasetResponse:
    """Stores a dataset's index, and says which files the store lacks. Only `replace` takes another dataset's name."""
    try:
        pushed = codec.decode(index, PushedDataset, "The upload")
    except DamagedError as error:
        raise InputError("The upload is not a dataset's index. Send it with `parsefleet dataset push`.") from error
    if pushed.run_id and read_purge(store, pushed.run_id).document_ids:
        raise would_undo_purge(pushed.run_id)
    key = layout.dataset(pushed.name, pushed.version)
    current = None if pushed.run_id else _current_version(store, pushed.name)
    previous = current if current and current.version != pushed.version else None
    if previous and not replace and not _is_update(pushed, previous):
        raise InputError(
            f"store://{pushed.name} is another dataset: {count(_document_count(previous), 'document')} for the suite "
            f"{previous.suite}, pushed from {previous.origin} on {previous.push_time.ToDatetime():%Y-%m-%d}. "
            "Runs and schedules that give that name would send these documents to their vendors. "
            "Give another --name, or --replace if you mean that."
        )
    if current and _share_a_file(pushed, current):
        _keep_first_origin(pushed, current)
    sizes = {document.sha256: document.size_bytes for document in documents_of(pushed)}
    missing = [sha256 for sha256, size in sizes.items() if store.size(layout.document(sha256)) != size]
    pushed.complete = not missing
    pushed.push_time.CopyFrom(now())
    with _recording_push(store, pushed) if pushed.complete else contextlib.nullcontext():
        store.put(key, codec.encode(pushed))
    return PushDatasetResponse(missing_sha256s=missing, previous=location_of(previous) if previous else "")


def _current_version(store: Store, name: str) -> PushedDataset | None:
    try:
        return read_pushed(store, f"store://{name}")
    except NotFoundError:
        return None


def _recording_push(store: Store, pushed: PushedDataset) -> contextlib.AbstractContextManager[object]:
    """Records a push as it completes, since no run can use the dataset before."""
    run_ids, detail = [pushed.run_id] if pushed.run_id else [], count(_document_count(pushed), "document")
    return recording(store, "pushed", run_ids, object=location_of(pushed), detail=detail)


def _is_update(new: PushedDataset, old: PushedDataset) -> bool:
    """Whether it is the same dataset, changed: from the same place, for the same suite, and with a file in common."""
    same_source = (new.suite, without_revision(new.origin)) == (old.suite, without_revision(old.origin))
    return same_source and _share_a_file(new, old)


def _share_a_file(new: PushedDataset, old: PushedDataset) -> bool:
    return not distinctive_files(documents_of(new)).isdisjoint(distinctive_files(documents_of(old)))


def _keep_first_origin(new: PushedDataset, old: PushedDataset) -> None:
    """Lets a dataset that is pushed from another place keep its history and its gauges."""
    first = next((part.dataset.first_origin for part in old.parts), "") or old.origin
    for part in new.parts:
        part.dataset.first_origin = "" if first == new.origin else first


def _document_count(pushed: PushedDataset) -> int:
    return len({document.id for document in documents_of(pushed)})


def save_file(store: Store, content: bytes, sha256: str) -> None:
    """Stores one file of a dataset under its hash."""
    key = layout.document(sha256)
    if identity.sha256(content) != sha256:
        raise InputError("A file did not arrive whole, or changed while it was being read. Push the dataset again.")
    store.put(key, content)


def summaries(store: Store) -> list[DatasetSummary]:
    return [
        DatasetSummary(
            location=location_of(pushed),
            suite=pushed.suite,
            origin=pushed.origin,
            push_time=pushed.push_time,
            run_id=pushed.run_id,
            complete=pushed.complete,
            splits=dict.fromkeys(part.split for part in pushed.parts),
            case_count=max((len(counted_case_ids(part.dataset)) for part in pushed.parts), default=0),
            document_count=_document_count(pushed),
        )
        for pushed in all_pushed(store)
    ]
