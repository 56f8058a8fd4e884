"""The calls, money and time that are left in a run. The worst case is that of one attempt at each call."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from parsefleet.money.cost import is_paid, usage_usd, worst_picture_tokens
from parsefleet.records.kinds import Record, is_result, succeeded
from parsefleet.records.runs import RunRecords
from parsefleet.slots.table import job_limit
from parsefleet.units import (
    ANSWERS_PER_JUDGE_CALL,
    JUDGED_ANSWER_CHARS,
    ExtractUnit,
    JudgeUnit,
    ParseUnit,
    ReadUnit,
    ReviewUnit,
    Unit,
    working_arms,
)
from parsefleet.v1.catalog_pb2 import Arm, Model
from parsefleet.v1.records_pb2 import Usage
from parsefleet.v1.run_pb2 import Document, Manifest
from parsefleet_jobs.reuse import reusable

# What cannot be known beforehand. docs/reference/money.md states these.
_BYTES_PER_TOKEN = 4
_SCANNED_PAGE_BYTES = 3_000
_MARKUP_SHARE = 1.2
_WORST_TEXT_FACTOR = 3
_SHORTEST_CACHED_TOKENS = 1_024
_ANSWER_TOKENS, _ANSWER_SECONDS = 200, 3
_JUDGED_TOKENS, _VERDICT_TOKENS, _JUDGE_THINKING_TOKENS, _JUDGE_SECONDS = 60, 50, 500, 8
_PICTURE_SHARE = 1 / 8  # Of the most tokens that a picture can count as.


@dataclass
class Line:
    """What is left of one stage for one arm."""

    stage: str
    arm: str | None
    """None for the judge, whose verdicts all arms share."""
    priced: bool = True
    calls: int = 0
    stored: int = 0
    """Parses, answers or verdicts that are already there, in this run or in the one that it reuses."""
    to_collect: int = 0
    """Jobs that are bought and counted as spent already."""
    expected_usd: float = 0.0
    worst_usd: float = 0.0
    costliest_call_usd: float = 0.0
    """At worst."""
    call_seconds: float = 0.0
    """If the calls were made one after another."""

    def add_worst_case(self, usd_each: float, calls: int = 1) -> None:
        self.worst_usd += calls * usd_each
        self.costliest_call_usd = max(self.costliest_call_usd, usd_each)


@dataclass(frozen=True)
class Estimate:
    lines: list[Line]
    spent_usd: float
    seconds: float
    """Stages and vendors work side by side, so this is the time of the slowest."""

    @property
    def expected_usd(self) -> float:
        return math.fsum(line.expected_usd for line in self.lines)

    @property
    def worst_usd(self) -> float:
        return math.fsum(line.worst_usd for line in self.lines)

    def has_work(self, stage: str, arm: str | None = None) -> bool:
        return any(
            line.calls or line.to_collect for line in self.lines if line.stage == stage and arm in (None, line.arm)
        )


def slots_for(arm: Arm, concurrency: int) -> int:
    return min(concurrency, job_limit(arm.account) or concurrency)


def estimate(
    manifest: Manifest, units: Sequence[Unit], stored: RunRecords | None, reused: RunRecords | None, concurrency: int
) -> Estimate:
    """Counts the work that neither the run's own records nor those of the run that it reuses have a result for."""
    tally = _Tally(manifest, stored, reused)
    for unit in units:
        if isinstance(unit, ParseUnit):
            tally.parse(unit)
        elif isinstance(unit, ReadUnit):
            tally.read(unit)
        elif isinstance(unit, ReviewUnit):
            tally.review(unit)
        else:
            tally.judge(unit)
    arms = {arm.name: arm for arm in working_arms(manifest)}
    seconds: dict[tuple[str, str], float] = defaultdict(float)
    for line in tally.lines.values():
        if line.stage == "parse":
            arm = arms[line.arm or ""]
            rate = arm.account.requests_per_minute
            requests = line.calls * (3 if arm.account.polled else 1)  # An upload, a submit and a poll.
            paced = requests * 60 / rate if rate else 0
            seconds["parse", arm.account.vendor] += max(line.call_seconds / slots_for(arm, concurrency), paced)
        else:
            seconds[line.stage, ""] += line.call_seconds / concurrency
    slowest = max([tally.longest_call_seconds, *seconds.values()])
    return Estimate(list(tally.lines.values()), stored.spend.total_usd if stored else 0.0, slowest)


