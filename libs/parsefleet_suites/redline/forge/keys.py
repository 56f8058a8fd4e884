"""The answer key for an edit: its type of task, the right answer, and the wrong ones that a lost strike leads to."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from itertools import compress

from parsefleet.text.letters import letters
from parsefleet.text.normalise import normalise
from parsefleet.text.quoted_questions import NOTHING, phrase
from parsefleet.text.token_rule import better_matches, upstream_matches
from parsefleet.text.words import WORD
from parsefleet_suites.redline.forge.edits import Edit, MarkedText
from parsefleet_suites.redline.forge.redline import Mark

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")

_CONTEXT = 24  # Characters before an edit: enough for the "shall" that it follows.
_NEGATED = re.compile(
    r"\b(?:shall|will|may|must|can|could|should|would|need|is|are|do|does|has|have) (?:not|never)\b|\bcannot\b",
    re.IGNORECASE,
)
_MAX_WORDS_STRUCK_IN_A_FLIP = 4  # More is a deletion or a rewording that happens to hold a "not".

_MAX_ANSWER_CHARS = 300
_MAX_EDIT_CHARS = 1_500


class TaskType(StrEnum):
    """The kinds of edit that a question is about. Flipped obligations are recognised in English only."""

    REPLACED_NUMERAL = "replaced_numeral"
    REPLACED_WORDS = "replaced_words"
    DELETED_CLAUSE = "deleted_clause"
    FLIPPED_OBLIGATION = "flipped_obligation"
    STRUCK_TABLE_CELL = "struck_table_cell"
    MOVED_CLAUSE = "moved_clause"
    COUNTER_EDIT = "counter_edit"
    CHANGED_ACROSS_DRAFTS = "changed_across_drafts"


def task_type_of(marked: MarkedText, edit: Edit) -> TaskType:
    marks = _marks_of_letters(marked, edit)
    if Mark.WITHDRAWN in marks:
        return TaskType.COUNTER_EDIT
    if Mark.MOVED_AWAY in marks:
        return TaskType.MOVED_CLAUSE
    if marked.paragraph_at(edit.start).in_table:
        return TaskType.STRUCK_TABLE_CELL
    end = edit.end + 1 if marked.text[edit.end : edit.end + 1] == ")" else edit.end
    around = max(edit.start - _CONTEXT, 0), end
    in_context = marked.old(*around), marked.agreed(*around)
    old, agreed = marked.old(edit.start, edit.end), marked.agreed(edit.start, edit.end)
    if _flips(*in_context):
        return TaskType.FLIPPED_OBLIGATION
    if not agreed:
        return TaskType.DELETED_CLAUSE
    numbers = [NUMBER.findall(text) for text in (old, agreed)]
    return TaskType.REPLACED_NUMERAL if all(numbers) and numbers[0] != numbers[1] else TaskType.REPLACED_WORDS


def _flips(old: str, agreed: str) -> bool:
    struck = Counter(WORD.findall(normalise(old))) - Counter(WORD.findall(normalise(agreed)))
    return len(_NEGATED.findall(old)) != len(_NEGATED.findall(agreed)) and struck.total() <= _MAX_WORDS_STRUCK_IN_A_FLIP


def _marks_of_letters(marked: MarkedText, edit: Edit) -> set[Mark]:
    return set(compress(marked.marks[edit.start : edit.end], map(str.isalnum, marked.text[edit.start : edit.end])))


@dataclass(frozen=True)
class Keys:
    """The answer to one question, and the phrases that mark a reply as correct, stale or fused."""

    task_type: TaskType
    answer: str
    detail: str
    correct: list[str]
    stale: list[str]
    fused: list[str]

    def are_given_away_by(self, quote: str) -> bool:
        """Whether a quotation holds a key phrase. A reply that only repeats it must earn and lose nothing."""
        return _holds_any(quote, self.correct + self.stale + self.fused)

    def answer_is_given_away_by(self, quote: str) -> bool:
        """Whether a quotation holds a phrase that marks a reply as correct."""
        return _holds_any(quote, self.correct)


def _holds_any(quote: str, keys: list[str]) -> bool:
    quoted = letters(quote)
    return any(letters(key) in quoted and holds(quote, key) for key in keys)


def keys_of(marked: MarkedText, edit: Edit) -> Keys | None:
    """Returns an edit's keys, or None if no fair question can turn on it, as with a changed comma or capital."""
    start, end = edit.start, edit.end
    marks = _marks_of_letters(marked, edit)
    agreed, old, printed = marked.agreed(start, end), marked.old(start, end), marked.reading(start, end)
    if not any(mark.struck for mark in marks) or not can_be_asked_for(agreed, printed):
        return None
    marked_letters = zip(marked.text[start:end], marked.marks[start:end], strict=True)
    withdrawn = " ".join("".join(one for one, mark in marked_letters if mark is Mark.WITHDRAWN or one == "\n").split())
    if same(agreed, old) and not letters(withdrawn):
        return None
    stale = [phrase(text) for text in dict.fromkeys([old, withdrawn]) if letters(text) and not same(text, agreed)]
    fused = [] if phrase(printed) in stale else [phrase(printed)]
    if agreed and any(holds(agreed, wrong) for wrong in stale + fused):
        return None
    struck = " and ".join(f"“{text}”" for text in stale or fused)
    if agreed and not letters(old):  # Part of an insertion was withdrawn, so nothing was replaced.
        correct, detail = [phrase(agreed)], f"The marked changes strike {struck} and leave “{agreed}”."
    elif agreed:
        correct, detail = [phrase(agreed)], f"The marked changes turn {struck} into “{agreed}”."
    else:
        correct = [NOTHING] if holds(printed, "nothing") else [NOTHING, "nothing"]
        detail = f"The marked changes delete {struck} and put nothing in its place."
    return Keys(task_type_of(marked, edit), agreed or NOTHING, detail, correct, stale, fused)


def can_be_asked_for(agreed: str, printed: str) -> bool:
    return len(agreed) <= _MAX_ANSWER_CHARS and len(printed) <= _MAX_EDIT_CHARS and bool(letters(agreed) or not agreed)


def same(one: str, other: str) -> bool:
    """Whether two texts are equal but for case, spacing and punctuation. Within a number it counts: 1.5 is not 15."""
    return letters(one) == letters(other) and NUMBER.findall(one) == NUMBER.findall(other)


def holds(text: str, wanted: str) -> bool:
    """Whether either whole-token rule finds the phrase in the text."""
    return better_matches(wanted, text) or upstream_matches(wanted, text)
