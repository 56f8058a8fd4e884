"""What every suite's scoring shares: means, and an arm's completion, time and cost."""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from parsefleet.money.cost import counted_usd, dollars
from parsefleet.records.kinds import AnyRecord, succeeded
from parsefleet.records.runs import RunRecords
from parsefleet.units import ParseUnit
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.records_pb2 import ParseRecord
from parsefleet_suites.suite import Effort, Setback


@dataclass(frozen=True)
class ParseSummary:
    """One arm's completion, time and cost over a run. Times and prices are None for a reference arm."""

    completion: float
    completed: dict[str, float]
    """By document."""
    environments: frozenset[str]
    seconds: list[float]
    median_seconds: float | None
    p95_seconds: float | None
    cpu_seconds_per_page: dict[str, float]
    """By the name of each step whose CPU time is known. An arm that is no chain is its own one step."""
    is_chain: bool
    busy_cores: float | None
    vendor_usd: float | None
    """None for an arm that has no price."""
    assumed_usd: float
    reused: int
    """Parses that an earlier run made."""
    usd_per_pass: float | None
    usd_per_result: float | None
    usd_per_1k_pages: float | None
    untimed: int
    failures: list[Setback]
    warnings: list[Setback]

    @property
    def effort(self) -> Effort:
        by_step = self.cpu_seconds_per_page
        return Effort(
            median_seconds=self.median_seconds,
            usd_per_1k_pages=self.usd_per_1k_pages,
            environments=self.environments,
            cpu_seconds_per_page=math.fsum(by_step.values()) if by_step else None,
            step_cpu_seconds_per_page=by_step if self.is_chain else {},
            busy_cores=self.busy_cores,
        )


def final_record(unit: ParseUnit, records: RunRecords) -> ParseRecord | None:
    """Returns the record that says how a unit ended, or None if it has not.

    For a chain that is the step that failed, or else the last, with the time of both and the pages of the document.
    """
    record = records.parses.get(unit.id)
    if len(unit.steps) == 1:
        return record
    parse = records.parses.get(unit.steps[0].id)
    if parse is None or not succeeded(parse) or record is None:
        return parse if parse and not succeeded(parse) else None
    combined = copy.copy(record)
    combined.MergeFrom(ParseRecord(page_count=parse.page_count, untimed=parse.untimed, warnings=parse.warnings))
    combined.attempt.duration_seconds += parse.attempt.duration_seconds
    return combined


def known_usd(units: Sequence[ParseUnit], records: RunRecords) -> dict[str, float | None]:
    """Returns, by the unit's id, what all its steps and attempts cost. None if any has no price."""
    usd = {id_: usd_of(records.parses.of(id_)) for id_ in records.parses}
    unknown = {record.id for record in records.parse_attempts if not _is_priced(record)}
    return {
        unit.id: None
        if any(step.id in unknown for step in unit.steps)
        else math.fsum(usd.get(step.id, 0) for step in unit.steps)
        for unit in units
    }


def summarise_parses(
    units: Sequence[ParseUnit], records: RunRecords, page_counts: Mapping[str, int] | None = None
) -> ParseSummary:
    """Sums up one arm's parses or extractions.

    `units` are all that one arm was to make. The dataset's own `page_counts`, by document, outrank the records'.
    """
    tried = [(unit, record) for unit in units if (record := final_record(unit, records))]
    successes = {unit.id: record for unit, record in tried if succeeded(record)}
    ids = {step.id for unit in units for step in unit.steps}
    attempts = [record for record in records.parse_attempts if record.id in ids]
    vendor_usd = usd_of(attempts)
    timed = not units[0].arm.reference
    priced = all(map(_is_priced, attempts))
    seconds = [record.attempt.duration_seconds for record in successes.values() if timed and not record.untimed]
    untimed = sum(record.untimed for record in successes.values())
    if untimed > len(seconds):  # Those that are left would be the slow ones.
        seconds = []
    repeats = max(unit.repeat for unit in units)
    # A price is made of known charges alone. So it leaves out a result whose own charge is unknown, and its pages.
    # A chain's parses that still wait for their extractions are no part of it either.
    measured = [(unit, record) for unit, record in tried if not _has_unknown_charge(unit, records)]
    measured_ids = {step.id for unit, _ in measured for step in unit.steps}
    charged_usd = math.fsum(record.attempt.charge.usd for record in attempts if record.id in measured_ids)
    pages = {  # By id, since equal documents are bought once.
        unit.id: (page_counts or {}).get(unit.document.id) or record.page_count
        for unit, record in measured
        if succeeded(record)
    }
    per_result = charged_usd / len(pages) if timed and priced and pages else None
    has_page_price = per_result is not None and all(pages.values())
    metered = list(_metered_steps([unit for unit, record in tried if succeeded(record)], records, page_counts or {}))
    metered_seconds = math.fsum(record.attempt.duration_seconds for _, record, _ in metered)
    planned = Counter(unit.document.id for unit in units)
    done = Counter(unit.document.id for unit, record in tried if succeeded(record))
    return ParseSummary(
        completed={document: done[document] / count for document, count in planned.items()},
        environments=frozenset(record.environment for record in successes.values() if not record.untimed),
        completion=sum(succeeded(record) for _, record in tried) / len(units),
        seconds=seconds,
        median_seconds=percentile(seconds, 0.5),
        p95_seconds=percentile(seconds, 0.95),
        cpu_seconds_per_page=_cpu_seconds_per_page(metered),
        is_chain=len(units[0].steps) > 1,
        busy_cores=math.fsum(record.cpu_seconds for _, record, _ in metered) / metered_seconds
        if metered_seconds
        else None,
        untimed=untimed,
        vendor_usd=vendor_usd if priced else None,
        assumed_usd=math.fsum(record.attempt.charge.assumed_usd for record in attempts),
        reused=len({record.id for record in attempts if record.attempt.reused_from}),
        usd_per_pass=None if per_result is None else per_result * len(successes) / repeats,
        usd_per_result=per_result or None,
        usd_per_1k_pages=1000 * charged_usd / sum(pages.values()) if has_page_price else None,
        failures=[failure_of("parse", record, unit.document.id) for unit, record in tried if not succeeded(record)],
        warnings=[
            Setback("parse", "warning", text, unit.document.id) for unit, parse in tried for text in parse.warnings
        ],
    )


