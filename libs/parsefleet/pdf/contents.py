"""What a page holds, for a parser to interpret: its text, shapes and pictures, or else its pixels."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from parsefleet.pdf.decoding import Decoder
from parsefleet.pdf.document import opened
from parsefleet.pdf.fields import take_fields
from parsefleet.pdf.geometry import UPRIGHT, Box, Direction, Matrix, Point, gap, grown
from parsefleet.pdf.headings import StatedHeading, stated_headings
from parsefleet.pdf.pictures import PagePictures
from parsefleet.pdf.shapes import drawn_shapes, struck_areas
from parsefleet.pdf.visibility.plain import is_plain

if TYPE_CHECKING:
    import numpy as np
    import pymupdf
    from numpy.typing import NDArray

    from parsefleet.pdf.visibility.canvas import Canvas

Json = dict[str, Any]
"""A line, span or character, as PyMuPDF's `extractRAWDICT` gives it."""
Result = TypeVar("Result")

_UNCERTAIN = re.compile(r"\W+")
_MOST_SINGLE_LINES = 24  # Then the whole page is quicker.
_ERASER_REACH = 20  # In points, from a character's origin to its ink.
_OFF_PAGE = 100_000  # In points. Text is extracted this far out, so that it can be counted.
_MOST_OUTLINED = 500  # Each is compared with each line.
_LOWEST_DPI, _HIGHEST_DPI = 200, 300
_MAX_PIXELS = 18_000_000  # A3 at 300 dpi.
_MAX_SIDE = 16_000


class PageContents:
    """What shows on one page of a PDF that is open. Positions are those before the page's own rotation."""

    def __init__(self, page: "pymupdf.Page", headings: Sequence[StatedHeading] = ()) -> None:
        self._page = page
        self.fields = take_fields(page)
        self.headings = headings
        self._stream: bytes = page.read_contents()
        self.pictures = PagePictures(page, self._stream)
        shown = page.rect
        self.box: Box = tuple(shown * page.derotation_matrix if page.rotation else shown)
        self.area: float = abs(shown)
        self.struck_areas = list(struck_areas(page))
        extracted = page.get_textpage(clip=grown(self.box, _OFF_PAGE), flags=0)
        self.text = TextPage(page, extracted)
        drawings = page.get_cdrawings(extended=True)
        self.shapes = drawn_shapes(drawings)
        self.picture_boxes: list[Box] = []
        self.hidden_characters = 0
        """How many were left out because they do not show, not counting spaces."""
        self.hidden: list[Box] = []
        """The boxes of those that lay on the page."""
        if not is_plain(page, self._stream, self.box, self.text.lines, drawings, self.shapes):
            self._keep_what_shows(extracted)

    def _keep_what_shows(self, extracted: "pymupdf.TextPage") -> None:
        from parsefleet.pdf.visibility.page import ShownPage

        shown = ShownPage(self._page, self._canvas, extracted, self.text.lines)
        if shown.text is not extracted:
            self.text = TextPage(self._page, shown.text)
        self.shapes = shown.shapes(self.shapes, self.text.lines)
        self.picture_boxes = shown.pictures
        self.hidden_characters, self.hidden = shown.hidden_characters, shown.hidden

    @cached_property
    def outlined_text(self) -> list[Box]:
        """The boxes of text that is filled and also outlined, which is how a font with no bold is thickened."""
        if b"2 Tr" not in self._stream:
            return []
        return [box for kind, box in self._page.get_bboxlog() if kind == "stroke-text"][:_MOST_OUTLINED]

    @cached_property
    def _canvas(self) -> "Canvas":
        from parsefleet.pdf.visibility.canvas import Canvas

        return Canvas(self._page, self.box)

    def inks(self, near: Box) -> list[Box]:
        """Returns the box of the ink of each glyph that touches a box. It is slow."""
        return [glyph.box for glyph in self._canvas.glyphs_near(near) if glyph.box and gap(glyph.box, near) <= 0]

    def erase(self, characters: Iterable[tuple[str, Point]]) -> None:
        """Takes characters out of `text`. Each is given with its origin."""
        for text, origin in characters:
            near = self._canvas.glyphs_near(grown((*origin, *origin), _ERASER_REACH))
            same = [glyph for glyph in near if glyph.item.ucs == ord(text) and math.dist(glyph.place(), origin) < 0.01]
            if same:
                same[-1].put(on_page=False)
        self.text = TextPage(self._page, self._canvas.text_page())

    def to_shown(self, direction: Direction, left: float, top: float) -> Matrix:
        """Returns the matrix from a frame with that direction and corner to the page as a viewer shows it."""
        import pymupdf

        if direction == UPRIGHT and not (left or top or self._page.rotation):
            return 1.0, 0.0, 0.0, 1.0, 0.0, 0.0
        x, y = direction
        shift, turn = pymupdf.Matrix(1, 0, 0, 1, left, top), pymupdf.Matrix(x, y, -y, x, 0, 0)
        return tuple(shift * turn * self._page.rotation_matrix)


def contents_of(document: "pymupdf.Document", read: Callable[[PageContents], Result]) -> list[Result]:
    """Returns what `read` makes of each page. The contents can be used only while it runs."""
    headings = stated_headings(document)
    return [read(PageContents(page, headings.get(page.number, ()))) for page in document.pages()]


class TextPage:
    """MuPDF's lines of a page. The place of each character is slow to get, so it is fetched only on demand."""

    def __init__(self, page: "pymupdf.Page", text: "pymupdf.TextPage") -> None:
        self._text = text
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
        blocks = self._text.extractRAWDICT()["blocks"]
        limit.x0, limit.y0, limit.x1, limit.y1 = self._whole
        for block in blocks:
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
