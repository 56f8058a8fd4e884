"""Finds headings by what sets them apart from the body, and gives them levels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from parsefleet.text.words import is_unspaced
from parsefleet_strike.layout.captions import is_bare_label, is_caption
from parsefleet_strike.layout.formulas import is_formula
from parsefleet_strike.layout.heading_levels import (
    DIVISION,
    DOTTED_NUMBER,
    NAMED_NUMBER,
    ORDINAL,
    Heading,
    depth_of,
    levels_of,
)
from parsefleet_strike.layout.paragraphs import Paragraph, carries_over
from parsefleet_strike.layout.pieces import BULLETS, Piece, begins_with_label
from parsefleet_strike.page import Font, Page

# Times the body's size.
_MUCH_LARGER, _LARGER, _A_LITTLE_LARGER, _SMALLER, _MUCH_SMALLER = 1.4, 1.14, 1.06, 0.93, 0.78
_USUAL_SIZE = 10.5  # In points. Beside small print, text of this size is larger without being a heading.
_DISPLAY_SIZE = 17  # In points. No running text on paper is so large.
# In characters.
_LONGEST, _LONGEST_PLAIN, _SHORTEST_PROSE = 200, 90, 70
_TABLE_WEIGHT = 150  # What a table counts for, in judging the body's size.
_HEAD, _LOGOS, _EDGE = 0.075, 0.12, 0.06  # Of the page's height.
_MOST_WORDS = 10  # In a heading that little sets apart.
_PICTURE = 7  # In font sizes. So long a step between two lines has room for one.
_MOST_LINES = 4
_MOST_IN_A_ROW = 3  # More lines of one style, with nothing between them, are a list.
_OTHER_COLOUR = 70  # Of 255, in any channel.

_BARE_NUMBER = re.compile(rf"(?:{DIVISION} {ORDINAL}|\d{{1,2}}|[IVX]{{1,4}})[.:]?|第.{{1,4}}[章条條节]")
_NEVER = re.compile(
    rf"^[{BULLETS}]|^[-–] |^\[[ x]\]|^[$€£¥]? ?[\d.,]+ ?%|^[$€£¥] ?\d|\S@\S|https?:|www\.|_{{4}}|\.{{5}}|[,;，；、]$"
    r"|^\([^)]*\)$|^\[[^]]*\]$|;.*;|[,;] (?:and|or)$"
)
_NAMES = re.compile(r"(?:(?:[A-Z][\w.’'-]* ){1,3}[A-Z][\w’'-]+[\d*∗†‡,]*(?:,? and |,? & |, | |$)){2,}")
_NOT_NAMES = re.compile(r"^[^,*∗†‡]*$")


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
class _Candidate:
    """A paragraph, with what stands around it."""

    paragraph: Paragraph
    column: list[Paragraph]
    page: Page
    text: str
    style: Style
    before: "_Candidate | None" = None
    after: "_Candidate | None" = None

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

    def step_from(self, above: "_Candidate | None") -> float:
        """Returns the points from another paragraph's last line to its first: infinite unless that is right above."""
        if above is None or above.column is not self.column or above.paragraph.table:
            return float("inf")
        return self.lines[0].baseline - above.lines[-1].baseline


def mark_headings(pages: Sequence[Page], columns: Sequence[Sequence[list[Paragraph]]], leading: float) -> None:
    """Sets the `level` of each heading among the pages' columns, and joins the paragraphs that are one heading."""
    candidates = list(_candidates(pages, columns))
    if not candidates:
        return
    judge = _Judge(candidates, leading)
    for candidate in candidates:
        if candidate.lines and (
            judge.stands_out(candidate) or (candidate.style.font.bold and is_caption(candidate.text))
        ):
            while candidate.after and _is_next_line(candidate, candidate.after):
                _join(candidate, candidate.after)
    found = [candidate for candidate in candidates if candidate.lines and judge.is_heading(candidate)]
    headings = _without_lists(_with_numbers_joined(found))
    looks = [
        Heading(one.text, one.style.size, one.style.font.bold, one.style.font.italic, judge.stated_level(one))
        for one in headings
    ]
    for heading, level in zip(headings, levels_of(looks), strict=True):
        heading.paragraph.level = level
    for page_columns in columns:
        for column in page_columns:
            column[:] = [paragraph for paragraph in column if paragraph.lines]


def _candidates(pages: Sequence[Page], columns: Sequence[Sequence[list[Paragraph]]]) -> Iterator[_Candidate]:
    last = None
    for page, page_columns in zip(pages, columns, strict=True):
        for column in page_columns:
            for paragraph in column:
                text = " ".join([line.text for line in paragraph.lines])
                main = max(paragraph.lines, key=lambda line: len(line.text))
                candidate = _Candidate(paragraph, column, page, text, _style_of(main), last)
                if last:
                    last.after = candidate
                yield (last := candidate)


