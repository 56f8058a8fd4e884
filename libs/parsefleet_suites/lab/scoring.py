"""Scores a lab run: each arm in each lane, and never the lanes together."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, get_args

from parsefleet import identity
from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.redaction import without_credentials
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet_suites.lab.cases import LANES, BoundaryReason, LabCase, OutcomeClass
from parsefleet_suites.lab.checks import fits_schema
from parsefleet_suites.lab.dataset import SPLITS
from parsefleet_suites.lab.grading import CaseResult, GradedTrial, grade_case
from parsefleet_suites.lab.observations import Category, CostKind, Status
from parsefleet_suites.lab.text import estimator
from parsefleet_suites.lab.units import Work, lanes_of
from parsefleet_suites.scoring import failure_of, mean
from parsefleet_suites.suite import (
    About,
    ArmScores,
    CaseScore,
    Column,
    Effort,
    PlainWords,
    Scores,
    Setback,
    Slice,
    SliceTest,
)

_ESTIMATOR = "token_estimator"
_COUNTS = [Column("passed", "Passed", "count"), Column("failed", "Failed", "count")]
_TRIALS = [Column("pass_any_trial_rate", "pass@k", "rate"), Column("trial_stability_rate", "Stability", "rate")]
_CHECKS = Column("mean_required_check_rate", "Checks", "rate")
_COST = Column("accounted_cost_usd", "Stated cost", "usd")

SLICE_KINDS = ("overall", "split", "family", "scope", "boundary_kind")
UNFINISHED = "unfinished"

_LONGEST_ERROR = 4_000

_Z_95_PERCENT = 1.959963984540054

_WORDS = PlainWords(
    "The score is the share of the cases that pass all their checks, every time that they are tried. Every case counts "
    "the same.",
    mistakes="failed cases",
)


def score(run: Run, records: RunRecords, mode: str) -> Scores:
    """Scores each arm in each lane by pass^k: the share of cases that pass in all their trials."""
    work, strict = Work(run), mode == "strict"
    abouts = {case.id: _about(case, work.sources[case.id].sha256) for case in work.cases}
    arms, counts, metrics = [], {}, set[str]()
    notices = list(_dataset_notices(work, strict))
    for arm in run.manifest.arms:
        results = [grade_case(work, arm, case, records, strict) for case in work.cases]
        for lane in LANES:
            if in_lane := [result for result in results if result.case.lane == lane]:
                arms.append(_lane_scores(arm, lane, in_lane, abouts))
        trials = [trial for result in results for trial in result.graded]
        counts[arm.name] = {"case_count": len(results), "repeat": work.trial_count, **_trial_counts(trials)}
        metrics.update(name for trial in trials for name in trial.grade.metrics)
        notices += _arm_notices(arm, results, work.trial_count)
    columns = list(_COUNTS)
    if work.trial_count > 1:
        columns += _TRIALS
    columns.append(_CHECKS)
    if any(scores.columns[_COST.key] is not None for scores in arms):
        columns.append(_COST)
    return Scores(
        headline=Column("score", "pass^k", "rate"),
        columns=columns,
        breakdowns=[],
        case_noun="case",
        cluster_noun="case",
        words=_WORDS,
        arms=arms,
        notices=notices,
        fields={
            "trials": work.trial_count,
            "stale_cases": len(work.expired),
            "trial_counts": counts,
            _ESTIMATOR: estimator(strict),
        },
        own_words=_own_words() | metrics | counts.keys(),
    )


def is_strict(scores: Scores) -> bool:
    """Whether these scores are strict. A report may be made in another mode than its run's manifest names."""
    return bool(scores.fields[_ESTIMATOR] == estimator(strict=True))


def _dataset_notices(work: Work, strict: bool) -> Iterator[str]:
    if work.expired:
        yield (
            f"Live cases whose expected answers had expired when the run began: {len(work.expired):,}. "
            "--allow-stale-gold let it go on, so a right answer may have failed."
        )
    if strict and (unchecked := sum(map(_lacks_schema, work.cases))):
        yield f"Structured cases with no usable schema, where an arm's `schema_valid` is believed: {unchecked:,}."


def _lacks_schema(case: LabCase) -> bool:
    if case.lane != "structured" or case.expected_status != "completed":
        return False
    value = getattr(case.expected, "expected_value", None)
    return case.json_schema is None or fits_schema(case.json_schema, value) is None


