"""Makes the PDFs that parsers are given: of single pages or of whole documents, from PDFs, pictures and Word files."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from parsefleet import identity
from parsefleet.datasets import DatasetFiles
from parsefleet.errors import DocumentError, InputError
from parsefleet.formats import pictures
from parsefleet.formats.filetypes import WORD
from parsefleet.formats.office_package import Package
from parsefleet.markdown.margins import margin_rows, margin_rows_by_page
from parsefleet.pdf.document import page_count
from parsefleet.pdf.pages import is_all_blank, separate_pages
from parsefleet.printing.cleaning import SIMPLER_COPIES
from parsefleet.printing.printable import printable_copy
from parsefleet.printing.printer import find_printer
from parsefleet.processes.workers import Workers
from parsefleet_suites.unlabelled.folder.survey import PICTURE, Found

MarginRows = list[list[str]] | None
_Made = tuple[bytes, MarginRows] | None
"""A PDF with its running text. None if it is blank."""


@dataclass(frozen=True)
class Source:
    """One page of a document, or all of them, as a PDF."""

    document: Found
    page: int
    """From 1, or 0 for all the pages of a document that has several."""
    document_pages: int
    margin_rows: MarginRows
    read: Callable[[], bytes]
    is_the_file: bool
    """Whether the PDF is the folder's file as it is."""


class PdfMaker:
    """Makes sources, and keeps them on disk. It is safe to call from many threads."""

    def __init__(self, files: DatasetFiles, workers: Workers, scratch: Path) -> None:
        self._files, self._workers, self._scratch = files, workers, scratch
        self._spool = _Spool()

    def print_all(self, documents: Sequence[Found]) -> None:
        """Prints Word files together, and then simpler copies of those that LibreOffice fails on.

        `page_count` then says why any has no print.
        """
        for simplify in (None, *SIMPLER_COPIES.values()):
            copies = {}
            for document in documents:
                try:
                    copy = self._workers.run(partial(_printable, simplify), self._original(document)).result
                except InputError:
                    continue
                path = self._scratch / f"{document.sha256}.docx"
                path.write_bytes(copy)
                copies[path] = document
            if copies:
                find_printer()(list(copies))
            documents = [document for path, document in copies.items() if not path.with_suffix(".pdf").exists()]

    def page_count(self, document: Found) -> int:
        return self._workers.run(page_count, self._read(document)).result if document.kind == WORD else document.pages

    def pages(self, document: Found, numbers: Sequence[int], document_pages: int) -> list[Source]:
        """Returns those of these pages that are not blank."""
        make = partial(_frames if document.kind == PICTURE else _pages, numbers)
        made = zip(numbers, self._workers.run(make, self._read(document)).result, strict=True)
        return [self._source(document, number, document_pages, *page) for number, page in made if page]

    def whole(self, document: Found, document_pages: int) -> list[Source]:
        """Returns the document, unless it is blank."""
        if document_pages == 1:
            return self.pages(document, [1], 1)
        made = self._workers.run(partial(_whole, document.kind), self._read(document)).result
        return [self._source(document, 0, document_pages, *made)] if made else []

    def _source(self, document: Found, page: int, document_pages: int, pdf: bytes, rows: MarginRows) -> Source:
        is_the_file = identity.sha256(pdf) == document.sha256
        read = partial(self._files.read, document.path) if is_the_file else self._spool.keep(pdf)
        return Source(document, page, document_pages, rows, read, is_the_file)

    def _read(self, document: Found) -> bytes:
        if document.kind != WORD:
            return self._original(document)
        try:
            return (self._scratch / f"{document.sha256}.pdf").read_bytes()
        except FileNotFoundError as error:
            raise DocumentError("unprintable", "LibreOffice could not print it. Save it as a PDF.") from error

    def _original(self, document: Found) -> bytes:
        data = self._files.read(document.path)
        if identity.sha256(data) != document.sha256:
            raise InputError("It changed while the folder was read.")
        return data


class _Spool:
    """A temporary file with no name, so that memory does not grow with the pages. It goes with its last reader."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def keep(self, data: bytes) -> Callable[[], bytes]:
        with self._lock:
            start = self._file.seek(0, 2)
            self._file.write(data)
        return partial(self._read, start, len(data))

    def _read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


# These run in a worker.


def _printable(simplify: Callable[[Package], bytes] | None, data: bytes) -> bytes:
    copy = printable_copy(Package(data))
    return simplify(Package(copy)) if simplify else copy


def _pages(numbers: Sequence[int], data: bytes) -> list[_Made]:
    made = zip(separate_pages(numbers, data), margin_rows_by_page(numbers, data), strict=True)
    return [(pdf, rows) if pdf else None for pdf, rows in made]


def _frames(numbers: Sequence[int], data: bytes) -> list[_Made]:
    pdfs = (pictures.pages_as_pdf([number], data) for number in numbers)
    return [None if is_all_blank(pdf) else (pdf, None) for pdf in pdfs]


def _whole(kind: str, data: bytes) -> _Made:
    pdf = pictures.pages_as_pdf(range(1, pictures.page_count(data) + 1), data) if kind == PICTURE else data
    return None if is_all_blank(pdf) else (pdf, margin_rows(pdf))
