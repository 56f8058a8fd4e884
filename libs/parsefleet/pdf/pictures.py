"""The pictures of a page: which they are, and how they look without the page's own text."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from parsefleet.pdf.document import opened
from parsefleet.pdf.geometry import Box, Matrix

if TYPE_CHECKING:
    import numpy as np
    import pymupdf
    from numpy.typing import NDArray

_DRAWN_OBJECT = re.compile(rb"/([^\s/]+)\s+Do\b")
_INLINE_PICTURE = re.compile(rb"\bBI\s*/")
_LOWEST_DPI, _HIGHEST_DPI, _CURVES_DPI = 72, 300, 220
_MAX_PIXELS, _MAX_SIDE = 5_000_000, 8000
_PREVIEW_SIDE, _SMALL_DPI = 800, 120


class Rendering(NamedTuple):
    """Part of a page, in colour."""

    pixels: "NDArray[np.uint8]"
    """By row, column and channel."""
    per_point: float
    left: float
    top: float


class PagePictures:
    """What can be asked about the pictures of a page that is open. Nothing is done until then."""

    def __init__(self, page: "pymupdf.Page", stream: bytes) -> None:
        """`stream` is the page's content stream."""
        self._page, self._stream = page, stream

    @cached_property
    def identity(self) -> tuple[int, ...]:
        """Equal for pages that draw the same pictures and form objects."""
        names = {name.decode("latin-1") for name in _DRAWN_OBJECT.findall(self._stream)}
        objects = [(image[7], image[0]) for image in self._page.get_images()]
        objects += [(form[1], form[0]) for form in self._page.get_xobjects()]
        if _INLINE_PICTURE.search(self._stream) or not names or names - {name for name, _ in objects}:
            return (self._page.xref,)
        return tuple(sorted(xref for name, xref in objects if name in names))

    def grey_rows(self) -> list[bytes]:
        """Returns a rough rendering of the page before its own rotation, a byte to a pixel."""
        import pymupdf

        scale = _PREVIEW_SIDE / max(self._page.rect.width, self._page.rect.height, 1)
        matrix = self._page.derotation_matrix * pymupdf.Matrix(scale, scale)
        picture = self._page.get_pixmap(matrix=matrix, colorspace=pymupdf.csGRAY)
        return _rows(picture)


def grey_rows_of(document: "pymupdf.Document", number: int, box: Box, to_shown: Matrix) -> list[bytes]:
    """Renders a small box of the page with this number, a byte to a pixel. `to_shown` takes it to the page as shown."""
    import pymupdf

    shown = pymupdf.Rect(box) * pymupdf.Matrix(to_shown)
    scale = min(_SMALL_DPI / 72, 2 * _PREVIEW_SIDE / max(shown.width, shown.height, 1))
    matrix = ~pymupdf.Matrix(to_shown) * pymupdf.Matrix(scale, scale)
    return _rows(document[number - 1].get_pixmap(matrix=matrix, clip=shown, colorspace=pymupdf.csGRAY))


def _rows(picture: "pymupdf.Pixmap") -> list[bytes]:
    samples = picture.samples
    return [samples[start : start + picture.width] for start in range(0, len(samples), picture.stride or 1)]


def without_text(number: int, data: bytes) -> bytes:
    """Returns a PDF of the page with this number, from 1, with all that it shows except its text."""
    with opened(data) as document:
        _erase_text(document, number)
        return bytes(document.tobytes(garbage=1))


def render_parts(number: int, boxes: Sequence[Box], to_shown: Matrix, data: bytes) -> list[Rendering]:
    """Renders boxes of a page without its text, each at its pictures' own resolution.

    The boxes and the renderings are in the frame that `to_shown` takes to the page as a viewer shows it.
    """
    import numpy as np
    import pymupdf

    found = []
    with opened(data) as document:
        page = _erase_text(document, number)
        images, drawing = page.get_image_info(), page.get_displaylist()
        for box in boxes:
            shown = pymupdf.Rect(box) * pymupdf.Matrix(to_shown) & page.rect
            dpi = _own_dpi(images, shown * page.derotation_matrix)
            fitting = math.sqrt(_MAX_PIXELS / max(abs(shown), 1)), _MAX_SIDE / max(shown.width, shown.height, 1)
            scale = min(dpi / 72, *fitting)
            picture = drawing.get_pixmap(~pymupdf.Matrix(to_shown) * pymupdf.Matrix(scale, scale), clip=shown)
            pixels = np.frombuffer(picture.samples, np.uint8).reshape(picture.height, picture.width, picture.n)
            found.append(Rendering(pixels[..., :3], scale, picture.x / scale, picture.y / scale))
    return found


def _own_dpi(images: Sequence[dict[str, Any]], box: "pymupdf.Rect") -> float:
    """Returns the resolution of the sharpest large picture in a box. MuPDF would enlarge one in blocks."""
    parts = [(abs(box & image["bbox"]), image) for image in images]
    largest = max((size for size, _ in parts), default=0)
    found = []
    for size, image in parts:
        a, b, c, d, _, _ = image["transform"]
        if size > largest / 4 and (area := abs(a * d - b * c)):
            found.append(72 * math.sqrt(image["width"] * image["height"] / area))
    return min(max(*found, _LOWEST_DPI), _HIGHEST_DPI) if found else _CURVES_DPI


def _erase_text(document: "pymupdf.Document", number: int) -> "pymupdf.Page":
    """Leaves only one page in a document, erases its text, and returns it."""
    if document[number - 1].annot_xrefs():
        document.bake()  # The text of a comment or of a form's entry is in the text layer too.
    document.select([number - 1])
    page = document[0]
    if page.get_text():
        page.add_redact_annot(page.rect * page.derotation_matrix, cross_out=False)
        page.apply_redactions(images=0, graphics=0)
    return page