def _arm_notices(arm: Arm, results: Sequence[CaseResult], trial_count: int) -> Iterator[str]:
    trials = [trial for result in results for trial in result.graded]
    if arm.supplied:
        yield f"{arm.name} is a replay. Its times and costs are as its files state them."
    if arm.supplied and arm.supplied_repeats < trial_count:
        yield (
            f"{arm.name}: all {trial_count} trials of a case read one file, so its stability and pass@k say nothing, "
            f"and each cost counts {trial_count} times."
        )
    if bounded := sum(trial.observation.cost_kind in ("estimated", "upper_bound") for trial in trials):
        yield f"{arm.name}: trials whose stated cost is an estimate or an upper bound: {bounded:,}."
    if unearned := sum(bool(trial.harness_reason) and trial.grade.passed for trial in trials):
        yield (
            f"{arm.name}: trials that gave no valid observation, and pass as the failure that their case expects: "
            f"{unearned:,}. Strict scoring fails them."
        )


def slice_test_row(test: SliceTest) -> dict[str, Any]:
    """Writes a test of two arms with the field names and verdicts of DocPull's comparison report."""
    verdicts = {
        "better": "a_better",
        "worse": "b_better",
        "equivalent": "equivalent_within_margin",
        "inconclusive": "no_significant_difference",
        "too_incomplete": "insufficient_operational_conformance",
    }
    discordant = test.only_first_passes + test.only_second_passes
    return {
        "lane": test.lane,
        "slice_type": test.slice_type,
        "slice_value": test.slice_value,
        "system_a": test.first,
        "system_b": test.second,
        "common_cases": test.both_pass + discordant + test.neither_passes,
        "both_pass": test.both_pass,
        "a_only_pass": test.only_first_passes,
        "b_only_pass": test.only_second_passes,
        "neither_pass": test.neither_passes,
        "pass_rate_delta": test.difference,
        "ci90": test.ci90,
        "discordant_cases": discordant,
        "exact_mcnemar_p_value": test.mcnemar_p,
        "holm_adjusted_p_value": test.p_holm,
        "operationally_comparable": test.complete,
        "verdict": verdicts[test.verdict],
    }


def _own_words() -> frozenset[str]:
    """The words in a report that come from this suite, and from no dataset."""
    return frozenset(
        [
            *LANES,
            *SPLITS,
            *SLICE_KINDS,
            *(word for words in (Status, Category, OutcomeClass, BoundaryReason) for word in get_args(words)),
            *("core", "boundary", "access", "general", UNFINISHED, "case_count", "repeat"),
            *map(estimator, (False, True)),
            *_trial_counts([]),
            *_group_figures([]),
        ]
    )


def _about(case: LabCase, input_sha256: str) -> About:
    metadata = case.metadata
    return About(
        title=metadata.description,
        version=identity.digest(input_sha256, case.expected.model_dump(mode="json"), metadata.expected_outcome),
        documents=(case.id,),
        tags={
            "Lane": (case.lane,),
            "Split": (metadata.split,),
            "Family": (metadata.family,),
            "Scope": (metadata.comparison_scope,),
        },
        critical=metadata.critical,
    )


def _lane_scores(arm: Arm, lane: str, results: Sequence[CaseResult], abouts: Mapping[str, About]) -> ArmScores:
    """Turns an arm's results in one lane into its cases, its columns and its slices."""
    supported = lane in lanes_of(arm) and not _is_declined(results)
    scored = results if supported else []
    trials = [one for result in scored if result.is_finished for one in result.graded]
    figures, metrics = _group_figures(scored), _mean_metrics(trials)
    records = [trial.record for result in scored for trial in result.trials if trial.record]
    completed = {result.case.id: result.completion if supported else 0.0 for result in results}
    return ArmScores(
        arm=arm.name,
        completion=mean(completed.values()) or 0.0,
        columns={
            **figures,
            **_trial_counts(trials),
            "tokens_per_page": metrics.get("tokens_per_page"),
            "metrics": metrics,
        },
        cases=[_case_score(result, supported, abouts[result.case.id]) for result in results],
        failures=[failure for result in scored for failure in _failures(result)],
        warnings=[],
        completed=completed,
        effort=Effort(
            figures["median_elapsed_seconds"], None, frozenset(one.environment for one in records if not one.untimed)
        ),
        lane=lane,
        supported=supported,
        slices=list(_slices(results, supported)),
    )


