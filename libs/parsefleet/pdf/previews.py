"""Draws a whole page as a small picture, and finds where on it some texts are."""

import io
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from parsefleet.pdf.document import opened
from parsefleet.pdf.geometry import Box
from parsefleet.text.letters import Letters
from parsefleet.text.similarity import Match, find_alike

if TYPE_CHECKING:
    import pymupdf
    from PIL import Image

MEDIA_TYPE = "image/webp"

_PIXELS = 1_500_000  # A letter page is then 1,077 across, and its footnotes can be read.
_LONGEST_SIDE = 4_000
# Four greys without loss take half the bytes of a lossy picture, and leave colour to the boxes that go over it.
_GREYS = (0, 96, 176, 255)
_GREY_FLOORS = (0.27, 0.6, 0.89)  # Of the paper's brightness, so that a yellowed scan's paper comes out white.
_DARKEST_PAPER = 150


class Drawing(NamedTuple):
    """A page's picture, and where the texts were found on it."""

    size: tuple[float, float]
    """In points, as a viewer shows the page."""
    picture: bytes
    has_text: bool
    found: dict[str, list[list[Box]]]
    """For each text, every place where it occurs, as a box for each line."""


class _Character(NamedTuple):
    text: str
    line: int
    box: Box | None


def draw_preview(texts: Sequence[str], data: bytes) -> Drawing:
    """Draws a PDF's first page, and finds the texts on it."""
    with opened(data) as document:
        page = document[0]
        characters = _characters(page)
        layer = Letters("".join(char.text for char in characters))
        found = {text: [_lines(page, characters, match) for match in find_alike(layer, text)] for text in texts}
        return Drawing((page.rect.width, page.rect.height), _picture(page), bool(layer.text), found)


def page_in_colour(number: int, pixels: int, data: bytes) -> "Image.Image":
    """Draws the page with this number, from 1, with about so many pixels."""
    import pymupdf
    from PIL import Image

    with opened(data) as document:
        page = document[number - 1]
        scale = _scale(page, pixels)
        drawn = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), alpha=False)
        return Image.frombytes("RGB", (drawn.width, drawn.height), drawn.samples)


def _scale(page: "pymupdf.Page", pixels: int) -> float:
    width, height = page.rect.width, page.rect.height
    return float(min((pixels / (width * height)) ** 0.5, _LONGEST_SIDE / max(width, height)))


def _characters(page: "pymupdf.Page") -> list[_Character]:
    import pymupdf

    blocks = page.get_text("rawdict", flags=pymupdf.TEXTFLAGS_WORDS)["blocks"]
    found = []
    for number, line in enumerate(line for block in blocks for line in block["lines"]):
        found += [_Character(char["c"], number, char["bbox"]) for span in line["spans"] for char in span["chars"]]
        found.append(_Character(" ", number, None))
    return found


def _lines(page: "pymupdf.Page", characters: Sequence[_Character], match: Match) -> list[Box]:
    """Returns a box for each line of a match."""
    import pymupdf

    boxes = []
    placed = (char for char in characters[match.start : match.end] if char.box)
    for _, line in groupby(placed, lambda char: char.line):
        lefts, tops, rights, bottoms = zip(*(char.box for char in line if char.box), strict=True)
        box = pymupdf.Rect(min(lefts), min(tops), max(rights), max(bottoms)) * page.rotation_matrix
        boxes.append((box.x0, box.y0, box.x1, box.y1))
    return boxes


def _picture(page: "pymupdf.Page") -> bytes:
    import pymupdf
    from PIL import Image

    scale = _scale(page, _PIXELS)
    pixels = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), colorspace=pymupdf.csGRAY, alpha=False)
    picture = Image.frombytes("L", (pixels.width, pixels.height), pixels.samples)
    counts = picture.histogram()
    paper = max(range(255, _DARKEST_PAPER, -1), key=counts.__getitem__)
    greys = [_GREYS[sum(level >= floor * paper for floor in _GREY_FLOORS)] for level in range(256)]
    encoded = io.BytesIO()
    picture.point(greys).save(encoded, "WEBP", lossless=True, method=1, quality=20)
    return encoded.getvalue()
