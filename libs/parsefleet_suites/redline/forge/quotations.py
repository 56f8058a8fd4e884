"""Finds the live words around an edit that pin it down in every reading of a document."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from parsefleet.text.letters import letters
from parsefleet.text.quotations import MAX_REACH, place_quotations
from parsefleet.text.quoted_questions import (
    SENTENCE_END,
    Place,
    Quotes,
    read_place,
    read_question,
    write_question,
)
from parsefleet.text.words import is_unspaced
from parsefleet_suites.redline.forge.edits import WALL, Edit, MarkedText
from parsefleet_suites.redline.forge.printout import Printout

_QUOTE_WORDS = 4
_MAX_QUOTE_WORDS = 14
_MAX_WIDENED_WORDS = 40
_MIN_LETTERS = 3
_MIN_UNIQUE_LETTERS = 6  # Fewer can turn up by chance, in what a parser adds to the text.
_MAX_STRUCK_CHARS = 300  # That a quotation may pass over.


class Quote(NamedTuple):
    """Agreed words on one side of a position."""

    text: str
    edge: int
    """Its far end."""
    words: float
    ends_paragraph: bool
    is_plain: bool
    """Whether it passes over no struck word, so that a parse without strikes has it too."""


@dataclass(frozen=True)
class Location:
    """How a question points to an edit."""

    quotes: Quotes
    place: Place | None = None
    labels: tuple[str, ...] = ()
    """Clause numbers between the quotations, which are no part of the answer."""

    def question(self) -> str:
        return write_question(self.quotes, self.place, self.labels)


class Quoter:
    """Chooses the quotations for a question."""

    def __init__(self, marked: MarkedText, printout: Printout) -> None:
        self.marked = marked
        self.agreed_letters = letters(marked.agreed(0, len(marked.text)))
        self._printout = printout
        self._printed_letters = letters(marked.text)

    def locate(self, edit: Edit, gives_away: Callable[[str], bool], to_the_end: bool = False) -> Location | None:
        """Returns the plainest way to point to an edit, or None if no way is sure.

        Short quotations come first, then the name of the clause, then long quotations. One of the two may occur many
        times, since the nearest is meant. With `to_the_end`, the edit ends a sentence and needs none after it.
        """
        frame, labels = (edit, ()) if to_the_end else _with_labels(self.marked, edit)
        befores, afters = (
            [
                quote
                for quote in takewhile(lambda quote: not gives_away(quote.text), _quotes_from(self.marked, *side))
                if len(letters(quote.text)) >= _MIN_LETTERS
            ]
            for side in ((frame.start, -1), (frame.end, 1))
        )
        if to_the_end:
            afters = [Quote("", edit.end, 0, ends_paragraph=True, is_plain=True)]
        if not befores or not afters:
            return None
        for before, after, place in self._ways(frame, befores, afters):
            location = Location(Quotes(before.text, after.text), place, labels)
            is_fair = not (place and gives_away(place.words)) and self._needs_strikes(location, edit)
            if is_fair and self._is_sure(location, frame, before.edge, after.edge):
                return location
        return None

    def unique_quotes(self, edit: Edit) -> Quotes | None:
        """Returns quotations around an edit that each occur once and pass no strike, as another draft may have them."""
        before, after = (
            self._first_unique([one for one in quotes if one.is_plain and one.words <= _MAX_QUOTE_WORDS])
            for quotes in (_quotes_from(self.marked, edit.start, -1), _quotes_from(self.marked, edit.end, 1))
        )
        if not before or not after:
            return None
        quotes = Quotes(before.text, after.text)
        return quotes if self._is_sure(Location(quotes), edit, before.edge, after.edge) else None

    def between(self, quotes: Quotes) -> Edit | None:
        """Returns the range between quotations that were taken from another draft, if they pin it down here too."""
        marked = self.marked
        before, after = (re.search(r"\s+".join(map(re.escape, quote.split())), marked.text) for quote in quotes)
        if not before or not after or before.end() > after.start() or WALL in marked.text[before.start() : after.end()]:
            return None
        for found in (before, after):
            whole = all(map(marked.is_word_edge, found.span())) and not any(marked.struck[slice(*found.span())])
            if not whole or not self.occurs_once(found[0]):
                return None
        return Edit(before.end(), after.start()) if self.is_printed_whole(before.start(), after.end()) else None

    def occurs_once(self, quote: str) -> bool:
        """Whether the agreed text has these words once, and no other reading has them twice."""
        wanted = letters(quote)
        texts = (self.agreed_letters, self._printed_letters, self._printout.letters.text)
        return bool(wanted) and all(text.find(wanted, text.find(wanted) + 1) < 0 for text in texts)

    def is_printed_whole(self, start: int, end: int) -> bool:
        """Whether the PDF has the passage unbroken, and struck as it should be."""
        marked = self.marked
        return marked.can_be_asked(start, end) and self._printout.shows_unbroken(
            marked.text[start:end], marked.struck[start:end]
        )

    def _ways(
        self, edit: Edit, befores: list[Quote], afters: list[Quote]
    ) -> Iterator[tuple[Quote, Quote, Place | None]]:
        """Yields quotations that may pin an edit down, the easiest to read first."""
        near = _nearby(befores), _nearby(afters)
        before, after = (_shortest(side) for side in near)
        unique = [self._first_unique(side) for side in near]
        if any(unique):
            yield unique[0] or before, unique[1] or after, None
        if self._frame_only(before, edit, after):
            yield before, after, None
        for numbered in (False, True):  # A parser of Word files may number clauses otherwise, so that comes last.
            if place := self._place_of(edit, numbered):
                yield before, after, place
                yield near[0][-1], near[1][-1], place
            if not numbered and (wide := self._first_unique(befores)):
                yield wide, after, None
            if not numbered and (wide := self._first_unique(afters)):
                yield before, wide, None
        # A page header or a note's number may be printed just beyond the nearest words.
        if unique[0]:
            yield unique[0], afters[0], None
        if unique[1]:
            yield befores[0], unique[1], None

    def _frame_only(self, before: Quote, edit: Edit, after: Quote) -> bool:
        """Whether nothing but the edit lies between the first place of one quotation and the last of the other."""
        text, first = self.agreed_letters, letters(before.text)
        framed = text[text.find(first) + len(first) : text.rfind(letters(after.text))]
        return bool(after.text) and framed == letters(self.marked.agreed(edit.start, edit.end))

    def _first_unique(self, quotes: list[Quote]) -> Quote | None:
        # If the longest is not, no shorter one can be, and each search is slow.
        if not quotes or not self.occurs_once(quotes[-1].text):
            return None
        long_enough = quotes[quotes.index(_shortest(quotes)) :]
        return next(
            (
                one
                for one in long_enough
                if len(letters(one.text)) >= _MIN_UNIQUE_LETTERS and self.occurs_once(one.text)
            ),
            None,
        )

    def _place_of(self, edit: Edit, numbered: bool) -> Place | None:
        """Names the nearest clause, row or heading, at or before an edit, whose first words occur only once."""
        marked = self.marked
        home = marked.paragraph_number(edit.start)
        for number in range(home, -1, -1):
            paragraph = marked.paragraphs[number]
            if edit.start - paragraph.start > MAX_REACH or WALL in marked.text[paragraph.start : edit.start]:
                break
            if paragraph.in_table and not paragraph.opens_row:
                continue
            if paragraph.is_heading:
                lead = "Under the heading"
            elif paragraph.in_table:
                later_rows = any(other.opens_row for other in marked.paragraphs[number + 1 : home + 1])
                in_row = marked.paragraphs[home].in_table and not later_rows
                lead = "In the table row that starts" if in_row else "After the table row that starts"
            else:
                lead = "In the clause that starts" if number == home else "After the clause that starts"
            label = marked.agreed(paragraph.start, paragraph.words_start) if numbered else ""
            if words := self._opening(label, paragraph.words_start, min(edit.start, paragraph.end)):
                return Place(lead, words)
        return None

    def _opening(self, label: str, start: int, end: int) -> str | None:
        """A label and the first words of a range, if they tell it from all others."""
        within = takewhile(
            lambda quote: quote.edge <= end and quote.is_plain and quote.words <= _MAX_QUOTE_WORDS,
            _quotes_from(self.marked, start, 1),
        )
        quote = self._first_unique([one._replace(text=f"{label} {one.text}".strip()) for one in within])
        return quote.text if quote and self.is_printed_whole(start, quote.edge) else None

    def _needs_strikes(self, location: Location, edit: Edit) -> bool:
        """Whether a reading without strikes gives no answer that could pass for the right one.

        A quotation that passes over struck words can match such a reading nearly, and at another place.
        """
        before, after = map(letters, location.quotes)
        opening = letters(location.place.words) if location.place else ""
        found = _letters_between(self._printed_letters, before, after, opening)
        if found is None or not after or letters(self.marked.text[edit.start : edit.end]) in found:
            return True
        agreed = letters(self.marked.agreed(edit.start, edit.end))
        return agreed not in found if agreed else len(found) > len(letters("".join(location.labels)))

    def _is_sure(self, location: Location, edit: Edit, start: int, end: int) -> bool:
        """Whether the question leads to the edit in the agreed text and in the PDF."""
        question, place = location.question(), location.place
        if (read_question(question), read_place(question)) != (location.quotes, place.words if place else ""):
            return False
        before, after, opening = map(letters, (*location.quotes, read_place(question)))
        agreed = letters(self.marked.agreed(edit.start, edit.end))
        if after and _letters_between(self.agreed_letters, before, after, opening) != agreed:
            return False
        if not after and not self._stops_in_print(start, edit):
            return False
        if place and not self._is_first_after(opening, before, Edit(start, end), edit):
            return False
        return self.is_printed_whole(start, end)

    def _stops_in_print(self, start: int, edit: Edit) -> bool:
        """Whether a sentence that ends with an edit does so in the PDF too, where a note's number may come first."""
        marked, printed = self.marked, self._printout.letters
        if not re.search(r"[.;!?。؛]", marked.text[edit.end - 1 : marked.paragraph_at(edit.end - 1).end]):
            return True  # The document's last words, with no full stop.
        passage = re.escape(letters(marked.text[start : edit.end]))
        ends = (printed.offset(found.end() - 1) + 1 for found in re.finditer(passage, printed.text))
        stops = ((end, SENTENCE_END.search(printed.source, end)) for end in ends)
        return all(stop and not letters(printed.source[end : stop.start()]) for end, stop in stops)

    def _is_first_after(self, opening: str, before: str, passage: Edit, edit: Edit) -> bool:
        """Whether a passage is the first to begin so after a clause's opening, and is printed whole just there."""
        marked, printed = self.marked, self._printout.letters.text
        lead = letters(marked.agreed(max(passage.start - MAX_REACH, 0), passage.start)) + before
        if opening not in lead or lead.find(before, lead.find(opening)) != len(lead) - len(before):
            return False
        at = printed.find(letters(marked.text[passage.start : edit.start]), printed.find(opening))
        return at >= 0 and printed.startswith(letters(marked.text[passage.start : passage.end]), at)