def _join(first: _Candidate, second: _Candidate) -> None:
    """Moves a paragraph's lines into the one before it."""
    first.paragraph.lines += second.lines
    first.paragraph.room, first.text, first.after = second.paragraph.room, f"{first.text} {second.text}", second.after
    second.paragraph.lines = []
    if second.after:
        second.after.before = first


def _is_next_line(first: _Candidate, second: _Candidate) -> bool:
    """Whether a prominent paragraph goes on in the next. Titles and captions are broken by sense, and centred."""
    last, line = first.lines[-1], second.lines[0]
    if first.style != second.style or line.cells or line.role or last.role or first.text[-1] in ".?!":
        return False
    if second.step_from(first) > 1.65 * line.size or len(first.lines) + len(second.lines) > _MOST_LINES:
        return False
    if begins_with_label(line) or is_caption(line.text) or DOTTED_NUMBER.match(line.text):
        return False
    is_centred = abs(last.start + last.end - line.start - line.end) < line.size < abs(last.start - line.start)
    is_long = last.end - last.start > 0.6 * first.paragraph.width or is_caption(first.text)
    return is_centred or is_long or line.size >= _DISPLAY_SIZE or line.text[0].islower() or last.text[-1] in ":,&–-"


class _Judge:
    """Says which paragraphs are headings, knowing how the whole document sets its running text."""

    def __init__(self, candidates: Sequence[_Candidate], leading: float) -> None:
        self._leading = leading
        self._body = _body_style(candidates)
        self._prose_styles = {
            one.style for one in candidates if len(one.text) > _LONGEST and one.text[-1] in ".。" and len(one.lines) > 2
        }
        self._prose_colours = {one.style.font.colour for one in candidates if one.is_prose}
        self._stated: dict[int, dict[str, int]] = {}
        # In a redline, colour and underlining mark changes.
        self._is_redline = any(span.struck for one in candidates for line in one.lines for span in line.spans)

    def stated_level(self, one: _Candidate) -> int:
        """Returns the level that the PDF's outline or tags give to these words on this page, or else 0."""
        if not one.page.headings or len(one.text) > _LONGEST:
            return 0
        if id(one.page) not in self._stated:
            self._stated[id(one.page)] = {_letters(text): level for level, text in one.page.headings}
        return self._stated[id(one.page)].get(_letters(one.text), 0)

    def stands_out(self, one: _Candidate) -> bool:
        """Whether it is larger or bolder than the body, or than the small print that it heads."""
        if len(one.lines) > _MOST_LINES or one.paragraph.table:
            return False
        size, body = one.style.size, self._body
        under = one.after.style if one.after and one.after.column is one.column and len(one.after.text) > 20 else None
        is_larger = size >= _LARGER * body.size and size > _USUAL_SIZE
        if is_larger and (one.style not in self._prose_styles or size >= _MUCH_LARGER * body.size):
            return True
        if all(line.bold for line in one.lines):
            if size >= _SMALLER * body.size and (not body.font.bold or one.style.font.weight > body.font.weight):
                return True
            if under and not under.font.bold and size >= _MUCH_SMALLER * body.size and one.after:
                is_under_picture = _PICTURE * size < one.step_from(one.before) < float("inf")  # Then it is a caption.
                is_over_text = one.after.is_prose and self._has_space_above(one) and not is_under_picture
                return size >= _SMALLER * under.size or is_over_text
        return False

    def is_heading(self, one: _Candidate) -> bool:
        return len(one.text) <= _LONGEST and bool(one.text) and self._looks_like_one(one) and _may_be_heading(one)

    def _looks_like_one(self, one: _Candidate) -> bool:
        # Contracts often give a heading's style to whole clauses, so what is stated must still read as a title.
        if self.stated_level(one) and len(one.lines) <= 2 and one.text[-1] not in ".:。" and not one.text[0].islower():
            return one.text.count(" ") < _MOST_WORDS or self.stands_out(one)
        if not self.stands_out(one):
            return self._is_quiet_heading(one)
        is_large = one.style.size >= _MUCH_LARGER * self._body.size
        if one.lines[0].baseline < _EDGE * one.page.height and one.style.size < _LARGER * self._body.size:
            return False  # A running head.
        words = one.text.split()
        if one.text[0].islower() and words[0].islower() and not (is_large and len(words) <= 4):
            return False
        if len(words) > 6 and one.text[-1] in ".:。" and not _is_title_case(one.text):  # A sentence.
            return is_large and len(one.lines) <= 2 and one.style not in self._prose_styles
        if one.style.size < _LARGER * self._body.size and len(one.lines) > 2:
            return len(one.text) <= _LONGEST_PLAIN or bool(DOTTED_NUMBER.match(one.text))
        return True

    def _is_quiet_heading(self, one: _Candidate) -> bool:
        """Whether a paragraph that is neither large nor bold is a heading: a short title, set apart, over text."""
        text, first, after = one.text, one.lines[0], one.after
        if len(one.lines) > 2 or len(text) > _LONGEST_PLAIN or text[0].islower():
            return False
        if one.style.size < _MUCH_SMALLER * self._body.size:
            return False
        if text.isupper() and first.has_label and len(one.lines) == 1 and (text[-1] not in ".:" or text.count(" ") < 6):
            return one.style.size >= _SMALLER * self._body.size
        if after is None or text[-1] in ".。!" or re.search(r": \S+ ?\S*\d|[.,] \d{4}$", text):
            return False
        if first.baseline < _HEAD * one.page.height and one.style.size < _LARGER * self._body.size:
            return False  # A running head.
        if not (self._has_space_above(one) and _heads_text(one, after)):
            return False
        if one.before and one.before.text[-1:] == ":" and one.before.text.count(" ") > 2:
            return False  # It is what that sentence announces.
        if self._is_set_differently(one, after):
            return text[-1] != ":" or text.count(" ") < 4
        if one.style.size < _SMALLER * self._body.size or text[-1] == ":":
            return False
        number = DOTTED_NUMBER.match(text)
        if (number and ("." in number[1] or _is_title_case(text))) or NAMED_NUMBER.match(text):
            return text.count(" ") < _MOST_WORDS and len(one.lines) == 1
        above, below = one.step_from(one.before), after.step_from(one)
        is_nearer_its_text = 1.25 * below < above < float("inf")
        is_plain_title = _is_title_case(text) and not begins_with_label(first) and not re.search(r"[\d,:]", text)
        return is_plain_title and after.is_prose and (is_nearer_its_text or _is_centred(one))

    def _has_space_above(self, one: _Candidate) -> bool:
        return one.step_from(one.before) > 1.2 * min(self._leading, 1.5) * one.style.size

    def _is_set_differently(self, one: _Candidate, after: _Candidate) -> bool:
        """Whether size, capitals, slant, family, colour or underlining set it apart from the text below."""
        size, font = one.style
        under = after.style if after.is_prose else self._body
        if one.style in self._prose_styles and not (one.text.isupper() or self._is_underlined(one)):
            return False
        if size >= _A_LITTLE_LARGER * under.size and font.family:  # A scan's sizes are rough.
            return one.text.count(" ") < _MOST_WORDS
        if one.text.isupper() and not after.text.isupper() and sum(map(str.isalpha, one.text)) > 3:
            return True
        if size < _SMALLER * under.size and font.family == under.font.family:
            return False
        fonts = [font for line in one.lines for font in line.fonts]
        if fonts and all(font.weight > under.font.weight for font in fonts):
            return True
        if font.italic and not under.font.italic:
            return one.text.count(" ") < _MOST_WORDS
        if (
            fonts
            and one.text.isascii()
            and all(f.family not in (under.font.family, self._body.font.family) for f in fonts)
        ):
            return not re.search("(?i)mono|cour|consol|tt$", font.family)  # That is code.
        is_coloured = bool(fonts) and all(_differ(font.colour, under.font.colour) for font in fonts)
        if self._is_redline or (is_coloured and font.colour in self._prose_colours):
            return False
        return is_coloured != self._is_underlined(one)  # What is both is a link or an insertion.

    def _is_underlined(self, one: _Candidate) -> bool:
        line = one.lines[-1]
        slack = 3 * line.size if begins_with_label(line) else line.size
        return not self._is_redline and any(
            0 < top - line.baseline < 0.35 * line.size
            and abs(x0 - line.start) < slack
            and abs(x1 - line.end) < line.size
            for x0, top, x1, _ in one.page.rules
        )


