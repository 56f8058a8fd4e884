"""For the explorer: what each case asked, and each failed check with what it expected and what it got."""

import json
from collections import Counter
from collections.abc import Iterator

from parsefleet.formats.json_values import in_key_order
from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.redaction import without_credentials
from parsefleet_suites.evidence import ArmEvidence, Evidence, Fault, Outcome, RawExcerpt
from parsefleet_suites.lab.grading import CaseResult, GradedTrial, grade_case
from parsefleet_suites.lab.observations import Content, Observation, read_observation
from parsefleet_suites.lab.scoring import is_strict
from parsefleet_suites.lab.units import Work
from parsefleet_suites.suite import WHOLE_CASE, CaseScore, Mistake, Scores, ShownText

_LONGEST_VALUE = 400
_LONGEST_EXCERPT = 1_500


def explain(run: Run, records: RunRecords, scores: Scores, case_ids: set[str]) -> Iterator[Evidence]:
    """Yields each case's input and expectation, with every arm's failed checks."""
    work, strict = Work(run), is_strict(scores)
    lacking = {(lane_scores.arm, lane_scores.lane) for lane_scores in scores.arms if not lane_scores.supported}
    for case in work.cases:
        if case.id in case_ids:
            arms = [
                ArmEvidence(arm.name, [], [Outcome("", "unsupported", "The arm lacks this lane.", None)])
                if (arm.name, case.lane) in lacking
                else _arm_evidence(arm.name, grade_case(work, arm, case, records, strict))
                for arm in run.manifest.arms
            ]
            facts = [
                (label, _shown(part.model_dump(exclude={"lane", "case_id"}, exclude_defaults=True), _LONGEST_EXCERPT))
                for label, part in (("Input", case.input), ("Expected", case.expected))
            ]
            if case.metadata.expected_outcome != "extract":  # The default, in every lane, is no refusal.
                facts.append(("Expected outcome", case.metadata.expected_outcome))
            yield Evidence(case.id, arms, facts)


def _arm_evidence(arm: str, result: CaseResult) -> ArmEvidence:
    if not result.is_finished:
        return ArmEvidence(arm, [], [Outcome("", "unscored", "Not all of its trials have ended.", None)])
    endings = Counter((_ending(trial), _reason(trial), trial.grade.passed) for trial in result.graded)
    outcomes = [
        Outcome(ending, "passed" if passed else "failed", reason, passed, count)
        for (ending, reason, passed), count in endings.items()
    ]
    failed = [check for check in result.representative.grade.checks if not check.passed]
    faults = [
        Fault(without_credentials(check.name), "failed", _shown(check.expected), _shown(check.actual), 1 / len(failed))
        for check in failed
    ]
    output = _output(result.representative.observation)
    return ArmEvidence(arm, [RawExcerpt("Output", ((output, False),))] if output else [], outcomes, faults)


def _ending(trial: GradedTrial) -> str:
    """Says how the tool ended, which is not the verdict: a case can expect a refusal."""
    status = trial.observation.status
    is_expected_refusal = status != "completed" and trial.grade.ended_as_expected
    return f"The tool's status is “{status}”{', as this case expects' if is_expected_refusal else ''}."


def _reason(trial: GradedTrial) -> str:
    passed = sum(check.passed for check in trial.grade.checks)
    error = without_credentials(trial.observation.error or "")[-_LONGEST_VALUE:]
    return f"Checks passed: {passed} of {len(trial.grade.checks)}. {error}".strip()


def show_output(stored: str) -> ShownText:
    """Returns an observation's content as Markdown, or else its payload as JSON, without credentials.

    Raises DocumentError if it is invalid.
    """
    observation = read_observation(stored)
    payload = observation.payload
    if isinstance(payload, Content):
        return ShownText(without_credentials("\n\n".join(record.content for record in payload.records)), "markdown")
    shown = payload.model_dump_json() if payload else observation.model_dump_json(include={"status", "error"})
    return ShownText(without_credentials(in_key_order(shown)), "json")


def _output(observation: Observation) -> str:
    payload = observation.payload
    if isinstance(payload, Content):
        return _shown("\n\n".join(f"{record.url}\n{record.content}" for record in payload.records), _LONGEST_EXCERPT)
    return _shown(payload.model_dump(exclude_defaults=True), _LONGEST_EXCERPT) if payload else ""


def _shown(value: object, longest: int = _LONGEST_VALUE) -> str:
    """Returns a value as redacted text, cut to `longest`."""
    text = without_credentials(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return text if len(text) <= longest else f"{text[:longest]}…"


def mistakes(case: CaseScore) -> list[Mistake]:
    """The error that a case ended with, or else its checks that failed."""
    if error := case.fields["error"]:
        return [Mistake(WHOLE_CASE, None, error)]
    return [Mistake(name, None, "failed") for name, passed in case.fields["checks"] if not passed]
