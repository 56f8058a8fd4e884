"""Loads a dataset through its suite, and pins each of its files by hash."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from parsefleet import identity, userfiles
from parsefleet.datasets import DatasetFiles
from parsefleet.datasets.destinations import read_destinations
from parsefleet.errors import DocumentError, InputError, NotFoundError, many_problems
from parsefleet.progress import Progress
from parsefleet.records.runs import Case
from parsefleet.v1.run_pb2 import Dataset, Document
from parsefleet_suites.suite import Suite, WantedFile


@dataclass(frozen=True)
class Intake:
    dataset: Dataset
    cases: list[Case]


def take_in(
    suite: Suite,
    files: DatasetFiles,
    split: str,
    smoke: bool,
    progress: Progress,
    check_pdf: Callable[[bytes], object] | None = None,
) -> Intake:
    """Raises one InputError that lists every file that is missing or unfit."""
    if split not in suite.splits:
        raise InputError(f"The suite {suite.name} has no split {split!r}. {userfiles.suggest(split, suite.splits)}")
    listing = suite.load(files, split, smoke)
    documents, problems = [], []
    pool = ThreadPoolExecutor(4)
    try:
        for done, found in enumerate(pool.map(lambda wanted: _pin(files, wanted, check_pdf), listing.files), 1):
            progress.update("load", done, len(listing.files))
            if isinstance(found, str):
                problems.append(found)
            elif found is not None:
                documents.append(found)
    finally:
        pool.shutdown(cancel_futures=True)
    if problems:
        raise many_problems(f"The dataset {files.location}", problems)
    dataset = Dataset(
        location=files.location,
        digest=digest_of(listing.cases, documents),
        case_ids=[case["id"] for case in listing.cases],
        documents=documents,
        notices=listing.notices,
        caveats=listing.caveats,
        destinations=read_destinations(files),
    )
    return Intake(dataset, listing.cases)


def digest_of(cases: list[Case], documents: Iterable[Document]) -> str:
    return identity.digest(cases, [(one.id, one.role, one.sha256) for one in documents])


def _pin(files: DatasetFiles, wanted: WantedFile, check_pdf: Callable[[bytes], object] | None) -> Document | str | None:
    """The document, or the problem with it, or None if it is optional and absent."""
    try:
        data = files.read(wanted.path)
        if wanted.kind == "text" and not userfiles.decode(data, files.name(wanted.path)).strip():
            return f"{files.name(wanted.path)} is empty. Fill it in or remove it."
    except NotFoundError:
        return wanted.named_at and f"{wanted.named_at}: {wanted.path} is missing. Add the file, or mend the path."
    except InputError as error:
        return str(error)
    try:
        if wanted.kind == "pdf" and check_pdf:
            check_pdf(data)
    except DocumentError as error:
        return f"{files.name(wanted.path)}: {error}"
    return Document(
        id=wanted.document_id, role=wanted.role, path=wanted.path, sha256=identity.sha256(data), size_bytes=len(data)
    )
