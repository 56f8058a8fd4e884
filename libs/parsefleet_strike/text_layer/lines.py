"""MuPDF's lines, measured along the direction of their own text."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product

from parsefleet.pdf.contents import Json
from parsefleet.pdf.geometry import UPRIGHT, Box, Direction, Point, bounds, corners, turned
from parsefleet_strike.page import Font
from parsefleet_strike.text_layer.fonts import font_of
from parsefleet_strike.text_layer.strikes import Run

_LETTER = re.compile(r"[^\W\d_]")
_SMALL = 0.68  # Of a line's size. Most superscripts are smaller, and small capitals are not.
_WATERMARK_SIZE = 2.2  # Times the page's usual size.
_THICKENING = 1.4  # In points. Text that is drawn again within this looks bold.
_SHADOW = 0.2  # In font sizes. Text that is drawn again within this has a shadow.
_WIDEST_SLANTED_COLUMN = 10  # In font sizes.


@dataclass(slots=True)
class TextLine:
    """One of MuPDF's lines. `raw` and `spans` are as PyMuPDF gives them."""

    raw: Json
    spans: list[Json]
    text: str
    direction: Direction
    main: Json
    """The span with the most ink."""
    size: float
    is_watermark: bool = False
    is_thickened: bool = False
    """It is made to look bold, by being outlined or drawn twice."""
    heads_a_column: bool = False
    """It is one of a table's slanted headings."""
    runs: dict[int, Run] = field(default_factory=dict)
    """By span, for those that a rule crosses."""

    def fonts(self) -> tuple[Font, ...]:
        """Returns the fonts of its words, each once. Numbers, bullets and note marks are often set in another."""
        spans = self.spans
        if len(spans) > 1:
            spans = [span for span in spans if span["size"] > _SMALL * self.size and _LETTER.search(span["text"])]
        fonts = dict.fromkeys(map(font_of, spans or [self.main]))
        return tuple(font._replace(bold=True) for font in fonts) if self.is_thickened else tuple(fonts)

    def baseline(self, span: Json) -> float:
        """Returns how far down a span's baseline is, measured across the line's direction."""
        if self.raw["wmode"]:  # Text that runs down has none, and is struck through its middle.
            _, top, _, bottom = bounds(corners(span["bbox"]), self.direction)
            return float((top + bottom) / 2 + 0.3 * span["size"])
        origin: Point = span["origin"]
        return origin[1] if self.direction == UPRIGHT else turned(origin, self.direction)[1]

    def foot(self, frame: Direction) -> Point:
        """Returns the lower end of its baseline."""
        x, y = turned(self.spans[0]["origin"], frame)
        across, down = turned(self.direction, frame)
        start, end = extent(self.raw["bbox"], self.direction)
        return (x, y) if down < 0 else (x + across * (end - start), y + down * (end - start))

    def slants(self, frame: Direction) -> bool:
        """Whether it runs neither along the frame nor at a right angle to it."""
        return self.direction != frame and min(map(abs, turned(self.direction, frame))) > 0.1


def extent(box: Box, direction: Direction) -> tuple[float, float]:
    """Returns where a box starts and ends along a direction."""
    if direction == UPRIGHT:
        return box[0], box[2]
    start, _, end, _ = bounds(corners(box), direction)
    # The box of a slanted character is wider than the character, by this much at each end.
    spare = abs(direction[0] * direction[1]) * min(box[2] - box[0], box[3] - box[1]) * 0.75
    return start + spare, end - spare


def advance(character: Json, direction: Direction) -> tuple[float, float]:
    """Returns a character's extent on the baseline. The box of a sheared, italic letter is wider both ways."""
    (x, y), (x0, y0, x1, y1) = character["origin"], character["bbox"]
    if direction != UPRIGHT:
        return extent(character["bbox"], direction)
    if 0.01 < x - x0 < y1 - y:
        return x, max(x, x1 - (x - x0) / (y1 - y) * (y - y0))
    return x0, x1


def text_lines(lines: list[Json]) -> Iterator[TextLine]:
    """Yields MuPDF's lines that have text, each once."""
    seen: dict[str, TextLine] = {}
    for line in lines:
        spans, box = line["spans"], line["bbox"]
        text = "".join([span["text"] for span in spans])
        if not text.strip():
            continue
        if twin := seen.get(text):
            offset = math.dist(twin.raw["bbox"], box) / math.sqrt(2)
            if offset < max(_THICKENING, _SHADOW * twin.size):
                twin.is_thickened |= 0 < offset < _THICKENING
                continue
        direction = UPRIGHT if line["dir"] == UPRIGHT else (round(line["dir"][0], 3), round(line["dir"][1], 3))
        for span in spans:
            if span["size"] < 0.1 or span["font"].startswith(("Type3", "T3")):
                span["size"] = _likely_size(span, direction)
        main = spans[0] if len(spans) == 1 else max(spans, key=_ink)
        seen[text] = TextLine(line, spans, text, direction, main, _size(spans, main))
        yield seen[text]


