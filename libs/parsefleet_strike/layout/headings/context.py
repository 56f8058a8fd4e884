"""What a paragraph's words and neighbours say of its being a heading, whatever its style."""

import re

from parsefleet.text.words import is_unspaced
from parsefleet_strike.layout.captions import is_bare_label, is_caption
from parsefleet_strike.layout.formulas import is_formula
from parsefleet_strike.layout.headings.candidates import (
    DISPLAY_SIZE,
    LARGER,
    MOST_LINES,
    Candidate,
)
from parsefleet_strike.layout.headings.levels import (
    DOTTED_NUMBER,
    NAMED_NUMBER,
)
from parsefleet_strike.layout.paragraphs import carries_over
from parsefleet_strike.layout.pieces import BULLETS, begins_with_label

EDGE = 0.06
"""Of the page's height. Running heads and feet stand within it."""
_LOGOS = 0.12  # Of the page's height.

_NEVER = re.compile(
    rf"^[{BULLETS}]|^[-–] |^\[[ x]\]|^[$€£¥]? ?[\d.,]+ ?%|^[$€£¥] ?\d|\S@\S|https?:|www\.|_{{4}}|\.{{5}}|[,;，；、]$"
    r"|^\([^)]*\)$|^\[[^]]*\]$|;.*;|[,;] (?:and|or)$"
)
_NAMES = re.compile(r"(?:(?:[A-Z][\w.’'-]* ){1,3}[A-Z][\w’'-]+[\d*∗†‡,]*(?:,? and |,? & |, | |$)){2,}")
_NOT_NAMES = re.compile(r"^[^,*∗†‡]*$")


def may_be_heading(one: Candidate) -> bool:
    """Whether its words and neighbours allow a paragraph to be a heading, however it is set."""
    text, first, before, after = one.text, one.lines[0], one.before, one.after
    if len(one.lines) > MOST_LINES or one.lines[-1].role or _NEVER.search(text):
        return False
    if sum(map(str.isalpha, text)) < 2 or is_caption(text) or is_formula(first):
        return False
    if text[0] in '“"„«‘' and text.rstrip(".")[-1] in '”"“»’' and text.count(" ") > 5:  # A pull quote.
        return False
    if first.baseline > (1 - EDGE) * one.page.height and (after is None or after.page is not one.page):
        return first.size >= DISPLAY_SIZE
    if one.is_in_picture and first.baseline < _LOGOS * one.page.height:
        return False
    if before is None:
        return True
    if is_bare_label(before.text) and one.step_from(before) < 2.5 * first.size:
        return False
    if before.lines[-1].role == "entry" and after and after.lines[-1].role == "entry":
        return first.size >= LARGER * after.style.size and not NAMED_NUMBER.match(text)
    if before.style.size > one.style.size and not _NOT_NAMES.match(text) and _NAMES.fullmatch(text):
        return before.before is not None and before.before.before is not None  # Under the title, these are authors.
    is_carried = before.column is not one.column and before.style == one.style and before.is_prose
    return not (is_carried and carries_over(before.paragraph, first))


def heads_text(one: Candidate, after: Candidate) -> bool:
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


def is_title_case(text: str) -> bool:
    """Whether all its longer words begin with a capital, in a script that has them."""
    words = [word for word in text.split() if len(word) > 4 and word[0].isalpha() and not is_unspaced(word[0])]
    return bool(words) and all(word[0].isupper() for word in words) and (text.count(" ") < 6 or not text.isupper())


def is_centred(one: Candidate) -> bool:
    """Whether its last line stands in the middle of its column."""
    line, paragraph = one.lines[-1], one.paragraph
    indent = paragraph.width - paragraph.room - (line.end - line.start)
    return indent > 3 * line.size and abs(indent - paragraph.room) < 1.5 * line.size
