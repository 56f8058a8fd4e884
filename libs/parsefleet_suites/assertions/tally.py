"""Turns an arm's verdicts into its cases and its columns."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any

from parsefleet import identity
from parsefleet.records.runs import RunRecords
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet_suites.assertions.checks import Check
from parsefleet_suites.assertions.marking import Marked
from parsefleet_suites.assertions.pages import TYPE
from parsefleet_suites.assertions.work import Work
from parsefleet_suites.averages import mean
from parsefleet_suites.parsing import parsing_notices, setback, summarise_parsing
from parsefleet_suites.suite import About, ArmScores, CaseScore, Column

BY_TYPE = Column("by_type", TYPE, "rate")
FAILED_BY_TYPE = Column("by_type", TYPE, "count", figure="failed")
COLUMNS = [Column("passed", "Passed", "count"), Column("failed", "Failed", "count")]
NOT_RUN = Column("not_run", "Not run", "count")
STATUSES = ("passed", "failed", "not run")
GROUNDED = "element_grounded"
"""The one type that reads an output's elements, and not its text."""

_LONGEST_TITLE = 120


def about(check: Check, sought: Sequence[str], *, critical: bool = False, optional: bool = False) -> About:
    return About(
        title=check.description or ": ".join([check.type, *sought[:1]])[:_LONGEST_TITLE],
        version=identity.digest(check.type, check.params),
        documents=(check.page,),
        tags={TYPE: (check.type,), **{title: tuple(values) for title, values in check.tags.items()}},
        critical=critical,
        optional=optional,
    )


def case_score(one: Marked, pooled: Callable[[Sequence[bool]], float], cluster: str, about: About) -> CaseScore:
    """It has no score until every repeat has a verdict."""
    passes = [verdict.passed for verdict in one.verdicts if verdict.passed is not None]
    score = pooled(passes) if len(passes) == len(one.verdicts) else None
    outcome = None if score is None else score == 1
    telling = next(verdict for verdict in one.verdicts if verdict.passed is outcome)
    fields = {
        "type": one.check.type,
        "page": one.check.page,
        "status": "not run" if score is None else "passed" if outcome else "failed",
        "message": telling.message,
        "found": telling.found,
        "evidence": telling.evidence,
        "repeats_passed": sum(passes),
    }
    return CaseScore(one.check.id, cluster, score, fields=fields, about=about)


def arm_scores(
    arm: Arm,
    cases: list[CaseScore],
    work: Work,
    records: RunRecords,
    breakdowns: Iterable[Column],
    blank_pages: Container[str] = (),
) -> tuple[ArmScores, list[str]]:
    """With its notices. On a page that is meant to be blank, no text is a whole result."""
    results = {page: work.results(arm, page, records) for page in work.pages}
    parsing = summarise_parsing([one.unit for each in results.values() for one in each], records)
    whole = {
        page: [one.status == "parsed" or (one.status == "empty" and page in blank_pages) for one in each]
        for page, each in results.items()
    }
    failures = [
        setback("parse", one.record, page)
        for page, each in results.items()
        for one, is_whole in zip(each, whole[page], strict=True)
        if one.record and not is_whole
    ]
    failed: Counter[str] = Counter(case.fields["type"] for case in cases if case.fields["status"] == "failed")
    columns = {
        "checks": len(cases),
        **_counts(cases),
        "failures_by_type": dict(failed.most_common()),
        "p95_seconds": parsing.p95_seconds,
        "vendor_usd": parsing.vendor_usd,
        "vendor_assumed_usd": parsing.assumed_usd,
        **{column.key: _breakdown(cases, column.title) for column in breakdowns},
    }
    completed = {page: sum(each) / len(each) for page, each in whole.items()}
    completion = math.fsum(completed.values()) / len(completed)
    scores = ArmScores(arm.name, completion, columns, cases, failures, parsing.warnings, completed, parsing.effort)
    textless = {page for page, each in results.items() if page not in blank_pages and not any(whole[page])}
    on_text = (case for case in cases if case.fields["type"] != GROUNDED)
    free = sum(case.score == 1 and case.fields["page"] in textless for case in on_text)
    notice = f"{arm.name}: checks that pass on a page for which it gave no text: {free:,}. Strict scoring fails them."
    return scores, parsing_notices(arm, parsing) + [notice] * bool(free)


def shown_columns(arms: Sequence[ArmScores]) -> list[Column]:
    return COLUMNS + [NOT_RUN] * any(arm.columns[NOT_RUN.key] for arm in arms)


def _counts(cases: Sequence[CaseScore]) -> dict[str, int]:
    counts = Counter(case.fields["status"] for case in cases)
    return {status.replace(" ", "_"): counts[status] for status in STATUSES}


def _breakdown(cases: Sequence[CaseScore], tag: str) -> dict[str, dict[str, Any]]:
    groups = defaultdict(list)
    for case in cases:
        for name in case.about.tags.get(tag, ()):
            groups[name].append(case)
    return {
        name: {"score": mean(case.score for case in group), "cases": len(group), **_counts(group)}
        for name, group in sorted(groups.items())
    }
