"""Chooses which edits to ask about: those that matter, of every kind, spread over the document, with few alike."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from parsefleet.text.words import WORD
from parsefleet_suites.redline.forge.edits import Edit, MarkedText, find_edits
from parsefleet_suites.redline.forge.keys import TaskType, task_type_of
from parsefleet_suites.redline.forge.significance import Change, Classifier, Term

_Question = TypeVar("_Question")

_MAX_WORDS_ASKED_WHOLE = 8
_SECTIONS = 10  # Equal parts of a document, over which its questions are spread.
_FEW = 3  # A document with fewer questions gets one on other wording, which may matter in ways that we cannot see.
_MAX_UNKNOWN_CLAUSES = 4
_MAX_FAILURES = 300  # Each try searches the whole document, so their number must not grow with it.
_RARER = {Term.NAME, Term.NUMBER, Term.CLAUSE}  # Less sure to matter, so asked half as often.


@dataclass(frozen=True)
class Candidate:
    edit: Edit
    change: Change
    task_type: TaskType

    def patterns(self) -> dict[Hashable, int]:
        """Returns the patterns that it is an instance of, each with the most questions that one may have."""
        words, setting = (self.change.removed, self.change.added), self.change.setting
        limits: dict[Hashable, int] = {(words, setting): 1, words: 2, (self.change.term, setting or self.task_type): 3}
        return limits | ({Term.CLAUSE: _MAX_UNKNOWN_CLAUSES} if self.change.term is Term.CLAUSE else {})


class _Group(NamedTuple):
    term: Term
    task_type: TaskType
    section: int


def find_candidates(marked: MarkedText, classifier: Classifier) -> Iterator[Candidate]:
    """Yields the edits that are not trivia. Of a long run of small edits, it yields the parts that matter."""
    parts = find_edits(marked, min_words_apart=1)
    starts = [part.start for part in parts]
    for edit in find_edits(marked):
        if not marked.can_be_asked(edit.start, edit.end) or not (change := classifier.change_at(edit)):
            continue
        found = []
        if len(WORD.findall(marked.agreed(edit.start, edit.end))) > _MAX_WORDS_ASKED_WHOLE:
            inner = parts[bisect_left(starts, edit.start) : bisect_left(starts, edit.end)]
            found = [(part, own) for part in inner if (own := classifier.change_at(part)) and _is_part_of(own, change)]
        for part, own in found or [(edit, change)]:
            yield Candidate(part, own, task_type_of(marked, part))


def _is_part_of(part: Change, whole: Change) -> bool:
    """Whether a part changes a term. A compare tool often strikes a word only to put it back a little later."""
    return part.term is not Term.WORDING and bool(part.removed & whole.removed or part.added & whole.added)


def choose(
    candidates: list[Candidate], length: int, most: int, ask: Callable[[Candidate], _Question | None]
) -> list[_Question]:
    """Returns up to `most` questions. `ask` writes one, or returns None if no fair one can be written."""
    waiting: dict[_Group, deque[Candidate]] = defaultdict(deque)
    for candidate in candidates:
        section = candidate.edit.start * _SECTIONS // length
        waiting[_Group(candidate.change.term, candidate.task_type, section)].append(candidate)
    terms, types, sections, patterns = Counter[Term](), Counter[TaskType](), Counter[int](), Counter[Hashable]()
    ranks = {term: rank for rank, term in enumerate(Term)}

    def turn(group: _Group) -> tuple[int, ...]:
        share = (terms[group.term] + 1) * (2 if group.term in _RARER else 1)
        is_wording, is_old_type = group.term is Term.WORDING, group.task_type in types
        stride = group.section * 7 % _SECTIONS  # Else a few questions would all come from the first pages.
        return is_wording, is_old_type, share, sections[group.section], ranks[group.term], stride

    def is_spent(candidate: Candidate) -> bool:
        return any(patterns[pattern] >= limit for pattern, limit in candidate.patterns().items())

    questions: list[_Question] = []
    failures = 0
    while waiting and len(questions) < most and failures < _MAX_FAILURES + most:
        group = min(waiting, key=turn)
        if group.term is Term.WORDING and (terms[Term.WORDING] or len(questions) >= _FEW):
            break
        queue = waiting[group]
        while queue and is_spent(queue[0]):
            queue.popleft()
        if not queue:
            del waiting[group]
            continue
        candidate = queue.popleft()
        if question := ask(candidate):
            questions.append(question)
            terms[group.term] += 1
            types[group.task_type] += 1
            sections[group.section] += 1
            patterns.update(list(candidate.patterns()))
        else:
            failures += 1
    return questions
