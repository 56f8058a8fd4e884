"""Decides whether an arm has got worse than its baseline, or is past a limit.

docs/reference/deciding.md gives the rules. `gate` is the entry point, and `gate_arms` makes the tests.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from parsefleet.errors import InputError
from parsefleet.money.cost import dollars
from parsefleet.records.baseline_file import is_baseline_file
from parsefleet.text import phrases
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.lanes import NO_LANE, arm_in_lane, in_lane, lane_field
from parsefleet_scorer.board.ranking import MIN_COMPLETE, UNSUPPORTED, Row, is_supported
from parsefleet_scorer.compare.losses import losses
from parsefleet_scorer.compare.overlap import Overlap, confounders, require_comparable, require_shared_cases
from parsefleet_scorer.compare.regressions import Regressions
from parsefleet_scorer.compare.reruns import ArmInLane
from parsefleet_scorer.render import wording
from parsefleet_scorer.stats.differences import Difference, holm, paired_difference, sign_test
from parsefleet_scorer.stats.intervals import ALPHA, mean_score
from parsefleet_suites.suite import ArmScores, CaseScore

# A few documents can prove nothing, yet a fall this large is not to be passed as noise.
_NEVER_NOISE = {"score": 0.5, "completion": 0.25, "coverage": 0.25}
# An arm gets an advisory if its time or price grows by more than this ratio, and its time by at least these seconds.
_ADVISORY_RATIO = 1.2
_ADVISORY_MIN_SECONDS = 0.1
_MAY_BE_NOISE = "which may be noise"


@dataclass(frozen=True)
class Limits:
    """The limits that trip an arm whether or not its fall is noise. Neither applies to references."""

    max_drop: float | None = None
    min_score: float | None = None

    def __post_init__(self) -> None:
        if self.max_drop is not None and not 0 <= self.max_drop < 1:
            raise InputError(f"--max-drop {self.max_drop:g} is not from 0 to under 1. For 5 points, give 0.05.")
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise InputError(f"--min-score {self.min_score:g} is not between 0 and 1. For 90%, give 0.9.")


@dataclass(frozen=True, eq=False)
class _Measure:
    """An arm's score, completion or coverage, case by case, in the run and in its baseline."""

    name: str
    now: Sequence[CaseScore]
    before: Sequence[CaseScore]

    @cached_property
    def difference(self) -> Difference | None:
        return paired_difference(self.now, self.before)

    @property
    def change(self) -> float:
        return self.difference.mean if self.difference else 0.0

    @property
    def p_value(self) -> float:
        """The one-sided p-value of a fall."""
        return self.difference.p_value / 2 if self.difference and self.change < 0 else 1.0

    def fall(self) -> str:
        return f"{self.name} fell from {wording.rate(mean_score(self.before))} to {wording.rate(mean_score(self.now))}"


@dataclass(frozen=True, eq=False)
class _Field:
    """One field of an arm's extractions, with the documents in which it went from right to wrong, and the reverse."""

    name: str
    broken: int
    fixed: int

    @property
    def p_value(self) -> float:
        return sign_test(self.broken, self.fixed)

    def fall(self) -> str:
        return f"{self.name} went wrong in {phrases.count(self.broken, 'document')}, which is more than noise."


def gate(
    run: Board,
    baseline: Board | None,
    arms: Sequence[str] = (),
    limits: Limits | None = None,
    repeated: Mapping[ArmInLane, int | None] | None = None,
    alone: Board | None = None,
    regressions: Mapping[ArmInLane, Regressions] | None = None,
) -> dict[str, Any]:
    """Returns the gate's report, with a verdict on each arm.

    `repeated` has the arms that needed a rerun, as `Rerun.repeated_falls` gives them.
    `alone` is the run's own board, for a least score, if `run` was scored together with its baseline.
    `regressions` says what got worse, which the report lists and by which single fields are tested.
    """
    limits, regressions = limits or Limits(), regressions or {}
    rows, notices = _against_baseline(run, baseline, arms, repeated or {}, regressions) if baseline else ([], [])
    rows = _apply_limits(rows, alone or run, arms, limits)
    for row in rows:
        row |= regressions.get(_row_key(row), Regressions()).fields()
    if (alone or run).is_provisional:
        notices.append(
            "The scores are provisional: they rest on how far the parsers agree, so the gate can miss a mistake that "
            "they share. `parsefleet review` checks them."
        )
    for row in rows:
        # The interval is about other documents of this kind, and so can hold 0 beside a certain fall on these.
        if row["tripped"] and row["ci95"] and row["ci95"][1] >= 0:
            row["ci95"] = None
    is_file = baseline is not None and is_baseline_file(baseline.run_id)
    return {
        "run_id": run.run_id,
        "baseline_run_id": baseline.run_id if baseline and not is_file else None,
        "baseline_file": baseline.run_id if baseline and is_file else None,
        **run.grading,
        "max_drop": limits.max_drop,
        "min_score": limits.min_score,
        "passed": not any(row["tripped"] for row in rows),
        "arms": rows,
        "notices": notices,
    }


