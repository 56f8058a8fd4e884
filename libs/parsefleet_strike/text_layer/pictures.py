"""Judges a page's pictures: whether they make it a scan, and which may hold text."""

from collections import Counter
from collections.abc import Sequence

from parsefleet.pdf.contents import PageContents
from parsefleet.pdf.geometry import UPRIGHT, Box, Direction, Point, area, around, bounds, clusters, common, corners
from parsefleet.pdf.shapes import Shape
from parsefleet_strike.page import Line, Picture
from parsefleet_strike.text_layer.lines import TextLine

# In points.
_THIN = 3
_LOWEST, _ICON = 7, 48
_LETTER_HEIGHTS, _LETTERS_APART = (2.5, 40), 30

# Of the page's area.
_BACKGROUND_COVER, _SCAN_COVER, _LARGE_COVER = 0.8, 0.45, 0.25
# Of the page's height: the margin, the band in which a letterhead stands, and its height.
_MARGIN, _LETTERHEAD_BAND, _TALLEST_LOGO = 0.11, 0.2, 0.1
_WIDEST_LOGO = 0.58  # Of the page's width.

# A scan may carry visible text: a stamp across it, and more around it.
_STAMP_CHARACTERS, _FRAME_CHARACTERS = 120, 500
_LEAST_PAPER = 0.7  # Of a scan's pixels are about as light as its paper.
# The strokes in a row of pixels, and the number of such rows in a rough rendering.
# A whole sheet needs fewer: it may be a page of signatures.
_PRINT, _PRINT_ON_A_SHEET = (30, 40), (15, 8)
_FEWEST_LETTERS, _MOST_LETTERS = 12, 20_000
_MOST_PICTURES = 12  # The largest of a page are read.


