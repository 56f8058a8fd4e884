"""Judges by its style whether a paragraph is a heading."""

import re
from collections.abc import Sequence

from parsefleet_strike.layout.headings.candidates import (
    LARGER,
    LONGEST,
    MOST_LINES,
    MUCH_LARGER,
    Candidate,
    body_style,
)
from parsefleet_strike.layout.headings.context import EDGE, heads_text, is_centred, is_title_case, may_be_heading
from parsefleet_strike.layout.headings.levels import (
    DOTTED_NUMBER,
    NAMED_NUMBER,
)
from parsefleet_strike.layout.pieces import begins_with_label

_A_LITTLE_LARGER, _SMALLER, _MUCH_SMALLER = 1.06, 0.93, 0.78  # Times the body's size.
_USUAL_SIZE = 10.5  # In points. Beside small print, text of this size is larger without being a heading.
_LONGEST_PLAIN = 90  # In characters.
_HEAD = 0.075  # Of the page's height.
_MOST_WORDS = 10  # In a heading that little sets apart.
_PICTURE = 7  # In font sizes. So long a step between two lines has room for one.
_OTHER_COLOUR = 70  # Of 255, in any channel.


class Judge:
    """Says which paragraphs are headings, knowing how the whole document sets its running text."""

    def __init__(self, candidates: Sequence[Candidate], leading: float) -> None:
        self._leading = leading
        self._body = body_style(candidates)
        self._prose_styles = {
            one.style for one in candidates if len(one.text) > LONGEST and one.text[-1] in ".。" and len(one.lines) > 2
        }
        self._prose_colours = {one.style.font.colour for one in candidates if one.is_prose}
        self._stated: dict[int, dict[str, int]] = {}
        # In a redline, colour and underlining mark changes.
        self._is_redline = any(span.struck for one in candidates for line in one.lines for span in line.spans)

    def stated_level(self, one: Candidate) -> int:
        """Returns the level that the PDF's outline or tags give to these words on this page, or else 0."""
        if not one.page.headings or len(one.text) > LONGEST:
            return 0
        if id(one.page) not in self._stated:
            self._stated[id(one.page)] = {_letters(text): level for level, text in one.page.headings}
        return self._stated[id(one.page)].get(_letters(one.text), 0)

    def stands_out(self, one: Candidate) -> bool:
        """Whether it is larger or bolder than the body, or than the small print that it heads."""
        if len(one.lines) > MOST_LINES or one.paragraph.table:
            return False
        size, body = one.style.size, self._body
        under = one.after.style if one.after and one.after.column is one.column and len(one.after.text) > 20 else None
        is_larger = size >= LARGER * body.size and size > _USUAL_SIZE
        if is_larger and (one.style not in self._prose_styles or size >= MUCH_LARGER * body.size):
            return True
        if all(line.bold for line in one.lines):
            if size >= _SMALLER * body.size and (not body.font.bold or one.style.font.weight > body.font.weight):
                return True
            if under and not under.font.bold and size >= _MUCH_SMALLER * body.size and one.after:
                is_under_picture = _PICTURE * size < one.step_from(one.before) < float("inf")  # Then it is a caption.
                is_over_text = one.after.is_prose and self._has_space_above(one) and not is_under_picture
                return size >= _SMALLER * under.size or is_over_text
        return False

    def is_heading(self, one: Candidate) -> bool:
        return len(one.text) <= LONGEST and bool(one.text) and self._looks_like_one(one) and may_be_heading(one)

    def _looks_like_one(self, one: Candidate) -> bool:
        # Contracts often give a heading's style to whole clauses, so what is stated must still read as a title.
        if self.stated_level(one) and len(one.lines) <= 2 and one.text[-1] not in ".:。" and not one.text[0].islower():
            return one.text.count(" ") < _MOST_WORDS or self.stands_out(one)
        if not self.stands_out(one):
            return self._is_quiet_heading(one)
        is_large = one.style.size >= MUCH_LARGER * self._body.size
        if one.lines[0].baseline < EDGE * one.page.height and one.style.size < LARGER * self._body.size:
            return False  # A running head.
        words = one.text.split()
        if one.text[0].islower() and words[0].islower() and not (is_large and len(words) <= 4):
            return False
        if len(words) > 6 and one.text[-1] in ".:。" and not is_title_case(one.text):  # A sentence.
            return is_large and len(one.lines) <= 2 and one.style not in self._prose_styles
        if one.style.size < LARGER * self._body.size and len(one.lines) > 2:
            return len(one.text) <= _LONGEST_PLAIN or bool(DOTTED_NUMBER.match(one.text))
        return True

    def _is_quiet_heading(self, one: Candidate) -> bool:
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
        if first.baseline < _HEAD * one.page.height and one.style.size < LARGER * self._body.size:
            return False  # A running head.
        if not (self._has_space_above(one) and heads_text(one, after)):
            return False
        if one.before and one.before.text[-1:] == ":" and one.before.text.count(" ") > 2:
            return False  # It is what that sentence announces.
        if self._is_set_differently(one, after):
            return text[-1] != ":" or text.count(" ") < 4
        if one.style.size < _SMALLER * self._body.size or text[-1] == ":":
            return False
        number = DOTTED_NUMBER.match(text)
        if (number and ("." in number[1] or is_title_case(text))) or NAMED_NUMBER.match(text):
            return text.count(" ") < _MOST_WORDS and len(one.lines) == 1
        above, below = one.step_from(one.before), after.step_from(one)
        is_nearer_its_text = 1.25 * below < above < float("inf")
        is_plain_title = is_title_case(text) and not begins_with_label(first) and not re.search(r"[\d,:]", text)
        return is_plain_title and after.is_prose and (is_nearer_its_text or is_centred(one))

    def _has_space_above(self, one: Candidate) -> bool:
        return one.step_from(one.before) > 1.2 * min(self._leading, 1.5) * one.style.size

    def _is_set_differently(self, one: Candidate, after: Candidate) -> bool:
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

    def _is_underlined(self, one: Candidate) -> bool:
        line = one.lines[-1]
        slack = 3 * line.size if begins_with_label(line) else line.size
        return not self._is_redline and any(
            0 < top - line.baseline < 0.35 * line.size
            and abs(x0 - line.start) < slack
            and abs(x1 - line.end) < line.size
            for x0, top, x1, _ in one.page.rules
        )


def _letters(text: str) -> str:
    """Returns only the letters, in lower case. An outline often lacks a heading's number."""
    return "".join(filter(str.isalpha, text.casefold()))


def _differ(colour: int, other: int) -> bool:
    return any(abs((colour >> shift & 255) - (other >> shift & 255)) > _OTHER_COLOUR for shift in (0, 8, 16))