def undecided(verdict: dict[str, Any]) -> list[ArmInLane]:
    """The arms that passed against a baseline, whose fall a rerun could still show."""
    return [_row_key(row) for row in verdict["arms"] if row["cases"] and not row["tripped"]]


def _against_baseline(
    run: Board,
    baseline: Board,
    arms: Sequence[str],
    repeated: Mapping[ArmInLane, int | None],
    regressions: Mapping[ArmInLane, Regressions],
) -> tuple[list[Row], list[str]]:
    """Returns a row for each arm that the baseline has a score for, and the notices."""
    require_comparable(baseline, run)
    if run.manifest.split != baseline.manifest.split:
        raise InputError(
            f"{run.run_id} is of the {run.manifest.split} split, and its baseline {baseline.run_id} of the "
            f"{baseline.manifest.split}. Give each split a baseline of its own."
        )
    if baseline.manifest.smoke and not run.manifest.smoke:
        raise InputError(f"{baseline.run_id} is a smoke run, and has too few cases to be the baseline of {run.run_id}.")
    named = list(dict.fromkeys(arms or baseline.arm_names))
    for name in named:
        baseline.require_arm(name)
    gated = [
        before.arm(name)
        for lane, before in baseline.lanes.items()
        for name in named
        if before.rows[name]["score"] is not None and (lane in run.lanes or not run.manifest.smoke)
    ]
    if not gated:
        raise InputError(
            f"{baseline.run_id} has no score for {phrases.listed(named, last='or')}. Use another baseline."
        )
    run_rows, baseline_rows = _rows_by_key(run), _rows_by_key(baseline)
    overlaps = [Overlap.of(run.lanes[arm.lane].arm(arm.arm), arm) for arm in gated if _key(arm) in run_rows]
    if overlaps:
        require_shared_cases(overlaps, baseline, run)
    overlaps = [overlap for overlap in overlaps if overlap.supported]
    # The gate is one decision, so the checks of all lanes are one family. Else each lane would add false alarms.
    results = {_row_key(row): row for row in gate_arms(overlaps, not run.manifest.smoke, repeated, regressions)}
    rows = [results.get(_key(arm)) or _missing_arm(arm, run) for arm in gated]
    for key, row in results.items():
        row["advisories"] += _slower_or_dearer(run_rows[key], baseline_rows[key])
    for overlap in overlaps if run.scores.review else ():
        _add_losses(results[_key(overlap.first)], overlap, run, baseline)
    asked = [row for name in named for row in baseline_rows.values() if row["arm"] == name]
    if not arms:
        asked += run_rows.values()
    gated_keys = {_key(arm) for arm in gated}
    ungated = [
        arm_in_lane(row)
        for key, row in {_row_key(row): row for row in asked}.items()
        if key not in gated_keys and is_supported(row) and key[0] in run.lanes
    ]
    return rows, [*confounders(baseline, run), *_notices(rows, overlaps, ungated, run, baseline)]


