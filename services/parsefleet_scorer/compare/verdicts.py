"""Gives a verdict on each pair of arms, within a run or across two: better, worse, equivalent or inconclusive."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from parsefleet.errors import InputError
from parsefleet.text.phrases import listed
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.folder_answer import FolderAnswer
from parsefleet_scorer.board.lanes import lane_field
from parsefleet_scorer.board.ranking import MIN_COMPLETE, UNSUPPORTED, Row
from parsefleet_scorer.board.slices import ranked_pairs, slice_test_rows, slice_tests
from parsefleet_scorer.compare.losses import losses
from parsefleet_scorer.compare.overlap import Overlap, confounders, require_comparable, require_shared_cases
from parsefleet_scorer.stats.differences import (
    Difference,
    as_passes,
    correction_for,
    p_value_or_one,
    paired_difference,
    verdict_of,
)
from parsefleet_scorer.stats.intervals import ALPHA, mean_score
from parsefleet_scorer.stats.power import OpenComparison, clusters_to_settle
from parsefleet_suites.suite import ArmScores, CaseScore, SliceTest

PROVISIONAL = "provisional"


def compare(first: Board, first_arm: str, second: Board, second_arm: str, margin: float) -> dict[str, Any]:
    """The report of `compare`. An arm that is not named is the other side's.

    With neither named, each arm of the first run is compared with itself in the second.
    """
    require_comparable(second, first)
    pairs = _arm_pairs(first, first_arm or second_arm, second, second_arm or first_arm)
    overlaps = {
        lane: [Overlap.of(board.arm(a), second.lanes[lane].arm(b)) for a, b in pairs]
        for lane, board in first.lanes.items()
        if lane in second.lanes
    }
    require_shared_cases([overlap for lane_overlaps in overlaps.values() for overlap in lane_overlaps], second, first)
    results: list[Row] = []
    sliced_tests: list[SliceTest] = []
    for lane, lane_overlaps in overlaps.items():
        board = first.lanes[lane]
        # Whoever picks two arms has seen their board, so all its pairs are the family. The verdict is then the board's.
        other_p_values = [
            1.0 if test["p_value"] is None else test["p_value"]
            for test in board.report["comparisons"]
            if first is second and {test["higher"], test["lower"]} != set(pairs[0])
        ]
        tested = zip(pair_verdicts(lane_overlaps, margin, other_p_values), lane_overlaps, strict=True)
        results += [lane_field(lane) | as_far_as_reviewed(result, overlap, first) for result, overlap in tested]
        if first is second:
            sliced_tests += slice_tests(ranked_pairs(board.scores.arms, board.report["ranking"]), margin)
        else:
            sliced_tests += slice_tests(
                [_with_distinct_names(overlap, first, second) for overlap in lane_overlaps], margin
            )
    for result in results:
        result["first"]["run_id"], result["second"]["run_id"] = first.run_id, second.run_id
    if first is second and first.scores.review and not first.is_provisional:
        assert isinstance(first.answer, FolderAnswer)
        results[0]["folder_ci95"] = first.answer.standings.lead(*pairs[0]).bounds
    notices = list(confounders(second, first))
    for board, other in ((first, second), (second, first)):
        if not (first_arm or second_arm) and (alone := [arm for arm in board.arm_names if arm not in other.arm_names]):
            notices.append(f"Only {board.run_id} has {listed(alone)}.")
        if lanes := [lane for lane in board.lanes if lane not in other.lanes]:
            notices.append(f"Only {board.run_id} has cases in {listed(lanes)}.")
    return {
        **first.grading,
        "margin": margin,
        "comparisons": results,
        **({"pairwise": slice_test_rows(first.manifest.suite, sliced_tests)} if "pairwise" in first.report else {}),
        "notices": [*notices, *dict.fromkeys([*first.report["caveats"], *second.report["caveats"]])],
    }


def pair_verdicts(overlaps: Sequence[Overlap], margin: float, other_p_values: Sequence[float] = ()) -> list[Row]:
    """Tests each pair. The family for Holm's correction is the pairs that support their lane, and `other_p_values`."""
    differences = [paired_difference(*overlap.scored) for overlap in overlaps]
    p_values = list(map(p_value_or_one, differences))
    family = [p for p, overlap in zip(p_values, overlaps, strict=True) if overlap.supported] + list(other_p_values)
    adjusted = iter(correction_for(overlap.scored[0] for overlap in overlaps)(family))
    rows = []
    for overlap, difference, p_value in zip(overlaps, differences, p_values, strict=True):
        p_holm = next(adjusted) if overlap.supported else 1
        holm_factor = sum(p >= p_value for p in family)
        rows.append(_verdict_row(overlap, difference, p_holm, holm_factor, margin) | {"family": len(family)})
    return rows


