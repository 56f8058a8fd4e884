"""Units of work. A suite lists them, and the driver carries them out.

Each kind names one RPC, the units that it waits for, and its worst-case cost. `missing_work` checks a run's records
against its units.
"""

import copy
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from parsefleet import identity
from parsefleet.formats.filetypes import PDF, WORD, pages_of_text
from parsefleet.money.cost import instruction_bytes, worst_call_usd, worst_parse_usd, worst_picture_tokens
from parsefleet.records.kinds import AnyRecord, is_result, succeeded
from parsefleet.text.phrases import count, listed
from parsefleet.v1.catalog_pb2 import Arm, Model
from parsefleet.v1.judge_pb2 import AnswerKey, ItemQuestion
from parsefleet.v1.reader_pb2 import TextPart
from parsefleet.v1.records_pb2 import FAILURE_KIND_UNFIT, ParseRecord
from parsefleet.v1.run_pb2 import Dataset, Document, Manifest

if TYPE_CHECKING:
    from parsefleet.records.runs import RunRecords

SOURCE = "source"
"""The role of the files that parsers are given."""
TEXT_TWIN = "text_twin"
"""The role of the tagged PDF of a scan or a Word file. No arm is given it: it shows where words are on a page."""

ANSWERS_PER_JUDGE_CALL = 20
JUDGED_ANSWER_CHARS = 4_000
_FRAMING_BYTES = 64  # Around each part of a prompt: an id, JSON punctuation, blank lines.

_MOST_NAMED = 3

_Answers = dict[str, list[str | None]]
"""By question. None is an answer that is missing."""


@dataclass(frozen=True, eq=False)
class ParseUnit:
    """One arm's parse of one document, by GatewayService.Parse. It waits for nothing."""

    arm: Arm
    document: Document
    repeat: int
    max_attempts: int = field(default=0, kw_only=True)
    """Under a benchmark's own retry rule. See `parsefleet.network.retries.is_retryable`."""

    @cached_property
    def id(self) -> str:
        # Supplied outputs come by the document's id, and may differ where two files are the same.
        source = identity.digest(self.document.id) if self.arm.supplied else self._input_id
        return identity.parse_id(source, self.arm.fingerprint, self.repeat)

    @property
    def steps(self) -> "tuple[ParseUnit, ...]":
        """The units that lead to its result, in order."""
        return (self,)

    @property
    def _input_id(self) -> str:
        return self.document.sha256

    @property
    def printed_pages(self) -> int:
        """For the parse of a Word file, the pages of its print. Else zero."""
        return self.document.page_count if self.document.file_type == WORD else 0

    @property
    def _billable_pages(self) -> int:
        """The most pages that a vendor may charge for. Some count a Word file's by its characters."""
        by_text = pages_of_text(self.document.text_bytes) if self.printed_pages else 0
        return max(self.document.page_count, by_text)

    def note_charge(self, record: ParseRecord) -> None:
        """Raises the arm's worst-case price, if the vendor has charged more for this parse than it allows."""
        usd, price = record.attempt.charge.usd, self.arm.price
        if price.max_usd_per_page and self.document.page_count and usd > self.worst_usd() * (1 + 1e-9):
            price.max_usd_per_page = usd / self._billable_pages

    def worst_usd(self) -> float:
        return worst_parse_usd(self.arm, self._billable_pages, self.document.text_bytes)


@dataclass(frozen=True, eq=False)
class ExtractUnit(ParseUnit):
    """One extraction, by GatewayService.Extract. With `after`, it waits for that parse, and is given its text."""

    schema: Document
    guidelines: Document
    """Empty if there are none."""
    after: ParseUnit | None = None

    @property
    def steps(self) -> tuple[ParseUnit, ...]:
        return (self.after, self) if self.after else (self,)

    @property
    def _input_id(self) -> str:
        source = self.after.id if self.after else self.document.sha256
        file_type = self.document.file_type or PDF
        return identity.extraction_input(source, file_type, self.schema.sha256, self.guidelines.sha256)

    @property
    def printed_pages(self) -> int:
        return 0

    def given_text(self, text_bytes: int) -> "ExtractUnit":
        """Returns a copy to price, once the size of the parse is known."""
        document = copy.copy(self.document)
        document.page_count, document.text_bytes = pages_of_text(text_bytes), text_bytes
        return replace(self, document=document)

    def worst_usd(self) -> float:
        asked = instruction_bytes(self.schema.size_bytes, self.guidelines.size_bytes)
        return worst_parse_usd(self.arm, self.document.page_count, self.document.text_bytes + asked)


@dataclass(frozen=True, eq=False)
class ReadUnit:
    """One text with all its questions, for ReaderService.Read. It waits for its parses."""

    parses: tuple[ParseUnit, ...]
    banners: tuple[str, ...]
    questions: tuple[str, ...]
    repeat: int
    asks: int

    def parts(self, parses: Mapping[str, ParseRecord]) -> list[TextPart] | None:
        """Returns the parts of the text to show, or None unless every parse succeeded."""
        if not all(unit.id in parses and succeeded(parses[unit.id]) for unit in self.parses):
            return None
        return [
            TextPart(banner=banner, text_sha256=parses[unit.id].text_sha256)
            for banner, unit in zip(self.banners, self.parses, strict=True)
        ]

    def answer_ids(self, parts: Iterable[TextPart], reader: Model) -> dict[tuple[str, int], str]:
        """Returns the ids of its answers, by question and ask."""
        shown = identity.shown_text_id(parts)
        return {
            (question, ask): identity.answer_id(shown, question, reader.fingerprint, self.repeat, ask)
            for question in self.questions
            for ask in range(1, self.asks + 1)
        }

    def worst_usd_per_answer(self, reader: Model, text_bytes: int) -> float:
        banners = sum(len(banner.encode()) + _FRAMING_BYTES for banner in self.banners)
        question = max(len(question.encode()) for question in self.questions)
        return worst_call_usd(reader, reader.prompt_overhead_bytes + banners + text_bytes + question)


