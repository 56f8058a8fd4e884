"""Which documents of which runs and pushed datasets a purge is about."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from parsefleet.datasets.pushed import documents_of
from parsefleet.errors import InputError, NotFoundError
from parsefleet.records.runs import MODEL_REVIEW, UNLABELLED, read_manifest, read_purge
from parsefleet.store import Store, layout
from parsefleet.text.phrases import listed
from parsefleet.v1.run_pb2 import Document, Manifest, PushedDataset
from parsefleet.v1.scorer_pb2 import PurgeRequest
from parsefleet_scorer.admin.purge import retention


@dataclass(frozen=True)
class Selection:
    documents: dict[str, set[str]]
    """Their ids, by run."""
    pushed: dict[str, set[str]]
    """Their ids, by the location of a pushed dataset."""
    sha256s: set[str]
    """The files that nothing will need any more."""
    originals: set[str]
    """The hashes of the users' files that go, under which reviewers' answers are stored."""
    spared: dict[str, str] = field(default_factory=dict)
    """Why each run or pushed dataset stays, though it is old enough to go."""


@dataclass(frozen=True, eq=False)
class _Holder:
    """A run, or a pushed dataset."""

    name: str
    is_run: bool
    run_id: str
    nanoseconds: int
    locations: tuple[str, str]
    documents: Sequence[Document]
    is_folder: bool
    """Its `documents` are pages that were drawn from files, and a file's pages and answers all go together."""

    def came_from(self, location: str) -> bool:
        return any(location in (known, known.partition("@")[0]) for known in self.locations if known)


def select(
    store: Store, manifests: Mapping[str, Manifest], pushed: Mapping[str, PushedDataset], request: PurgeRequest
) -> Selection:
    """Finds what a request names among these runs and pushed datasets. Raises NotFoundError if it names nothing."""
    holders = [*map(_run_holder, manifests.values()), *(_pushed_holder(*item) for item in pushed.items())]
    what = request.WhichOneof("what")
    no_run = f"No run in {store.location}"
    if what == "run_id":
        chosen = [holder for holder in holders if holder.run_id == request.run_id != ""]
        # Its upload is there even if its Job never started it.
        if not chosen and (reviewed := read_manifest(store, request.run_id).review_of):
            raise InputError(f"{request.run_id} is a model's review of {reviewed}, and is purged with that run.")
        return _select_whole(store, holders, chosen)
    if what == "before_time":
        needed = retention.find_needed(store, manifests, request.include_baselines)
        return _select_old(store, holders, request.before_time.ToNanoseconds(), needed)
    if what == "dataset":
        selection = _select_everywhere(store, holders, lambda holder, _: holder.came_from(request.dataset))
        not_found = f"{no_run} used the dataset {request.dataset}. `parsefleet runs --json` shows where each came from."
    elif what == "document_id":
        originals = _files_named(request.document_id, [holder for holder in holders if holder.is_folder])
        selection = _select_everywhere(
            store, holders, lambda _, file: file.id == request.document_id or original_of(file) in originals
        )
        not_found = f"{no_run} has a document {request.document_id!r}. Give its PDF, or its id in the dataset."
    elif what == "document_sha256":
        selection = _select_everywhere(
            store, holders, lambda _, file: request.document_sha256 in (file.sha256, file.whole_sha256)
        )
        if store.size(layout.document(request.document_sha256)) is not None:  # Its run may never have started.
            selection.sha256s.add(request.document_sha256)
        if store.keys(layout.reviews(request.document_sha256)):
            selection.originals.add(request.document_sha256)
        not_found = (
            f"{no_run} has this very file. If it has changed since, or is a Word file, give its id in the dataset."
        )
    else:
        raise InputError("A purge needs a document, a dataset, a run or a date.")
    if not (selection.sha256s or selection.documents or selection.pushed or selection.originals):
        raise NotFoundError(not_found)
    return selection


def _run_holder(manifest: Manifest) -> _Holder:
    run_id, dataset, started = manifest.run_id, manifest.dataset, manifest.create_time.ToNanoseconds()
    owner = retention.owner_of(manifest)
    locations = dataset.location, dataset.origin
    return _Holder(
        run_id, True, owner, started, locations, dataset.documents, manifest.suite in (UNLABELLED, MODEL_REVIEW)
    )


def _pushed_holder(location: str, pushed: PushedDataset) -> _Holder:
    at = pushed.push_time.ToNanoseconds()
    locations = location, pushed.origin
    return _Holder(location, False, pushed.run_id, at, locations, documents_of(pushed), pushed.suite == UNLABELLED)


def _files_named(name: str, folders: Sequence[_Holder]) -> set[str]:
    """The hashes of a folder's files that have this hash or path, or failing that, this name or stem."""
    name = unicodedata.normalize("NFC", name)
    paths = {
        (unicodedata.normalize("NFC", file.path), original_of(file)) for holder in folders for file in holder.documents
    }
    roots = [location for holder in folders for location in holder.locations]
    within = {name, *(name.removeprefix(f"{root}/") for root in roots)}
    if exact := {sha256 for path, sha256 in paths if path in within or sha256 == name.lower()}:
        return exact
    tails = {(path, sha256) for path, sha256 in paths if re.search(rf"(^|/){re.escape(name)}(\.\w+)?$", path)}
    if len({path for path, _ in tails}) > 1 and len({sha256 for _, sha256 in tails}) > 1:
        raise InputError(
            f"{name} could be {listed(sorted({path for path, _ in tails}), 5, 'or')}. Nothing was removed. "
            "Give one of these paths, or the file itself."
        )
    return {sha256 for _, sha256 in tails}


