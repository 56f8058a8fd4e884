"""Joins a paragraph's lines into one text, and decides what each line break stood for."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from parsefleet.text.markup import Span
from parsefleet_strike.layout.pieces import Piece
from parsefleet_strike.page import WIDE

_CUT_FIGURE = re.compile(r"^\S*\d,\d{3},\d{0,2}$")  # By a narrow cell.
_HYPHENS = "-‐\u00ad"
_COMPOUND = re.compile(r"[-‐](?<=[^\W\d].)[^\W\d]")
# English words that often make compounds, and are seldom syllables.
_USUAL_HEAD = re.compile("two|three|five|twelve|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|non|self|well|third|half")
_USUAL_TAIL = re.compile("based|related|owned|party|term|free|month|year|specific|speaking|making|looking")
_FEWEST_BREAKS = 4
_BEYOND_CHANCE = 5  # Times as many as compounds would explain.


class Joiner:
    """Joins a paragraph's lines.

    The rest of the document shows whether a hyphen at a line's end is part of its word.
    """

    def __init__(self, lines: Sequence[Piece]) -> None:
        self._lines = lines

    def spans(self, lines: Sequence[Piece]) -> list[Span]:
        """Returns the lines as one text, with broken words made whole."""
        spans = list(lines[0].spans)
        for above, line in pairwise(lines):
            last, first = above.text[-1], line.text[0]
            broken = last in _HYPHENS + "/" and above.text[-2:-1].isalnum()
            broken = broken or bool(first.isdigit() and not above.ends_in_space and _CUT_FIGURE.search(above.text))
            if broken and last in _HYPHENS and self._was_added(above, line):
                spans[-1] = Span(spans[-1].text[:-1], spans[-1].struck)
            elif not broken and _is_spaced(above, line):
                spans.append(Span(" ", spans[-1].struck and line.spans[0].struck))
            spans += line.spans
        return spans

    def _was_added(self, above: Piece, line: Piece) -> bool:
        """Whether the hyphen that ends `above` is there only to break a word."""
        head, tail = _halves(above, line)
        if above.text[-1] == "\u00ad":
            return True
        if not (head.isalpha() and line.text[0].islower()) or f"{head}-{tail}" in self._words:
            return False
        if head + tail in self._words:
            return True
        return self._is_hyphenated and not self._may_be_compound(head, tail)

    def _may_be_compound(self, head: str, tail: str) -> bool:
        """Whether two halves may be words of their own.

        In doubt the hyphen stays, as the page has it. A short half, such as "re", is as likely a syllable.
        """
        if _USUAL_HEAD.fullmatch(head) or _USUAL_TAIL.fullmatch(tail):
            return True
        # The tail at this very break counts as a word once.
        are_words = self._words[head] > 0 and self._words[tail] > 1 and len(tail) > 3
        return len(head) > 3 and (are_words or head in self._compound_heads)

    @cached_property
    def _compound_heads(self) -> set[str]:
        return {head for head, _, tail in (word.partition("-") for word in self._words) if tail}

    @cached_property
    def _words(self) -> Counter[str]:
        return Counter(word.strip('.,;:()"“”') for line in self._lines for word in line.text.lower().split())

    @cached_property
    def _is_hyphenated(self) -> bool:
        """Whether the document breaks words at the ends of lines.

        Typesetters break words, and word processors mostly do not.
        """
        halves = [_halves(above, line) for above, line in pairwise(self._lines) if above.text[-1] in _HYPHENS]
        if sum(head + tail in self._words for head, tail in halves) > max(len(halves) / 6, 1):
            return True
        # A short text repeats few words, but its lines end in hyphens far more often than its other words hold one.
        breaks = sum(head.isalpha() and tail.isalpha() for head, tail in halves)
        text = " ".join(line.text for line in self._lines)
        by_chance = len(self._lines) * len(_COMPOUND.findall(text)) / (text.count(" ") + 1)
        return breaks >= max(_FEWEST_BREAKS, _BEYOND_CHANCE * by_chance, len(self._lines) / 20)


def _halves(above: Piece, line: Piece) -> tuple[str, str]:
    """Returns the two halves of the word at a line break, in lower case."""
    head, tail = above.text.rsplit(maxsplit=1)[-1][:-1], line.text.split(maxsplit=1)[0]
    return head.lower().lstrip('("“'), tail.lower().rstrip('.,;:)"”')


def _is_spaced(above: Piece, line: Piece) -> bool:
    """Whether a line break stands for a space.

    Some producers end every line with a space, so in Chinese it counts only beside a word of another script.
    """
    ends = above.text[-1] + line.text[0]
    if not WIDE.search(ends):
        return True
    return above.ends_in_space and ends.isalnum() and not all(map(WIDE.match, ends))