def _add_losses(row: Row, overlap: Overlap, run: Board, baseline: Board) -> None:
    """Trips an arm that has lost a kind of content, unless something else has."""
    if row["tripped"] or not (lost := losses(overlap, run.is_provisional)):
        return
    noun = run.scores.case_noun
    each = [f"{loss.share:.0%} of its {loss.kind}, on {phrases.count(loss.cases, noun)}" for loss in lost]
    message = f"it has lost {'; and '.join(each)}. If that was never there, a review of {baseline.run_id} can show it."
    row["tripped"], row["causes"] = True, [{"check": "lost", "message": message}]
    row["advisories"] = [text for text in row["advisories"] if _MAY_BE_NOISE not in text]


def _apply_limits(rows: list[Row], run: Board, arms: Sequence[str], limits: Limits) -> list[Row]:
    """Adds to the rows the causes that the limits give. A minimum score also applies to arms that no baseline has."""
    by_key = {_row_key(row): row for row in rows}
    if not rows:
        for name in arms:
            run.require_arm(name)
    limited = {
        key: ranked
        for key, ranked in _rows_by_key(run).items()
        if not ranked["reference"] and is_supported(ranked) and (not arms or ranked["arm"] in arms)
    }
    if not (limited or rows):
        raise InputError(f"--min-score has no arm of {run.run_id} to check, since it does not apply to references.")
    for key, ranked in limited.items():
        if key not in by_key and limits.min_score is not None:
            by_key[key] = _without_baseline(run.lanes[key[0]].arm(key[1]))
        if row := by_key.get(key):
            causes = list(_past_limits(row, ranked, limits))
            row["causes"] += [{"check": check, "message": message} for check, message in causes]
            if causes:
                row["tripped"] = True
                row["advisories"] = [text for text in row["advisories"] if _MAY_BE_NOISE not in text]
    return list(by_key.values())


def _past_limits(row: Row, ranked: Row, limits: Limits) -> Iterator[tuple[str, str]]:
    """Each limit that an arm is past, with the message. `ranked` is its row on the run's own board."""
    drop = -(row["difference"] or 0)
    if limits.max_drop is not None and drop > limits.max_drop + 1e-9:
        yield "max_drop", f"score fell by {wording.points(drop)}, and the limit is {wording.points(limits.max_drop)}."
    if limits.min_score is None:
        return
    minimum = wording.rate(limits.min_score)
    if ranked["score"] is not None and ranked["score"] < limits.min_score - 1e-9:
        yield "min_score", f"its score of {wording.rate(ranked['score'])} is under the limit of {minimum}."
    elif ranked["score"] is None or ranked["coverage"] < MIN_COMPLETE - 1e-9:
        covered = wording.rate(ranked["coverage"])
        yield "min_score", f"it has a score on only {covered} of the cases, so it is not shown to reach {minimum}."


def _key(arm: ArmScores) -> ArmInLane:
    return arm.lane, arm.arm


def _row_key(row: Row) -> ArmInLane:
    return row.get("lane", NO_LANE), row["arm"]


def _rows_by_key(board: Board) -> dict[ArmInLane, Row]:
    return {_row_key(row): row for row in board.report["ranking"]}


def gate_arms(
    overlaps: Sequence[Overlap],
    whole: bool = True,
    repeated: Mapping[ArmInLane, int | None] | None = None,
    regressions: Mapping[ArmInLane, Regressions] | None = None,
) -> list[Row]:
    """Tests each arm's score, completion, coverage and fields for a fall, as one family for Holm's correction.

    The first side of each overlap is the run's. `whole` says that the run should have all its baseline's cases.
    """
    by_arm = [
        [
            _Measure("score", *overlap.scored),
            _Measure("completion", *overlap.completed()),
            _Measure("coverage", *overlap.covered()),
        ]
        for overlap in overlaps
    ]
    # A measure on which no case moved cannot raise a false alarm, so it does not count against the others.
    moved = [measure for measure in chain.from_iterable(by_arm) if measure.difference and measure.difference.squares]
    fields = [_testable_fields((regressions or {}).get(_key(overlap.first), Regressions())) for overlap in overlaps]
    family: list[_Measure | _Field] = [*moved, *chain.from_iterable(fields)]
    p_holm = dict(zip(family, holm([check.p_value for check in family]), strict=True))
    rows = [
        _gate_arm(overlap, measures, [p_holm.get(measure, 1.0) for measure in measures], whole, repeated or {})
        for overlap, measures in zip(overlaps, by_arm, strict=True)
    ]
    for row, own in zip(rows, fields, strict=True):
        _add_fallen_fields(row, [field for field in own if p_holm[field] < ALPHA])
    return rows


