"""An arm's completion, time and cost, for any suite that parses documents."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from parsefleet.money.cost import counted_usd, dollars
from parsefleet.records.kinds import AnyRecord, succeeded
from parsefleet.records.runs import RunRecords
from parsefleet.units import ParseUnit
from parsefleet_suites.suite import Effort, Setback


@dataclass(frozen=True)
class Parsing:
    """Times and prices are None for a reference arm."""

    completion: float
    completed: dict[str, float]
    """By document."""
    environments: frozenset[str]
    median_seconds: float | None
    p95_seconds: float | None
    vendor_usd: float | None
    """None for an arm that has no price."""
    assumed_usd: float
    reused: int
    """Parses that an earlier run made."""
    usd_per_pass: float | None
    usd_per_1k_pages: float | None
    untimed: int
    failures: list[Setback]
    warnings: list[Setback]

    @property
    def effort(self) -> Effort:
        return Effort(self.median_seconds, self.usd_per_1k_pages, self.environments)


def summarise_parsing(units: Sequence[ParseUnit], records: RunRecords) -> Parsing:
    """`units` are all the parses that one arm was to make."""
    tried = [(unit, records.parses[unit.id]) for unit in units if unit.id in records.parses]
    made = {record.id: record for _, record in tried if succeeded(record)}
    ids = {unit.id for unit in units}
    attempts = [record for record in records.parse_attempts if record.id in ids]
    vendor_usd = math.fsum(usd_by_id(attempts).values())
    timed = not units[0].arm.reference
    priced = all(record.attempt.charge.HasField("usd") or record.attempt.charge.assumed_usd for record in attempts)
    seconds = [record.attempt.duration_seconds for record in made.values() if timed and not record.untimed]
    untimed = sum(record.untimed for record in made.values())
    if untimed > len(seconds):  # Those that are left would be the slow ones.
        seconds = []
    repeats = max(unit.repeat for unit in units)
    per_pass = vendor_usd / repeats if timed and made and priced else None
    # The mean over the repeats is upstream's "pages of repeat 1", and stays right when a repeat is unfinished.
    pages = sum(record.page_count for record in made.values()) / repeats
    planned = Counter(unit.document.id for unit in units)
    done = Counter(unit.document.id for unit, record in tried if succeeded(record))
    return Parsing(
        completed={document: done[document] / count for document, count in planned.items()},
        environments=frozenset(record.environment for record in made.values() if not record.untimed),
        completion=sum(succeeded(record) for _, record in tried) / len(units),
        median_seconds=percentile(seconds, 0.5),
        p95_seconds=percentile(seconds, 0.95),
        untimed=untimed,
        vendor_usd=vendor_usd if priced else None,
        assumed_usd=math.fsum(record.attempt.charge.assumed_usd for record in attempts),
        reused=len({record.id for record in attempts if record.attempt.reused_from}),
        usd_per_pass=per_pass,
        usd_per_1k_pages=1000 * per_pass / pages if per_pass is not None and pages else None,
        failures=[setback("parse", record, unit.document.id) for unit, record in tried if not succeeded(record)],
        warnings=[Setback("parse", "warning", text, unit.document.id) for unit, one in tried for text in one.warnings],
    )


def parsing_notices(arm: str, parsing: Parsing) -> list[str]:
    notices = []
    if parsing.reused:
        notices.append(
            f"{arm}: {parsing.reused:,} of its parses are reused, with the time and cost that they had then."
        )
    if parsing.untimed:
        notices.append(f"{arm}: {parsing.untimed:,} of its parses ended unseen, and are left out of its times.")
    if parsing.failures and not parsing.completion:
        notices.append(f"{arm} parsed no document. If its set-up is at fault, mend it, and resume or use --reuse.")
    if parsing.vendor_usd is None:
        notices.append(f"{arm} has no price, so its cost is unknown.")
    elif parsing.assumed_usd:
        notices.append(
            f"{arm}: its cost includes {dollars(parsing.assumed_usd)} for attempts that may have been billed."
        )
    return notices


def percentile(values: Sequence[float], share: float) -> float | None:
    """Upstream's rule: the nearest rank, ties to even, with no interpolation."""
    return sorted(values)[round((len(values) - 1) * share)] if values else None


def usd_by_id(attempts: Iterable[AnyRecord]) -> dict[str, float]:
    """What each piece of work cost, its failed attempts included."""
    charges = defaultdict(list)
    for record in attempts:
        charges[record.id].append(counted_usd(record.attempt.charge))
    return {id_: math.fsum(amounts) for id_, amounts in charges.items()}


def setback(stage: str, record: AnyRecord, document: str) -> Setback:
    return Setback(stage, record.attempt.failure.reason, record.attempt.failure.message, document)