def _letters_between(text: str, before: str, after: str, opening: str) -> str | None:
    pair = place_quotations(text, before, after, opening)
    return text[pair[0][1] : pair[1][0]] if pair else None


def to_end_of_sentence(marked: MarkedText, edit: Edit) -> Edit | None:
    """Widens an edit that is among the last words of its paragraph to the end of its sentence. Else returns None."""
    paragraph = marked.paragraph_at(edit.end - 1)
    rest = marked.text[edit.end : paragraph.end]
    if paragraph.in_table or paragraph.words_start >= edit.start or len(letters(rest)) >= _MIN_LETTERS:
        return None
    lead = marked.agreed(paragraph.words_start, edit.start)
    words, *beyond = SENTENCE_END.split(marked.agreed(edit.start, paragraph.end), maxsplit=1)
    ends = bool(SENTENCE_END.match(marked.agreed(edit.start, paragraph.end)[len(words) :] or " "))
    is_last = marked.text[paragraph.end + 1 : paragraph.end + 2] in ("", WALL)
    if letters("".join(beyond)) or not letters(lead) or lead[-1] in ".;:!?。" or not (ends or is_last):
        return None
    # Where strikes are ignored, the sentence must hold struck words before it ends.
    if letters(SENTENCE_END.split(marked.text[edit.start : paragraph.end], maxsplit=1)[0]) == letters(words):
        return None
    return Edit(edit.start, paragraph.end) if letters(rest) else edit