def _testable_fields(regressions: Regressions) -> list[_Field]:
    """The fields that moved in enough documents to be significant, had all of those fallen.

    The others cannot raise a false alarm, and a wide schema has so many that they would drown a fall of the score.
    """
    broken, fixed = regressions.broken, regressions.fixed
    fields = (_Field(name, broken[name], fixed[name]) for name in sorted({*broken, *fixed}))
    return [field for field in fields if sign_test(field.broken + field.fixed, 0) < ALPHA]


def _add_fallen_fields(row: Row, fallen: Sequence[_Field]) -> None:
    """Trips an arm for these fields, unless something else has. A score hides their fall where another field rose."""
    if row["tripped"] or not fallen:
        return
    row["tripped"], row["causes"] = True, [{"check": "field", "message": field.fall()} for field in fallen]
    row["advisories"] = [text for text in row["advisories"] if _MAY_BE_NOISE not in text]


def _gate_arm(
    overlap: Overlap,
    measures: Sequence[_Measure],
    p_values: Sequence[float],
    whole: bool,
    repeated: Mapping[ArmInLane, int | None],
) -> Row:
    """One arm's row: the causes that trip it, and advisories on the falls that may be noise."""
    score, completion, coverage = measures
    causes, advisories = {}, []
    key = _key(overlap.first)
    if repeated_falls := repeated.get(key):
        fallen = next((measure for measure in measures if measure.change < 0), score)
        causes[fallen.name] = (
            f"{fallen.fall()}, and the fall repeated on {phrases.count(repeated_falls, 'case')} in every rerun."
        )
    for measure, p_holm in zip(measures, p_values, strict=True):
        if measure.name in causes or (measure is coverage and "completion" in causes):  # Its cases go with a document.
            continue
        lost_all = measure is not score and measure.change < 0 and not mean_score(measure.now)
        if p_holm < ALPHA or -measure.change >= _NEVER_NOISE[measure.name] or lost_all:
            causes[measure.name] = f"{measure.fall()}."
        elif measure.change < 0 and not (repeated_falls or (measure is coverage and completion.change < 0)):
            advisories.append(f"{measure.fall()}, {_MAY_BE_NOISE}.{_about_rerun(key, repeated)}")
    if critical := _critical_failures(overlap, whole):
        causes["critical"] = (
            f"{phrases.count(len(critical), 'critical case')} stopped passing: {phrases.listed(critical, 5)}."
        )
    difference = score.difference
    covered = mean_score(coverage.before) or 0
    if not difference and not causes:
        causes["coverage"] = "no case has a score in both runs, so nothing shows that it held."
    elif difference and coverage.before and covered < MIN_COMPLETE - 1e-9:
        advisories.append(
            f"its baseline has a score on only {wording.rate(covered)} of the cases. The rest go unchecked."
        )
    return {
        "arm": overlap.first.arm,
        **lane_field(overlap.second.lane),
        "tripped": bool(causes),
        "causes": [{"check": check, "message": message} for check, message in causes.items()],
        "advisories": advisories,
        "score": mean_score(score.now),
        "baseline_score": mean_score(score.before if difference else overlap.second.cases),
        "difference": difference.mean if difference else None,
        "ci95": difference.bounds(ALPHA / 2) if difference and difference.is_testable else None,
        "p_holm": p_values[0] if difference else None,
        "completion": mean_score(completion.now),
        "baseline_completion": mean_score(completion.before),
        "cases": difference.cases if difference else 0,
        "unchecked": len(overlap.only_first) + len(overlap.rewritten) if overlap.second.cases else 0,
        "critical_failures": critical,
    }


def _about_rerun(key: ArmInLane, repeated: Mapping[ArmInLane, int | None]) -> str:
    if key not in repeated:
        return ""
    if repeated[key] is None:
        return " Its changed cases have not been run again, to find out."
    return " Its changed cases were run again, and their scores varied."