@dataclass(frozen=True, eq=False)
class JudgeUnit:
    """One question's answers from every arm, for JudgeService.Judge. It takes them as its reads finish."""

    key: AnswerKey
    reads: tuple[ReadUnit, ...]

    @cached_property
    def _key_id(self) -> str:
        return identity.answer_key_id(self.key)

    def verdict_id(self, judge: Model, answer: str) -> str:
        return identity.verdict_id(judge.fingerprint, self._key_id, answer)

    def worst_usd(self, judge: Model, answers: Iterable[str]) -> float:
        key = self.key
        texts = [key.question, key.answer, key.answer_detail, *key.match_stale, *key.match_fused]
        texts += map(as_judged, answers)
        size = sum(len(json.dumps(text, ensure_ascii=False).encode()) + _FRAMING_BYTES for text in texts)
        return worst_call_usd(judge, judge.prompt_overhead_bytes + size)


@dataclass(frozen=True, eq=False)
class ReviewUnit:
    """One review item for a model, by JudgeService.AskModel. It waits for its picture, which the scorer draws."""

    item: ItemQuestion

    @property
    def id(self) -> str:
        return self.item.id

    def prompt_bytes(self, reviewer: Model) -> int:
        return reviewer.prompt_overhead_bytes + len((self.item.question + as_reviewed(self.item)).encode())

    def worst_usd(self, reviewer: Model) -> float:
        return worst_call_usd(reviewer, self.prompt_bytes(reviewer) + worst_picture_tokens(reviewer))


Unit = ParseUnit | ReadUnit | JudgeUnit | ReviewUnit


def repeats_of(arm: Arm, manifest: Manifest) -> range:
    """Returns the numbers of an arm's repeats, from 1.

    A reference is the same file every time, so it goes once. Supplied outputs have their own number.
    """
    repeats = (arm.supplied_repeats or 1) if arm.reference or arm.supplied else manifest.repeats
    return range(1, repeats + 1)


def can_read(arm: Arm, dataset: Dataset) -> bool:
    """Whether a parser takes the type of the dataset's documents. If not, it has no work, and is unsupported."""
    if arm.reads_word or arm.reference or arm.supplied or arm.extracts:
        return True
    return not any(document.file_type == WORD for document in dataset.documents)


def working_arms(manifest: Manifest) -> list[Arm]:
    """Returns the arms that do the work: in place of a chain, its steps."""
    return list({step.name: step for arm in manifest.arms for step in arm.steps or [arm]}.values())


def as_judged(answer: str) -> str:
    """Returns an answer as a model judge is shown it."""
    return " ".join(answer.split())[:JUDGED_ANSWER_CHARS]


def as_reviewed(item: ItemQuestion) -> str:
    """Returns an item's words as a model is shown them: one line of JSON, with nothing that could end a code fence."""
    return json.dumps(dict(sorted(item.words.items())), ensure_ascii=False).replace("`", "\\u0060")


def missing_work(manifest: Manifest, units: Sequence[Unit], records: "RunRecords") -> list[str]:
    """Names the work that has no result, in phrases such as "3 answers". It is empty for a run that is whole.

    A run's state says only that its records were once complete.
    """
    parses = [
        f"{unit.document.id} by {unit.arm.name}"
        for unit in units
        if isinstance(unit, ParseUnit) and _lacks_result(unit, records)
    ]
    answers = {unit: _answers(unit, manifest, records) for unit in units if isinstance(unit, ReadUnit)}
    unanswered = sum(given.count(None) for by_question in answers.values() for given in by_question.values())
    verdict_ids = {unit.id for unit in units if isinstance(unit, ReviewUnit)}
    for unit in units:
        if isinstance(unit, JudgeUnit):
            distinct = {answer for read in unit.reads for answer in answers[read].get(unit.key.question, ())}
            verdict_ids.update(unit.verdict_id(manifest.judge, answer) for answer in distinct if answer is not None)
    unjudged = sum(not _needs_no_retry(records.verdicts.get(id_)) for id_ in verdict_ids)

    missing = []
    if parses:
        missing.append(f"a record of {listed(parses, _MOST_NAMED)}")
    if unanswered:
        missing.append(count(unanswered, "answer"))
    if unjudged:
        missing.append(count(unjudged, "verdict"))
    return missing


def _lacks_result(unit: ParseUnit, records: "RunRecords") -> bool:
    for step in unit.steps:
        if (record := records.parses.get(step.id)) is None or not is_result(record):
            return True
        if not succeeded(record):  # The step after one that failed is never taken.
            break
    return False


def _needs_no_retry(record: AnyRecord | None) -> bool:
    """Whether a run can be complete with this record. A text that was too long for the reader has no answer."""
    return record is not None and (is_result(record) or record.attempt.failure.kind == FAILURE_KIND_UNFIT)


def _answers(unit: ReadUnit, manifest: Manifest, records: "RunRecords") -> _Answers:
    parts = unit.parts(records.parses)
    if not parts:
        return {}
    found: _Answers = {}
    for (question, _), id_ in unit.answer_ids(parts, manifest.reader).items():
        record = records.answers.get(id_)
        if record and succeeded(record):
            found.setdefault(question, []).append(record.answer)
        elif not _needs_no_retry(record):
            found.setdefault(question, []).append(None)
    return found
