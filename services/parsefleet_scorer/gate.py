"""Has an arm fallen below its baseline by more than noise? docs/deciding.md gives the rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from parsefleet import phrases
from parsefleet.errors import InputError
from parsefleet.money.cost import dollars
from parsefleet_scorer import wording
from parsefleet_scorer.board import Board
from parsefleet_scorer.differences import Difference, holm, paired_difference
from parsefleet_scorer.estimates import ALPHA, mean_score
from parsefleet_scorer.lanes import NO_LANE, arm_in_lane, in_lane, lane_field
from parsefleet_scorer.overlap import Overlap, confounders, require_comparable, require_shared_cases
from parsefleet_scorer.ranking import MIN_COMPLETE, UNSUPPORTED, Row, is_supported
from parsefleet_suites.suite import ArmScores, CaseScore

# A few documents can prove nothing, yet a fall this large is not to be passed as noise.
_NEVER_NOISE = {"score": 0.5, "completion": 0.25, "coverage": 0.25}
_WORSE_BY = 1.2
_SLOWER_SECONDS = 0.1

_Key = tuple[str, str]
"""A lane and an arm."""


@dataclass(frozen=True)
class _Measure:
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
        """One-sided."""
        return self.difference.p_value / 2 if self.difference and self.change < 0 else 1.0

    def fall(self) -> str:
        return f"{self.name} fell from {wording.rate(mean_score(self.before))} to {wording.rate(mean_score(self.now))}"


def gate(run: Board, baseline: Board, arms: Sequence[str] = ()) -> dict[str, Any]:
    require_comparable(baseline, run)
    if run.manifest.split != baseline.manifest.split:
        raise InputError(
            f"{run.run_id} is of the {run.manifest.split} split, and its baseline {baseline.run_id} of the "
            f"{baseline.manifest.split}. Give each split a baseline of its own."
        )
    if baseline.manifest.smoke and not run.manifest.smoke:
        raise InputError(f"{baseline.run_id} is a smoke run, and has too few cases to hold {run.run_id} to.")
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
    now, then = _rows(run), _rows(baseline)
    overlaps = [Overlap.of(run.lanes[one.lane].arm(one.arm), one) for one in gated if _key(one) in now]
    if overlaps:
        require_shared_cases(overlaps, baseline, run)
    overlaps = [one for one in overlaps if one.supported]
    # The gate is one decision, so the checks of all lanes are one family. Else each lane would add false alarms.
    results = {_row_key(row): row for row in gate_arms(overlaps, whole=not run.manifest.smoke)}
    rows = [results.get(_key(one)) or _lost(one, run) for one in gated]
    for key, row in results.items():
        row["advisories"] += _slower_or_dearer(now[key], then[key])
    asked = [row for name in named for row in then.values() if row["arm"] == name] + ([] if arms else [*now.values()])
    held = {_key(one) for one in gated}
    ungated = [
        arm_in_lane(row)
        for key, row in {_row_key(row): row for row in asked}.items()
        if key not in held and is_supported(row) and key[0] in run.lanes
    ]
    return {
        "run_id": run.run_id,
        "baseline_run_id": baseline.run_id,
        **{name: run.report[name] for name in ("suite", "headline", "scoring", "reader", "judge", "private")},
        "passed": not any(row["tripped"] for row in rows),
        "arms": rows,
        "notices": [*confounders(baseline, run), *_notices(rows, overlaps, ungated, run)],
    }


def _key(arm: ArmScores) -> _Key:
    return arm.lane, arm.arm


def _row_key(row: Row) -> _Key:
    return row.get("lane", NO_LANE), row["arm"]


def _rows(board: Board) -> dict[_Key, Row]:
    return {_row_key(row): row for row in board.report["ranking"]}


def gate_arms(overlaps: Sequence[Overlap], whole: bool = True) -> list[Row]:
    """The first side of each is the run's. `whole` says that the run should have every case of its baseline."""
    measures = [
        [_Measure("score", *one.scored), _Measure("completion", *one.completed()), _Measure("coverage", *one.covered())]
        for one in overlaps
    ]
    # A measure on which no case moved cannot raise a false alarm, so it does not count against the others.
    moved = [one for each in measures for one in each if one.difference and one.difference.squares]
    adjusted = dict(zip(map(id, moved), holm([one.p_value for one in moved]), strict=True))
    return [
        _gated(overlap, each, [adjusted.get(id(one), 1.0) for one in each], whole)
        for overlap, each in zip(overlaps, measures, strict=True)
    ]


