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
_USUAL_HEAD = re.compile(
    "two|three|five|twelve|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|non|self|well|third|half|cross|quasi|long|short"
    "|high|low|full|cost|risk|tax|year|first|second|large|small|open|real|ill|so"
)
_USUAL_TAIL = re.compile(
    "based|related|owned|party|term|free|month|year|specific|speaking|making|looking|oriented|driven|effective|friendly"
    "|scale|level|quality|income|sized|intensive|dependent|sensitive|exempt|bearing|binding|exclusive|compliant|risk"
)
_SUFFIX = re.compile("(?:[ts]ion|ment|ture|tive|ance|ence|ing)s?|ties|ity|ous|ble|ness|t?ial(?:ly)?")
_SUSPENDED = re.compile(r"(?:and|or|to|und|oder|en|och|og) \w+[-‐]")  # As in "pre- and post-closing".
_ADDRESS = re.compile(r"(?:https?:|www\.|\w@)\S*(?<![,;)\]>])$")
_REST_OF_ADDRESS = re.compile(r"[a-z\d/._?#=&%-]\S*?[/._=]\w|(?:com|org|net|edu|gov|html?|pdf)\b")
_TIGHT_DASH = re.compile(r"[^\s–—][–—]$")
_MINUS = re.compile(r"(?:^|[\s(=$€£¥])[-−]$")
_AMOUNT = re.compile(r"[$€£¥.]?\d")
_LONGEST_ADDRESS = 200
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
            is_hyphenated = above.text[-1] in _HYPHENS and _is_word_end(above.text[-2:-1])
            if is_hyphenated and not _SUSPENDED.match(line.text):
                kept = "" if self._was_added(above, line) else spans[-1].text[-1].replace("\u00ad", "-")
                spans[-1] = Span(spans[-1].text[:-1] + kept, spans[-1].struck)
            elif _is_spaced(above, line) and not self._is_unbroken(above, line):
                spans.append(Span(" ", spans[-1].struck and line.spans[0].struck))
            spans += line.spans
        return spans

    def _is_unbroken(self, above: Piece, line: Piece) -> bool:
        """Whether a line ends within a word, a figure, a range or an address, though not in a hyphen."""
        end = above.text[-_LONGEST_ADDRESS:].rpartition(" ")[2]
        if above.is_cut or (end[-1] == "/" and end[-2:-1].isalnum()) or _TIGHT_DASH.search(end):
            return True
        if above.ends_in_space:
            return False
        if _MINUS.search(end) and _AMOUNT.match(line.text):  # Alone, a hyphen may as well be a dash.
            return end != "-" or self._keeps_spaces
        if line.text[0].isdigit() and _CUT_FIGURE.search(above.text):
            return True
        return bool(_ADDRESS.search(end) and _REST_OF_ADDRESS.match(line.text))

    def _was_added(self, above: Piece, line: Piece) -> bool:
        """Whether the hyphen that ends `above` is there only to break a word."""
        head, tail = _halves(above, line)
        if f"{head}-{tail}" in self._words:
            return False
        if above.text[-1] == "\u00ad":  # Some fonts report every hyphen as a soft one.
            return above.text[-2].isalpha() and line.text[0].isalpha() and not _ADDRESS.search(head)
        if not (head.isalpha() and line.text[0].islower()) or len(head) == 1 or above.text[-3:-1].isupper():
            return False
        if "@" in tail or "-" in tail:  # Typesetters seldom break a compound but at its own hyphens.
            return head + tail in self._words or head + tail.partition("-")[0] in self._words
        if head + tail in self._words or _SUFFIX.fullmatch(tail):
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
    def _keeps_spaces(self) -> bool:
        """Whether the document's lines keep the space at which they wrap, so that one without it had none."""
        wrapped = [above for above, line in pairwise(self._lines) if line.text[:1].islower()]
        return 2 * sum(line.ends_in_space for line in wrapped) > len(wrapped)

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


def _is_word_end(character: str) -> bool:
    """Whether a hyphen after this character is within a word or a range, as in 5%-10% and 3(a)-(c)."""
    return character.isalnum() or character in ("%", ")", "°")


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
