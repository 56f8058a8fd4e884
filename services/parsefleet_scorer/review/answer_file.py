"""Reads a file of answers: an export's JSON Lines, as a person or a script has filled them in."""

import difflib
from collections.abc import Container, Iterator
from typing import Annotated, Any

import pydantic

from parsefleet import limits
from parsefleet.errors import many_problems
from parsefleet.formats import userfiles
from parsefleet.markdown.words import words_of
from parsefleet.v1.review_pb2 import REPLY_NO, REPLY_UNSURE, REPLY_YES, Correction, ReviewAnswer, ReviewItem
from parsefleet_scorer.review.asking import content_of
from parsefleet_scorer.review.run_review import RunReview
from parsefleet_suites.unlabelled.facts import Fact

_REPLIES = {
    **dict.fromkeys(("yes", "y", "true"), REPLY_YES),
    **dict.fromkeys(("no", "n", "false"), REPLY_NO),
    "unsure": REPLY_UNSURE,
}
_WORDS = ("text", "first", "second")

_Remark = Annotated[str, pydantic.StringConstraints(strip_whitespace=True, max_length=limits.MAX_NOTE_CHARACTERS)]


class _Correction(pydantic.BaseModel, extra="forbid"):
    text: _Remark = ""
    first: _Remark = ""
    second: _Remark = ""


class Line(pydantic.BaseModel, coerce_numbers_to_str=True):
    """One line. Fields of the reviewer's own are ignored, and null is the same as leaving a field out."""

    id: Annotated[str, pydantic.StringConstraints(strip_whitespace=True, to_lower=True)]
    answer: str = ""
    kind: str | None = None
    text: str | None = None
    first: str | None = None
    second: str | None = None
    direction: str | None = None
    position: int = pydantic.Field(0, ge=0, lt=2**31)
    export: str = pydantic.Field("", max_length=64)
    note: _Remark = ""
    correction: _Correction | None = None
    leave_out: bool = False

    @property
    def corrected(self) -> dict[str, str]:
        return self.correction.model_dump(exclude_defaults=True) if self.correction else {}

    @pydantic.model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = {name.strip().lower(): value for name, value in given.items() if value is not None}
        if len(fields) < sum(value is not None for value in given.values()):
            raise ValueError("a field is given twice, in different letter cases. Keep one")
        for name in fields.keys() - _KNOWN:
            # Ignoring a misspelt field would lose what it says.
            for meant in difflib.get_close_matches(name, _FILLED_IN - fields.keys(), n=1, cutoff=0.8):
                raise ValueError(f"`{name[:40]}` is not known. Did you mean `{meant}`")
        fields["answer"] = str(fields.get("answer", "")).strip().lower()
        if isinstance(fields.get("correction"), str):
            fields["correction"] = {"text": fields["correction"]}
        return fields

    @pydantic.field_validator("answer")
    @classmethod
    def _is_a_reply(cls, answer: str) -> str:
        if answer and answer not in _REPLIES:
            raise ValueError('write "yes", "no" or "unsure"')
        return answer


_KNOWN = {*Line.model_fields, *ReviewItem.DESCRIPTOR.fields_by_name, "picture"}
_FILLED_IN = {"answer", "note", "correction", "leave_out"}


class AnswerFile:
    """A file's lines, checked against a run's items. Raises InputError, which names each bad line by its number."""

    def __init__(self, review: RunReview, content: bytes, name: str, answered_elsewhere: Container[str] = ()) -> None:
        """A line whose id is in `answered_elsewhere` is passed over if the run has no such item."""
        self.answers: dict[str, ReviewAnswer] = {}
        """By item id. They have no reviewer yet."""
        self.lines: dict[str, Line] = {}
        """By item id, with or without an answer."""
        self._review = review
        self._numbers: dict[str, int] = {}
        problems: list[str] = []
        for number, line in userfiles.json_lines(content, name, Line, problems):
            if line.id in review.pool.index or line.id not in answered_elsewhere:
                problems += (f"{name}, line {number}: {problem}" for problem in self._add(number, line))
        if problems:
            raise many_problems(name, problems)

    def _add(self, number: int, line: Line) -> Iterator[str]:
        """Takes in one line, and yields what is wrong with it."""
        if not line.answer:
            self.lines.setdefault(line.id, line)
            if line.note or line.leave_out or line.corrected:
                yield "it has a note, a correction or `leave_out`, which are kept only with an `answer`. Add one."
            return
        if (index := self._review.pool.index.get(line.id)) is None:
            yield f"{self._review.run_id} has no item with this `id`. Is the file of another run, or the id edited?"
            return
        answer = self._review.new_answer(index, _unedited_texts(line, self._review.pool.facts[index]))
        answer.reply, answer.note, answer.leave_out = _REPLIES[line.answer], line.note, line.leave_out
        answer.export_id, answer.position = line.export, line.position
        if corrected := line.corrected:
            answer.correction.CopyFrom(Correction(**corrected))
        yield from _wording_problems(line, answer.item, corrected)
        if line.id not in self.answers:
            self.answers[line.id], self.lines[line.id], self._numbers[line.id] = answer, line, number
        elif content_of(answer) != content_of(self.answers[line.id]):
            yield f"line {self._numbers[line.id]} has the same `id` and another answer. Keep one."


def _unedited_texts(line: Line, fact: Fact) -> tuple[str, ...]:
    """A line's own words, if they are plainly the fact's. Wording every item anew would double an import's time."""
    texts = (line.first or "", line.second or "") if fact.kind == "cells" else (line.text or "",)
    wanted = fact.key[1:] if fact.kind == "cells" else (" ".join(fact.key),)
    return texts if tuple(" ".join(words_of(text)) for text in texts) == wanted else ()


def _wording_problems(line: Line, item: ReviewItem, corrected: dict[str, str]) -> Iterator[str]:
    """Yields the signs that an answer is about other words than the item's, which would credit the wrong parser."""
    for name in ("kind", "direction"):
        if (given := getattr(line, name)) and given.strip().lower() != getattr(item, name):
            yield f"its `{name}` was changed. Restore it, and answer the item as it was asked."
    for name in _WORDS:
        given, asked = getattr(line, name), getattr(item, name)
        if given and given != asked and not corrected and words_of(given) != words_of(asked):
            yield f'its `{name}` was changed. Restore it. To put it right, answer "no" and add `correction`.'
        if name not in corrected:
            continue
        if not asked:
            shape = '{"first": "...", "second": "..."}' if item.kind == "cells" else "text"
            yield f"write the `correction` of this kind of item as {shape}."
        elif _REPLIES[line.answer] == REPLY_YES and _spaced(asked) not in _spaced(corrected[name]):
            yield (
                '"yes" says that the item\'s own words are right, and its `correction` has others. '
                'Answer "no": the correction is then kept as what is true.'
            )


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "
