"""Removes documents, and all text derived from them, from a store. What they cost stays.

A run is first marked, and then cleared of whatever its remaining cases do not need. So a purge that was cut off
hides what it has not yet removed, and the same command again finishes it.

A bucket with versioning would keep old versions readable, so those are erased too. Where to look is stored before
anything is removed, since afterwards nothing else may name those objects. So any later purge finishes an erasure
that was cut off, locked or forbidden.
"""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

from parsefleet import identity
from parsefleet.audit_log import recording
from parsefleet.datasets.pushed import all_pushed, location_of
from parsefleet.errors import NotFoundError, many_problems
from parsefleet.records.reviews import answer_keys, delete_answers
from parsefleet.records.runs import read_manifest, read_purge, run_ids
from parsefleet.store import Store, codec, layout
from parsefleet.store.marker import store_id_of
from parsefleet.text.phrases import count
from parsefleet.v1.run_pb2 import Erasure, PushedDataset
from parsefleet.v1.scorer_pb2 import PurgeRequest, PurgeResponse
from parsefleet_scorer.admin.purge.removal import RunRemoval, remove_from_pushed
from parsefleet_scorer.admin.purge.retention import mark_cleared
from parsefleet_scorer.admin.purge.selection import Selection, select
from parsefleet_scorer.compare.baselines import all_baselines


def purge(store: Store, request: PurgeRequest) -> PurgeResponse:
    """Removes what the request names, or for a dry run only says what that would be."""
    pushed = {location_of(dataset): dataset for dataset in all_pushed(store)}
    manifests = {run_id: read_manifest(store, run_id) for run_id in run_ids(store)}
    try:
        selection = select(store, manifests, pushed, request)
    except NotFoundError:
        if request.dry_run or not _is_unfinished(store, request):
            raise
        # It is the same purge again, and only old versions are left of what it names.
        return PurgeResponse(keys_left=_finish_erasures(store))
    removals = [RunRemoval(store, run_id, documents) for run_id, documents in sorted(selection.documents.items())]
    _require_idle(removals)
    files = [key for key in map(layout.document, sorted(selection.sha256s)) if store.size(key) is not None]
    response = PurgeResponse(runs=[removal.summary for removal in removals], file_count=len(files))
    answers = answer_keys(store, selection.originals)
    response.reviewed_document_count = len({key.rpartition("/")[0] for key in answers})
    response.datasets.extend(sorted(selection.pushed))
    response.spared.update(selection.spared)
    _name_baselines(store, response)
    if request.WhichOneof("what") in ("run_id", "before_time") and not request.include_baselines:
        _refuse_baselines(response)
    if request.dry_run or not (manifests or pushed or files or answers or store_id_of(store)):
        return response  # A record must not make a store of a misspelt folder.
    purged = sorted(selection.documents)
    teams = [manifests[run_id].team for run_id in purged]
    if request.run_id and not purged:  # Its Job never began it, so there is only its upload.
        purged = [request.run_id]
    with recording(store, "purged", purged, teams=teams, object=_object_of(request, selection)) as record:
        record.detail = ", ".join([count(len(files), "stored file"), *response.datasets])
        _remove(store, request, selection, removals, files, pushed)
        response.keys_left.extend(_finish_erasures(store))
        if response.keys_left:
            record.outcome, record.detail = "failed", f"{record.detail}; the bucket keeps old versions"
    return response


def _object_of(request: PurgeRequest, selection: Selection) -> str:
    """Says what a purge is of, for the audit log. A document is named by its hash, since its id is a file's name."""
    match request.WhichOneof("what"):
        case "before_time":
            return f"all from before {request.before_time.ToDatetime():%Y-%m-%d %H:%M} UTC"
        case "dataset":
            return f"dataset {request.dataset if '://' in request.dataset else PurePath(request.dataset).name}"
        case "run_id":
            return "whole run"
        case _:
            return f"document {request.document_sha256 or ' '.join(sorted(selection.originals))}".strip()


