"""Chooses two passages for a question about which is in force: one that an edit strikes, and a live one nearby.

That suits what no quotations can frame: a deleted note, a run of deleted clauses, or a clause that was written anew.
"""

import re
from collections.abc import Iterator
from itertools import islice

from rapidfuzz import fuzz

from parsefleet.text.letters import letters
from parsefleet.text.quoted_questions import LIST_LABEL
from parsefleet.text.words import UNSPACED
from parsefleet_suites.redline.forge.edits import Edit
from parsefleet_suites.redline.forge.quotations import Quoter
from parsefleet_suites.redline.forge.significance import Change

_WORDS = 14
_MIN_WORDS = 4
_MIN_LETTERS = 10
_MAX_LIKENESS = 72  # Per cent, to any live text. Well below that at which the reader takes it for a damaged copy.
_MOST_TRIED = 6
_REACH = 3_000  # Characters from the edit, within which the live passage is.
_SENTENCE = re.compile(rf"(?:(?m:^) *{LIST_LABEL})?\s*((?:[^\n\f.;。]|\.(?=\S))+)")
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")


def choose_excerpts(quoter: Quoter, edit: Edit, change: Change) -> tuple[str, str] | None:
    """Returns a struck passage and a live one, or None if nothing struck is unlike all the live text."""
    marked = quoter.marked

    def shows_change(excerpt: Edit) -> tuple[bool, int]:
        words = marked.text[excerpt.start : excerpt.end].lower()
        shown = [word for word in change.removed if word in words]
        return any(word[0].isdigit() for word in shown), len(shown)

    for struck in sorted(_excerpts(quoter, edit, struck=True), key=shows_change, reverse=True)[:_MOST_TRIED]:
        words = marked.reading(struck.start, struck.end)
        is_gone = not fuzz.partial_ratio(letters(words), quoter.agreed_letters, score_cutoff=_MAX_LIKENESS)
        if is_gone and quoter.is_printed_whole(struck.start, struck.end):
            live = _live_excerpt(quoter, edit)
            return (words, live) if live else None
    return None


def _live_excerpt(quoter: Quoter, edit: Edit) -> str | None:
    """The nearest that is long, so that its length does not tell which is which. The replacement comes first."""
    marked = quoter.marked
    start = marked.paragraph_at(max(edit.start - _REACH, 0)).start
    around = Edit(max(start, edit.start - 2 * _REACH), min(edit.end + _REACH, len(marked.text)))
    nearest = sorted(
        _excerpts(quoter, around, struck=False),
        key=lambda one: (one.end - one.start < 4 * _MIN_LETTERS, max(edit.start - one.end, one.start - edit.end, 0)),
    )
    whole = (one for one in islice(nearest, _MOST_TRIED) if quoter.is_printed_whole(one.start, one.end))
    return next((marked.reading(one.start, one.end) for one in whole), None)


def _excerpts(quoter: Quoter, within: Edit, struck: bool) -> Iterator[Edit]:
    """Yields each sentence's runs of words that are all struck or all live, cut to a length that can be quoted."""
    marked = quoter.marked
    states = marked.struck[within.start : within.end]
    text = marked.text[within.start : within.end]
    # A semicolon stands for each character in the other state, and so ends a run.
    masked = "".join(one if state == struck or one.isspace() else ";" for one, state in zip(text, states, strict=True))
    for sentence in _SENTENCE.finditer(masked):
        words = [word.span() for word in _WORD.finditer(masked, *sentence.span(1))]
        words = [(start + within.start, end + within.start) for start, end in words]
        if not struck:  # A live run may begin or end within a word, as a compare tool marks it.
            words = [word for word in words if all(map(marked.is_word_edge, word))]
        for first in range(0, len(words), _WORDS // 2):
            run = words[first : first + _WORDS]
            start, end = run[0][0], run[-1][1]
            if len(run) >= _MIN_WORDS and len(letters(marked.text[start:end])) >= _MIN_LETTERS:
                yield Edit(start, end)
            if first + _WORDS >= len(words):
                break