def rows_of(lines: list[TextLine], wanted: Iterable[int]) -> list[list[int]]:
    """Groups the wanted lines, by index, into rows that share a baseline and do not overlap."""
    rows: list[list[int]] = []
    level = 0.0
    for baseline, at in sorted((lines[at].baseline(lines[at].main), at) for at in wanted):
        line = lines[at]
        if (
            rows
            and baseline - level < line.size / 3
            and all(_overlap(line, lines[other]) < 1.5 * line.size for other in rows[-1])
        ):
            rows[-1].append(at)
        else:
            rows.append([at])
            level = baseline
    return rows


def mark_slanted_headings(lines: list[TextLine], frame: Direction) -> None:
    """Sets `heads_a_column`.

    Such headings stand close together on one level, and differ, unlike a watermark's tiles.
    """
    slanted = sorted((line for line in lines if line.slants(frame)), key=lambda line: line.foot(frame)[1])
    levels: list[list[TextLine]] = []
    for line in slanted:
        if not levels or line.foot(frame)[1] - levels[-1][0].foot(frame)[1] > line.size / 3:
            levels.append([])
        levels[-1].append(line)
    for level in levels:
        for left, right in pairwise(sorted(level, key=lambda line: line.foot(frame))):
            gap = (right.foot(frame)[0] - left.foot(frame)[0]) / left.size
            if left.text != right.text and 1 < gap < _WIDEST_SLANTED_COLUMN:
                left.heads_a_column = right.heads_a_column = True


def mark_outlined(lines: list[TextLine], outlined: Sequence[Box]) -> None:
    """Sets `is_thickened` on the lines whose start, middle and end are in the boxes of outlined text."""
    for line in lines if outlined else ():
        x0, y0, x1, y1 = line.raw["bbox"]
        level = [box for box in outlined if box[1] < (y0 + y1) / 2 < box[3]]
        places = x0 + line.size / 2, (x0 + x1) / 2, x1 - line.size
        if all(any(box[0] - line.size / 2 < x < box[2] + line.size / 2 for box in level) for x in places):
            line.is_thickened = True


def mark_watermarks(lines: list[TextLine], frame: Direction) -> None:
    """Sets `is_watermark` on text that slants and is large or tiled, or large text that lies over other text."""
    slanted = {line.direction for line in lines if line.slants(frame)}
    tiles = Counter(line.text for line in lines if line.direction in slanted and not line.heads_a_column)
    usual = sorted(line.size for line in lines)[(len(lines) - 1) // 2] if lines else 0
    for line in lines:
        if tiles and tiles[line.text] > 2 and line.direction in slanted:
            line.is_watermark = True
        elif line.size >= _WATERMARK_SIZE * usual and len(line.text) > 2:
            x0, y0, x1, y1 = line.raw["bbox"]
            margin = line.size / 3
            others = (other.raw["bbox"] for other in lines if other.size * 2 < line.size)
            line.is_watermark = line.direction in slanted or any(
                box[0] < x1 - margin and x0 + margin < box[2] and y0 + margin < (box[1] + box[3]) / 2 < y1 - margin
                for box in others
            )


def _size(spans: list[Json], main: Json) -> float:
    """Returns a line's size. Small capitals are often made by shrinking all but the initials, which then show it."""
    size: float = main["size"]
    first = spans[0]
    if 1.15 * size < first["size"] < 1.5 * size and first["font"] == main["font"] and first["text"].isupper():
        larger = [span["text"] for span in spans if span["size"] > 1.1 * size]
        if all(sum(map(str.isalpha, text)) <= 1 for text in larger):
            return float(first["size"])
    return size


def _ink(span: Json) -> float:
    """Returns roughly how much a span prints."""
    return float(len(span["text"].strip()) * span["size"] ** 2)


def _overlap(line: TextLine, other: TextLine) -> float:
    """Returns how far two lines overlap. A line can leave a gap for another, so spans are compared."""
    extents = [extent(span["bbox"], line.direction) for span in line.spans]
    pairs = product(extents, [extent(span["bbox"], other.direction) for span in other.spans])
    return max(min(first[1], second[1]) - max(first[0], second[0]) for first, second in pairs)


def _likely_size(span: Json, direction: Direction) -> float:
    """Estimates a span's font size from its width. A font that is drawn by the PDF itself can state any size."""
    start, end = extent(span["bbox"], direction)
    guess = max(2 * (end - start) / max(len(span["text"]), 1), 0.1)
    return float(span["size"] if guess / 3 < span["size"] < 3 * guess else guess)
