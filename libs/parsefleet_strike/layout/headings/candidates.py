"""Paragraphs as possible headings: their styles, their neighbours, and the body's style."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from parsefleet_strike.layout.captions import is_caption
from parsefleet_strike.layout.paragraphs import Paragraph
from parsefleet_strike.layout.pieces import Piece
from parsefleet_strike.page import Font, Page

MUCH_LARGER, LARGER = 1.4, 1.14
"""Times the body's size."""
DISPLAY_SIZE = 17
"""In points. No running text on paper is so large."""
LONGEST, MOST_LINES = 200, 4
"""Of a heading, in characters and in lines."""
_SHORTEST_PROSE = 70  # In characters.
_TABLE_WEIGHT = 150  # What a table counts for, in judging the body's size.


class Style(NamedTuple):
    """How a paragraph is set."""

    size: float
    """To half a point."""
    font: Font


_UNKNOWN = Font("", False, False, 0)


def _style_of(line: Piece) -> Style:
    """Returns the style of a line's first words. It is bold or italic only if all its words are."""
    font = line.fonts[0] if line.fonts else _UNKNOWN
    if len(line.fonts) != 1:
        font = font._replace(bold=line.bold, italic=font.italic and all(other.italic for other in line.fonts))
    return Style(round(line.size * 2) / 2, font)


@dataclass(eq=False)
class Candidate:
    """A paragraph, with what stands around it."""

    paragraph: Paragraph
    column: list[Paragraph]
    page: Page
    text: str
    style: Style
    before: "Candidate | None" = None
    after: "Candidate | None" = None

    @property
    def lines(self) -> list[Piece]:
        return self.paragraph.lines

    @property
    def is_prose(self) -> bool:
        return len(self.text) > _SHORTEST_PROSE and (len(self.lines) > 1 or self.text[-1] in ".:。")

    @property
    def is_in_picture(self) -> bool:
        """It was read from a picture on a page of text, so its size says little about the page's."""
        return not (self.lines[0].fonts or self.page.is_scan or self.paragraph.table) and bool(self.page.pictures)

    def step_from(self, above: "Candidate | None") -> float:
        """Returns the points from another paragraph's last line to its first: infinite unless that is right above."""
        if above is None or above.column is not self.column or above.paragraph.table:
            return float("inf")
        return self.lines[0].baseline - above.lines[-1].baseline


def candidates_of(pages: Sequence[Page], columns: Sequence[Sequence[list[Paragraph]]]) -> Iterator[Candidate]:
    """Yields each paragraph in reading order, linked to those before and after it."""
    last = None
    for page, page_columns in zip(pages, columns, strict=True):
        for column in page_columns:
            for paragraph in column:
                text = " ".join([line.text for line in paragraph.lines])
                main = max(paragraph.lines, key=lambda line: len(line.text))
                candidate = Candidate(paragraph, column, page, text, _style_of(main), last)
                if last:
                    last.after = candidate
                yield (last := candidate)


def body_style(candidates: Sequence[Candidate]) -> Style:
    """Returns the style of most of the text. On a cover or a bare slide, that must not be the title's."""
    lengths: Counter[Style] = Counter()
    for one in candidates:
        if one.lines[0].is_figure or one.is_in_picture:
            lengths[Style(one.style.size, _UNKNOWN)] += 1
        elif one.paragraph.table:
            lengths[Style(one.style.size, _UNKNOWN)] += 1 if lengths.total() > 4 * _TABLE_WEIGHT else _TABLE_WEIGHT
        elif one.is_prose and not is_caption(one.text):
            lengths[one.style] += 2 * len(one.text)
        else:
            lengths[one.style] += len(one.text)
    style, length = lengths.most_common(1)[0]
    is_largest = all(other.size <= style.size for other, count in lengths.items() if count > 3)
    if is_largest and length < 2 * LONGEST and (style.size >= DISPLAY_SIZE or style.font.bold):
        smaller = (
            other for other, _ in lengths.most_common() if other.size < style.size or other.font.bold < style.font.bold
        )
        return next(smaller, Style(min(style.size, DISPLAY_SIZE / MUCH_LARGER), style.font))
    # Footnotes or references can outweigh the text that they belong to.
    for other, count in lengths.most_common(3):
        if style.size < other.size < MUCH_LARGER * style.size and count > max(3 * LONGEST, length / 3):
            return other
    return style
