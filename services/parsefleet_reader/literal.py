"""A reader with no model: it drops what is marked struck, finds a question's quotations, and reads off the answer."""

import re
from collections.abc import Sequence
from itertools import takewhile

from parsefleet.text.letters import Letters, letters
from parsefleet.text.markup import live_text
from parsefleet.text.normalise import visible
from parsefleet.text.quotations import place_quotation, place_quotations
from parsefleet.text.quoted_questions import (
    LIST_LABEL,
    NOTHING,
    SENTENCE_END,
    Quotes,
    asks_of_both_drafts,
    read_labels,
    read_passages,
    read_place,
    read_question,
    shown_drafts,
    write_change,
    write_presence,
)
from parsefleet.text.words import joins

VERSION = "2"
"""It rises only if an answer changes, since stored runs then cannot be resumed. A new form of question changes none."""

# Single made-up words, so that no key phrase can match within them.
UNLOCATED = "(unlocated)"
UNPARSED = "(unparsed)"

_LINE_LABEL = re.compile(rf"(?<=\n)[ \t]*(?:{LIST_LABEL}|[-+•](?=\s))")


class LiteralReader:
    """Answers the quoted questions about one text, which may hold two drafts."""

    def __init__(self, shown_text: str) -> None:
        self._drafts = [_Draft(text) for text in shown_drafts(shown_text)[-2:]]

    def answer(self, question: str) -> str:
        if passages := read_passages(question):
            return write_presence(*map(self._drafts[-1].has, passages))
        quotes = read_question(question)
        if quotes is None:
            return UNPARSED
        if not asks_of_both_drafts(question):
            return self._drafts[-1].words_between(quotes, read_place(question), read_labels(question))
        if len(self._drafts) < 2:
            return UNLOCATED
        return write_change(*(draft.words_between(quotes) for draft in self._drafts))


class _Draft:
    """The live text of one draft."""

    def __init__(self, markdown: str) -> None:
        self._live = Letters(visible(live_text(markdown)))

    def has(self, passage: str) -> bool:
        return place_quotation(self._live.text, letters(passage)) is not None

    def words_between(self, quotes: Quotes, place: str = "", labels: Sequence[str] = ()) -> str:
        """The words between two quotations, or NOTHING or UNLOCATED."""
        between = self._between(quotes, place)
        if between is None:
            return UNLOCATED
        between = _without_labels(between, labels)
        # A hyphen at the end of a line belongs to the word that follows.
        return " ".join(re.sub(r"(?<=\w-)\n(?=\w)", "", between).split()) if letters(between) else NOTHING

    def _between(self, quotes: Quotes, place: str) -> str | None:
        """The text between two quotations, without their own punctuation. None if they are not found."""
        before, after = map(letters, quotes)
        pair = place_quotations(self._live.text, before, after, letters(place))
        if pair is None:
            return None
        first, second = pair
        source, text = self._live.source, self._live.text
        start, end = self._live.offset(first[1] - 1) + 1, self._live.offset(second[0])
        if not after:
            rest = _without_lead(source[start:], _tail(quotes.before))
            return SENTENCE_END.split(rest, maxsplit=1)[0]
        # A near match can stop a letter or two short of the end of its word.
        if text[first[0] : first[1]] != before and not text[first[0] : first[1]].endswith(before[-3:]):
            start += _short_run(source[start:end])
        if text[second[0] : second[1]] != after and not text[second[0] : second[1]].startswith(after[:3]):
            end -= _short_run(source[start:end][::-1])
        gap = _without_lead(source[start:end], _tail(quotes.before))
        return _without_lead(gap[::-1], _tail(quotes.after[::-1]))[::-1]


def _without_labels(gap: str, labels: Sequence[str]) -> str:
    """Removes clause numbers. Word works them out as it prints, so a parser of Word files has its own, or none."""
    for label in labels:
        places = list(re.finditer(rf"(?<!\S){re.escape(label)}(?!\S)", gap))
        if not places:
            return _LINE_LABEL.sub("", gap)
        # The next clause's number is at the very end. A deleted clause before it may show the same one.
        place = places[0] if gap[places[-1].end() :].strip() else places[-1]
        gap = gap[: place.start()] + gap[place.end() :]
    return gap


def _short_run(text: str) -> int:
    """The length of the word that opens the text, if it has at most two letters. Otherwise zero."""
    run = sum(1 for _ in takewhile(joins, text))
    return run if run <= 2 else 0


def _tail(quote: str) -> str:
    """The punctuation after a quotation's last letter."""
    return "".join(takewhile(lambda character: not letters(character), reversed(quote)))[::-1]


def _without_lead(gap: str, punctuation: str) -> str:
    """Removes from the start of the gap the punctuation that belongs to a quotation."""
    for character in "".join(punctuation.split()):
        gap = gap.lstrip().removeprefix(character)
    return gap
