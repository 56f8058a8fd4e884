"""Follows each arm over several runs, and tests each run against its first."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from parsefleet.errors import InputError
from parsefleet.text.phrases import count
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.cost_and_time import COST_COLUMNS
from parsefleet_scorer.board.lanes import in_lane, lane_field
from parsefleet_scorer.board.ranking import Row
from parsefleet_scorer.compare.overlap import Overlap, arms_with_changed_settings, grading_differences, together_notice
from parsefleet_scorer.compare.verdicts import as_far_as_reviewed, pair_verdicts
from parsefleet_scorer.render.wording import grading

_FIGURES = (
    "score",
    "ci95",
    "completion",
    "coverage",
    *COST_COLUMNS,
    "median_seconds",
    "environment",
)


def trend(boards: Sequence[Board], margin: float) -> dict[str, Any]:
    """The trend's report. A series is the runs that had the same cases and the same grading, in one lane."""
    if len(suites := {board.manifest.suite: board.run_id for board in boards}) > 1:
        named = "; ".join(f"{run_id} is of {suite}" for suite, run_id in suites.items())
        raise InputError(f"A trend is of one suite, but {named}.")
    oldest_first = sorted(boards, key=lambda board: board.manifest.create_time.ToNanoseconds())
    boards = [lane for board in oldest_first for lane in board.lanes.values()]
    firsts: list[Board] = []  # The first board of each series.
    series = []
    for board in boards:
        number = next((number for number, first in enumerate(firsts) if _same_series(first, board)), len(firsts))
        if number == len(firsts):
            firsts.append(board)
        series.append(number)
    references = {arm: row["reference"] for board in reversed(boards) for arm, row in board.rows.items()}
    notices = []
    if len(firsts) > len({board.lane for board in boards}):
        notices.append("Only runs of one series can be compared: the others differ in their cases or grading.")
    notices += dict.fromkeys(together_notice(board) for board in boards if board.scored_with)
    if any(board.is_provisional for board in boards):
        notices.append("Until the documents are reviewed, the scores are provisional: they rest on agreement.")
    return {
        **{name: boards[-1].report[name] for name in ("suite", "headline", "private")},
        "margin": margin,
        "runs": [
            {name: board.report[name] for name in ("run_id", "created_at", "split", "status")}
            | lane_field(board.lane)
            | {"series": number}
            for board, number in zip(boards, series, strict=True)
        ],
        "scoring_warning": next(filter(None, (board.report["scoring_warning"] for board in boards)), None),
        "series": list(map(_label, firsts)),
        "arms": [
            {"arm": arm, "reference": reference, "points": _points(arm, boards, series, margin)}
            for arm, reference in references.items()
        ],
        "notices": [*notices, *dict.fromkeys(text for board in boards for text in board.report["caveats"])],
    }


def _same_series(first: Board, second: Board) -> bool:
    if (first.lane, first.manifest.split) != (second.lane, second.manifest.split) or grading_differences(first, second):
        return False
    if first.scores.review:
        return second.run_id in first.scored_with
    return _case_versions(first) == _case_versions(second)


def _case_versions(board: Board) -> set[tuple[str, str]]:
    fullest = max(board.scores.arms, key=lambda arm: arm.supported)
    return {(case.id, case.about.version) for case in fullest.cases}


def _label(board: Board) -> str:
    report = board.report
    cases = len(_case_versions(board)) if board.lane else report["dataset"]["cases"]
    if board.scored_with:
        cases = sum(case.score is not None for case in board.scores.arms[0].cases)
    return in_lane(board.lane, f"{count(cases, 'case')}, split {report['split']}. {grading(report)}")


def _points(arm: str, boards: Sequence[Board], series: Sequence[int], margin: float) -> list[Row]:
    """An arm's figures in each run, each compared with its first in the series, so that a slow decline shows."""
    points: list[Row] = []
    firsts: dict[int, Board] = {}
    lasts: dict[int, Board] = {}
    later: dict[str, list[tuple[Row, Overlap, Board]]] = defaultdict(list)
    for index, (board, number) in enumerate(zip(boards, series, strict=True)):
        if arm not in board.rows:
            continue
        point = {"run": index, "run_id": board.run_id, **{name: board.rows[arm][name] for name in _FIGURES}}
        points.append(
            point
            | {"settings_changed": arm in arms_with_changed_settings(lasts.get(number, board), board), "change": None}
        )
        lasts[number] = board
        if number in firsts:
            later[board.lane].append((points[-1], Overlap.of(board.arm(arm), firsts[number].arm(arm)), board))
        elif point["score"] is not None:
            firsts[number] = board
    for family in later.values():
        tests = pair_verdicts([overlap for _, overlap, _ in family], margin)
        for (point, overlap, board), test in zip(family, tests, strict=True):
            result = as_far_as_reviewed(test, overlap, board)
            point["change"] = {name: result[name] for name in ("difference", "ci95", "verdict")}
    return points
