"""Lays out one run's board."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from parsefleet.money.cost import dollars
from parsefleet.text.phrases import count, listed
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.lanes import in_lane
from parsefleet_scorer.board.ranking import UNSUPPORTED, Row, is_supported
from parsefleet_scorer.explorer.view import explorer_view, lanes_view, shown_columns, shown_figure
from parsefleet_scorer.render.page import Grid, Output, Page
from parsefleet_scorer.render.wording import UNKNOWN, change, changes, cost, grading, rate, rates, seconds
from parsefleet_scorer.reports.fields import weakest_fields
from parsefleet_suites.suite import Column

_ABOUT_THE_RUN = ("run_id", "status", "split", "scoring", "reader", "judge")
_RENAMED = {"status": "run_status", "split": "run_split"}  # Where a row or a case has its own.
_DOCUMENTS_NAMED = 3


def board_output(board: Board, with_cases: bool = False, monthly_pages: int = 0) -> Output:
    """The board for every format. Its CSV has a row for each arm or, `with_cases`, for each arm on each case."""
    report = board.report
    cases = board.cases() if with_cases else []
    rows = cases if with_cases else report["ranking"]
    taken = {name for name in _RENAMED if board.has_lanes or any(name in row for row in rows)}
    about = {_RENAMED[name] if name in taken else name: report[name] for name in _ABOUT_THE_RUN}
    page = _page(board, cases)
    if board.has_lanes:
        view = partial(lanes_view, [(lane, _page(lane, [])) for lane in board.lanes.values()], monthly_pages)
    else:
        view = partial(explorer_view, board, page, monthly_pages)
    return Output(report | ({"cases": cases} if with_cases else {}), [row | about for row in rows], page, view)


def _page(board: Board, cases: list[Row]) -> Page:
    report, lanes = board.report, board.lanes.values()
    return Page(
        title=f"Run {report['run_id']}: {report['suite']}, {report['split']} split, {report['status']}",
        summary=report["summary"],
        facts=_facts(board),
        grids=[grid for lane in lanes for grid in _grids(lane, cases)],
        notes=[
            *filter(None, [report["status_message"]]),
            *(in_lane(lane.lane, text) for lane in lanes for text in _failure_notes(lane)),
            _tiers_note(board),
            *(in_lane(lane.lane, text) for lane in lanes for text in _within_tier_notes(lane)),
            *dict.fromkeys(text for lane in lanes for text in _environment_notes(lane)),
            *report["notices"],
        ],
        warning=report["scoring_warning"],
    )


def _grids(board: Board, cases: list[Row]) -> list[Grid]:
    lane_cases = [case for case in cases if not board.lane or case["lane"] == board.lane]
    further = [*(_breakdown(board, column) for column in board.scores.breakdowns), _cases(board, lane_cases)]
    return [
        _ranking(board),
        _input_formats(board),
        weakest_fields(board),
        *(replace(grid, title=in_lane(board.lane, grid.title)) for grid in further),
    ]


def _facts(board: Board) -> list[str]:
    report, spend = board.report, board.report["spend"]
    dataset = report["dataset"]
    spent = f"Spent {dollars(spend['total_usd'])}"
    if spend["max_cost_usd"] is not None:
        spent += f" of a cap of {dollars(spend['max_cost_usd'])}"
    if spend["assumed_usd"]:
        spent += f", of which {dollars(spend['assumed_usd'])} is the worst case of calls whose cost is unknown"
    if report["approval_id"]:
        spent += f", under the approval {report['approval_id']}"
    if report["reused_run_id"]:
        spent += f". Records that had cost {dollars(spend['reused_usd'])} were reused from {report['reused_run_id']}"
    size = count(dataset["cases"], "case")
    if not board.has_lanes:
        size += f" on {count(dataset['documents'], 'document')}"
    asks = [count(report["asks"], "ask")] if report["reader"] else []
    name = "A private report" if report["private"] else f"Dataset {dataset['location']}"
    return [
        f"{name}: {size}{' (the smoke subset)' if report['smoke'] else ''}.",
        f"{grading(report, count(report['repeats'], 'repeat'), *asks)} {spent}.",
    ]


def _ranking(board: Board) -> Grid:
    """The table of arms. A lane's has a column of prices only if some arm has one."""
    ranking, scores = board.report["ranking"], board.scores
    shown = shown_columns(board)
    has_cpu = any(row["cpu_seconds_per_page"] is not None for row in ranking)
    rows = [
        [
            str(row["tier"] or UNKNOWN),
            row["arm"],
            rate(row["score"]) if is_supported(row) else UNSUPPORTED,
            rates(row["ci95"]),
            rate(row["completion"]),
            *(_figure(shown_figure(row, column), column) for column in shown),
            seconds(row["median_seconds"]),
            *([seconds(row["cpu_seconds_per_page"])] if has_cpu else []),
            cost(row["usd_per_1k_pages"], row["cost_basis"]) if is_supported(row) else UNKNOWN,
        ]
        for row in ranking
    ]
    header = ["Tier", "Arm", scores.headline.title, "95% interval", "Completion", *(column.title for column in shown)]
    header += ["Median time", "CPU a page"] if has_cpu else ["Median time"]
    if not board.lane or any(row["usd_per_1k_pages"] is not None for row in ranking):
        header.append("Per 1k pages")
    return Grid(f"Lane {board.lane}" if board.lane else "", header, [row[: len(header)] for row in rows], labels=2)


