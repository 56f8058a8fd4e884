"""Finds the documents among a folder's files by what they hold, and says why each other file is skipped."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from parsefleet import identity, limits
from parsefleet.datasets import DatasetFiles
from parsefleet.datasets.destinations import DESTINATIONS_NAMES
from parsefleet.datasets.files import FIRST_BYTES
from parsefleet.errors import DocumentError, InputError
from parsefleet.formats import filetypes, pictures
from parsefleet.formats.filetypes import PDF, WORD
from parsefleet.formats.office_package import Package, child
from parsefleet.pdf.document import page_count
from parsefleet.printing.printer import NoPrinterError, find_printer
from parsefleet.processes.workers import Workers
from parsefleet.progress import Progress
from parsefleet.store import layout

PICTURE = "picture"
NO_DOCUMENT = "It is neither a PDF, a picture nor a Word file."
COPY = "It is a copy of "

_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0{4}", re.DOTALL)
_ZIP = b"PK\x03\x04"
_TO_SAVE_AGAIN = {
    **dict.fromkeys(("doc", "rtf", "odt", "pages"), "Of a word processor's files, only .docx is read. Save it so."),
    **dict.fromkeys(("heic", "heif", "avif"), "Pictures of this format are not read. Save it as a JPEG."),
    **dict.fromkeys(("zip", "7z", "rar", "tar", "tgz"), "It is an archive. Unpack it."),
}
_STORED_DOCUMENT = re.compile(rf"{layout.DOCUMENTS}[0-9a-f]{{64}}")


@dataclass(frozen=True)
class Found:
    """A document in the folder."""

    path: str
    sha256: str
    kind: str
    """PDF, PICTURE or WORD."""
    pages: int
    """For a Word file, an estimate."""


@dataclass
class Survey:
    documents: list[Found] = field(default_factory=list)
    """Each content once."""
    skipped: dict[str, str] = field(default_factory=dict)
    """By path: why, in sentences that hold nothing of the file's content."""


def survey_folder(files: DatasetFiles, workers: Workers, progress: Progress) -> Survey:
    """Opens each file once. Of several copies it keeps the one with the shortest path, as `a` before `a (1)`."""
    paths = sorted(_own_paths(files), key=lambda path: (path.count("/"), len(path), path))
    if len(paths) > limits.MAX_FOLDER_FILES:
        raise InputError(
            f"{files.location} has {len(paths):,} files, and the limit is {limits.MAX_FOLDER_FILES:,}. "
            "Give a folder within it."
        )
    survey = Survey(skipped={} if files.entry else files.closed_folders())
    first_with: dict[str, Found] = {}
    pool = ThreadPoolExecutor(max(workers.count, 4))
    try:
        looks = pool.map(partial(_look_at, files, workers, _why_no_word()), paths)
        for done, (path, found) in enumerate(zip(paths, looks, strict=True), 1):
            progress.update("files", done, len(paths))
            if isinstance(found, str):
                survey.skipped[path] = found
            elif (first := first_with.setdefault(found.sha256, found)) is not found:
                survey.skipped[path] = f"{COPY}{first.path}."
    finally:
        pool.shutdown(cancel_futures=True)
    survey.documents = list(first_with.values())
    return survey


def reason_of(error: InputError, files: DatasetFiles, path: str) -> str:
    """Words an error without its file's name, so that files with one fault can be listed together."""
    return str(error).replace(files.name(path), "It")


def _own_paths(files: DatasetFiles) -> list[str]:
    """Lists the files, but for our own: the list of destinations, and any store or bundle in the folder."""
    if files.entry:
        return [files.entry]
    # A bucket's console keeps an empty object for each folder.
    paths = [path for path in files.paths() if path not in DESTINATIONS_NAMES and path.rpartition("/")[2]]
    markers = (path for path in paths if path.rpartition("/")[2] == layout.MARKER)
    for root in [path.removesuffix(layout.MARKER) for path in markers if _is_marker(files, path)]:
        ours = (root,) if root else (layout.MARKER, layout.RUNS, layout.DATASETS, layout.BASELINES)
        paths = [path for path in paths if not (path.startswith(ours) or _STORED_DOCUMENT.fullmatch(path))]
    return paths


def _is_marker(files: DatasetFiles, path: str) -> bool:
    try:
        return bool(files.read_if(path, lambda start: b'"store_id"' in start))
    except InputError:
        return False


def _why_no_word() -> str:
    try:
        find_printer()
    except NoPrinterError as error:
        return str(error)
    return ""


def _look_at(files: DatasetFiles, workers: Workers, why_no_word: str, path: str) -> Found | str:
    """Returns the document at a path, or why there is none."""
    ending = path.rpartition(".")[2].lower()
    kind = None
    try:
        data = files.read_if(path, partial(_kind_of, ending))
        if data is None or not (kind := _kind_of(ending, data[:FIRST_BYTES])):
            return _TO_SAVE_AGAIN.get(ending, NO_DOCUMENT)
        pages = workers.run(partial(_count_pages, kind), data).result
    except InputError as error:
        is_other_zip = isinstance(error, DocumentError) and kind == WORD and ending not in ("docx", "docm")
        return _TO_SAVE_AGAIN.get(ending, NO_DOCUMENT) if is_other_zip else reason_of(error, files, path)
    return why_no_word if kind == WORD and why_no_word else Found(path, identity.sha256(data), kind, pages)


def _kind_of(ending: str, start: bytes) -> str | None:
    """Tells a file's kind by its first bytes. Failing that, its ending leads to the reason why it cannot be opened."""
    if _PICTURE.match(start):
        return PICTURE
    if start.startswith(_ZIP):
        return WORD
    # A PDF may have junk before its header. A text may only quote one.
    if re.search(rb"^%PDF-|%PDF-\d\.\d\s*[\r\n%]", start) or ending == PDF:
        return PDF
    named = filetypes.file_type_of(ending)
    return PICTURE if named in filetypes.PICTURES else WORD if named == WORD else None


def _count_pages(kind: str, data: bytes) -> int:
    """Runs in a worker. Raises DocumentError for a file that cannot be opened."""
    if not data:
        raise DocumentError("empty", "It is empty.")
    if kind == PDF:
        return page_count(data)
    if kind == PICTURE:
        return pictures.page_count(data)
    package = Package(data)
    if (body := child(package.xml(package.main), "body")) is None:
        raise package.damaged()
    return filetypes.pages_of_text(sum(len(text.text or "") for text in body.iter("{*}t", "{*}delText")))