class _Tally:
    """Adds each unit's calls, cost and time to the line of its stage and arm, unless its result is stored."""

    def __init__(self, manifest: Manifest, stored: RunRecords | None, reused: RunRecords | None) -> None:
        self.lines: dict[tuple[str, str | None], Line] = {}
        self.longest_call_seconds = 0.0
        self._manifest = manifest
        self._parses = dict(_results(stored.parse_results if stored else {}, reused.parses if reused else {}))
        answers = _results(stored.answers if stored else {}, reused.answers if reused else {})
        self._answers = {id_: record.answer for id_, record in answers}
        self._verdicts = {
            id_ for id_, _ in _results(stored.verdicts if stored else {}, reused.verdicts if reused else {})
        }
        self._open = stored.spend.open_jobs if stored else {}
        self._counted: set[str] = set()
        self._known: dict[tuple[ReadUnit, str], list[str]] = defaultdict(list)
        self._unknown: dict[tuple[ReadUnit, str], int] = defaultdict(int)

    def parse(self, unit: ParseUnit) -> None:
        arm, document = unit.arm, unit.document
        line = self._line("parse", arm.name, arm.HasField("price"))
        if not self._count_once(unit.id):
            return
        at_worst = unit
        if isinstance(unit, ExtractUnit) and (parse := unit.after):
            if parse.id in self._parses and not succeeded(self._parses[parse.id]):
                return
            expected, at_worst = map(unit.given_text, self._text_bytes(parse))
            if not arm.price.HasField("tokens"):  # It is billed by the pages of the text.
                document = expected.document
        if unit.id in self._parses:
            line.stored += 1
        elif unit.id in self._open:
            line.to_collect += 1
        else:
            scanned, pages = _is_scanned(document), document.page_count
            seconds = pages * (arm.seconds_per_scanned_page if scanned else arm.seconds_per_page)
            line.calls += math.ceil(pages / arm.pages_per_call) if arm.pages_per_call and not unit.printed_pages else 1
            line.call_seconds += seconds
            self.longest_call_seconds = max(self.longest_call_seconds, seconds)
            if is_paid(arm):
                typical = pages * (arm.price.usd_per_scanned_page if scanned else arm.price.usd_per_page)
                line.expected_usd += min(typical, at_worst.worst_usd())
                line.add_worst_case(at_worst.worst_usd())

    def read(self, unit: ReadUnit) -> None:
        reader = self._manifest.reader
        line = self._line("read", unit.parses[0].arm.name, reader.HasField("price"))
        if any(parse.id in self._parses and not succeeded(self._parses[parse.id]) for parse in unit.parses):
            return
        parts = unit.parts(self._parses)
        ids = unit.answer_ids(parts, reader) if parts else {}
        calls = 0
        for question in unit.questions:
            for id_ in (ids.get((question, ask), "") for ask in range(1, unit.asks + 1)):
                if id_ in self._answers:
                    line.stored += 1
                    self._known[unit, question].append(self._answers[id_])
                elif not id_ or self._count_once(id_):
                    calls += 1
                    self._unknown[unit, question] += 1
        sizes = [self._text_bytes(parse) for parse in unit.parses]
        line.calls += calls
        if calls and reader.host:
            line.expected_usd += _reading_usd(reader, sum(expected for expected, _ in sizes), calls)
            line.add_worst_case(unit.worst_usd_per_answer(reader, sum(worst for _, worst in sizes)), calls)
            line.call_seconds += calls * _ANSWER_SECONDS

    def judge(self, unit: JudgeUnit) -> None:
        judge, question = self._manifest.judge, unit.key.question
        line = self._line("judge", None, judge.HasField("price"))
        known = {
            unit.verdict_id(judge, answer): answer for read in unit.reads for answer in self._known[read, question]
        }
        answers = [answer for id_, answer in known.items() if id_ not in self._verdicts]
        line.stored += len(known) - len(answers)
        answers += ["x" * JUDGED_ANSWER_CHARS] * sum(self._unknown[read, question] for read in unit.reads)
        for start in range(0, len(answers), ANSWERS_PER_JUDGE_CALL):
            batch = answers[start : start + ANSWERS_PER_JUDGE_CALL]
            line.calls += 1
            if judge.host:
                sent = (judge.prompt_overhead_bytes + unit.key.ByteSize()) // _BYTES_PER_TOKEN
                written = min(_JUDGE_THINKING_TOKENS + len(batch) * _VERDICT_TOKENS, judge.max_output_tokens)
                usage = Usage(input_tokens=sent + len(batch) * _JUDGED_TOKENS, output_tokens=written)
                worst = unit.worst_usd(judge, batch)
                line.expected_usd += min(usage_usd(judge.price, usage), worst)
                line.add_worst_case(worst)
                line.call_seconds += _JUDGE_SECONDS

    def review(self, unit: ReviewUnit) -> None:
        reviewer = self._manifest.judge
        line = self._line("judge", None, reviewer.HasField("price"))
        if unit.id in self._verdicts:
            line.stored += 1
            return
        sent = unit.prompt_bytes(reviewer) // _BYTES_PER_TOKEN + int(worst_picture_tokens(reviewer) * _PICTURE_SHARE)
        usage = Usage(input_tokens=sent, output_tokens=min(_ANSWER_TOKENS, reviewer.max_output_tokens))
        line.calls += 1
        line.expected_usd += usage_usd(reviewer.price, usage)
        line.add_worst_case(unit.worst_usd(reviewer))
        line.call_seconds += _ANSWER_SECONDS

    def _line(self, stage: str, arm: str | None, priced: bool) -> Line:
        return self.lines.setdefault((stage, arm), Line(stage, arm, priced))

    def _count_once(self, id_: str) -> bool:
        """Whether this work is met for the first time. Equal work is done once, whoever needs it."""
        first = id_ not in self._counted
        self._counted.add(id_)
        return first

    def _text_bytes(self, unit: ParseUnit) -> tuple[int, int]:
        """The size of a parse's text: as expected, and at worst."""
        document = unit.document
        if unit.id in self._parses:
            return (self._parses[unit.id].text_bytes,) * 2
        if unit.arm.reference:
            return document.size_bytes, document.size_bytes
        plain = document.page_count * _SCANNED_PAGE_BYTES if _is_scanned(document) else document.text_bytes
        return int(plain * _MARKUP_SHARE), int(plain * _MARKUP_SHARE * _WORST_TEXT_FACTOR)


def _results(stored: Mapping[str, Record], reused: Mapping[str, Record]) -> Iterator[tuple[str, Record]]:
    """Yields the stored results by id. The run's own come last, and so win."""
    yield from ((id_, reused[id_]) for id_ in reusable(reused))
    yield from ((id_, record) for id_, record in stored.items() if is_result(record))


def _is_scanned(document: Document) -> bool:
    return document.text_bytes < 50 * document.page_count


def _reading_usd(reader: Model, text_bytes: int, calls: int) -> float:
    """The expected cost of reads of one text. The first writes it to the prompt cache, and the others read it."""
    text = text_bytes // _BYTES_PER_TOKEN
    cached = text if text >= _SHORTEST_CACHED_TOKENS else 0
    sent = text + reader.prompt_overhead_bytes // _BYTES_PER_TOKEN
    written = min(_ANSWER_TOKENS, reader.max_output_tokens)
    first = usage_usd(reader.price, Usage(input_tokens=sent, cache_write_tokens=cached, output_tokens=written))
    later = usage_usd(reader.price, Usage(input_tokens=sent, cached_tokens=cached, output_tokens=written))
    return first + (calls - 1) * later
