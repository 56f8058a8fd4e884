"""Judges a page's pictures: whether they make it a scan, and which may hold text."""

from collections.abc import Sequence

from parsefleet.pdf.contents import PageContents
from parsefleet.pdf.geometry import Box, corners
from parsefleet.pdf.shapes import Shape
from parsefleet_strike.text_layer.lines import TextLine

_THIN = 3  # In points.
_SCAN_COVER, _LARGE_COVER = 0.45, 0.25  # Of the page.
# A scan may carry visible text: a stamp across it, and more around it.
_STAMP_CHARACTERS, _FRAME_CHARACTERS = 120, 500


class Pictures:
    """A page's pictures: whether they make it a scan, and those so thin that they are lines."""

    def __init__(self, page: PageContents) -> None:
        painted = page.picture_log.painted
        boxes = [(at, box) for at, (kind, box) in enumerate(painted) if kind.startswith("fill-im")]
        self.lines = [Shape(corners(box)) for _, box in boxes if _is_thin(box)]
        self._cover = sum(_area(box) for _, box in boxes if not _is_thin(box)) / (page.area or 1)
        self._largest = max((box for _, box in boxes), key=_area, default=(0, 0, 0, 0))
        # Some OCR programs hide their text by laying the picture over it.
        full_page = max((at for at, box in boxes if _area(box) > 0.9 * page.area), default=0)
        text_under = sum(_area(box) for kind, box in painted[:full_page] if kind == "fill-text")
        text_over = sum(_area(box) for kind, box in painted[full_page:] if kind == "fill-text")
        self.hide_the_text = text_under > text_over and not page.picture_log.has_mask

    def make_a_scan(self, shown: Sequence[TextLine], hidden_characters: int) -> bool:
        """Whether the page's words are in its pictures, and not in the visible lines."""
        count = sum(len(line.text) for line in shown)
        is_mostly_picture = self._cover > _SCAN_COVER and count < _FRAME_CHARACTERS
        if self.hide_the_text or (is_mostly_picture and self.may_hold_text(shown)):
            return True
        return self._cover > 0 and (not count or hidden_characters > count)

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


def _is_thin(box: Box) -> bool:
    return min(box[2] - box[0], box[3] - box[1]) <= _THIN


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