def as_far_as_reviewed(result: Row, overlap: Overlap, board: Board) -> Row:
    """Withholds a verdict that would rest on agreement alone.

    That is any on two parsers. Of one parser in two runs, it is any that overlooks what a side has lost.
    """
    if not board.is_provisional or result["verdict"] in (UNSUPPORTED, "too_incomplete"):
        return result
    sides = {"worse": overlap, "better": Overlap.of(overlap.second, overlap.first)}
    expected = {verdict for verdict, side in sides.items() if losses(side, is_provisional=True)}
    if overlap.first.arm == overlap.second.arm and expected <= {result["verdict"]}:
        return result
    return result | {"verdict": PROVISIONAL, "p_value": None, "p_holm": None, "mcnemar_p": None, "more_documents": None}


def _with_distinct_names(overlap: Overlap, first: Board, second: Board) -> tuple[ArmScores, ArmScores]:
    """The two arms. One that is compared with itself is named after each of its runs."""
    a, b = overlap.first, overlap.second
    if a.arm != b.arm:
        return a, b
    return replace(a, arm=f"{first.run_id}:{a.arm}"), replace(b, arm=f"{second.run_id}:{b.arm}")


def _arm_pairs(first: Board, first_arm: str, second: Board, second_arm: str) -> list[tuple[str, str]]:
    if first is second and first_arm == second_arm:
        example = " ".join(f"{first.run_id}:{arm}" for arm in [*first.arm_names, "OTHER"][:2])
        raise InputError(f"Both sides are the same. Name two runs, or two arms, as in: {example}")
    if first_arm:
        return [(first_arm, second_arm)]
    if shared := [(arm, arm) for arm in first.arm_names if arm in second.arm_names]:
        return shared
    raise InputError(f"{first.run_id} and {second.run_id} share no arm. Name one of each, as RUN:ARM.")


def _verdict_row(
    overlap: Overlap, difference: Difference | None, p_holm: float, holm_factor: int, margin: float
) -> Row:
    arms = overlap.first, overlap.second
    sides = list(map(_side, arms, overlap.scored, overlap.completed(), overlap.covered()))
    tested = difference if difference and difference.is_testable else None
    if not overlap.supported:
        verdict = UNSUPPORTED
    elif difference and min(side[name] for side in sides for name in ("completion", "coverage")) >= MIN_COMPLETE - 1e-9:
        verdict = verdict_of(tested, p_holm, margin)
    else:
        verdict = "too_incomplete"
    covered = zip(*overlap.covered(), strict=True) if overlap.supported else ()
    documents = len(overlap.documents) or (difference.clusters if difference else 0)
    clusters_needed = None
    if tested and verdict == "inconclusive":
        clusters_needed = clusters_to_settle([OpenComparison(tested, margin, ALPHA / holm_factor)])
    changed = [(a, b) for a, b in zip(*overlap.scored, strict=True) if a.score != b.score]
    changed.sort(key=lambda pair: -abs((pair[0].score or 0) - (pair[1].score or 0)))
    return {
        "first": sides[0],
        "second": sides[1],
        "verdict": verdict,
        "difference": difference.mean if difference else None,
        "ci95": tested.bounds(ALPHA / 2) if tested else None,
        "ci90": tested.bounds(ALPHA) if tested else None,
        "p_value": tested.p_value if tested else None,
        "p_holm": p_holm if tested else None,
        "mcnemar_p": _mcnemar_p(*overlap.scored),
        "cases": difference.cases if difference else 0,
        "clusters": difference.clusters if difference else 0,
        "documents": documents,
        "more_documents": math.ceil(documents * (clusters_needed / tested.clusters - 1) - 1e-9)
        if tested and clusters_needed
        else None,
        "flipped": [{"id": a.id, "first": a.score, "second": b.score} for a, b in changed],
        "left_out": {
            "only_first": list(overlap.only_first),
            "only_second": list(overlap.only_second),
            "rewritten": list(overlap.rewritten),
            "unscored": [a.id for a, b in covered if not (a.score and b.score)],
        },
    }


def _side(arm: ArmScores, scored: list[CaseScore], completed: list[CaseScore], covered: list[CaseScore]) -> Row:
    """One arm's figures, over what it shares with the other."""
    if not arm.supported:
        return {"arm": arm.arm, "score": None, "completion": None, "coverage": None}
    return {
        "arm": arm.arm,
        "score": mean_score(scored),
        "completion": mean_score(completed) if completed else arm.completion,
        "coverage": mean_score(covered) if covered else 1.0,
    }


def _mcnemar_p(first: Sequence[CaseScore], second: Sequence[CaseScore]) -> float | None:
    """The p-value of McNemar's exact test. None if two cases share a cluster."""
    difference = paired_difference(as_passes(first), as_passes(second))
    return difference.p_value if difference and difference.is_mcnemar else None