def _input_formats(board: Board) -> Grid:
    """The table of each parser's score on the Word files and on the PDFs. It is empty unless there are runs of both."""
    compared = board.report.get("input_formats", [])
    rows = [
        [row["arm"], rate(row["word_score"]), rate(row["pdf_score"]), change(row["difference"]), changes(row["ci95"])]
        for row in compared
    ]
    runs = f": runs {compared[0]['word_run_id']} and {compared[0]['pdf_run_id']}" if compared else ""
    header = ["Arm", "Word", "PDF", "Difference", "95% interval"]
    return Grid(f"{board.scores.headline.title} by input format{runs}", header, rows)


def _breakdown(board: Board, column: Column) -> Grid:
    """The table of each arm's figure in each of the suite's groups of cases."""
    ranking = list(filter(is_supported, board.report["ranking"]))
    groups = {name: group["cases"] for row in ranking for name, group in row[column.key].items()}
    rows = [
        [name, str(cases), *(_figure(row[column.key].get(name, {}).get(column.figure), column) for row in ranking)]
        for name, cases in groups.items()
    ]
    header = [column.title, f"{board.scores.case_noun.capitalize()}s", *(row["arm"] for row in ranking)]
    figure = board.scores.headline.title if column.figure == "score" else column.figure.capitalize()
    return Grid(f"{figure} by {column.title.lower()}", header, rows)


def _cases(board: Board, cases: list[Row]) -> Grid:
    by_id: dict[str, dict[str, float | None]] = {}
    for case in cases:
        by_id.setdefault(case["id"], {})[case["arm"]] = case["score"]
    arms, noun = list(board.rows), board.scores.case_noun
    rows = [[id_, *(rate(scores.get(arm)) for arm in arms)] for id_, scores in by_id.items()]
    return Grid(f"{board.scores.headline.title} by {noun}", [noun.capitalize(), *arms], rows)


def _failure_notes(board: Board) -> Iterator[str]:
    for row in board.report["ranking"]:
        for group in [*row["failures"], *row["warnings"]]:
            failed = f"{count(group['count'], group['stage'] + ' failure')} ({group['reason']})"
            what = failed if group in row["failures"] else "a warning"
            documents = listed(group["documents"], _DOCUMENTS_NAMED)
            yield f"{row['arm']}: {what} on {documents}. {group['message'] or ''}".strip()


def _tiers_note(board: Board) -> str:
    note = "Every arm of a tier is shown to beat every arm of the tiers below. Within a tier, the order proves nothing."
    if board.has_lanes:
        return f"{note} Each lane is ranked and tested alone, and there is no overall winner."
    clusters = count(board.report["dataset"]["clusters"], board.scores.cluster_noun)
    return f"{note} Intervals and tests allow for clustering in {clusters}."


def _within_tier_notes(board: Board) -> Iterator[str]:
    rows = board.rows
    for arm, row in rows.items():
        if beaten := [other for other in row["better_than"] if rows[other]["tier"] == row["tier"]]:
            yield f"Within its tier, {arm} is still shown to beat {', '.join(beaten)}."


def _environment_notes(board: Board) -> Iterator[str]:
    timed: dict[str, list[str]] = {}
    for arm, row in sorted(board.rows.items()) if board.lane else board.rows.items():  # So that lanes share one note.
        if row["median_seconds"] is not None:
            timed.setdefault(row["environment"] or "timed in several places", []).append(arm)
    if len(timed) > 1:
        groups = "; ".join(f"{listed(arms)} ({environment})" for environment, arms in timed.items())
        yield f"Times from different environments cannot be ranked against each other: {groups}."


def _figure(value: float | None, column: Column) -> str:
    if value is None:
        return UNKNOWN
    if column.kind == "count":
        return f"{value / 1e6:,.1f}M" if value >= 1e6 else f"{value:,.0f}"
    if column.kind == "rate":
        return rate(value)
    return dollars(value) if column.kind == "usd" else seconds(value)
