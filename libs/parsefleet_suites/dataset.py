"""Loads a dataset through its suite, and pins each of its files by hash."""

import copy
import shlex
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from parsefleet import identity
from parsefleet.datasets import DatasetFiles
from parsefleet.datasets.destinations import read_destinations
from parsefleet.datasets.files import FolderFiles, StoreFiles, not_a_folder
from parsefleet.errors import DocumentError, InputError, NotFoundError, many_problems
from parsefleet.formats import userfiles
from parsefleet.formats.filetypes import PDF
from parsefleet.pdf.document import single_page
from parsefleet.processes.workers import Workers
from parsefleet.progress import Progress
from parsefleet.records.runs import Case
from parsefleet.text.phrases import suggest
from parsefleet.v1.run_pb2 import Dataset, Document
from parsefleet_suites import all_suites
from parsefleet_suites.sampling import DEFAULT_PAGES, SMOKE_CASES, Sample
from parsefleet_suites.suite import ColumnReading, Inventory, Listing, Suite, WantedFile

Listed = TypeVar("Listed")
Fetch = Callable[[Document], bytes]

_LABELS = (".md", ".json", ".jsonl", ".yaml", ".yml", ".csv", ".xlsx")
_DOCUMENTS = (".pdf", ".docx", ".png", ".jpg", ".jpeg", ".tif", ".tiff")


@dataclass(frozen=True)
class LoadedDataset:
    """A dataset whose files are all present and hashed, with a way to fetch each one's bytes."""

    dataset: Dataset
    cases: list[Case]
    fetch: Fetch
    flaws: Sequence[str] = ()
    inventory: Inventory | None = None
    pages: str = ""
    """The size of its sample, if that is smaller than was asked for, since no more was pushed."""
    columns: Sequence[ColumnReading] = ()


def load_dataset(
    suite: Suite,
    files: DatasetFiles,
    split: str,
    smoke: bool,
    progress: Progress,
    check: Callable[[str, bytes], object] | None = None,
    *,
    pages: str = "",
) -> LoadedDataset:
    """Lists a dataset through its suite, then reads, checks and hashes each of its files.

    Raises one InputError for all missing or unfit files. `check` is given each document's type and bytes.
    `pages` is the size of the sample, for a suite that draws one.
    """
    require_split(suite, split)
    if files.entry and not suite.takes_files:
        raise not_a_folder(files.location)
    if suite.sampling:
        listing = suite.sampling.draw(files, Sample(pages or DEFAULT_PAGES, smoke), progress)
    else:
        listing = _labelled_listing(suite, files, split, smoke)
    pinned, problems = [], []
    pool, workers = ThreadPoolExecutor(4), Workers()
    try:
        for done, found in enumerate(pool.map(partial(_pin, files, workers, check), listing.files), 1):
            progress.update("load", done, len(listing.files))
            if isinstance(found, str):
                problems.append(found)
            elif found is not None:
                pinned.append(found)
    finally:
        pool.shutdown(cancel_futures=True)
        workers.close()
    if problems:
        raise many_problems(f"The dataset {files.location}", list(dict.fromkeys(problems)))
    documents = [document for document, _ in pinned]
    readers = {document.sha256: read for document, read in pinned}
    folders = {file.source.location: file.source for file in listing.files if isinstance(file.source, FolderFiles)}
    dataset = Dataset(
        location=files.location,
        digest=digest_of(listing.cases, documents),
        case_ids=[case["id"] for case in listing.cases],
        documents=documents,
        notices=listing.notices,
        caveats=listing.caveats,
        restricted=listing.restricted,
        has_word_files=listing.has_word_files,
        strict_refusal=listing.strict_refusal,
        destinations=read_destinations(files, *folders.values()),
    )
    return LoadedDataset(
        dataset,
        listing.cases,
        lambda document: readers[document.sha256](),
        listing.flaws,
        listing.inventory,
        columns=listing.columns,
    )