def _is_declined(results: Sequence[CaseResult]) -> bool:
    """Whether every trial was unsupported, though that is not just what every case expects."""
    if not all(result.is_finished for result in results):
        return False
    trials = [trial for result in results for trial in result.graded]
    all_unsupported = all(trial.observation.status == "unsupported" for trial in trials)
    return all_unsupported and not all(trial.grade.passed for trial in trials)


def _case_score(result: CaseResult, supported: bool, about: About) -> CaseScore:
    case, metadata = result.case, result.case.metadata
    passed = all(result.passes) if supported and result.is_finished else None
    fields: dict[str, Any] = {
        "lane": case.lane,
        "split": metadata.split,
        "family": metadata.family,
        "comparison_scope": metadata.comparison_scope,
        "boundary_reason": metadata.boundary_reason,
        "expected_outcome": metadata.expected_outcome,
        "status": UNFINISHED if supported else "unsupported",
        "passed": passed,
    }
    if passed is not None:
        fields |= _trial_fields(result)
    return CaseScore(case.id, case.id, None if passed is None else float(passed), fields=fields, about=about)


def _trial_fields(result: CaseResult) -> dict[str, Any]:
    """Returns a finished case's fields for the JSON report, under upstream's names."""
    observation, grade = result.representative.observation, result.representative.grade
    return {
        "status": observation.status,
        "required_check_rate": grade.check_rate,
        "metrics": grade.metrics,
        "checks": sorted([without_credentials(check.name), check.passed] for check in grade.checks),
        "observed_outcome": grade.outcome,
        "failure_category": grade.category,
        "contract_conformant": grade.conforms,
        "error": _shown_error(observation.error) if observation.error else None,
        "normalized_output_sha256": observation.output_sha256(result.case.id),
        "trial_count": len(result.graded),
        "completed_trials": sum(trial.observation.status == "completed" for trial in result.graded),
        "passed_trials": sum(result.passes),
        "mean_required_check_rate": mean(trial.grade.check_rate for trial in result.graded),
        "mean_elapsed_seconds": mean(_trial_seconds(result.graded)),
        "accounted_cost_usd": _total_cost(result.graded),
    }


def _shown_error(error: str) -> str:
    """Returns the end of an error, redacted again since a stored one may predate a rule of `without_credentials`."""
    return without_credentials(error)[-_LONGEST_ERROR:]


def _failures(result: CaseResult) -> Iterator[Setback]:
    """Yields the trials that went wrong. A refusal that the case expects is no failure."""
    for graded in result.graded:
        observation = graded.observation
        if graded.harness_reason or (observation.status != "completed" and not graded.grade.ended_as_expected):
            reason = graded.harness_reason or graded.grade.category or graded.grade.outcome
            message = _shown_error(observation.error or f"Its status is {observation.status}.")
            yield Setback("parse", reason, message, result.case.id)
    for trial in result.trials:
        if trial.record and not trial.observation:
            yield failure_of("parse", trial.record, result.case.id)


def _slices(results: Sequence[CaseResult], supported: bool) -> Iterator[Slice]:
    """Yields the groups of cases on which arms are also compared: all, and by split, family, scope and boundary."""
    groups = defaultdict(list)
    has_boundary = any(result.case.metadata.boundary_reason for result in results)
    for result in results:
        metadata = result.case.metadata
        reason = metadata.boundary_reason
        scope = metadata.comparison_scope if has_boundary else None
        boundary_kind = reason and ("policy" if reason == "robots_policy" else "access")
        for kind_index, value in enumerate(("all", metadata.split, metadata.family, scope, boundary_kind)):
            if value:
                groups[kind_index, value].append(result)
    for (kind_index, value), group in sorted(groups.items()):
        kind, scored = SLICE_KINDS[kind_index], group if supported else []
        at_boundary = kind == "boundary_kind" or (kind, value) == ("scope", "boundary")
        completion = mean(_conformance(member) if at_boundary else member.completion for member in scored)
        yield Slice(
            kind, value, frozenset(member.case.id for member in group), completion or 0.0, _group_figures(scored)
        )


def _conformance(result: CaseResult) -> float:
    return sum(trial.grade.conforms for trial in result.graded) / len(result.trials)