def _body_style(candidates: Sequence[_Candidate]) -> Style:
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
    if is_largest and length < 2 * _LONGEST and (style.size >= _DISPLAY_SIZE or style.font.bold):
        smaller = (
            other for other, _ in lengths.most_common() if other.size < style.size or other.font.bold < style.font.bold
        )
        return next(smaller, Style(min(style.size, _DISPLAY_SIZE / _MUCH_LARGER), style.font))
    # Footnotes or references can outweigh the text that they belong to.
    for other, count in lengths.most_common(3):
        if style.size < other.size < _MUCH_LARGER * style.size and count > max(3 * _LONGEST, length / 3):
            return other
    return style


def _may_be_heading(one: _Candidate) -> bool:
    """Whether its words and neighbours allow a paragraph to be a heading, however it is set."""
    text, first, before, after = one.text, one.lines[0], one.before, one.after
    if len(one.lines) > _MOST_LINES or one.lines[-1].role or _NEVER.search(text):
        return False
    if sum(map(str.isalpha, text)) < 2 or is_caption(text) or is_formula(first):
        return False
    if text[0] in '“"„«‘' and text.rstrip(".")[-1] in '”"“»’' and text.count(" ") > 5:  # A pull quote.
        return False
    if first.baseline > (1 - _EDGE) * one.page.height and (after is None or after.page is not one.page):
        return first.size >= _DISPLAY_SIZE
    if one.is_in_picture and first.baseline < _LOGOS * one.page.height:
        return False
    if before is None:
        return True
    if is_bare_label(before.text) and one.step_from(before) < 2.5 * first.size:
        return False
    if before.lines[-1].role == "entry" and after and after.lines[-1].role == "entry":
        return first.size >= _LARGER * after.style.size and not NAMED_NUMBER.match(text)
    if before.style.size > one.style.size and not _NOT_NAMES.match(text) and _NAMES.fullmatch(text):
        return before.before is not None and before.before.before is not None  # Under the title, these are authors.
    is_carried = before.column is not one.column and before.style == one.style and before.is_prose
    return not (is_carried and carries_over(before.paragraph, first))


