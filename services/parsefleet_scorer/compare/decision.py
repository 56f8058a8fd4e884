"""Combines a tagged and a scanned run by a team's share of scans."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from parsefleet.errors import InputError
from parsefleet.text.phrases import listed
from parsefleet_scorer.board.answer import Answer, count_tested
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.choice import Standings
from parsefleet_scorer.board.cost_and_time import COST_COLUMNS, Cost, cost_columns
from parsefleet_scorer.board.ranking import Row, rank
from parsefleet_scorer.board.statements import Part, UnlessGiven
from parsefleet_scorer.compare.overlap import arms_with_changed_settings, require_comparable
from parsefleet_scorer.stats.intervals import scored_cases
from parsefleet_suites.suite import ArmScores, CaseScore

_ASSUMED_SHARE = 0.5
_COLUMNS = (
    *("arm", "reference", "score", "ci95", "tier", "completion", "coverage", *COST_COLUMNS),
    *("median_seconds", "environment", "best", "within_margin", "better_than", "failures"),
)

_Parts = Sequence[tuple[Board, float]]
"""Each run's board, and its share of the pages."""


def decide(tagged: Board, scanned: Board, scan_share: float | None, margin: float) -> dict[str, Any]:
    """The decision page's report: the blended board, each split's own, and what limits the comparison."""
    if scan_share is not None and not 0 <= scan_share <= 1:
        raise InputError(f"A share of {scan_share:g} is not between 0 and 1. For 30% scans, give 0.3.")
    require_comparable(tagged, scanned)
    boards = (tagged, scanned)
    caveats = list(dict.fromkeys(text for board in boards for text in board.report["caveats"]))
    caveats += [f"{run.run_id} is {run.report['status']}." for run in boards if run.report["status"] != "complete"]
    notices = []
    for board, other in (boards, boards[::-1]):
        if alone := [arm for arm in board.rows if arm not in other.rows]:
            notices.append(f"Not run on the {other.manifest.split} split, and so not combined: {listed(alone)}.")
    if arms := arms_with_changed_settings(tagged, scanned):
        notices.append(f"The settings of {listed(arms)} differ between the two runs.")
    if set(tagged.manifest.dataset.case_ids) != set(scanned.manifest.dataset.case_ids):
        notices.append("The two runs have different cases, so a gap between their scores is not due to scanning alone.")
    share = _ASSUMED_SHARE if scan_share is None else scan_share
    ranking, answer = blend(tagged, scanned, share, margin, is_assumed=scan_share is None)
    return {
        **tagged.grading,
        "margin": margin,
        "scan_share_given": scan_share is not None,
        "scan_share": share,
        **asdict(tagged.assumptions),
        "summary": answer.summary(tagged.assumptions),
        "answer": answer.fields(tagged.assumptions),
        "ranking": ranking,
        "splits": [
            {
                "split": board.manifest.split,
                "run_id": board.run_id,
                "ranking": list(map(_without_documents, board.rows.values())),
            }
            for board in boards
        ],
        "caveats": caveats,
        "notices": notices,
    }


def blend(
    tagged: Board, scanned: Board, scan_share: float, margin: float, is_assumed: bool
) -> tuple[list[Row], Answer]:
    """Ranks the arms at one share of scans, and gives the answer there."""
    parts = [(board, share) for board, share in ((tagged, 1 - scan_share), (scanned, scan_share)) if share]
    rows = {name: row for board in (scanned, tagged) for name, row in board.rows.items()}
    arms = [_blended_arm(name, parts) for name in rows]
    coverage = {arm.arm: _blended_figure(arm.arm, "coverage", parts) if arm.cases else 0.0 for arm in arms}
    costs = {name: {"reference": row["reference"], **_blended_cost(name, row, parts)} for name, row in rows.items()}
    ranking, tests = rank(arms, coverage, costs, margin)
    for row in ranking:
        if any(row["arm"] not in board.rows for board, _ in parts):
            row["completion"] = None  # It was not run, which is no failure.
    subjects = tagged.answer.subject, scanned.answer.subject
    documents, cases = count_tested([*tagged.scores.arms, *scanned.scores.arms])
    mix: list[Part] = [
        " (as PDFs and as scans, weighed for ",
        *([UnlessGiven("scans", "an assumed ")] if is_assumed else []),
    ]
    subject = replace(
        subjects[0],
        documents=documents,
        cases=cases,
        files=[*mix, f"{100 * scan_share:g}% of pages being scans)"],
        too_early=subjects[0].too_early or subjects[1].too_early,
        caveats=list(dict.fromkeys(text for one in subjects for text in one.caveats)),
    )
    return list(map(_without_documents, ranking)), Answer(Standings(ranking, tests, arms, margin), subject)


def _blended_arm(name: str, parts: _Parts) -> ArmScores:
    """An arm's scores over both runs, weighted by their shares.

    A question that both splits have is one case, since its two answers are not independent.
    """
    present = [(board.arm(name), share) for board, share in parts if name in board.rows]
    scored = [(scored_cases(arm.cases), share) for arm, share in present]
    copies: dict[str, list[tuple[CaseScore, float]]] = defaultdict(list)
    if len(present) == len(parts) and all(cases for cases, _ in scored):
        for cases, share in scored:
            total = math.fsum(case.weight for case in cases)
            for case in cases:
                copies[case.id].append((case, share * case.weight / total))
    blended = []
    for weighted in copies.values():
        weight = sum(weight for _, weight in weighted)
        score = min(sum((case.score or 0) * weight for case, weight in weighted) / weight, 1)
        blended.append(replace(weighted[0][0], score=score, weight=weight))
    weightless = {case.id: case for arm, _ in present for case in arm.cases if case.score and case.id not in copies}
    if blended:
        blended += weightless.values()
    failures = [failure for arm, _ in present for failure in arm.failures]
    return ArmScores(name, _blended_figure(name, "completion", parts), {}, blended, failures, [])


def _blended_figure(name: str, column: str, parts: _Parts) -> float:
    return math.fsum(share * board.rows[name][column] for board, share in parts if name in board.rows)


def _blended_cost(name: str, row: Row, parts: _Parts) -> Row:
    """An arm's cost over both runs. It is unknown if either's is."""
    assumptions = parts[0][0].assumptions
    if row["reference"]:
        return cost_columns(None, "reference", None, assumptions)
    if any(name not in board.rows for board, _ in parts):
        return cost_columns(None, "unknown", "it was not tested on both kinds of file", assumptions)
    rows = [board.rows[name] for board, _ in parts]
    if unknown := next((one for one in rows if not Cost.of(one)), None):
        return cost_columns(None, unknown["cost_basis"], unknown["cost_gap"], assumptions)
    cost = Cost(*(_blended_figure(name, part, parts) for part in ("base_usd_per_1k_pages", "core_hours_per_1k_pages")))
    gap = next((one["cost_gap"] for one in rows if one["cost_gap"]), None)
    return cost_columns(cost, "cpu_time" if cost.core_hours else rows[0]["cost_basis"], gap, assumptions)


def _without_documents(row: Row) -> Row:
    """A row's main columns, with no word of a document or of its name."""
    counts: dict[tuple[str, str], int] = defaultdict(int)
    for failure in row["failures"]:
        counts[failure["stage"], failure["reason"]] += failure["count"]
    failures: list[Row] = [
        {"stage": stage, "reason": reason, "message": None, "count": count, "documents": []}
        for (stage, reason), count in counts.items()
    ]
    return {name: row.get(name) for name in _COLUMNS} | {"failures": failures}