def _labelled_listing(suite: Suite, files: DatasetFiles, split: str, smoke: bool) -> Listing:
    """Lists a dataset. If that fails for another suite's folder, or bare documents, the error says what to type."""
    try:
        return suite.load(files, split, smoke)
    except InputError as error:
        paths = [path.lower() for path in files.paths()] if isinstance(files, FolderFiles | StoreFiles) else []
        for other in all_suites().values() if paths else ():
            if other is not suite and other.recognises and other.recognises(files):
                raise InputError(
                    f"This folder is laid out for the suite {other.name}. Give: --suite {other.name} --dataset "
                    f"{shlex.quote(files.location)}\nThe suite {suite.name} cannot read it: {error}"
                ) from error
        if any(path.endswith(_LABELS) for path in paths) or not any(path.endswith(_DOCUMENTS) for path in paths):
            raise
        raise InputError(
            "This folder has documents and no labels. To rank parsers on it, give --suite unlabelled, or run: "
            f"parsefleet rank {shlex.quote(files.location)}\nThe suite {suite.name} needs labels: {error}"
        ) from error


def require_sampling(suite: Suite, pages: str | None) -> None:
    if pages and not suite.sampling:
        raise InputError(
            f"The suite {suite.name} takes whole datasets. Drop --pages; `parsefleet rank` takes it for a folder."
        )


def require_split(suite: Suite, split: str) -> None:
    if split not in suite.splits:
        raise InputError(f"The suite {suite.name} has no split {split!r}. {suggest(split, suite.splits)}")


def smoke_subset(cases: Iterable[Listed], id_of: Callable[[Listed], str]) -> list[Listed]:
    """Returns the few cases of a `--smoke` run, chosen by the hash of their ids and so the same every time."""
    return sorted(cases, key=lambda case: identity.sha256(id_of(case).encode()))[:SMOKE_CASES]


def digest_of(cases: list[Case], documents: Iterable[Document]) -> str:
    """Returns the hash that identifies a dataset: that of its cases and of its files' contents."""
    return identity.digest(cases, [(document.id, document.role, document.sha256) for document in documents])


def only_cases(dataset: Dataset, cases: list[Case]) -> Dataset:
    """Returns a dataset cut down to these cases, each of which is the document of its own id."""
    ids, smaller = [case["id"] for case in cases], copy.deepcopy(dataset)
    kept = set(ids)
    del smaller.documents[:]
    smaller.documents.extend(document for document in dataset.documents if document.id in kept)
    smaller.case_ids[:] = ids
    smaller.digest = digest_of(cases, smaller.documents)
    return smaller


def _pin(
    files: DatasetFiles, workers: Workers, check: Callable[[str, bytes], object] | None, wanted: WantedFile
) -> tuple[Document, Callable[[], bytes]] | str | None:
    """Reads and hashes one file. Returns its document and its reader, or its problem, or None if it is optional and
    absent.
    """
    files, content = wanted.source or files, wanted.content
    read = partial(files.read, wanted.path) if content is None else content if callable(content) else lambda: content
    try:
        data = read()
        if wanted.kind == "text" and not userfiles.decode(data, files.name(wanted.path)).strip():
            return f"{files.name(wanted.path)} is empty. Fill it in or remove it."
        if wanted.kind == "json":
            userfiles.parse_json(data, files.name(wanted.path))
        elif wanted.kind == "remarks":
            userfiles.decode(data, files.name(wanted.path))
    except NotFoundError:
        if not wanted.named_at:
            return None
        return f"{wanted.named_at}: {wanted.path} is missing. Add the file, or fix the path."
    except InputError as error:
        return str(error)
    try:
        page_pdf = workers.run(partial(single_page, wanted.page), data).result if wanted.page else None
        if wanted.kind == "document" and check:
            check(wanted.file_type or PDF, page_pdf or data)
    except DocumentError as error:
        return f"{files.name(wanted.path)}: {error}"
    document = Document(
        id=wanted.document_id,
        role=wanted.role,
        path=wanted.path,
        sha256=identity.sha256(page_pdf or data),
        size_bytes=len(page_pdf or data),
        file_type=wanted.file_type,
        common=wanted.kind in ("json", "remarks", "shared"),
        whole_sha256=identity.sha256(data) if page_pdf else wanted.whole_sha256,
    )
    return document, (lambda: page_pdf) if page_pdf else read