def closes_sentence(marked: MarkedText, edit: Edit) -> bool:
    """Whether an edit is the last words of a sentence, but not all of them, within a paragraph that goes on."""
    paragraph = marked.paragraph_at(edit.start)
    lead = marked.agreed(paragraph.words_start, edit.start)
    if edit.end >= paragraph.end or not letters(lead) or lead[-1] in ".;:!?。" or marked.struck[edit.end]:
        return False
    stop = SENTENCE_END.search(marked.text, edit.start)
    return stop is not None and stop.start() == edit.end


def _with_labels(marked: MarkedText, edit: Edit) -> tuple[Edit, tuple[str, ...]]:
    """Widens an edit over the number of a clause that it opens, and of one that comes right after it.

    Returns those numbers too. No quotation holds one, since a parser of Word files may number clauses otherwise.
    """
    start, end, labels = edit.start, edit.end, []
    own = marked.paragraph_at(start)
    if own.start < start and not letters(marked.agreed(own.words_start, start)):
        labels.append(marked.agreed(own.start, min(own.words_start, start)))
        start = own.start if labels[0] else start
    reach = min(end + _MAX_STRUCK_CHARS, len(marked.text))
    live = (at for at in range(end, reach) if marked.text[at].isalnum() and not marked.struck[at])
    following = marked.paragraph_at(position := next(live, end))
    if following.start <= position < following.words_start and WALL not in marked.text[end:position]:
        labels.append(marked.agreed(max(following.start, end), following.words_start))
        end = following.words_start
    return Edit(start, end), tuple(filter(None, labels))


