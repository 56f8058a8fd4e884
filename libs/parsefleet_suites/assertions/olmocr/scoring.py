"""Scores an olmocr run. Upstream's score is the mean of its groups' pass rates; the strict one weighs tests alike."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from parsefleet.printing import katex
from parsefleet.records.runs import Run, RunRecords
from parsefleet_suites.assertions.checks import Check, Verdict
from parsefleet_suites.assertions.olmocr.dataset import BASELINE, GROUP
from parsefleet_suites.assertions.olmocr.rendering import Renderer
from parsefleet_suites.assertions.olmocr.rules import RULES
from parsefleet_suites.assertions.scoring import (
    BY_TYPE,
    FAILED_BY_TYPE,
    STATUSES,
    CheckResult,
    about_check,
    arm_scores,
    case_score,
    run_checks,
    shown_columns,
)
from parsefleet_suites.assertions.units import Work
from parsefleet_suites.scoring import mean
from parsefleet_suites.suite import CaseScore, Column, PlainWords, Scores

_MATH = "math"
_BY_GROUP = Column("by_group", GROUP, "rate")
_VOID = Verdict(None, "Not run: another page has no output file, which voids the score.")

_MEANINGS = {
    "strict": "The score is the share of the checks that pass. Every check counts the same, so a page or a group with "
    "more checks weighs more.",
    "compatible": "The score is the share of the checks that pass in each group, averaged over the groups. Every group "
    "counts the same, so a check in a small group weighs more.",
}


def score(run: Run, records: RunRecords, mode: str) -> Scores:
    """Scores each arm. A test passes if it does in most repeats, and compatible scoring weighs each group alike."""
    work, strict = Work(run), mode == "strict"
    checks = [check for on_page in work.checks.values() for check in on_page]
    maths = sum(check.type == _MATH for check in checks)
    lacking, renderer = _math_support() if maths and not strict else (None, None)
    abouts = {
        check.id: about_check(check, RULES.sought(check), optional=bool(lacking) and check.type == _MATH)
        for check in checks
    }
    blank_pages = {check.page for check in checks if _is_blank_test(check)}
    by_arm = run_checks(work, records, RULES, strict)
    arms, notices = [], []
    for arm in run.manifest.arms:
        results = by_arm[arm.name]
        if not strict and (
            absent := {checked.check.page for checked in results if checked.results[0].status == "absent"}
        ):
            results = [replace(checked, verdicts=[_VOID]) for checked in results]
            notices.append(
                f"{arm.name} has no file for {len(absent):,} of the pages, which voids its score, as upstream has "
                "it. Add them, even empty. Strict scoring fails only their tests."
            )
        cases = [
            _case(checked, case_score(checked, _by_majority, checked.check.page, abouts[checked.check.id]))
            for checked in results
        ]
        if not strict:
            cases = _weighted_by_group(cases)
        scores, arm_notices = arm_scores(arm, cases, work, records, [_BY_GROUP, BY_TYPE], blank_pages)
        scores.columns["score_without_math"] = _score(
            [checked for checked in cases if checked.fields["type"] != _MATH], strict
        )
        arms.append(scores)
        notices += arm_notices
    if lacking:
        # The same on every machine, so that a bundle's notices can be checked on another.
        notices.insert(
            0,
            f"Math tests not run: {maths:,}. So the score is not comparable with published ones. They need "
            f"parsefleet[math], Chromium and KaTeX, and {katex.SETTING} not off. Their messages name what is lacking.",
        )
    return Scores(
        headline=Column("score", "Score", "rate"),
        columns=shown_columns(arms),
        breakdowns=[_BY_GROUP, BY_TYPE, FAILED_BY_TYPE],
        case_noun="test",
        cluster_noun="page",
        words=PlainWords(_MEANINGS[mode], case_noun="check", mistakes="failed checks" if strict else ""),
        arms=arms,
        notices=notices,
        fields={"math_renderer": renderer, "comparable_with_published": not (strict or lacking or run.manifest.smoke)},
        own_words=frozenset([*RULES.types, *STATUSES, renderer or ""]),
        extras={katex.SETTING: not lacking} if maths and not strict else {},
    )


def _math_support() -> tuple[str | None, str | None]:
    """Returns what math tests lack, or else the name of what renders them."""
    with contextlib.ExitStack() as stack:
        renderer = Renderer(stack)
        return (renderer.missing, None) if renderer.missing else (None, f"KaTeX {renderer.katex_version}")


def _is_blank_test(check: Check) -> bool:
    return check.type == BASELINE and check.params.get("max_length") is not None


def _by_majority(passes: Sequence[bool]) -> float:
    return float(2 * sum(passes) > len(passes))


def _case(checked: CheckResult, case: CaseScore) -> CaseScore:
    return replace(
        case, fields={"test_id": checked.check.upstream_id, "group": checked.check.tags[GROUP][0], **case.fields}
    )


def _weighted_by_group(cases: Sequence[CaseScore]) -> list[CaseScore]:
    """Weights the cases so that each group counts alike."""
    sizes = Counter(case.fields["group"] for case in cases if case.score is not None)
    return [replace(case, weight=1 / max(sizes[case.fields["group"]], 1)) for case in cases]


def _score(cases: Sequence[CaseScore], strict: bool) -> float | None:
    groups = defaultdict(list)
    for case in cases:
        groups[None if strict else case.fields["group"]].append(case.score)
    return mean(map(mean, groups.values()))
