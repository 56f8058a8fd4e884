"""Draws a page, or the part of it that matters, with marks on the words that a parser read there."""

import io
import math
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING, Literal, NamedTuple

from rapidfuzz import fuzz

from parsefleet.pdf.contents import Json
from parsefleet.pdf.document import opened
from parsefleet.pdf.geometry import Box
from parsefleet.pdf.locate import Character, Layer, Placed, Quote, around, distance
from parsefleet.text.letters import letters
from parsefleet.text.words import is_unspaced

if TYPE_CHECKING:
    import pymupdf
    from PIL import Image

FIRST_COLOUR, SECOND_COLOUR = "#d9480f", "#1864ab"
"""Orange marks the words, or the first cell. Blue marks the second cell."""
_AREA_COLOUR = "#9c36b5"

_CROP_PIXELS, _PAGE_PIXELS = (1_100, 1_400), (1_400, 1_600)
_MOST_PIXELS_IN_A_LINE = 30
_LEAST_WIDTH, _SIDE, _AROUND = 46, 10, 6  # Of a crop, in lines' heights.
_LEAST_PICTURE, _SCAN = 0.01, 0.8  # Of the page's area.
_LEAST_BLOCK_LIKENESS = 75  # Of 100.
_LEAST_WHITE = 0.6
_FEW_PICTURES = 3
_LEAST_HIDDEN = 5  # Letters.

Precision = Literal["words", "some words", "area", "hidden", "none"]


class Region(NamedTuple):
    """A block of some parse, with its letters."""

    letters: str
    box: Box


class Request(NamedTuple):
    """What to find on a page."""

    page: int
    """From 1."""
    quotes: Sequence[Sequence[Quote]]
    """For some words, or for each of two cells: how each output has them."""
    shape: Literal["words", "heading", "right", "below"]
    regions: Sequence[Region] = ()
    whole_page: bool = False


class Marked(NamedTuple):
    data: bytes
    media_type: str
    precision: Precision
    """What is marked. With `hidden` or `none`, the picture is the whole page."""
    boxes: list[list[Box]]
    """Of the words, or of each cell, in points on the page as it is drawn."""
    spot: Box | None
    """Around all marks, as shares of the picture's width and height."""


def draw_marked(request: Request, data: bytes) -> Marked:
    """Finds the words in the text layer, or else their area among the regions or the page's pictures."""
    import pymupdf

    with opened(data) as document:
        page = document[min(request.page, document.page_count) - 1]
        blocks = page.get_text("rawdict", flags=pymupdf.TEXT_MEDIABOX_CLIP)["blocks"]
        lines = [line for block in blocks for line in block["lines"]]
        as_stored = page.derotation_matrix
        _turn_upright(page, lines)
        turn = as_stored * page.rotation_matrix
        regions = [Region(text, tuple(pymupdf.Rect(box) * turn)) for text, box in request.regions]
        characters = _characters(lines, page.rotation_matrix)
        precision, marks, areas = _spot(page, Layer(characters), request, regions)

        words = [box for boxes in marks for box in boxes]
        clip, scale = page.rect, _scale(page.rect, _PAGE_PIXELS)
        if (words or areas) and not request.whole_page:
            # A box that is much taller than wide has text that runs down.
            heights = [min(box[3] - box[1], 3 * (box[2] - box[0])) for box in words] or [page.rect.width / 55]
            line = max(median(heights), page.rect.width / 120)
            content = around([*words, *areas, *(one.box for one in characters if one.box), *_drawn(page)])
            crop = pymupdf.Rect(_crop(around([*words, *areas]), line, content)) & page.rect
            if not crop.is_empty:
                clip, scale = crop, min(_scale(crop, _CROP_PIXELS), max(_MOST_PIXELS_IN_A_LINE / line, scale))
        spot = _shares(around([*words, *areas]), clip) if words or areas else None
        return Marked(*_encoded(_picture(page, clip, scale, marks, areas)), precision, marks, spot)


def _spot(
    page: "pymupdf.Page", layer: Layer, request: Request, regions: Sequence[Region]
) -> tuple[Precision, list[list[Box]], list[Box]]:
    """Returns what was found: the boxes of the words or of each cell, and the areas that may hold the rest."""
    found = _find(layer, request)
    marks = [layer.boxes(placed.pieces) if placed else [] for placed in found]
    pairs = list(zip(request.quotes, found, strict=True))
    if all(placed and len(placed.pieces) == 1 and placed.is_whole for placed in found):
        return "words", marks, []
    if _is_cut_off(page, layer, request):
        return "hidden", [], []
    lacking = [quotes for quotes, placed in pairs if not (placed and placed.is_whole)]
    if not lacking:
        return "words", marks, []
    areas = [area for quotes in lacking if (area := _in_regions(quotes, regions))]
    areas = [around(areas)] if areas else _likely_areas(lacking[0], layer, _pictures(page))
    return "some words" if any(marks) else "area" if areas else "none", marks, areas