def _heads_text(one: _Candidate, after: _Candidate) -> bool:
    """Whether what follows a paragraph is text that it could head, and not the next item of its own list."""
    if after.text[:1].islower() and not begins_with_label(after.lines[0]):
        return False
    if is_caption(after.text) or after.lines[-1].role:
        return False
    number, next_number = DOTTED_NUMBER.match(one.text), DOTTED_NUMBER.match(after.text)
    if number and next_number:
        return next_number[1].startswith(f"{number[1]}.")
    if begins_with_label(one.lines[0]) and begins_with_label(after.lines[0]) and one.style == after.style:
        return bool(number) and after.is_prose and after.lines[0].start >= one.lines[0].start
    if one.column is after.column and after.step_from(one) > 4.5 * one.style.size:
        return False
    differs = one.style != after.style or one.text.isupper() > after.text.isupper()
    is_list = begins_with_label(after.lines[0]) or bool(after.paragraph.table)
    return after.is_prose or (differs and (is_list or bool(after.after and after.after.is_prose)))


def _letters(text: str) -> str:
    """Returns only the letters, in lower case. An outline often lacks a heading's number."""
    return "".join(filter(str.isalpha, text.casefold()))


def _is_title_case(text: str) -> bool:
    """Whether all its longer words begin with a capital, in a script that has them."""
    words = [word for word in text.split() if len(word) > 4 and word[0].isalpha() and not is_unspaced(word[0])]
    return bool(words) and all(word[0].isupper() for word in words) and (text.count(" ") < 6 or not text.isupper())


def _is_centred(one: _Candidate) -> bool:
    line, paragraph = one.lines[-1], one.paragraph
    indent = paragraph.width - paragraph.room - (line.end - line.start)
    return indent > 3 * line.size and abs(indent - paragraph.room) < 1.5 * line.size


def _differ(colour: int, other: int) -> bool:
    return any(abs((colour >> shift & 255) - (other >> shift & 255)) > _OTHER_COLOUR for shift in (0, 8, 16))


def _with_numbers_joined(headings: list[_Candidate]) -> list[_Candidate]:
    """Joins a chapter's number to the title under it. Any other small line just above a title is no heading."""
    kept: list[_Candidate] = []
    for one in headings:
        above = one.before
        if above and above.column is one.column and not above.paragraph.table:
            step = one.step_from(above) / max(one.style.size, above.style.size)
            is_heading = bool(kept) and kept[-1] is above
            is_prominent = is_heading or above.style.size >= one.style.size or not above.text[0].isdigit()
            is_numbered = DOTTED_NUMBER.match(one.text) or NAMED_NUMBER.match(one.text)
            if _BARE_NUMBER.fullmatch(above.text) and is_prominent and step < 4 and not is_numbered:
                above.style = one.style
                _join(above, one)
                kept += [] if is_heading else [above]
                continue
            if (
                is_heading
                and step < 2
                and one.style.size > 1.25 * above.style.size
                and above.column[0] is above.paragraph
            ):
                kept.pop()
        kept.append(one)
    return kept


def _without_lists(headings: list[_Candidate]) -> list[_Candidate]:
    """Leaves out long runs of like lines with no text between them, such as a list of names in bold."""
    runs: list[list[_Candidate]] = []
    for one in headings:
        if not (runs and runs[-1][-1] is one.before and runs[-1][-1].style == one.style):
            runs.append([])
        runs[-1].append(one)
    return [
        one for run in runs if len(run) <= _MOST_IN_A_ROW or len({depth_of(one.text) for one in run}) > 1 for one in run
    ]
