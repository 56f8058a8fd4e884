"""Takes single pages out of a PDF, and tells which are blank."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from parsefleet.pdf.document import cut, opened

if TYPE_CHECKING:
    import pymupdf

_LONGEST_SIDE = 800
_CELL = 4  # Pixels. A word is several cells of this size, and a speck of dust is lost in one.
_EDGE = 0.03  # A scanner leaves shadows there.
_UNEVEN_PAPER = 80  # The most shades by which the parts of an empty sheet differ.
_INK = ((30, 3), (12, 150))
"""A page has ink if so many cells differ from the paper by so many shades: one word in print, or faint lines."""


def separate_pages(numbers: Sequence[int], data: bytes) -> list[bytes | None]:
    """Returns a PDF of each page with these numbers, from 1, or None for a blank page.

    A page gives the same bytes each time, whichever others are asked for. A file of one page stays as it is.
    """
    with opened(data) as document:
        pages = (document[number - 1] for number in numbers)
        return [None if _is_blank(page) else _alone(page, data) for page in pages]


def is_all_blank(data: bytes) -> bool:
    with opened(data) as document:
        return all(map(_is_blank, document.pages()))


def _alone(page: "pymupdf.Page", data: bytes) -> bytes:
    import pymupdf

    document = page.parent
    if document.page_count == 1:
        return data
    is_shared = _lists_what_it_does_not_draw(page)
    # A copy would show hidden layers, and lose fields and some strikes. Cutting keeps them, but opens the file again.
    if page.first_annot or page.first_widget or document.get_ocgs():
        return cut(range(page.number + 1, page.number + 2), 0 if is_shared else len(data), data)
    with pymupdf.open() as copy:
        copy.insert_pdf(document, from_page=page.number, to_page=page.number, links=False, widgets=False)
        return bytes(copy.tobytes(garbage=3, deflate=True, no_new_id=True, clean=is_shared))


def _lists_what_it_does_not_draw(page: "pymupdf.Page") -> bool:
    """Whether a page's resources hold pictures or forms of other pages, which must not go with it."""
    names = [picture[7] for picture in page.get_images(full=True) if not picture[-1]]
    names += [name for _, name, user, _ in page.get_xobjects() if not user]
    content = page.read_contents().replace(b"/", b" /") if names else b""
    return not {f"/{name}".encode(errors="replace") for name in names} <= set(content.split())


def _is_blank(page: "pymupdf.Page") -> bool:
    """Whether a page has neither text nor ink. The scan of an empty sheet has none."""
    import pymupdf
    from PIL import Image, ImageChops, ImageFilter

    if page.get_text().strip():
        return False
    scale = _LONGEST_SIDE / max(page.rect.width, page.rect.height, 1)
    pixels = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), colorspace=pymupdf.csGRAY)
    if min(pixels.width, pixels.height) < _CELL:
        return True
    cells = Image.frombytes("L", (pixels.width, pixels.height), pixels.samples).reduce(_CELL)
    left, top = round(_EDGE * cells.width), round(_EDGE * cells.height)
    cells = cells.crop((left, top, cells.width - left, cells.height - top))
    darkest, lightest = cast(tuple[int, int], cells.getextrema())
    if lightest == darkest:
        return True
    if lightest - darkest > _UNEVEN_PAPER:
        return False
    counts = ImageChops.difference(cells, cells.filter(ImageFilter.MedianFilter(7))).histogram()
    return all(sum(counts[shades:]) < least for shades, least in _INK)
