"""A page as plain data, whether it was read from a text layer or from a picture.

Positions are in points, in a frame turned so that most of the text is upright: x runs right, and y down.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from parsefleet.pdf.geometry import Box, Matrix
from parsefleet.pdf.headings import StatedHeading
from parsefleet.text.markup import Span
from parsefleet.text.words import UNSPACED

WIDE = re.compile(f"[{UNSPACED}\u3000-\u303f\uff00-\uff60]")
"""A Chinese or Japanese character, or their punctuation."""
TICKED, UNTICKED = "☒", "☐"
CHECK_BOXES = "☐☑☒"
"""As they stand in a line's text, however the page makes them."""
WIDEST_PADDING = 0.5
"""In font sizes. Beside a wide character, a narrower gap is no space."""


class Font(NamedTuple):
    """How text is set, apart from its size."""

    family: str
    bold: bool
    italic: bool
    colour: int
    """As 0xRRGGBB."""
    is_maths: bool = False
    weight: int = 400
    """As in CSS. A text in a light or a medium weight has its headings in the next."""


class Space(NamedTuple):
    """A space between two words of a line."""

    offset: int
    """In the line's text, without the spaces that begin it."""
    start: float
    end: float


class Shade(NamedTuple):
    """A filled rectangle, such as a table's cell or band."""

    box: Box
    colour: tuple[float, ...]


@dataclass(slots=True)
class Line:
    """Text on one baseline, with no gap as wide as its size and no upright rule within it."""

    spans: list[Span]
    """In reading order."""
    start: float
    end: float
    baseline: float
    size: float
    bold: bool = False
    is_turned: bool = False
    """It runs another way than most. Its place is then that of its box, or of its foot if it heads a column."""
    is_watermark: bool = False
    fonts: tuple[Font, ...] = ()
    """Those of its words, each once, from the first. A scan has none."""
    spaces: tuple[Space, ...] = ()
    """Known only where the line may hold several of a table's cells."""
    ends_a_field: bool = False
    """It ends in a form's answer."""
    is_cut: bool = False
    """A narrow cell has cut its last word, which goes on in the next line."""

    @property
    def text(self) -> str:
        return "".join([span.text for span in self.spans])

    @property
    def box(self) -> Box:
        return self.start, self.baseline - 0.75 * self.size, self.end, self.baseline + 0.2 * self.size


class Picture(NamedTuple):
    """Part of a page whose text, if it has any, must be read from pixels."""

    box: Box
    identity: tuple[int, ...]
    """With the box, it is equal for the same picture on other pages. It is empty where that is not known."""
    may_be_logo: bool = False
    """It is small, and stands where a letterhead or a footer does."""


@dataclass(frozen=True)
class Page:
    """One page's lines and rules."""

    lines: Sequence[Line]
    """In the order in which the PDF draws them. A scan's go down the page."""
    width: float
    height: float
    rules: Sequence[Box] = ()
    """The thin level and upright lines that strike nothing, such as a table's."""
    to_shown: Matrix = (1, 0, 0, 1, 0, 0)
    """Takes (x, y) to (ax + cy + e, bx + dy + f) on the page as a viewer shows it, from its top left."""
    is_scan: bool = False
    """A picture with little or no visible text, so any strikes are pixels."""
    has_unread_picture: bool = False
    """It is no scan, but much of it is a picture that was not read, with no text over it."""
    is_doubtful: bool = False
    """Much of the scan, or of the text in one of its pictures, could not be read with confidence."""
    figures: Sequence[Box] = ()
    """The boxes of charts and diagrams, with their labels. Layout takes their lines and rules out before all else."""
    shades: Sequence[Shade] = ()
    """In the order in which the PDF draws them. A scan has none."""
    pictures: Sequence[Picture] = ()
    """Those that are worth reading, the largest last."""
    hidden_characters: int = 0
    """How many were left out because nobody can see them."""
    headings: Sequence[StatedHeading] = ()
    """Those that the PDF's outline or tags put on this page."""
