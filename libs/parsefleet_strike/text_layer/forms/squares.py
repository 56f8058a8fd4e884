"""Tells whether the squares and circles in a page's text are check boxes. They are also used as bullets."""

import re

from parsefleet.text.markup import Span
from parsefleet_strike.page import TICKED, UNTICKED, Line

_SQUARES, _CIRCLES, _DOTTED = "□❏❐❑❒◻▢", "○◯❍", "◉⦿🔘"
_ANY = re.compile(f"[{_SQUARES}{_DOTTED}]")
_TICKED = re.compile("[☑☒]")
_BEFORE_A_WORD = re.compile(rf"[{_SQUARES}]\s*\w")
_MOST_CHOICE_WORDS = 3


def with_squares_as_boxes(lines: list[Line], has_boxes: bool) -> list[Line]:
    """Writes squares as check boxes if some box on the page is ticked, or a row offers a choice of them.

    Circles count only beside one with a dot in it.
    """
    texts = [line.text for line in lines]
    text = "\n".join(texts)
    if not _ANY.search(text):
        return lines
    table: dict[int, str] = {}
    if has_boxes or _TICKED.search(text) or _offers_a_choice(lines, texts):
        table |= dict.fromkeys(map(ord, _SQUARES), UNTICKED)
    if set(text) & set(_CIRCLES) and set(text) & set(_DOTTED):
        table |= dict.fromkeys(map(ord, _CIRCLES), UNTICKED) | dict.fromkeys(map(ord, _DOTTED), TICKED)
    for line in lines:
        line.spans = [Span(span.text.translate(table), span.struck) for span in line.spans]
    return lines


def _offers_a_choice(lines: list[Line], texts: list[str]) -> bool:
    """Whether some row has two squares that do not both begin a line, as bullets in two columns would."""
    rows: dict[int, list[str]] = {}
    for line, text in zip(lines, texts, strict=True):
        rows.setdefault(round(line.baseline), []).append(text.strip())
    for row in rows.values():
        squares = [text for text in row if set(text) & set(_SQUARES)]
        if any(len(_BEFORE_A_WORD.findall(text)) > 1 for text in squares):
            return True
        is_short = all(len(text.split()) <= _MOST_CHOICE_WORDS for text in squares)
        if len(squares) > 1 and is_short and any(text.endswith(("?", ":")) for text in row):
            return True
    return False