def _nearby(quotes: list[Quote]) -> list[Quote]:
    """The quotations that are short, and that pass a strike or a paragraph's end only for want of words."""
    near = quotes[:1]
    for quote in quotes[1:]:
        passes = near[-1].ends_paragraph or quote.is_plain != near[-1].is_plain
        if (passes and len(letters(near[-1].text)) > _MIN_LETTERS) or quote.words > _MAX_QUOTE_WORDS:
            break
        near.append(quote)
    return near


def _shortest(quotes: list[Quote]) -> Quote:
    """The first that is long enough for a person to find."""
    return next((quote for quote in quotes if quote.words >= _QUOTE_WORDS), quotes[-1])


def _quotes_from(marked: MarkedText, origin: int, step: int) -> Iterator[Quote]:
    """Yields ever longer quotations of the agreed text, a word at a time, from a position up to a clause's number."""
    text, words, passed, is_plain = marked.text, 0.0, 0, True
    live: list[str] = []
    position = origin if step > 0 else origin - 1
    while 0 <= position < len(text) and text[position] != WALL and words < _MAX_WIDENED_WORDS:
        character, edge = text[position], position + (step > 0)
        beyond = text[position + step] if 0 <= position + step < len(text) else "\n"
        if marked.struck[position]:
            passed, is_plain = passed + 1, is_plain and not character.isalnum()
            if passed > _MAX_STRUCK_CHARS:
                return
        elif position < marked.paragraph_at(position).words_start:
            return
        else:
            live.append(character)
            unspaced = is_unspaced(character)
            at_gap = beyond.isspace() or unspaced or marked.struck[position + step]
            if at_gap and not character.isspace() and marked.is_word_edge(edge):
                words += 0.5 if unspaced else 1
                yield Quote(" ".join("".join(live[::step]).split()), edge, words, beyond == "\n", is_plain)
        position += step
