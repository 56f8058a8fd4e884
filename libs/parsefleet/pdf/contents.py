"""What a page holds, for a parser to interpret: its text, shapes and pictures, or else its pixels."""

import math
import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from parsefleet.pdf.decoding import Decoder
from parsefleet.pdf.document import opened
from parsefleet.pdf.geometry import Box, Direction, Matrix
from parsefleet.pdf.pictures import PagePictures
from parsefleet.pdf.shapes import drawn_shapes, struck_areas

if TYPE_CHECKING:
    import numpy as np
    import pymupdf
    from numpy.typing import NDArray

Json = dict[str, Any]
"""A line, span or character, as PyMuPDF's `extractRAWDICT` gives it."""
Result = TypeVar("Result")

_UNCERTAIN = re.compile(r"\W+")
_MOST_SINGLE_LINES = 8  # Then the whole page is quicker.
_PICTURE_OPERATOR = re.compile(rb"\sDo\b|BI\s*/")
_LOWEST_DPI, _HIGHEST_DPI = 200, 300
_MAX_PIXELS = 18_000_000  # A3 at 300 dpi.
_MAX_SIDE = 16_000


class PageContents:
    """One page of a PDF that is open. Positions are those before the page's own rotation."""

    def __init__(self, page: "pymupdf.Page") -> None:
        self._page = page
        self.text = TextPage(page)
        self.pictures = PagePictures(page)
        self.picture_log = _picture_log(page)
        self.shapes = drawn_shapes(page)
        self.struck_areas = list(struck_areas(page))
        self.box: Box = tuple(page.rect * page.derotation_matrix)
        self.area: float = abs(page.rect)

    def to_shown(self, direction: Direction, left: float, top: float) -> Matrix:
        """Returns the matrix from a frame with that direction and corner to the page as a viewer shows it."""
        import pymupdf

        x, y = direction
        shift, turn = pymupdf.Matrix(1, 0, 0, 1, left, top), pymupdf.Matrix(x, y, -y, x, 0, 0)
        return tuple(shift * turn * self._page.rotation_matrix)


def contents_of(data: bytes, read: Callable[[PageContents], Result]) -> list[Result]:
    """Returns what `read` makes of each page. The contents can be used only while it runs."""
    with opened(data) as document:
        return [read(PageContents(page)) for page in document.pages()]


class PictureLog(NamedTuple):
    painted: list[tuple[str, Box]]
    """All that the page paints, in order, by MuPDF's kinds, such as `fill-image`. Empty if it has no picture."""
    has_mask: bool
    """Some picture is partly transparent."""


def _picture_log(page: "pymupdf.Page") -> PictureLog:
    stream = page.read_contents()  # To spare most pages the time that it takes to run them once more.
    if not ((b"Do" in stream or b"BI" in stream) and _PICTURE_OPERATOR.search(stream)):
        return PictureLog([], False)
    has_mask = any(mask for _, mask, *_ in page.get_images())
    return PictureLog(page.get_bboxlog(), has_mask)


class TextPage:
    """MuPDF's lines of a page. The place of each character is slow to get, so it is fetched only on demand."""

    def __init__(self, page: "pymupdf.Page") -> None:
        import pymupdf

        self._text = page.get_textpage(flags=pymupdf.TEXT_MEDIABOX_CLIP)
        self._whole: Box = tuple(self._text.rect)
        self.lines: list[Json] = [line for block in self._text.extractDICT()["blocks"] for line in block["lines"]]
        self._detailed: dict[tuple[object, ...], Json] = {}
        self._fetches = 0
        self._decode(Decoder(page))

    def characters(self, line: Json) -> list[list[Json]]:
        """Returns a line's characters, by span."""
        key = _key(line, [span["text"] for span in line["spans"]])
        if key not in self._detailed and self._fetches < _MOST_SINGLE_LINES:
            x0, y0, x1, y1 = line["bbox"]
            self._fetch((x0 - 1, y0, x1 + 1, y1))
        if key not in self._detailed:
            self._fetch(self._whole)
        return [span["chars"] for span in self._detailed[key]["spans"]]

    def words(self) -> list[Box]:
        """Returns the box of each word. That is much quicker than fetching all characters."""
        limit = self._text.this.m_internal.mediabox
        limit.x0, limit.y0, limit.x1, limit.y1 = self._whole
        return [word[:4] for word in self._text.extractWORDS()]

    @cached_property
    def has_own_spaces(self) -> bool:
        """Whether the page's text has any real space. Where a producer writes none, only gaps separate "a b c"."""
        spans = (span for line in self.lines for span in self.characters(line))
        return any(character["c"] == " " and not character["synthetic"] for span in spans for character in span)

    def _decode(self, decoder: Decoder) -> None:
        """Corrects the characters of the lines that need it."""
        for line in self.lines:
            if any(map(decoder.is_needed, line["spans"])):
                spans = [[dict(one) for one in span] for span in self.characters(line)]
                for span, characters in zip(line["spans"], spans, strict=True):
                    decoder.decode(span, characters, is_level=abs(line["dir"][0]) > 0.5)
                key = _key(line, [span["text"] for span in line["spans"]])
                self._detailed[key] = {"spans": [{"chars": characters} for characters in spans]}

    def _fetch(self, box: Box) -> None:
        """Extracts the characters of the lines that touch a box."""
        self._fetches += 1
        limit = self._text.this.m_internal.mediabox  # PyMuPDF extracts only what touches it.
        limit.x0, limit.y0, limit.x1, limit.y1 = box
        for block in self._text.extractRAWDICT()["blocks"]:
            for line in block["lines"]:
                texts = ["".join([character["c"] for character in span["chars"]]) for span in line["spans"]]
                self._detailed.setdefault(_key(line, texts), line)


def _key(line: Json, texts: list[str]) -> tuple[object, ...]:
    """Identifies a line, without the characters that PyMuPDF's two extractions may spell differently."""
    return line["bbox"], len(texts), _UNCERTAIN.sub("", "".join(texts))


def grey_pixels(number: int, data: bytes) -> tuple["NDArray[np.uint8]", float]:
    """Renders the page with this number, from 1, for OCR. Returns its pixels, and how many of them make a point."""
    import numpy as np
    import pymupdf

    with opened(data) as document:
        page = document[number - 1]
        per_point = _pixels_per_point(page)
        picture = page.get_pixmap(matrix=pymupdf.Matrix(per_point, per_point), colorspace=pymupdf.csGRAY)
    return np.frombuffer(picture.samples, np.uint8).reshape(picture.height, picture.width), per_point


def _pixels_per_point(page: "pymupdf.Page") -> float:
    """Returns the scan's own resolution where that is workable, because resampling blurs thin lines."""
    dpi = float(_LOWEST_DPI)
    for image in page.get_image_info():
        a, b, c, d, _, _ = image["transform"]
        if (area := abs(a * d - b * c)) > abs(page.rect) / 4:
            dpi = max(dpi, 72 * math.sqrt(image["width"] * image["height"] / area))
    width, height = max(page.rect.width, 1), max(page.rect.height, 1)
    fitting = min(math.sqrt(_MAX_PIXELS / (width * height)), _MAX_SIDE / max(width, height))
    return float(min(round(dpi) / 72, _HIGHEST_DPI / 72, fitting))
