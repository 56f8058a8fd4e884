"""Ranks arms: their order and tiers, the best one, and those shown to be within the margin of it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from parsefleet.errors import InputError
from parsefleet.records.runs import WITHOUT_BOARD
from parsefleet_scorer.board.lanes import lane_field
from parsefleet_scorer.stats.differences import paired_difference, with_shared_weights
from parsefleet_scorer.stats.intervals import ALPHA, interval, mean_score
from parsefleet_scorer.stats.tiers import assign_tiers, compare_all
from parsefleet_suites import find_suite
from parsefleet_suites.suite import ArmScores, Setback

Row = dict[str, Any]
"""A row of a board, as the JSON report has it."""

UNSUPPORTED = "unsupported"
DEFAULT_MARGIN = 0.05
MIN_COMPLETE = 0.95
"""With less of its documents done or of its cases scored, nothing is concluded about an arm."""

# An arm with less than this of the fullest arm's coverage gets no tier. No test could separate it from another
# arm, so it would merge all the tiers into one.
_MIN_COVERAGE = 0.5


def checked_margin(margin: float | None, suite: str) -> float:
    """Returns the margin or, if none is given, the suite's default."""
    if margin is not None and not 0 < margin < 1:
        raise InputError(f"A margin of {margin:g} is not between 0 and 1. For 5 points, give 0.05.")
    if margin or suite in WITHOUT_BOARD:  # `build_board` says why those have none.
        return margin or DEFAULT_MARGIN
    return find_suite(suite).margin or DEFAULT_MARGIN


def is_supported(row: Row) -> bool:
    return row.get("status") != UNSUPPORTED


def is_complete(row: Row) -> bool:
    """Whether an arm did enough of the work, and has a score on enough cases, to be judged."""
    return _is_complete(row["score"], row["completion"], row["coverage"])


def _is_complete(score: float | None, completion: float, coverage: float) -> bool:
    return score is not None and min(completion, coverage) >= MIN_COMPLETE - 1e-9


def is_tie(first: Row, second: Row) -> bool:
    return _rounded(first["score"]) == _rounded(second["score"])


def _rounded(score: float | None) -> float:
    """Rounds away a score's last digits, in which equal sums can differ by their order."""
    return round(score or 0, 12)


def price_order(row: Row) -> float:
    """A sort key from cheapest to dearest. Arms that send no bill come first, and those of unknown price last.

    CPU time is left out, so that neither its noise nor the price of a core-hour changes a ranking.
    """
    if row["base_usd_per_1k_pages"] is not None:
        return float(row["base_usd_per_1k_pages"])
    return 0 if row["cost_basis"] == "compute_not_counted" else math.inf


def well_covered(coverage: Mapping[str, float]) -> set[str]:
    """The arms that have a score on enough cases to be tested against the others."""
    minimum = _MIN_COVERAGE * (max(coverage.values(), default=0) or 1)
    return {name for name, share in coverage.items() if share >= minimum}


def coverages(arms: Sequence[ArmScores]) -> dict[str, float]:
    """For each arm, the share of the cases that it has a score on.

    A case that no arm has a score on, as when the reader was down, is missing from each.
    """
    required = {case.id for arm in arms for case in arm.cases if not case.about.optional}
    return {
        arm.arm: sum(case.score is not None and case.id in required for case in arm.cases) / max(len(required), 1)
        for arm in arms
    }


def rank(
    arms: Sequence[ArmScores],
    coverage: Mapping[str, float],
    costs: Mapping[str, Row],
    margin: float,
    is_provisional: bool = False,
) -> tuple[list[Row], list[Row]]:
    """Returns the rows of one lane's board, and the test of each pair. `costs` has each arm's cost and time columns.

    On a provisional board nothing is tested, no arm is the best, and all share one tier.
    """
    means = {arm.arm: mean_score(arm.cases) for arm in arms}
    complete = {arm.arm for arm in arms if _is_complete(means[arm.arm], arm.completion, coverage[arm.arm])}
    candidates = {name for name in complete if not (costs[name]["reference"] or is_provisional)}
    # An arm that is too incomplete to win must not be ranked above the one that does.
    winning_score = max((_rounded(means[name]) for name in candidates), default=math.inf)
    with_tier = {name for name in well_covered(coverage) if name in complete or _rounded(means[name]) < winning_score}
    ordered = sorted(
        arms,
        key=lambda arm: (
            not arm.supported,
            arm.arm not in with_tier,
            means[arm.arm] is None,
            -_rounded(means[arm.arm]),
            arm.arm,
        ),
    )
    choices = sorted(
        (arm for arm in ordered if arm.arm in candidates),
        key=lambda arm: (-_rounded(means[arm.arm]), price_order(costs[arm.arm])),
    )
    cheapest_first = iter(choices)  # Only arms that tie change places.
    ordered = [next(cheapest_first) if arm.arm in candidates else arm for arm in ordered]
    tiered = {arm.arm: arm.cases for arm in ordered if arm.arm in with_tier}
    comparisons = [] if is_provisional else compare_all(tiered)
    tiers = assign_tiers(list(tiered), comparisons)
    has_unsupported = not all(arm.supported for arm in arms)
    ranking: list[Row] = [
        {
            "arm": arm.arm,
            **lane_field(arm.lane),
            **({"status": "scored" if arm.supported else UNSUPPORTED} if arm.lane or has_unsupported else {}),
            "score": means[arm.arm],
            "ci95": interval(arm.cases),
            "tier": tiers.get(arm.arm),
            "completion": arm.completion if arm.supported else None,
            "coverage": coverage[arm.arm] if arm.supported else None,
            **arm.columns,
            **costs[arm.arm],
            "better_than": [test.lower for test in comparisons if test.higher == arm.arm and test.distinct],
            "failures": _grouped(arm.failures),
            "warnings": _grouped(arm.warnings),
        }
        for arm in ordered
    ]
    close = _within_margin(choices[0], choices[1:], margin) if choices else set()
    for row in ranking:
        row |= {"best": bool(choices) and row["arm"] == choices[0].arm, "within_margin": row["arm"] in close}
    return ranking, [lane_field(arms[0].lane) | asdict(test) for test in comparisons]


def _within_margin(best: ArmScores, others: Sequence[ArmScores], margin: float) -> set[str]:
    """The arms shown to be less than the margin below the best: non-inferiority tests, in Holm's steps."""
    differences = {arm.arm: paired_difference(*with_shared_weights(arm.cases, best.cases)) for arm in others}
    remaining = {arm: difference for arm, difference in differences.items() if difference}
    close: set[str] = set()
    while remaining:
        tail = ALPHA / len(remaining)
        shown = [arm for arm, difference in remaining.items() if difference.bounds(tail)[0] > -margin]
        if not shown:
            break
        close.update(shown)
        remaining = {arm: difference for arm, difference in remaining.items() if arm not in close}
    return close


def _grouped(setbacks: Iterable[Setback]) -> list[Row]:
    """Groups failures or warnings by their stage, reason and message."""
    groups = defaultdict(list)
    for setback in setbacks:
        groups[setback.stage, setback.reason, setback.message or None].append(setback.document)
    return [
        {
            "stage": stage,
            "reason": reason,
            "message": message,
            "count": len(documents),
            "documents": sorted(set(documents)),
        }
        for (stage, reason, message), documents in groups.items()
    ]
