"""Writes the notes under a run's board, and says each thing once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from parsefleet.text.phrases import count, listed
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.cost_and_time import MOSTLY_WAITS
from parsefleet_scorer.board.lanes import in_lane
from parsefleet_scorer.board.ranking import Row
from parsefleet_scorer.render.wording import grading

_DOCUMENTS_NAMED = 3


def board_notes(board: Board) -> list[str]:
    """What limits the board, and how it was made. The dataset's caveats are left to the answer."""
    report, lanes, arms = board.report, board.lanes.values(), board.arm_names
    notices = [text for text in report["notices"] if text not in report["caveats"]]
    if not (board.lane or board.has_lanes):  # A lane's cases have no pages to price.
        notices = [*cost_notes(report["ranking"], report["answer"]), *notices]
    counts = [count(report["repeats"], "repeat"), *([count(report["asks"], "ask")] if report["reader"] else [])]
    return [
        *filter(None, [report["status_message"]]),
        *(in_lane(lane.lane, text) for lane in lanes for text in merged(_failure_notes(lane), arms)),
        f"Suite {report['suite']}, split {report['split']}. {grading(report, *counts)}",
        _tiers_note(board),
        *(in_lane(lane.lane, text) for lane in lanes for text in _within_tier_note(lane)),
        *dict.fromkeys(text for lane in lanes for text in _environment_notes(lane)),
        *merged(notices, arms),
    ]


def merged(notes: Iterable[str], arms: Sequence[str]) -> list[str]:
    """Joins the notes that say the same of different arms. Such a note begins with its arm's name."""
    said: dict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
    for note in notes:
        arm = next((arm for arm in arms if note.startswith((f"{arm}: ", f"{arm} "))), "")
        said[note.removeprefix(arm), bool(arm)][arm] = None
    return [_subject(list(names), arms, rest) + rest for (rest, _), names in said.items()]


def _subject(names: Sequence[str], arms: Sequence[str], rest: str) -> str:
    """Names several arms so that the singular of the rest of the note still fits."""
    if len(names) == 1:
        return names[0]
    each = "each one" if len(names) == len(arms) else f"each of {listed(names)}"
    return f"For {each}" if rest.startswith(":") else f"E{each[1:]}"


def cost_notes(ranking: Iterable[Row], answer: Row) -> Iterator[str]:
    """Says why the cost of an arm that we run is unknown or may be too low, unless the answer does."""
    explained = [answer[role]["arm"] for role in ("leader", "runner_up") if answer[role]]
    for row in ranking:
        if row["arm"] in explained or not row["completion"]:
            continue
        if row["cost_basis"] == "compute_not_counted":
            yield f"{row['arm']}: its cost is unknown, since {row['cost_gap']}."
        elif row["cost_gap"] == MOSTLY_WAITS:
            yield f"{row['arm']}: its cost may be too low, since {row['cost_gap']}."


def _failure_notes(board: Board) -> Iterator[str]:
    for row in board.report["ranking"]:
        for group in [*row["failures"], *row["warnings"]]:
            failed = f"{count(group['count'], group['stage'] + ' failure')} ({group['reason']})"
            what = failed if group in row["failures"] else "a warning"
            documents = listed(group["documents"], _DOCUMENTS_NAMED)
            yield f"{row['arm']}: {what} on {documents}. {group['message'] or ''}".strip()


def _tiers_note(board: Board) -> str:
    if board.is_provisional:
        return "Until the review, all share one tier, and the order proves nothing."
    note = f"Every {board.noun} of a tier is shown to beat all those below. Within a tier, the order proves nothing."
    if board.has_lanes:
        return f"{note} Each lane is ranked and tested alone."
    clusters = count(board.report["dataset"]["clusters"], board.scores.cluster_noun)
    note += f" Intervals and tests allow for clustering in {clusters}."
    if board.scores.review:
        note += (
            f" Tiers and intervals are about other {board.scores.cluster_noun}s like these, so the winner on this "
            "folder can share its tier. They allow for what was not asked."
        )
    return note


def _within_tier_note(board: Board) -> Iterator[str]:
    """One note on all the arms that are shown to beat others of their own tier."""
    rows = board.rows
    winners: dict[str, list[str]] = defaultdict(list)
    for arm, row in rows.items():
        tier = [other for other in rows if rows[other]["tier"] == row["tier"]]
        if beaten := [other for other in tier if other in row["better_than"]]:
            is_the_rest = len(beaten) > 2 and beaten == tier[-len(beaten) :]
            winners[f"{beaten[0]} and those below it" if is_the_rest else listed(beaten)].append(arm)
    if winners:
        leads = (f"{listed(arms)} over {beaten}" for beaten, arms in winners.items())
        yield f"Within a tier, these leads are still shown: {'; '.join(leads)}."


def _environment_notes(board: Board) -> Iterator[str]:
    timed: dict[str, list[str]] = {}
    for arm, row in sorted(board.rows.items()) if board.lane else board.rows.items():  # So that lanes share one note.
        if row["median_seconds"] is not None:
            timed.setdefault(row["environment"] or "timed in several places", []).append(arm)
    if len(timed) > 1:
        groups = "; ".join(f"{listed(arms)} ({environment})" for environment, arms in timed.items())
        yield f"Times from different environments cannot be ranked against each other: {groups}."