def _is_cut_off(page: "pymupdf.Page", layer: Layer, request: Request) -> bool:
    """Whether the file has the words only beyond the page's edge, as when a page was cut from a spread."""
    import pymupdf

    everything = letters(page.get_text(flags=0, clip=pymupdf.INFINITE_RECT()))
    if len(everything) <= len(layer.text):
        return False
    sought = (letters("".join(quotes[0].words)) for quotes in request.quotes)
    return any(len(words) >= _LEAST_HIDDEN and words in everything and words not in layer.text for words in sought)


def _find(layer: Layer, request: Request) -> list[Placed | None]:
    if request.shape in ("right", "below"):
        return layer.find_cells(request.quotes[0], request.quotes[1], request.shape == "below")
    return [next(iter(layer.find(request.quotes[0], request.shape == "heading")), None)]


def _turn_upright(page: "pymupdf.Page", lines: Sequence[Json]) -> None:
    """Rotates the page so that most of its text runs across. Chinese and Japanese may rightly run down."""
    turns: Counter[int] = Counter()
    for line in lines:
        characters = [character["c"] for span in line["spans"] for character in span["chars"]]
        is_vertical_script = line["wmode"] or any(map(is_unspaced, characters[:5]))
        degrees = -90 * round(math.degrees(math.atan2(line["dir"][1], line["dir"][0])) / 90) % 360
        turns[page.rotation if is_vertical_script else degrees] += len(characters)
    # A stamp along the edge of a scan does not turn it.
    if turns and (most := turns.most_common(1)[0])[0] != page.rotation and most[1] > 100:
        page.set_rotation(most[0])


def _characters(lines: Sequence[Json], turn: "pymupdf.Matrix") -> list[Character]:
    a, b, c, d, e, f = turn.a, turn.b, turn.c, turn.d, turn.e, turn.f
    found = []
    for number, line in enumerate(lines):
        for character, size in ((character, span["size"]) for span in line["spans"] for character in span["chars"]):
            left, top, right, bottom = character["bbox"]
            if bottom - top > 1.6 * size > 0 and line["dir"] == (1, 0):  # A font for formulas claims several lines.
                top, bottom = max(top, character["origin"][1] - size), min(bottom, character["origin"][1] + size / 3)
            xs = a * left + c * top + e, a * right + c * bottom + e
            ys = b * left + d * top + f, b * right + d * bottom + f
            found.append(Character(character["c"], number, (min(xs), min(ys), max(xs), max(ys))))
        found.append(Character(" ", number, None))
    return found


def _pictures(page: "pymupdf.Page") -> list[Box]:
    """Returns the boxes of the pictures that could hold words. A scan or a background says nothing of where."""
    import pymupdf

    painted = dict.fromkeys(box for kind, box in page.get_bboxlog() if kind in ("fill-image", "fill-imgmask"))
    boxes = ((pymupdf.Rect(box) * page.rotation_matrix) & page.rect for box in painted)
    return [tuple(box) for box in boxes if _LEAST_PICTURE <= abs(box) / abs(page.rect) <= _SCAN]


def _drawn(page: "pymupdf.Page") -> list[Box]:
    """Returns the box around all that the page paints besides its text."""
    import pymupdf

    boxes = [box for kind, box in page.get_bboxlog() if "text" not in kind]
    return [tuple(pymupdf.Rect(around(boxes)) * page.rotation_matrix)] if boxes else []


def _likely_areas(quotes: Sequence[Quote], layer: Layer, pictures: Sequence[Box]) -> list[Box]:
    """Returns where words may be that the text layer lacks: in a picture, or else between their neighbours."""
    # Parsers put a picture's words almost anywhere, so their neighbours choose only among many pictures.
    if 0 < len(pictures) <= _FEW_PICTURES:
        return list(pictures)
    near = max(([box for box in layer.neighbours(quote) if box] for quote in quotes), key=len)
    if pictures:
        return (
            sorted(pictures, key=lambda box: distance(box, around(near)))[:_FEW_PICTURES]
            if near
            else [around(pictures)]
        )
    if len(near) < 2:
        return []
    left, _, right, _ = around(layer.boxes([range(len(layer.text))]))
    return [(left, around(near)[1], right, around(near)[3])]