def _group_figures(results: Sequence[CaseResult]) -> dict[str, Any]:
    """Returns upstream's figures for the cases whose trials have all ended. Unknown is None."""
    cases = [result for result in results if result.is_finished]
    trials = [trial for result in cases for trial in result.graded]
    passed_all = [all(result.passes) for result in cases]
    completed = [trial.observation.status == "completed" for trial in trials]
    eligible = [
        trial.grade.passed
        for result in cases
        for trial in result.graded
        if trial.observation.status == "completed" and result.case.metadata.expected_outcome == "extract"
    ]
    families = defaultdict(list)
    for result in cases:
        families[result.case.metadata.family].append(all(result.passes))
    seconds, memory = _trial_seconds(trials), _known(trial.observation.peak_rss_bytes for trial in trials)
    cost = _total_cost(trials)
    return {
        "case_count": len(cases),
        "trial_count": len(trials),
        "passed": sum(passed_all),
        "failed": len(passed_all) - sum(passed_all),
        "pass_all_trials_rate": mean(passed_all),
        **_wilson_interval("pass_all", passed_all),
        "pass_any_trial_rate": mean(any(result.passes) for result in cases),
        "trial_stability_rate": mean(len(set(result.passes)) == 1 for result in cases),
        "trial_pass_rate": mean(trial.grade.passed for trial in trials),
        "mean_required_check_rate": mean(trial.grade.check_rate for trial in trials),
        "macro_family_pass_all_rate": mean(map(mean, families.values())),
        "completion_rate": mean(completed),
        **_wilson_interval("completion", completed),
        "quality_eligible_trials": len(eligible),
        "quality_pass_rate_completed": (mean(eligible) or 0.0) if trials else None,
        "contract_conformance_rate": mean(trial.grade.conforms for trial in trials),
        "mean_elapsed_seconds": mean(seconds),
        "median_elapsed_seconds": statistics.median(seconds) if seconds else None,
        "p95_elapsed_seconds": sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1] if seconds else None,
        "median_peak_rss_bytes": statistics.median(memory) if memory else None,
        "accounted_cost_usd": cost,
        "cost_per_passing_case_usd": cost / sum(passed_all) if cost is not None and any(passed_all) else None,
    }


def _trial_counts(trials: Sequence[GradedTrial]) -> dict[str, int]:
    statuses = Counter(trial.observation.status for trial in trials)
    kinds = Counter(trial.observation.cost_kind for trial in trials)
    return {
        "case_runs": len(trials),
        "completed": statuses["completed"],
        "unsupported": statuses["unsupported"],
        "cost_observed_runs": len(_known(trial.observation.cost_usd for trial in trials)),
        **{f"cost_{kind}_runs": kinds[kind] for kind in get_args(CostKind)},
    }


def _mean_metrics(trials: Iterable[GradedTrial]) -> dict[str, float | None]:
    """Returns each metric's mean over the trials that completed. One that gave nothing would seem to save every
    token.
    """
    values = defaultdict(list)
    for trial in trials:
        for name, value in trial.grade.metrics.items():
            if trial.observation.status == "completed" and not isinstance(value, str):
                values[name].append(value)
    return {name: mean(numbers) for name, numbers in values.items()}


def _total_cost(trials: Sequence[GradedTrial]) -> float | None:
    """Returns the trials' total cost, or None unless each states its own. One that was unsupported need not."""
    stated = _known(trial.observation.cost_usd for trial in trials)
    silent = any(trial.observation.cost_usd is None and trial.observation.status != "unsupported" for trial in trials)
    return math.fsum(stated) if stated and not silent else None


def _trial_seconds(trials: Iterable[GradedTrial]) -> list[float]:
    return _known(trial.observation.elapsed_seconds for trial in trials)


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _wilson_interval(name: str, passes: Sequence[bool]) -> dict[str, float | None]:
    """Returns the 95% Wilson score interval of a pass rate, as two of upstream's columns."""
    low = high = None
    if count := len(passes):
        rate, scale = sum(passes) / count, 1 + _Z_95_PERCENT**2 / count
        centre = (rate + _Z_95_PERCENT**2 / (2 * count)) / scale
        half_width = _Z_95_PERCENT * math.sqrt(rate * (1 - rate) / count + _Z_95_PERCENT**2 / (4 * count**2)) / scale
        low, high = max(centre - half_width, 0.0), min(centre + half_width, 1.0)
    return {f"{name}_ci95_low": low, f"{name}_ci95_high": high}