def _select_old(store: Store, holders: list[_Holder], before_nanoseconds: int, needed: Mapping[str, str]) -> Selection:
    """Selects what is older than that, but for what is needed. What belongs to a run stays or goes with it."""
    runs = {holder.run_id for holder in holders if holder.is_run and holder.nanoseconds < before_nanoseconds}
    old = [holder for holder in holders if holder.nanoseconds < before_nanoseconds or holder.run_id in runs]
    old = [holder for holder in old if not (holder.is_run and retention.is_cleared(store, holder.name))]
    busy = (holder for holder in old if holder.is_run and retention.is_being_collected(store, holder.name))
    needed = {**needed, **{holder.run_id: "a gateway is still collecting one of its parses" for holder in busy}}
    spared, chosen = {}, []
    for holder in old:
        if name := next((name for name in (holder.run_id, holder.name) if name in needed), None):
            spared[name] = needed[name]
        else:
            chosen.append(holder)
    return replace(_select_whole(store, holders, chosen), spared=spared)


def _select_whole(store: Store, holders: list[_Holder], chosen: list[_Holder]) -> Selection:
    """Selects all the documents of the chosen holders, and the files that no other holder needs."""
    names = {(holder, document.id) for holder in chosen for document in holder.documents}
    going, staying = [file for holder in chosen for file in holder.documents], _staying(store, holders, names)
    sha256s = {file.sha256 for file in going} - {file.sha256 for file in staying}
    ids = {holder: {document.id for document in holder.documents} for holder in chosen}
    return _selection(ids, sha256s, {*map(original_of, going)} - {*map(original_of, staying)})


def _select_everywhere(store: Store, holders: list[_Holder], matches: Callable[[_Holder, Document], bool]) -> Selection:
    """Selects the matching documents in every holder, with their views, their scans and any copy under another name."""
    files = [(holder, document) for holder in holders for document in holder.documents]
    names = {(holder, document.id) for holder, document in files if matches(holder, document)}
    while True:
        sha256s = {
            file.sha256
            for holder, file in files
            # Unrelated files can have the very same page, such as a company's terms.
            if (holder, file.id) in names and not (file.common or (holder.is_folder and file.whole_sha256))
        }
        wider = names | {(holder, document.id) for holder, document in files if document.sha256 in sha256s}
        originals = {original_of(file) for holder, file in files if (holder, file.id) in names and not file.common}
        wider |= {(holder, file.id) for holder, file in files if holder.is_folder and original_of(file) in originals}
        if wider == names:
            break
        names = wider
    names |= _exported_pages(store, holders, names)
    names |= _copies_without_files(files, names)
    their_files = {document.sha256 for holder, document in files if (holder, document.id) in names}
    sha256s |= their_files - {file.sha256 for file in _staying(store, holders, names)}
    ids: dict[_Holder, set[str]] = {}
    for holder, id_ in names:
        ids.setdefault(holder, set()).add(id_)
    return _selection(ids, sha256s, originals)


def _exported_pages(store: Store, holders: list[_Holder], going: set[tuple[_Holder, str]]) -> set[tuple[_Holder, str]]:
    """Finds a folder's pages in the datasets that `export` made of them, but for those that another file has too."""
    folders = [holder for holder in holders if holder.is_folder]
    pages = {file.sha256 for holder in folders for file in holder.documents if (holder, file.id) in going}
    pages -= {file.sha256 for file in _staying(store, folders, going)}
    others = (holder for holder in holders if not holder.is_folder)
    return {(holder, file.id) for holder in others for file in holder.documents if file.sha256 in pages}


def _copies_without_files(
    files: Sequence[tuple[_Holder, Document]], going: set[tuple[_Holder, str]]
) -> set[tuple[_Holder, str]]:
    """Finds the same documents in runs of `score` that had no file for them: by their id, schema and label."""
    common = defaultdict(set)
    for holder, document in files:
        if document.common:
            common[holder, document.id].add(document.sha256)
    known = {(name[1], frozenset(common[name])) for name in going}
    bare = common.keys() - {(holder, document.id) for holder, document in files if not document.common}
    return {name for name in bare if (name[1], frozenset(common[name])) in known}


def original_of(document: Document) -> str:
    """The hash of the user's file, from which this one may have been cut or converted."""
    return document.whole_sha256 or document.sha256


def _staying(store: Store, holders: list[_Holder], going: set[tuple[_Holder, str]]) -> list[Document]:
    """The files of the documents that stay."""
    staying = []
    for holder in holders:
        gone = set(read_purge(store, holder.name).document_ids) if holder.is_run else set()
        staying += [file for file in holder.documents if file.id not in gone and (holder, file.id) not in going]
    return staying


def _selection(ids: Mapping[_Holder, set[str]], sha256s: set[str], originals: set[str]) -> Selection:
    runs = {holder.name: documents for holder, documents in ids.items() if holder.is_run}
    pushed = {holder.name: documents for holder, documents in ids.items() if not holder.is_run}
    return Selection(runs, pushed, sha256s, originals)
