"""Carries out every check on every arm's output."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from parsefleet.records.runs import RunRecords
from parsefleet_suites.assertions.checks import Check, Checker, Rules, Verdict
from parsefleet_suites.assertions.work import Result, Work

_UNFINISHED = Verdict(None, "The page has not been parsed.")
ABSENT = Verdict(False, "No output was given for this page.")
_FAILED = Verdict(False, "The parse failed.")


@dataclass(frozen=True)
class Marked:
    """One check, with a result and a verdict for each of an arm's repeats."""

    check: Check
    results: Sequence[Result]
    verdicts: Sequence[Verdict]


def mark(work: Work, records: RunRecords, rules: Rules, strict: bool) -> dict[str, list[Marked]]:
    """By arm."""
    marked: dict[str, list[Marked]] = defaultdict(list)
    with rules.checker(strict) as checker:
        for page, checks in work.checks.items():
            known: dict[tuple[str, ...], list[Verdict]] = {}  # Repeats and arms often agree.
            for arm in work.manifest.arms:
                results, by_repeat = work.results(arm, page, records), []
                for result in results:
                    record = result.record
                    key = (result.status, *((record.text_sha256, record.blocks_sha256) if record else ()))
                    known[key] = known.get(key) or _verdicts(checks, result, records, checker, strict)
                    by_repeat.append(known[key])
                marked[arm.name] += (
                    Marked(check, results, each) for check, *each in zip(checks, *by_repeat, strict=True)
                )
    return marked


def _verdicts(
    checks: Sequence[Check], result: Result, records: RunRecords, checker: Checker, strict: bool
) -> list[Verdict]:
    if result.status == "unfinished":
        return [_UNFINISHED] * len(checks)
    if result.status == "absent":
        return [ABSENT] * len(checks)
    if result.status == "failed" and strict:  # Upstream takes a crash for an empty output.
        return [_FAILED] * len(checks)
    transcript = result.transcript(records)
    return [checker(check, transcript) for check in checks]
