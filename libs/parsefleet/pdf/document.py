"""Opens a PDF or says why it cannot be opened, and does the small jobs on a whole file: count, read, cut and draw."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from parsefleet import limits
from parsefleet.errors import MACHINE_ERRORS, DocumentError

if TYPE_CHECKING:
    import pymupdf

_CORRUPT = "The PDF is damaged or cut short. Export or copy it again."
_MAX_PICTURE_POINTS = 1584
_LETTER_POINTS = 612


class PlacedLine(NamedTuple):
    """A line of a page. `left` is in points, and the other figures are shares of the page's height."""

    text: str
    left: float
    top: float
    bottom: float
    font_size: float


@contextmanager
def opened(data: bytes) -> Iterator["pymupdf.Document"]:
    """Yields the open PDF. Whatever PyMuPDF raises within the block becomes a DocumentError."""
    import pymupdf

    pymupdf.TOOLS.mupdf_display_errors(False)
    if b"%PDF-" not in data[:1024]:
        pointer = data.startswith(b"version https://git-lfs")
        fix = "It is a Git LFS pointer: run `git lfs pull`." if pointer else "Export the document as a PDF."
        raise DocumentError("not_pdf", f"The file is {'not a PDF' if data else 'empty'}. {fix}")
    try:
        with pymupdf.open(stream=data, filetype="pdf") as document:
            if document.needs_pass:
                raise DocumentError("encrypted", "The PDF is encrypted. Save a copy without the password.")
            # MuPDF would salvage a file that was cut short, and silently lose text or strikes with its end.
            if not document.page_count or (document.is_repaired and b"%%EOF" not in data[-2048:]):
                raise DocumentError("corrupt", _CORRUPT)
            if document.page_count > limits.MAX_PAGES:
                raise DocumentError(
                    "too_many_pages",
                    f"The PDF has {document.page_count:,} pages, and the limit is {limits.MAX_PAGES:,}. Split it.",
                )
            yield document
    except MACHINE_ERRORS:
        raise
    except Exception as error:
        if not _came_from_pymupdf(error):
            raise
        raise DocumentError("corrupt", _CORRUPT) from error


def _came_from_pymupdf(error: Exception) -> bool:
    """Whether the error was raised within PyMuPDF. It fails in many ways on a damaged file.

    An exception of our own code says nothing about the file.
    """
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__", "").startswith("pymupdf") for frame, _ in frames)


def page_count(data: bytes) -> int:
    with opened(data) as document:
        return int(document.page_count)


def plain_pages(data: bytes) -> list[str]:
    """Returns each page's text layer, as PyMuPDF gives it."""
    with opened(data) as document:
        return [page.get_text() for page in document.pages()]


def placed_lines(data: bytes) -> list[list[PlacedLine]]:
    """Returns the lines of each page's text layer that run across the page as a viewer shows it."""
    with opened(data) as document:
        return [lines_of(page) for page in document.pages()]


def lines_of(page: "pymupdf.Page") -> list[PlacedLine]:
    """As `placed_lines`, for one page of a PDF that is open."""
    import pymupdf

    lines, height, turn = [], page.rect.height, page.rotation_matrix
    for block in page.get_text("dict", flags=pymupdf.TEXT_MEDIABOX_CLIP)["blocks"]:
        for line in block["lines"]:
            text, box = "".join(span["text"] for span in line["spans"]), pymupdf.Rect(line["bbox"]) * turn
            if text.strip() and abs(line["dir"][0] * turn.b + line["dir"][1] * turn.d) < 0.1:
                size = max(span["size"] for span in line["spans"])
                lines.append(PlacedLine(text.strip(), box.x0, box.y0 / height, box.y1 / height, size / height))
    return lines


def measure(data: bytes) -> tuple[int, int]:
    """Returns the pages, and the bytes of their text layer: what the cost of a parse rests on."""
    pages = plain_pages(data)
    return len(pages), sum(len(page.encode(errors="replace")) for page in pages)


def page_picture(number: int, dpi: int, data: bytes) -> bytes:
    """Returns a PNG of the page with this number, from 1. A poster is scaled down to twice the size of a letter."""
    with opened(data) as document:
        page = document[number - 1]
        scale = min(1, _MAX_PICTURE_POINTS / max(page.rect.width, page.rect.height))
        return bytes(page.get_pixmap(dpi=max(int(dpi * scale), 1)).tobytes("png"))


def single_page(number: int, data: bytes) -> bytes | None:
    """Returns a PDF of that page alone, the same bytes each time. None if the file is that already."""
    with opened(data) as document:
        if number > document.page_count:
            raise DocumentError("no_such_page", f"It has no page {number:,}: its last is {document.page_count:,}.")
        if document.page_count == 1:
            return None
        document.select([number - 1])
        return bytes(document.tobytes(garbage=3, deflate=True, no_new_id=True))


def cut(numbers: range, wanted_bytes: float, data: bytes) -> bytes:
    """Returns a PDF of the pages with these numbers, from 1.

    Pages can share one list of all the document's pictures and fonts. So if it is over `wanted_bytes`, its content is
    written anew with only those that it uses.
    """
    with opened(data) as document:
        # The tags for screen readers go, since MuPDF reads freed memory as it trims them, and now and then crashes.
        for key in ("StructTreeRoot", "MarkInfo"):
            document.xref_set_key(document.pdf_catalog(), key, "null")
        document.select([number - 1 for number in numbers])
        pdf = document.tobytes(garbage=3, deflate=True, no_new_id=True)
        if len(pdf) > wanted_bytes:
            pdf = document.tobytes(garbage=3, deflate=True, no_new_id=True, clean=True)
        return bytes(pdf)


def from_pictures(pngs: list[bytes]) -> bytes:
    """Makes a PDF in which each picture fills a page as wide as a letter's."""
    import pymupdf

    with pymupdf.open() as document:
        for png in pngs:
            picture = pymupdf.Pixmap(png)
            page = document.new_page(width=_LETTER_POINTS, height=_LETTER_POINTS * picture.height / picture.width)
            page.insert_image(page.rect, stream=png)
        return bytes(document.tobytes(deflate=True, no_new_id=True))


def pages_with_text(data: bytes) -> set[int]:
    """Returns the numbers, from 1, of the pages that have a text layer. A page number alone is not text."""
    return {number for number, text in enumerate(plain_pages(data), 1) if len(text.split()) > 3}


def producer_of(data: bytes) -> str:
    """Names the program that wrote a PDF."""
    with opened(data) as document:
        details = document.metadata or {}
    name = details.get("producer") or details.get("creator") or ""
    return " ".join("".join(filter(str.isprintable, name)).split())[:80] or "an unnamed program"