def _critical_failures(overlap: Overlap, whole: bool) -> list[str]:
    """The critical cases that passed in the baseline and do not now. Deleting one from the dataset counts too."""
    failed = [
        now.id
        for now, before in overlap.pairs
        if (now.about.critical or before.about.critical) and before.score == 1 and now.score != 1
    ]
    gone = {*overlap.only_second, *overlap.rewritten} if whole else set()
    gone -= {case.id for case in overlap.first.cases if case.score == 1}
    return failed + [
        case.id for case in overlap.second.cases if case.id in gone and case.about.critical and case.score == 1
    ]


def _missing_arm(before: ArmScores, run: Board) -> Row:
    """The row of an arm that the run lacks, or no longer supports in this lane. Dropping it trips the gate."""
    if before.arm not in run.arm_names:
        check = "absent"
        message = "it is not in the run. To let it go, move the baseline, or name the others in --arms."
    elif before.lane not in run.lanes:
        check, message = "absent", "the run has no case of this lane. To let it go, move the baseline."
    else:
        check, message = UNSUPPORTED, "it supported these cases, and no longer does."
    nothing = ArmScores(before.arm, 0, {}, [], [], [])
    return gate_arms([Overlap.of(nothing, before)], whole=False)[0] | {
        "tripped": True,
        "causes": [{"check": check, "message": message}],
        "baseline_completion": before.completion,
    }


def _without_baseline(arm: ArmScores) -> Row:
    """The row of an arm that only the limits can trip."""
    nothing = ArmScores(arm.arm, 0, {}, [], [], [], lane=arm.lane)
    return gate_arms([Overlap.of(arm, nothing)], whole=False)[0] | {
        "tripped": False,
        "causes": [],
        "score": mean_score(arm.cases),
        "completion": arm.completion,
    }


def _slower_or_dearer(now: Row, before: Row) -> Iterator[str]:
    """Advisories on time and price, which never trip the gate."""
    old, new = before["median_seconds"], now["median_seconds"]
    same_place = now["environment"] is not None and now["environment"] == before["environment"]
    if same_place and new > _ADVISORY_RATIO * old and new - old >= _ADVISORY_MIN_SECONDS:
        yield f"it is slower: its median parse went from {wording.seconds(old)} to {wording.seconds(new)}."
    # CPU time is left out, since it varies with the machine, and the advisory on time covers it.
    old, new = before["base_usd_per_1k_pages"], now["base_usd_per_1k_pages"]
    if old and new and new > _ADVISORY_RATIO * old:
        yield f"it is dearer: 1,000 pages went from {dollars(old)} to {dollars(new)}."


def _unshared(overlap: Overlap) -> str:
    kinds = {"New": overlap.only_first, "Gone": overlap.only_second, "Changed": overlap.rewritten}
    return " ".join(f"{kind}: {phrases.listed(ids, 5)}." for kind, ids in kinds.items() if ids)


def _notices(
    rows: Sequence[Row], overlaps: Sequence[Overlap], ungated: Sequence[str], run: Board, baseline: Board
) -> Iterator[str]:
    if ungated:
        yield f"Not gated, for want of a score in the baseline: {phrases.listed(ungated)}."
    for lane, overlap in {overlap.first.lane: overlap for overlap in reversed(overlaps)}.items():
        if unshared := len(overlap.only_first) + len(overlap.only_second) + len(overlap.rewritten):
            shared = phrases.count(len(overlap.pairs), run.scores.case_noun)
            others = f"`parsefleet compare` lists the other {unshared:,}."
            if is_baseline_file(baseline.run_id):
                others = f"{_unshared(overlap)} To gate on the dataset as it is now, save the baseline again."
            yield in_lane(lane, f"The runs share {shared}. {others}")
    references = (row for row in rows if row["tripped"] and _rows_by_key(run).get(_row_key(row), {}).get("reference"))
    if fallen := [row["arm"] for row in references if row["difference"] != 0]:
        yield f"The reference {fallen[0]} fell too, and it parses nothing. Suspect the reader or the judge."
    if any(
        overlap.first.effort.environments not in (overlap.second.effort.environments, frozenset())
        for overlap in overlaps
        if overlap.second.effort.median_seconds
    ):
        yield "Times from different environments were not compared."
