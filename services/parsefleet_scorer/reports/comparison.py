"""Answers a request to compare two arms or two runs, and lays out the verdicts."""

from collections.abc import Iterator
from typing import Any

from parsefleet.records.runs import read_manifest
from parsefleet.store import Store
from parsefleet.text.phrases import count, listed
from parsefleet.v1.scorer_pb2 import CompareRequest
from parsefleet_scorer.board.lanes import NO_LANE, in_lane
from parsefleet_scorer.board.ranking import MIN_COMPLETE, UNSUPPORTED, Row, checked_margin
from parsefleet_scorer.board.together import build_together
from parsefleet_scorer.compare.verdicts import PROVISIONAL, compare
from parsefleet_scorer.render.page import Grid, Output, Page
from parsefleet_scorer.render.wording import UNKNOWN, change, changes, grading, points, rate
from parsefleet_scorer.reports.formats import render, require_format
from parsefleet_scorer.stats.intervals import ALPHA
from parsefleet_suites.suite import Scores

_MAX_LISTED = 10


def comparison_report(store: Store, request: CompareRequest) -> bytes:
    require_format(request.format)
    suite = read_manifest(store, request.first.run_id).suite
    margin = checked_margin(request.margin if request.HasField("margin") else None, suite)
    run_ids = list(dict.fromkeys([request.first.run_id, request.second.run_id]))
    boards = build_together(store, run_ids, request.scoring, private=request.private)
    first, second = boards[0], boards[-1]
    data = compare(first, request.first.arm, second, request.second.arm, margin)
    return render(comparison_output(data, first.scores, request.cases), request.format, request.width)


def comparison_output(data: dict[str, Any], scores: Scores, every_case: bool) -> Output:
    """The comparison for every format. It adds a `summary` sentence to each pair in `data`."""
    pairs = data["comparisons"]
    limit = None if every_case else _MAX_LISTED
    for pair in pairs:
        pair["summary"] = in_lane(pair.get("lane", NO_LANE), _sentence(pair, data["margin"], scores))
    has_lanes = "lane" in pairs[0]
    family = "the pairs of each lane" if has_lanes else count(pairs[0]["family"], "pair")
    labels = ["Lane", "First", "Second", "Verdict"] if has_lanes else ["First", "Second", "Verdict"]
    header = [*labels, "First's", "Second's", "Difference", "95% interval", "p (Holm)"]
    if any(pair["mcnemar_p"] is not None for pair in pairs):
        header.append("McNemar p")
    run_ids = [pairs[0][side]["run_id"] for side in ("first", "second")]
    page = Page(
        title=f"{scores.headline.title} in {' against '.join(dict.fromkeys(run_ids))}",
        summary=[pair["summary"] for pair in pairs],
        facts=[grading(data)],
        grids=[
            Grid("", header, [_cells(pair)[: len(header)] for pair in pairs], labels=len(labels)),
            *(_flipped(pair, scores.plain_case_noun, limit) for pair in pairs),
        ],
        notes=[
            f"Differences are in points, over the {scores.plain_case_noun}s that both sides have scored, and allow for "
            f"clustering by {scores.cluster_noun}. Holm's correction is over {family}.",
            *dict.fromkeys(note for pair in pairs for note in _left_out(pair, scores.plain_case_noun, limit)),
            *data["notices"],
        ],
        warning=data["scoring_warning"],
    )
    rows = [
        {f"{side}_{name}": value for side in ("first", "second") for name, value in pair[side].items()} | pair
        for pair in pairs
    ]
    return Output(data, rows, page)


def _names(pair: Row) -> tuple[str, str]:
    """The two sides' names, each with its run if the runs differ."""
    first, second = pair["first"], pair["second"]
    if first["run_id"] == second["run_id"]:
        return first["arm"], second["arm"]
    return f"{first['run_id']}:{first['arm']}", f"{second['run_id']}:{second['arm']}"