def _in_regions(quotes: Sequence[Quote], regions: Sequence[Region]) -> Box | None:
    """Returns the lines of a block in which the words should be, if its letters fill it evenly."""
    best: tuple[float, float, Region] | None = None
    for quote in quotes:
        words = letters("".join(quote.words))[:60]
        head = quote.before[-20:]
        sought = head + words + quote.after[:20]
        for region in regions:
            match = fuzz.partial_ratio_alignment(sought, region.letters)
            # A block that is shorter than the quote must be its words, and not only their neighbours.
            if match is None or match.src_end <= len(head) or match.src_start >= len(head) + max(len(words), 1):
                continue
            own = fuzz.partial_ratio(words, region.letters[max(match.dest_start - 20, 0) : match.dest_end + 20])
            score = (match.score + own) / 2 + min(len(region.letters), len(sought)) / 5
            if own >= _LEAST_BLOCK_LIKENESS and (best is None or score > best[0]):
                best = score, (match.dest_start + match.dest_end) / 2 / len(region.letters), region
    if best is None:
        return None
    _, share, (text, (left, top, right, bottom)) = best
    # A letter with its share of the spaces takes a little under half a line's height.
    line = math.sqrt((right - left) * (bottom - top) / len(text) / 0.42)
    middle, half = top + share * (bottom - top), max(1.6 * line, 0.15 * (bottom - top))
    return left, max(top, middle - half), right, min(bottom, middle + half)


def _crop(spot: Box, line: float, content: Box) -> Box:
    """Returns the spot with a few lines around it, and as much to its sides as the page has to show."""
    first, last = content[0] - line, content[2] + line
    width = max(spot[2] - spot[0] + 2 * _SIDE * line, _LEAST_WIDTH * line, 1.5 * (spot[3] - spot[1]))
    if width > 0.8 * (last - first):  # Then the ends of the lines are worth the little room that they take.
        width = last - first
    left = min(max((spot[0] + spot[2] - width) / 2, first), last - width)
    return left, spot[1] - _AROUND * line, left + width, spot[3] + _AROUND * line


def _shares(box: Box, clip: "pymupdf.Rect") -> Box:
    left, right = (min(max((x - clip.x0) / clip.width, 0), 1) for x in box[::2])
    top, bottom = (min(max((y - clip.y0) / clip.height, 0), 1) for y in box[1::2])
    return left, top, right, bottom


def _scale(clip: "pymupdf.Rect", pixels: tuple[int, int]) -> float:
    return float(min(pixels[0] / clip.width, pixels[1] / clip.height))


def _picture(
    page: "pymupdf.Page", clip: "pymupdf.Rect", scale: float, marks: Sequence[Sequence[Box]], areas: Sequence[Box]
) -> "Image.Image":
    """Draws a part of the page. A mark is a tint within a frame, so that it hides no letter and no strike."""
    import pymupdf
    from PIL import Image, ImageChops, ImageDraw

    drawn = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), clip=clip, alpha=False)
    picture = Image.frombytes("RGB", (drawn.width, drawn.height), drawn.samples)

    def in_pixels(box: Box, margin: int) -> tuple[int, int, int, int]:
        # A file may give a letter any size, so a box is kept within the picture.
        within = (min(max(at, clip[side % 2]), clip[side % 2 + 2]) for side, at in enumerate(box))
        left, top, right, bottom = (round(at * scale) for at in within)
        return left - drawn.x - margin, top - drawn.y - margin, right - drawn.x + margin, bottom - drawn.y + margin

    pen = ImageDraw.Draw(picture)
    for area in areas:
        pen.rounded_rectangle(in_pixels(area, 6), 8, outline=_AREA_COLOUR, width=3)
    for boxes, colour in zip(marks, (FIRST_COLOUR, SECOND_COLOUR), strict=False):
        for box in boxes:
            left, top, right, bottom = in_pixels(box, 3)
            inside = picture.crop((left, top, right, bottom))
            tinted = ImageChops.multiply(inside, Image.new("RGB", inside.size, colour))
            picture.paste(Image.blend(inside, tinted, 0.16), (left, top))
            if _is_dark(inside):  # Or the frame would be lost on a page of its own colour.
                pen.rectangle((left - 3, top - 2, right + 3, bottom + 2), outline="white", width=3)
            pen.rectangle((left, top + 1, right, bottom - 1), outline=colour, width=2)
    return picture


def _is_dark(picture: "Image.Image") -> bool:
    return 2 * sum(picture.convert("L").histogram()[:170]) > picture.width * picture.height


def _encoded(picture: "Image.Image") -> tuple[bytes, str]:
    """Returns print as PNG, and a scan or a photograph as JPEG. Every browser and every vision model takes both."""
    encoded = io.BytesIO()
    if picture.getchannel("G").histogram()[255] >= _LEAST_WHITE * picture.width * picture.height:
        picture.save(encoded, "PNG", compress_level=1)
        return encoded.getvalue(), "image/png"
    picture.save(encoded, "JPEG", quality=85, subsampling=0)
    return encoded.getvalue(), "image/jpeg"
