"""Joins the lines of a column into paragraphs."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from parsefleet.text.words import is_unspaced
from parsefleet_strike.layout.captions import is_caption
from parsefleet_strike.layout.pieces import Cell, Piece, begins_with_box, begins_with_label
from parsefleet_strike.page import WIDE

_PLAIN_BULLETS = "•◦▪■●‣➢➤❖❑❒❍⬧⬥"  # They never begin a line by chance.
_OPEN_END = re.compile(r" (?:an?|the|of|in|to|by|for|from|with|and|that)$")  # No sentence or item ends so.
_SENTENCE_END = re.compile(r"[.:;!?。：；！？؟][\"'”’)\]）」』]*$|[;,] (?:and|or)$")


@dataclass(slots=True)
class Paragraph:
    """Lines that belong together, or one table."""

    lines: list[Piece]
    room: float
    """Between its last line's end and the margin."""
    width: float
    """Of its column."""
    level: int = 0
    """Of a heading."""

    @property
    def table(self) -> list[list[Cell]]:
        return self.lines[0].cells

    @property
    def size(self) -> float:
        return self.lines[0].size

    def runs_on_into(self, line: Piece) -> bool:
        """Whether a line continues it, judged by words and not by spacing, since the line may be on another page."""
        last = self.lines[-1]
        if last.is_cut or begins_with_box(line) or (last.ends_a_field and not line.text[:1].islower()):
            return last.is_cut and not line.cells
        # On a scan, the size of a line with few tall letters is a rough guess.
        slack = 0.35 if line.text[:1].islower() and not (last.drawn_at or line.drawn_at) else 0.12
        if last.cells or line.cells or line.has_label or abs(line.size - last.size) > slack * last.size:
            return False
        if last.role or line.role == "formula" or line.text[0] in _PLAIN_BULLETS:
            return False
        if len(set(last.text)) < 3 or (len(line.text) > 9 and len(set(line.text)) == 1):  # A rule, typed.
            return False
        ended = bool(_SENTENCE_END.search(last.text))
        if ended and begins_with_label(line):
            return False
        if line.text[0].islower() and not ended and self.room < 0.4 * self.width:
            return True
        if last.bold and not line.bold and len(self.lines) == 1 and self.room > last.size:
            return False
        if _changes_font(last, line) and (ended or len(self.lines) <= 2 or is_caption(line.text)):
            return False
        # If the line's first word would have fitted on the line above, that line ended on purpose.
        word = 1 if is_unspaced(line.text[0]) else len(line.text.split(maxsplit=1)[0])
        return self.room < (line.end - line.start) * (word + 1) / len(line.text) * 1.2 + line.size


def _changes_font(last: Piece, line: Piece) -> bool:
    """Whether two lines share no font, as a heading and its text do. Colour is ignored, since it marks changes."""
    if last.fonts == line.fonts or not (line.text[0].isupper() or line.text[0].isdigit()):
        return False
    if WIDE.search(last.text + line.text):  # Each script has its font.
        return False
    return not {font[:3] for font in last.fonts} & {font[:3] for font in line.fonts}


def usual_leading(columns: Iterable[Sequence[Piece]]) -> float:
    """Returns the step between the lines of a paragraph, in font sizes."""
    steps = Counter(
        round((below.baseline - above.baseline) / below.size, 1)
        for lines in columns
        for above, below in pairwise(lines)
        if below.text[:1].islower() and len(above.text) > 30 and not _SENTENCE_END.search(above.text)
    )
    return max(steps.most_common(1)[0][0], 1.1) if steps else 1.3


def paragraphs_of(lines: Sequence[Piece], leading: float) -> list[Paragraph]:
    """Groups the lines of one column into paragraphs."""
    texts = [line for line in lines if not line.cells] or lines
    ends = sorted(line.end for line in texts)
    margin = ends[-1 - len(ends) // 15]  # A line or two may overrun it.
    width = margin - min(line.start for line in texts)
    paragraphs: list[Paragraph] = []
    for at, line in enumerate(lines):
        if (
            paragraphs
            and _is_close(paragraphs[-1], line, leading)
            and (paragraphs[-1].runs_on_into(line) or _wraps(lines, at))
        ):
            paragraphs[-1].lines.append(line)
            paragraphs[-1].room = margin - line.end
        else:
            paragraphs.append(Paragraph([line], margin - line.end, width))
    return paragraphs


def carries_over(paragraph: Paragraph, line: Piece) -> bool:
    """Whether a paragraph continues in a line of another column or page, where spacing shows nothing."""
    last = paragraph.lines[-1]
    if is_caption(paragraph.lines[0].text) != is_caption(line.text) and not line.text[0].islower():
        return False
    is_long = last.end - last.start > 12 * last.size
    is_indented = len(paragraph.lines) > 1 and abs(paragraph.lines[0].start - last.start) > last.size
    same_indent = is_indented and abs(line.start - last.start) < 1  # Where a new paragraph would have another.
    unended = line.text[:1].islower() or not _SENTENCE_END.search(last.text)
    return is_long and paragraph.runs_on_into(line) and (unended or same_indent)


def _is_mid_sentence(last: Piece, line: Piece) -> bool:
    """Whether the break between two lines is plainly within a sentence."""
    if not line.text[:1].islower() or last.text.count(" ") < 2 or line.has_label or line.text.startswith("o "):
        return False
    return not (begins_with_label(line) or _SENTENCE_END.search(last.text))


def _wraps(lines: Sequence[Piece], at: int) -> bool:
    """Whether a line goes on with a sentence that is set narrower than its column, as beside a picture."""
    last, line = lines[at - 1], lines[at]
    is_cut = _OPEN_END.search(last.text) and not (_SENTENCE_END.search(last.text) or begins_with_label(line))
    if (
        not (_is_mid_sentence(last, line) or (is_cut and last.fonts == line.fonts))
        or last.role
        or line.role
        or line.cells
    ):
        return False
    if abs(line.size - last.size) > 0.05 * last.size:
        return False
    if abs(line.start + line.end - last.start - last.end) < line.size:  # Both are centred, as on a card.
        return True
    near = [other.end for other in lines[max(at - 2, 0) : at + 1] if other is not last]
    is_full = any(abs(end - last.end) < 4 * last.size for end in near)
    return is_full and abs(line.start - last.start) < 2 * last.size


def _is_close(paragraph: Paragraph, line: Piece, leading: float) -> bool:
    """Whether a line's spacing and indent let it continue the paragraph."""
    last = paragraph.lines[-1]
    step = (line.baseline - last.baseline) / line.size
    goes_on = not _SENTENCE_END.search(last.text) and not begins_with_label(line) and len(last.text) > 30
    if len(paragraph.lines) > 1:
        leading = (last.baseline - paragraph.lines[-2].baseline) / line.size
        if abs(line.start - last.start) > 0.8 * line.size and _SENTENCE_END.search(last.text):
            return False  # An indent.
        first = paragraph.lines[0]
        hangs = paragraph.lines[1].start - first.start > 0.8 * line.size and abs(line.start - first.start) < 1
        if hangs and last.start - line.start > 0.8 * line.size and not line.text[:1].islower():
            return False  # The next item, as in a list of references.
    if last.start - line.start > 7 * line.size and not line.text[:1].islower():
        return False  # The line above was centred.
    if goes_on or _is_mid_sentence(last, line):
        leading = max(leading, 2.2 if line.text[:1].islower() else 1.4)
    return step < 1.12 * leading + 0.1
