"""Writes questions that each have exactly one answer: about one draft's edits, and about a change between two."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import NamedTuple

from parsefleet.text.quoted_questions import (
    NOTHING,
    Quotes,
    read_passages,
    write_change,
    write_drafts_question,
    write_passages_question,
    write_presence,
)
from parsefleet_suites.redline.forge.edits import Edit, MarkedText
from parsefleet_suites.redline.forge.excerpts import choose_excerpts
from parsefleet_suites.redline.forge.keys import Keys, TaskType, can_be_asked_for, holds, keys_of, same
from parsefleet_suites.redline.forge.quotations import Quoter, closes_sentence, to_end_of_sentence
from parsefleet_suites.redline.forge.selection import Candidate, choose, find_candidates
from parsefleet_suites.redline.forge.significance import Classifier, Term

_MAX_EDITS_TRIED = 400  # In each draft. Every one costs several searches of both.


@dataclass(frozen=True)
class Question:
    position: int
    text: str
    keys: Keys
    term: Term


def make_questions(quoter: Quoter, most: int) -> list[Question]:
    """Asks about the edits of a draft that matter most, in the order of the document."""
    marked = quoter.marked
    candidates = list(find_candidates(marked, Classifier(marked)))
    questions = choose(candidates, len(marked.text), most, partial(_ask, quoter))
    return sorted(questions, key=lambda question: question.position)


def _ask(quoter: Quoter, candidate: Candidate) -> Question | None:
    """Asks for an edit's agreed words if quotations can frame them, and else whether its struck words are in force."""
    written = (
        _ask_for_words(quoter, candidate.edit, Keys.are_given_away_by)
        or _ask_which_is_in_force(quoter, candidate)
        # A struck cell or word may repeat its neighbour, so that every quotation holds it. That tells no answer.
        or _ask_for_words(quoter, candidate.edit, Keys.answer_is_given_away_by)
    )
    return Question(candidate.edit.start, *written, candidate.change.term) if written else None


def _ask_for_words(quoter: Quoter, edit: Edit, gives_away: Callable[[Keys, str], bool]) -> tuple[str, Keys] | None:
    forms = [(to_end_of_sentence(quoter.marked, edit), True), (edit, False)]
    if closes_sentence(quoter.marked, edit):  # A note's number after the full stop would break a second quotation.
        forms.append((edit, True))
    for asked, to_the_end in forms:
        keys = asked and keys_of(quoter.marked, asked)
        if asked and keys and (location := quoter.locate(asked, partial(gives_away, keys), to_the_end)):
            return location.question(), replace(keys, answer=keys.answer.rstrip(".;")) if to_the_end else keys
    return None


def _ask_which_is_in_force(quoter: Quoter, candidate: Candidate) -> tuple[str, Keys] | None:
    excerpts = choose_excerpts(quoter, candidate.edit, candidate.change)
    if not excerpts:
        return None
    struck, live = excerpts
    live_first = zlib.crc32(struck.encode(errors="surrogatepass")) % 2 == 0  # So that the order tells nothing.
    passages = (live, struck) if live_first else (struck, live)
    text, answer = write_passages_question(*passages), write_presence(live_first, not live_first)
    detail = f"The marked changes delete “{struck}”. The agreed text has “{live}”."
    stale = [write_presence(True, True), write_presence(not live_first, live_first)]
    keys = Keys(candidate.task_type, answer, detail, [answer], stale, [])
    return (text, keys) if read_passages(text) == passages else None


class _Readings(NamedTuple):
    """The readings of one place in one draft."""

    agreed: str
    old: str
    printed: str

    @classmethod
    def at(cls, marked: MarkedText, place: Edit) -> "_Readings":
        return cls(*(read(place.start, place.end) for read in (marked.agreed, marked.old, marked.reading)))


def questions_across(earlier: Quoter, later: Quoter, most: int) -> list[Question]:
    """Asks how terms changed between two drafts. Each answer needs both drafts, and a strike in at least one.

    Terms that both drafts mark come first, since the later draft alone says least about them.
    """
    found: dict[str, tuple[int, Question]] = {}
    for quotes, places, term in _shared_places(earlier, later):
        sides = _Readings.at(earlier.marked, places[0]), _Readings.at(later.marked, places[1])
        keys = _keys(*sides)
        if keys and not any(holds(quote, side.agreed) for quote in quotes for side in sides if side.agreed):
            unmarked = sum(side.printed == side.agreed for side in sides)
            question = Question(places[1].start, write_drafts_question(quotes), keys, term)
            found.setdefault(keys.answer, (unmarked, question))
    best = sorted(found.values(), key=lambda ranked: (ranked[0], NOTHING in ranked[1].keys.answer))[:most]
    return sorted((question for _, question in best), key=lambda question: question.position)


def _shared_places(earlier: Quoter, later: Quoter) -> Iterator[tuple[Quotes, tuple[Edit, Edit], Term]]:
    """Yields each pair of quotations that pins down one changed term in both drafts, with its place in each."""
    for edited, other in ((later, earlier), (earlier, later)):
        classifier = Classifier(edited.marked)
        candidates = (one for one in find_candidates(edited.marked, classifier) if one.change.term is not Term.WORDING)
        for edit in [candidate.edit for candidate in candidates][:_MAX_EDITS_TRIED]:
            quotes = edited.unique_quotes(edit) if keys_of(edited.marked, edit) else None
            place = other.between(quotes) if quotes else None
            change = place and classifier.change_from(other.marked.agreed(place.start, place.end), edit)
            if quotes and place and change and change.term is not Term.WORDING:
                yield quotes, (place, edit) if edited is later else (edit, place), change.term


def _keys(earlier: _Readings, later: _Readings) -> Keys | None:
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