def _remove(
    store: Store,
    request: PurgeRequest,
    selection: Selection,
    removals: list[RunRemoval],
    files: list[str],
    pushed: Mapping[str, PushedDataset],
) -> None:
    for removal in removals:
        removal.make_room()
    for removal in removals:
        removal.mark()
    _require_idle(removals)  # A driver that starts after this finds the marks.
    answers = answer_keys(store, selection.originals)  # Only now: an answer that comes after the marks removes itself.
    prefixes = [
        *{key.rpartition("/")[0] + "/" for key in answers},
        *map(layout.document, selection.sha256s),
        *(layout.dataset(pushed[location].name, pushed[location].version) for location in selection.pushed),
        *(prefix for removal in removals for prefix in removal.prefixes_with_text()),
    ]
    _record_erasure(store, request, prefixes)
    for removal in removals:
        removal.clear()
    for key in files:
        store.delete(key)
    delete_answers(store, answers)
    for location, documents in selection.pushed.items():  # Last: it may be all that still names those files.
        remove_from_pushed(store, pushed[location], documents)
    for prefix in (layout.DOCUMENTS, layout.DATASETS, layout.REVIEWS, *map(layout.run, selection.documents)):
        store.sweep(prefix)
    _record_erasure(store, request, prefixes)  # Again, since another scorer's purge may have finished it too early.
    mark_cleared(store, [removal.summary.run_id for removal in removals if removal.summary.whole])


def _name_baselines(store: Store, response: PurgeResponse) -> None:
    """Adds to each run the baselines that point at it, unless an earlier purge has left nothing of it to lose."""
    runs = {run.run_id: run for run in response.runs}
    for baseline in all_baselines(store):
        run_id = baseline.moves[-1].run_id
        if run_id in runs and not read_purge(store, run_id).whole:
            runs[run_id].baselines.append(baseline.name)


def _refuse_baselines(response: PurgeResponse) -> None:
    """Raises if a run is a baseline, since clearing out old runs must not end a gate by accident.

    A purge of documents is not refused: they have to go, whatever depends on them.
    """
    problems = [
        f"{run.run_id} is the baseline {name}, whose gate would have nothing to compare with. Nothing was removed. "
        f"Move it with `parsefleet baseline set {name} RUN --reason TEXT`, or give --include-baselines."
        for run in response.runs
        for name in run.baselines
    ]
    if problems:
        raise many_problems("The purge", problems)


def _require_idle(removals: list[RunRemoval]) -> None:
    reasons = [removal.why_busy() for removal in removals]
    if busy := list(filter(None, reasons)):
        raise many_problems("The purge", busy)


def _record_erasure(store: Store, request: PurgeRequest, prefixes: Sequence[str]) -> None:
    """Stores the prefixes under which this purge has old versions to erase."""
    if prefixes:
        key = _erasure_key(request)
        earlier = _read_erasure(store, key).prefixes if _is_unfinished(store, request) else []
        store.put(key, codec.encode(Erasure(prefixes=sorted({*earlier, *prefixes}))))


def _is_unfinished(store: Store, request: PurgeRequest) -> bool:
    """Whether this very purge was given before, and has old versions yet to erase."""
    return store.size(_erasure_key(request)) is not None


def _finish_erasures(store: Store) -> list[str]:
    """Carries out every recorded erasure. Returns the keys that still have old versions."""
    left: set[str] = set()
    for key in store.keys(layout.ERASURES):
        if kept := store.erase_old_versions(_read_erasure(store, key).prefixes):
            left.update(kept)
        else:
            store.delete(key)
    return sorted(left)


def _erasure_key(request: PurgeRequest) -> str:
    what = str(request.WhichOneof("what"))
    return layout.erasure(identity.sha256(f"{what}={getattr(request, what)}".encode()))


def _read_erasure(store: Store, key: str) -> Erasure:
    return codec.decode(store.get(key), Erasure, key)
