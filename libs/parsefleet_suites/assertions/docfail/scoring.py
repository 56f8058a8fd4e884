"""Scores a docfail run: the share of assertions that pass. Severity carries no weight."""

from dataclasses import replace
from statistics import fmean

from parsefleet.records.runs import Run, RunRecords
from parsefleet.units import SOURCE
from parsefleet_suites.assertions.checks import Check
from parsefleet_suites.assertions.docfail.cases import PROFILES, SEVERITIES, SEVERITY, TAG
from parsefleet_suites.assertions.docfail.rules import RULES
from parsefleet_suites.assertions.scoring import (
    BY_TYPE,
    FAILED_BY_TYPE,
    GROUNDED,
    STATUSES,
    CheckResult,
    about_check,
    arm_scores,
    case_score,
    run_checks,
    shown_columns,
)
from parsefleet_suites.assertions.units import Work
from parsefleet_suites.suite import About, CaseScore, Column, PlainWords, Scores

_BREAKDOWNS = [
    Column(f"by_{title.lower().replace(' ', '_')}", title, "rate") for title in (SEVERITY, *PROFILES.values(), TAG)
]
_LONGEST_TABLE = 12  # JSON and the explorer have the longer ones.

_WORDS = PlainWords(
    "The score is the share of the checks that pass. Every check counts the same, whatever its kind or severity, so a "
    "page with more checks weighs more.",
    case_noun="check",
    mistakes="failed checks",
)


def score(run: Run, records: RunRecords, mode: str) -> Scores:
    """Scores each arm by the share of assertions that pass, each averaged over its repeats."""
    work = Work(run)
    abouts = {check.id: _about(check) for checks in work.checks.values() for check in checks}
    by_arm = run_checks(work, records, RULES, mode == "strict")
    arms, notices = [], []
    for arm in run.manifest.arms:
        results = by_arm[arm.name]
        cases = [_case(checked, work, abouts[checked.check.id]) for checked in results]
        scores, arm_notices = arm_scores(arm, cases, work, records, [BY_TYPE, *_BREAKDOWNS])
        arms.append(scores)
        notices += arm_notices + _notices(arm.name, results)
    shown = [column for column in _BREAKDOWNS if 1 < len(arms[0].columns[column.key]) <= _LONGEST_TABLE]
    return Scores(
        headline=Column("score", "Score", "rate"),
        columns=shown_columns(arms),
        breakdowns=[BY_TYPE, FAILED_BY_TYPE, *shown],
        case_noun="assertion",
        cluster_noun="page",
        arms=arms,
        notices=notices,
        fields={},
        words=_WORDS,
        own_words=frozenset([*RULES.types, *SEVERITIES, *STATUSES]),
    )


def _about(check: Check) -> About:
    return about_check(check, RULES.sought(check), critical=check.tags[SEVERITY][0].lower() == "blocker")


def _case(checked: CheckResult, work: Work, about: About) -> CaseScore:
    check = checked.check
    source = work.files.get((check.page, SOURCE))
    case = case_score(checked, fmean, work.first_page_with[source.sha256] if source else check.page, about)
    named = {"case_id": check.page, "assertion_id": check.upstream_id, "severity": check.tags[SEVERITY][0]}
    return replace(case, fields=named | case.fields)


def _notices(arm: str, results: list[CheckResult]) -> list[str]:
    notices, grounded = [], sum(checked.check.type == GROUNDED for checked in results)
    records = [result.record for checked in results for result in checked.results if result.record]
    if grounded and records and not any(record.blocks_sha256 for record in records):
        notices.append(f"{arm} gave no boxes, and so fails every check of grounding: {grounded:,}.")
    not_run = sum(
        any(verdict.passed is None and result.status != "unfinished" for result, verdict in pairs)
        for pairs in (zip(checked.results, checked.verdicts, strict=True) for checked in results)
    )
    if not_run:
        notices.append(
            f"{arm}: checks that could not be carried out, and are not scored: {not_run:,}. --cases says why."
        )
    return notices