def _gated(overlap: Overlap, measures: Sequence[_Measure], p_values: Sequence[float], whole: bool) -> Row:
    score, completion, coverage = measures
    causes, advisories = {}, []
    for measure, p_holm in zip(measures, p_values, strict=True):
        if measure is coverage and "completion" in causes:  # A lost document loses its cases too.
            continue
        lost_all = measure is not score and measure.change < 0 and not mean_score(measure.now)
        if p_holm < ALPHA or -measure.change >= _NEVER_NOISE[measure.name] or lost_all:
            causes[measure.name] = f"{measure.fall()}."
        elif measure.change < 0 and not (measure is coverage and completion.change < 0):
            advisories.append(f"{measure.fall()}, which may be noise.")
    if critical := _critical_failures(overlap, whole):
        causes["critical"] = (
            f"{phrases.count(len(critical), 'critical case')} stopped passing: {phrases.listed(critical, 5)}."
        )
    found = score.difference
    if not found and not causes:
        causes["coverage"] = "no case has a score in both runs, so nothing shows that it held."
    elif found and (covered := mean_score(coverage.before) or 0) < MIN_COMPLETE - 1e-9 and coverage.before:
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
        "baseline_score": mean_score(score.before if found else overlap.second.cases),
        "difference": found.mean if found else None,
        "ci95": found.bounds(ALPHA / 2) if found and found.clusters > 1 else None,
        "p_holm": p_values[0] if found else None,
        "completion": mean_score(completion.now),
        "baseline_completion": mean_score(completion.before),
        "cases": found.cases if found else 0,
        "critical_failures": critical,
    }


def _critical_failures(overlap: Overlap, whole: bool) -> list[str]:
    """Deleting a critical case from the dataset is no way to pass."""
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


def _lost(before: ArmScores, run: Board) -> Row:
    """Dropping an arm, a lane or the support for one is no way to pass."""
    if before.arm not in run.arm_names:
        check, message = (
            "absent",
            "it is not in the run. To let it go, move the baseline, or name the others in --arms.",
        )
    elif before.lane not in run.lanes:
        check, message = "absent", "the run has no case of this lane. To let it go, move the baseline."
    else:
        check, message = UNSUPPORTED, "it supported this lane, and no longer does."
    nothing = ArmScores(before.arm, 0, {}, [], [], [])
    return gate_arms([Overlap.of(nothing, before)], whole=False)[0] | {
        "tripped": True,
        "causes": [{"check": check, "message": message}],
        "baseline_completion": before.completion,
    }


def _slower_or_dearer(now: Row, before: Row) -> Iterator[str]:
    was, is_now = before["median_seconds"], now["median_seconds"]
    same_place = now["environment"] is not None and now["environment"] == before["environment"]
    if same_place and is_now > _WORSE_BY * was and is_now - was >= _SLOWER_SECONDS:
        yield f"it is slower: its median parse went from {wording.seconds(was)} to {wording.seconds(is_now)}."
    was, is_now = before["usd_per_1k_pages"], now["usd_per_1k_pages"]
    if was is not None and is_now is not None and is_now > _WORSE_BY * was:
        yield f"it is dearer: 1,000 pages went from {dollars(was)} to {dollars(is_now)}."


def _notices(rows: Sequence[Row], overlaps: Sequence[Overlap], ungated: Sequence[str], run: Board) -> Iterator[str]:
    if ungated:
        yield f"Not gated, for want of a score in the baseline: {phrases.listed(ungated)}."
    for lane, one in {one.first.lane: one for one in reversed(overlaps)}.items():
        if left := len(one.only_first) + len(one.only_second) + len(one.rewritten):
            shared = phrases.count(len(one.pairs), run.scores.case_noun)
            yield in_lane(lane, f"The runs share {shared}. `parsefleet compare` lists the other {left:,}.")
    references = (row for row in rows if row["tripped"] and _rows(run).get(_row_key(row), {}).get("reference"))
    if fallen := [row["arm"] for row in references if row["difference"] != 0]:
        yield f"The reference {fallen[0]} fell too, and it parses nothing. Suspect the reader or the judge."
    if any(
        one.first.effort.environments not in (one.second.effort.environments, frozenset())
        for one in overlaps
        if one.second.effort.median_seconds
    ):
        yield "Times from different environments were not compared."