def parse_notices(described: Arm, parsing: ParseSummary) -> list[str]:
    """Returns what a report must say about an arm's times and costs."""
    arm, notices = described.name, []
    if described.supplied:
        return [f"{arm}: its outputs were made elsewhere. Any time or cost is as its files state it."]
    if parsing.reused:
        notices.append(
            f"{arm}: {parsing.reused:,} of its parses are reused, with the time and cost that they had then."
        )
    if parsing.untimed:
        notices.append(f"{arm}: {parsing.untimed:,} of its parses ended unseen, and are left out of its times.")
    if parsing.failures and not parsing.completion:
        notices.append(f"{arm} completed no document. If its set-up is at fault, mend it, and resume or use --reuse.")
    if parsing.vendor_usd is None:
        notices.append(f"{arm} has no price, so its cost is unknown.")
    elif parsing.assumed_usd:
        notices.append(
            f"{arm}: its spend includes {dollars(parsing.assumed_usd)} for attempts that may have been billed. "
            "Its price per page does not."
        )
    return notices


def _metered_steps(
    parsed: Iterable[ParseUnit], records: RunRecords, page_counts: Mapping[str, int]
) -> Iterator[tuple[str, ParseRecord, int]]:
    """Yields each step of these successes whose CPU time is known: its arm's name, its record, and the pages."""
    for unit in {unit.id: unit for unit in parsed}.values():  # Equal documents are parsed once.
        steps = [(step.arm.name, records.parses[step.id]) for step in unit.steps]
        if pages := page_counts.get(unit.document.id) or steps[0][1].page_count:
            yield from ((name, record, pages) for name, record in steps if record.HasField("cpu_seconds"))


def _cpu_seconds_per_page(metered: Iterable[tuple[str, ParseRecord, int]]) -> dict[str, float]:
    seconds: dict[str, list[float]] = defaultdict(list)
    pages: Counter[str] = Counter()
    for name, record, page_count in metered:
        seconds[name].append(record.cpu_seconds)
        pages[name] += page_count
    return {name: math.fsum(seconds[name]) / pages[name] for name in pages}


def _has_unknown_charge(unit: ParseUnit, records: RunRecords) -> bool:
    """Whether a step succeeded, and the vendor did not say what all of it cost."""
    results = filter(None, (records.parses.get(step.id) for step in unit.steps))
    charges = [record.attempt.charge for record in results if succeeded(record)]
    return any(charge.assumed_usd or not charge.HasField("usd") for charge in charges)


def _is_priced(record: ParseRecord) -> bool:
    return record.attempt.charge.HasField("usd") or bool(record.attempt.charge.assumed_usd)


def percentile(values: Sequence[float], share: float) -> float | None:
    """Returns a percentile by upstream's rule: the nearest rank, ties to even, with no interpolation."""
    return sorted(values)[round((len(values) - 1) * share)] if values else None


def usd_of(attempts: Iterable[AnyRecord]) -> float:
    """Returns what these attempts count against the cap, assumed charges included."""
    return math.fsum(counted_usd(record.attempt.charge) for record in attempts)


def failure_of(stage: str, record: AnyRecord, document: str) -> Setback:
    """Returns a failed record as the report lists it."""
    return Setback(stage, record.attempt.failure.reason, record.attempt.failure.message, document)


def mean(values: Iterable[float | None]) -> float | None:
    """Returns the mean of the values that are not None, or None if there are none."""
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known else None