class Pictures:
    """A page's pictures, and those so thin that they are lines."""

    def __init__(self, page: PageContents) -> None:
        self._page = page
        self.lines = [Shape(corners(box)) for box in page.picture_boxes if _is_thin(box)]
        self._boxes = [shown for box in page.picture_boxes if area(shown := common(box, page.box))]
        self._cover = sum(area(box) for box in self._boxes if not _is_thin(box)) / (page.area or 1)
        self._largest = max(self._boxes, key=area, default=(0, 0, 0, 0))

    def make_a_scan(self, shown: Sequence[TextLine]) -> bool:
        """Whether the page's words are in a picture of paper, and not in the visible lines."""
        count = sum(len(line.text) for line in shown)
        if self._cover > 0 and not count:
            return True
        # An OCR program leaves invisible text over the picture, or text under it.
        if self._cover > _LARGE_COVER and len(self._page.hidden) > count:
            return True
        is_mostly_picture = self._cover > _SCAN_COVER and count < _FRAME_CHARACTERS
        return is_mostly_picture and self.may_hold_text(shown) and self._shows_print(shown)

    def may_hold_text(self, shown: Sequence[TextLine]) -> bool:
        """Whether a large picture may have words in it. A background does not: the page's text lies over it."""
        if self._cover < _LARGE_COVER:
            return False
        x0, y0, x1, y1 = self._largest
        inset = (y1 - y0) / 8
        over = (
            line for line in shown if y0 + inset < line.raw["bbox"][3] < y1 - inset and x0 < line.raw["bbox"][0] < x1
        )
        return sum(len(line.text) for line in over) < _STAMP_CHARACTERS

    def worth_reading(self, lines: Sequence[Line], frame: Direction, corner: Point) -> list[Picture]:
        """Returns the pictures, and the text that is drawn as curves, without icons.

        Like the lines, they are in the frame that has this corner. Tiles that touch are one picture.
        """
        backgrounds = [box for box in self._boxes if area(box) > _BACKGROUND_COVER * self._page.area]
        tiles = [box for box in self._boxes if area(box) <= _BACKGROUND_COVER * self._page.area]
        outlined = _outlined_text(self._page.shapes)
        if not (self._boxes or outlined):
            return []

        def in_frame(box: Box) -> Box:
            x0, y0, x1, y1 = bounds(corners(box), frame)
            return x0 - corner[0], y0 - corner[1], x1 - corner[0], y1 - corner[1]

        page = in_frame(self._page.box)
        found = []
        for group in [*clusters(tiles + outlined, 1), *filter(None, [backgrounds])]:
            box = in_frame(common(around(group), self._page.box))
            width, height = box[2] - box[0], box[3] - box[1]
            if min(width, height) > _LOWEST and max(width, height) > _ICON:
                is_drawn = not set(outlined).isdisjoint(group)
                identity = () if is_drawn else self._page.pictures.identity
                found.append(Picture(box, identity, _may_be_logo(box, page, lines)))
        return sorted(found, key=lambda picture: area(picture.box))[-_MOST_PICTURES:]

    def _shows_print(self, shown: Sequence[TextLine]) -> bool:
        """Whether the pictures show light paper with lines of print, unlike a photograph, a chart or a backdrop."""
        rows = self._page.pictures.grey_rows()
        left, top, _, bottom = self._page.box
        scale = len(rows) / (bottom - top)
        x0, y0, x1, y1 = (
            round((at - edge) * scale) for at, edge in zip(around(self._boxes), (left, top) * 2, strict=True)
        )
        typed = {
            y
            for line in shown
            if line.direction == UPRIGHT
            for y in range(round((line.raw["bbox"][1] - top) * scale), round((line.raw["bbox"][3] - top) * scale))
        }
        rows = [row[x0:x1] for y, row in enumerate(rows) if y0 <= y < y1 and y not in typed]
        sample = sorted(b"".join(rows)[::53])
        paper = sample[len(sample) * 3 // 4] if sample else 0
        if paper < 128 or sample[round(len(sample) * (1 - _LEAST_PAPER))] < 0.8 * paper:
            return False
        to_ink = bytes(tone < 0.8 * paper for tone in range(256))
        strokes, fewest = _PRINT_ON_A_SHEET if self._cover > _BACKGROUND_COVER else _PRINT
        return sum(row.translate(to_ink).count(b"\0\1") >= strokes for row in rows) >= fewest


def _may_be_logo(box: Box, page: Box, lines: Sequence[Line]) -> bool:
    """Whether a picture lies in the margin, or is a letterhead: small, and beyond all the page's text."""
    width, height = page[2], page[3]
    if box[3] < _MARGIN * height or box[1] > (1 - _MARGIN) * height:
        return True
    if box[3] - box[1] > _TALLEST_LOGO * height or box[2] - box[0] > _WIDEST_LOGO * width:
        return False
    body = [line.baseline for line in lines if _MARGIN * height < line.baseline < (1 - _MARGIN) * height]
    return box[3] < _LETTERHEAD_BAND * height and all(baseline > box[1] for baseline in body)


def _outlined_text(shapes: Sequence[Shape]) -> list[Box]:
    """Returns the boxes of text that is drawn as curves: many small, filled shapes, unlike a plot's dots."""
    intricate = [shape for shape in shapes if len(shape.points) > 6 and shape.is_filled][:_MOST_LETTERS]
    if len(intricate) < _FEWEST_LETTERS:
        return []
    least, most = _LETTER_HEIGHTS
    boxes = (bounds(shape.points, UPRIGHT) for shape in intricate)
    letters = [box for box in boxes if least < box[3] - box[1] < most and box[2] - box[0] < 2 * (box[3] - box[1])]
    found = []
    for group in clusters(letters, _LETTERS_APART):
        feet = Counter(round(box[3]) for box in group)
        forms = {(round(2 * (x1 - x0)), round(2 * (y1 - y0))) for x0, y0, x1, y1 in group}
        in_rows = sum(count for count in feet.values() if count > 3)
        dots = sum(abs((x1 - x0) - (y1 - y0)) < 0.03 * (y1 - y0) for x0, y0, x1, y1 in group)
        if len(group) >= _FEWEST_LETTERS and len(forms) > 5 and min(in_rows, len(group) - dots) > 0.4 * len(group):
            x0, y0, x1, y1 = around(group)
            found.append((x0 - 8, y0 - 4, x1 + 8, y1 + 4))
    return found


def _is_thin(box: Box) -> bool:
    return min(box[2] - box[0], box[3] - box[1]) <= _THIN
