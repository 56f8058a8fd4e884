"""Writes questions that each have exactly one answer: about one draft's edits, and about a change between two."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from parsefleet.errors import DocumentError
from parsefleet.text.quoted_questions import NOTHING, Quotes, write_change, write_drafts_question, write_question
from parsefleet_suites.redline.forge.edits import WALL, Edit, MarkedText, find_edits
from parsefleet_suites.redline.forge.keys import Keys, TaskType, can_be_asked_for, holds, keys_of, same
from parsefleet_suites.redline.forge.quotations import Quoter

_MAX_EDITS_TRIED = 400  # In each draft. Every one costs several searches of both.
_PASSAGE_CONTEXT = 400  # Characters on each side of an edit.


class Passage(NamedTuple):
    """The words around an edit as plain text: with the changes rejected, and with them accepted."""

    old: str
    agreed: str

    @classmethod
    def around(cls, marked: MarkedText, edit: Edit) -> "Passage":
        start, end = max(edit.start - _PASSAGE_CONTEXT, 0), min(edit.end + _PASSAGE_CONTEXT, len(marked.text))
        start = max(start, marked.text.rfind(WALL, start, edit.start))
        if (wall := marked.text.find(WALL, edit.end, end)) >= 0:
            end = wall
        while not marked.is_word_edge(start):
            start += 1
        while not marked.is_word_edge(end):
            end -= 1
        return cls(marked.old(start, end), marked.agreed(start, end))


@dataclass(frozen=True)
class Question:
    position: int
    text: str
    keys: Keys
    passage: Passage | None = None
    """None unless the answer is the wording of one place in one draft."""


def make_questions(quoter: Quoter, most: int) -> list[Question]:
    """Asks about a varied set of a draft's edits, in the order of the document.

    Raises DocumentError if the PDF strikes other characters than the key does.
    """
    marked = quoter.marked
    waiting = {edit: keys for edit in find_edits(marked) if (keys := keys_of(marked, edit))}
    questions: list[Question] = []
    while waiting and len(questions) < most:
        for edit in _most_varied_first(waiting, questions, len(marked.text)):
            keys, quotes = waiting.pop(edit), quoter.quotes_around(edit)
            if quotes and not keys.are_given_away_by(quotes):
                questions.append(Question(edit.start, write_question(quotes), keys, Passage.around(marked, edit)))
                break
    return sorted(questions, key=lambda question: question.position)


def _most_varied_first(waiting: dict[Edit, Keys], chosen: list[Question], length: int) -> list[Edit]:
    """Orders edits: a new type first, then a new change, the rarest answer and type, and the farthest from the
    chosen.
    """
    changes = Counter((question.keys.answer, *question.keys.stale) for question in chosen)
    answers = Counter(question.keys.answer for question in chosen)
    types = Counter(question.keys.task_type for question in chosen)

    def sameness(edit: Edit) -> tuple[bool, int, int, int]:
        keys = waiting[edit]
        distance = min((abs(edit.start - question.position) for question in chosen), default=length)
        rarity = answers[keys.answer] + types[keys.task_type]
        return keys.task_type in types, changes[keys.answer, *keys.stale], rarity, -distance

    return sorted(waiting, key=sameness)


class _Term(NamedTuple):
    """The readings of one place in one draft."""

    agreed: str
    old: str
    printed: str

    @classmethod
    def at(cls, marked: MarkedText, place: Edit) -> "_Term":
        return cls(*(read(place.start, place.end) for read in (marked.agreed, marked.old, marked.reading)))


def questions_across(earlier: Quoter, later: Quoter, most: int) -> list[Question]:
    """Asks how terms changed between two drafts. Each answer needs both drafts, and a strike in at least one.

    Terms that both drafts mark come first, since the later draft alone says least about them.
    """
    found: dict[str, tuple[int, Question]] = {}
    for quotes, places in _shared_places(earlier, later):
        terms = _Term.at(earlier.marked, places[0]), _Term.at(later.marked, places[1])
        keys = _keys(*terms)
        if keys and not any(holds(quote, term.agreed) for quote in quotes for term in terms if term.agreed):
            unmarked = sum(term.printed == term.agreed for term in terms)
            found.setdefault(keys.answer, (unmarked, Question(places[1].start, write_drafts_question(quotes), keys)))
    best = sorted(found.values(), key=lambda ranked: (ranked[0], NOTHING in ranked[1].keys.answer))[:most]
    return sorted((question for _, question in best), key=lambda question: question.position)


def _shared_places(earlier: Quoter, later: Quoter) -> Iterator[tuple[Quotes, tuple[Edit, Edit]]]:
    """Yields each pair of quotations that pins down one place in both drafts, with that place in each."""
    for edited, other in ((later, earlier), (earlier, later)):
        for edit in find_edits(edited.marked)[:_MAX_EDITS_TRIED]:
            try:
                quotes = edited.quotes_around(edit) if keys_of(edited.marked, edit) else None
                place = other.between(quotes) if quotes else None
            except DocumentError:  # Both drafts have passed their own checks, so only this passage is lost.
                continue
            if quotes and place:
                yield quotes, (place, edit) if edited is later else (edit, place)


def _keys(earlier: _Term, later: _Term) -> Keys | None:
    if same(earlier.agreed, later.agreed) or not all(
        can_be_asked_for(side.agreed, side.printed) for side in (earlier, later)
    ):
        return None
    answer = write_change(earlier.agreed, later.agreed)
    stale = _changes([earlier.agreed, earlier.old], [later.agreed, later.old], but=[answer])
    fused = _changes(list(earlier), list(later), but=[answer, *stale])
    if any(holds(answer, wrong) for wrong in stale + fused):
        return None
    was, now = (f"“{term.agreed}”" if term.agreed else "nothing" for term in (earlier, later))
    detail = f"With its marked changes made, the earlier draft has {was} there, and the later one has {now}."
    return Keys(TaskType.CHANGED_ACROSS_DRAFTS, answer, detail, [answer], stale, fused)


def _changes(earlier: list[str], later: list[str], but: list[str]) -> list[str]:
    written = dict.fromkeys(write_change(*pair) for pair in product(earlier, later))
    return [change for change in written if change not in but]