def _sentence(pair: Row, margin: float, scores: Scores) -> str:
    first, second = _names(pair)
    verdict = pair["verdict"]
    unit = scores.plain_case_noun if "lane" in pair or scores.review else "document"
    if verdict == UNSUPPORTED:
        sides = zip((first, second), (pair["first"], pair["second"]), strict=True)
        return f"Unsupported by {listed([name for name, side in sides if side['completion'] is None])}."
    if verdict == "too_incomplete":
        short = [
            f"{name} completed {rate(side['completion'])} of the {unit}s, and has a score on "
            f"{rate(side['coverage'])} of the {scores.plain_case_noun}s"
            for name, side in zip((first, second), (pair["first"], pair["second"]), strict=True)
            if min(side["completion"], side["coverage"]) < MIN_COMPLETE
        ]
        why = "; ".join(short) or "nothing was scored"
        return f"Too incomplete to say, since a verdict needs {MIN_COMPLETE:.0%}: {why}."
    if verdict == PROVISIONAL:
        return (
            f"No verdict yet: {first} against {second} is {change(pair['difference'])} points, but that rests on how "
            f"far the parsers agree. A review of {pair['first']['run_id']} will tell."
        )
    return _tested(pair, margin, scores, unit) + _on_this_folder(pair)


def _on_this_folder(pair: Row) -> str:
    if not pair.get("folder_ci95"):
        return ""
    return f" The interval is for other documents like these. On this folder it is {changes(pair['folder_ci95'])}."


def _tested(pair: Row, margin: float, scores: Scores, unit: str) -> str:
    """Says what the paired test shows."""
    (first, second), verdict = _names(pair), pair["verdict"]
    if pair["ci95"] is None:
        return f"Inconclusive: {first} and {second} share one {scores.cluster_noun}, and a test needs at least two."
    measured = f"{change(pair['difference'])} points (95% interval {changes(pair['ci95'])})"
    if verdict == "equivalent":
        return f"{first} is equivalent to {second}, within {points(margin)}: {measured}."
    if verdict != "inconclusive":
        small = f", which is within {points(margin)}" if max(map(abs, pair["ci90"])) < margin else ""
        return f"{first} is {verdict} than {second}: {measured}{small}."
    corrected = f" once {count(pair['family'], 'pair')} are allowed for" if pair["p_value"] < ALPHA else ""
    needed = pair["more_documents"]
    settling = (
        f"About {count(needed, f'more {unit}')} like these would settle it, if the difference stays as measured."
        if needed
        else f"No practical number of {unit}s would settle it."
    )
    if scores.review and scores.review.open_items and not needed and pair["difference"]:
        settling = f"More {unit}s alone would not settle it. More answers in the review may."
    return (
        f"Inconclusive: {first} against {second} is {measured}. That shows neither a difference{corrected}, nor "
        f"parity within {points(margin)}. {settling}"
    )


def _cells(pair: Row) -> list[str]:
    return [
        *([pair["lane"]] if "lane" in pair else []),
        *_names(pair),
        pair["verdict"].replace("_", " "),
        *(rate(pair[side]["score"]) for side in ("first", "second")),
        change(pair["difference"]),
        changes(pair["ci95"]),
        *(UNKNOWN if pair[name] is None else f"{pair[name]:.2g}" for name in ("p_holm", "mcnemar_p")),
    ]


def _flipped(pair: Row, noun: str, limit: int | None) -> Grid:
    """The table of the cases on which the two sides' scores differ."""
    first, second = _names(pair)
    flipped = pair["flipped"]
    ahead = sum(case["first"] > case["second"] for case in flipped)
    title = f"{len(flipped):,} of {count(pair['cases'], noun)} flipped: "
    title += f"{ahead:,} for {first}, and {len(flipped) - ahead:,} for {second}"
    if limit and len(flipped) > limit:
        title += f". These are the first {limit}; --cases lists all"
    rows = [[case["id"], rate(case["first"]), rate(case["second"])] for case in flipped[:limit]]
    return Grid(in_lane(pair.get("lane", NO_LANE), title), [noun.capitalize(), first, second], rows)


def _left_out(pair: Row, noun: str, limit: int | None) -> Iterator[str]:
    reasons = {
        "only_first": f"only in {pair['first']['run_id']}",
        "only_second": f"only in {pair['second']['run_id']}",
        "rewritten": "rewritten between the runs",
        "unscored": f"not scored for {' or '.join(_names(pair))}",
    }
    for name, ids in pair["left_out"].items():
        if ids:
            yield f"Left out, as {reasons[name]}: {count(len(ids), noun)} ({listed(ids, limit)})."
