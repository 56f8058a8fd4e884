"""Reads a folder of documents that have no labels, and draws its pages.

A case is one page, or a whole document whose output was made elsewhere. Its source is a PDF, under the case's id.

    id                the file's stem, with the page's number if it has several
    document          the file's path in the folder
    document_sha256   of that file
    page              from 1, or 0 for all the pages of a document that has several
    pages             how many pages the case covers
    folder_pages      how many pages all the cases were drawn from
    folder_documents  how many documents
    listed            those two as they are known before any page is drawn: with blanks, and Word's pages estimated
    margin_rows       its running headers and footers, or null without a text layer
"""

import contextlib

from parsefleet import limits
from parsefleet.datasets import DatasetFiles
from parsefleet.errors import InputError
from parsefleet.processes.cleanup import temporary_folder
from parsefleet.processes.workers import Workers
from parsefleet.progress import Progress, Silent
from parsefleet.records.runs import Case
from parsefleet.units import SOURCE
from parsefleet_suites.sampling import ALL, DEFAULT_PAGES, WHOLE, Sample
from parsefleet_suites.suite import Inventory, Listing, WantedFile
from parsefleet_suites.unlabelled.folder.names import document_names, page_id, readable, skipped_notices
from parsefleet_suites.unlabelled.folder.pages import PdfMaker, Source
from parsefleet_suites.unlabelled.folder.sample import Sampler
from parsefleet_suites.unlabelled.folder.survey import Survey, survey_folder


def load(files: DatasetFiles, split: str, smoke: bool) -> Listing:
    """Lists the sample that a run takes by default."""
    return draw(files, Sample(DEFAULT_PAGES, smoke), Silent())


def draw(files: DatasetFiles, sample: Sample, progress: Progress) -> Listing:
    """Lists a sample's cases, in the order in which they are drawn."""
    with contextlib.closing(Workers()) as workers, temporary_folder() as scratch:
        survey = survey_folder(files, workers, progress)
        listed = {"pages": sum(document.pages for document in survey.documents), "documents": len(survey.documents)}
        if not sample.smoke:
            _require_within_limit(files, sample, listed["pages"])
        sampler = Sampler(files, survey, PdfMaker(files, workers, scratch), workers.count, progress)
        size = sample.size or limits.MAX_RANKED_PAGES
        sources = sampler.whole_documents(size) if sample.pages == WHOLE else sampler.pages(size)
    skipped = {readable(path): readable(why) for path, why in sorted(survey.skipped.items())}
    if not sources:
        raise _no_documents(files, skipped)
    cases = _cases(sources, survey, listed)
    if not sample.smoke:
        _require_within_limit(files, sample, cases[0]["folder_pages"])
    cases = first_cases(cases, size)
    return Listing(
        cases,
        [_wanted(case, source) for case, source in zip(cases, sources, strict=False)],
        skipped_notices(skipped),
        inventory=Inventory(cases[0]["folder_documents"], cases[0]["folder_pages"], skipped),
    )


def first_cases(cases: list[Case], size: int) -> list[Case]:
    """Returns a smaller sample of the same folder, just as if it had been drawn from the folder itself."""
    if len(cases) <= size:
        return cases
    listed, pages = cases[0]["listed"], sum(case["pages"] for case in cases[: size + 1])
    folder = {"folder_pages": max(listed["pages"], pages), "folder_documents": listed["documents"]}
    return [case | folder for case in cases[:size]]


def _cases(sources: list[Source], survey: Survey, listed: dict[str, int]) -> list[Case]:
    """Makes the cases as if the folder had no other pages."""
    names = document_names(survey.documents)
    cases: list[Case] = []
    for source in sources:
        name, is_a_part = names[source.document.sha256], source.page and source.document_pages > 1
        cases.append(
            {
                "id": page_id(name, source.page) if is_a_part else name,
                "document": readable(source.document.path),
                "document_sha256": source.document.sha256,
                "page": source.page,
                "pages": 1 if source.page else source.document_pages,
                "listed": listed,
                "margin_rows": source.margin_rows,
            }
        )
    pages, documents = sum(case["pages"] for case in cases), len({source.document for source in sources})
    return [case | {"folder_pages": pages, "folder_documents": documents} for case in cases]


def _wanted(case: Case, source: Source) -> WantedFile:
    whole_sha256 = "" if source.is_the_file else source.document.sha256
    path = case["document"]
    return WantedFile(case["id"], SOURCE, path, "document", path, content=source.read, whole_sha256=whole_sha256)


def _require_within_limit(files: DatasetFiles, sample: Sample, pages: int) -> None:
    if sample.pages in (ALL, WHOLE) and pages > limits.MAX_RANKED_PAGES:
        fix = "Give --pages a number." if sample.pages == ALL else "Give a folder with fewer of the documents."
        raise InputError(
            f"{files.location} has more than {limits.MAX_RANKED_PAGES:,} pages, which is the limit for a run. {fix}"
        )


def _no_documents(files: DatasetFiles, skipped: dict[str, str]) -> InputError:
    reasons = "".join(f"\n  {notice}" for notice in skipped_notices(skipped)) or " It has no files."
    return InputError(f"{files.location} has no PDF, picture or Word file that can be used.{reasons}")
