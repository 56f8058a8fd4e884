"""Lays out one run's board."""

from dataclasses import replace
from functools import partial

from parsefleet.demo import DEMO_NAME, is_demo
from parsefleet.money.cost import decimals_for, dollars
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.lanes import in_lane
from parsefleet_scorer.board.ranking import UNSUPPORTED, Row, is_supported
from parsefleet_scorer.explorer.view import explorer_view, lanes_view, shown_columns, shown_figure
from parsefleet_scorer.render.page import Grid, Output, Page
from parsefleet_scorer.render.wording import (
    UNKNOWN,
    change,
    changes,
    cost_cells,
    cost_header,
    rate,
    rates,
    seconds,
    to_type,
)
from parsefleet_scorer.reports.fields import all_fields, field_columns, leads_with_fields, weakest_fields
from parsefleet_scorer.reports.notes import board_notes
from parsefleet_suites.suite import Column

_ABOUT_THE_RUN = ("run_id", "status", "split", "scoring", "reader", "judge")
_RENAMED = {"status": "run_status", "split": "run_split"}  # Where a row or a case has its own.


def board_output(board: Board, with_cases: bool = False) -> Output:
    """The board for every format. Its CSV has a row for each arm or, `with_cases`, for each arm on each case."""
    report = board.report
    cases = board.cases() if with_cases else []
    rows = cases if with_cases else report["ranking"]
    taken = {name for name in _RENAMED if board.has_lanes or any(name in row for row in rows)}
    about = {_RENAMED[name] if name in taken else name: report[name] for name in _ABOUT_THE_RUN}
    by_arm = field_columns(board) if leads_with_fields(board) and not with_cases else {}
    lines = [row | about | by_arm.get(row["arm"], {}) for row in rows]
    page = _page(board, cases)
    if board.has_lanes:
        view = partial(lanes_view, [(lane, _page(lane, [])) for lane in board.lanes.values()])
    else:
        view = partial(explorer_view, board, page)
    return Output(report | ({"cases": cases} if with_cases else {}), lines, page, view)


def _page(board: Board, cases: list[Row]) -> Page:
    report, lanes = board.report, board.lanes.values()
    summary = board.answer.summary(board.assumptions) if board.lane else report["summary"]
    command = (report["review"]["command"] if board.scores.review else None) or ""
    return Page(
        title=f"Which {board.noun} to use: run {report['run_id']}",
        summary=[text for text in summary if text != to_type(command)],
        facts=_facts(board),
        grids=[grid for lane in lanes for grid in _grids(lane, cases)],
        notes=board_notes(board),
        warning=report["scoring_warning"],
        command=command,
    )


def _grids(board: Board, cases: list[Row]) -> list[Grid]:
    lane_cases = [case for case in cases if not board.lane or case["lane"] == board.lane]
    further = [*(_breakdown(board, column) for column in board.scores.breakdowns), _cases(board, lane_cases)]
    leading = [_ranking(board), _input_formats(board), weakest_fields(board)]
    if leads_with_fields(board):
        leading = [all_fields(board), replace(leading[0], title="The board")]
    return [
        *leading,
        *(replace(grid, title=in_lane(board.lane, grid.title)) for grid in further),
    ]


def _facts(board: Board) -> list[str]:
    report, spend = board.report, board.report["spend"]
    spent = f"Spent {dollars(spend['total_usd'])}"
    if spend["max_cost_usd"] is not None:
        spent += f" of a cap of {dollars(spend['max_cost_usd'])}"
    if spend["assumed_usd"]:
        spent += f", of which {dollars(spend['assumed_usd'])} is the worst case of calls whose cost is unknown"
    if report["approval_id"]:
        spent += f", under the approval {report['approval_id']}"
    if report["reused_run_id"]:
        paid = f" that had cost {dollars(spend['reused_usd'])}" if spend["reused_usd"] else ""
        spent += f". Records{paid} were reused from {report['reused_run_id']}"
    if by_model := spend.get("model_review"):
        spent += f". A model's review of it has cost another {dollars(by_model['total_usd'])}"
    name = "A private report" if report["private"] else _dataset_name(report["dataset"]["location"])
    return [f"{name}. The run began on {report['created_at'][:10]}, and is {report['status']}. {spent}."]


def _dataset_name(location: str) -> str:
    return DEMO_NAME if is_demo(location) else f"Dataset {location}"


def _ranking(board: Board) -> Grid:
    """The table of arms. A lane's has columns of costs only if some arm has one."""
    ranking, scores = board.report["ranking"], board.scores
    shown = shown_columns(board)
    has_cpu = any(row["cpu_seconds_per_page"] is not None for row in ranking)
    has_costs = not board.lane or any(row["usd_per_1k_pages"] is not None for row in ranking)
    figures = [_figures([shown_figure(row, column) for row in ranking], column) for column in shown]
    rows = [
        [
            str(row["tier"] or UNKNOWN),
            row["arm"],
            rate(row["score"]) if is_supported(row) else UNSUPPORTED,
            rates(row["ci95"]),
            rate(row["completion"]),
            *(column[place] for column in figures),
            seconds(row["median_seconds"]),
            *([seconds(row["cpu_seconds_per_page"])] if has_cpu else []),
            *(costs if has_costs else []),
        ]
        for place, (row, costs) in enumerate(zip(ranking, cost_cells(ranking), strict=True))
    ]
    header = ["Tier", board.noun.capitalize(), scores.headline.title, "95% interval", "Completion"]
    header += [column.title for column in shown]
    header += ["Median time", "CPU a page"] if has_cpu else ["Median time"]
    header += cost_header(board.report) if has_costs else []
    title = f"Lane {board.lane}" if board.lane else "Provisional order" if board.is_provisional else ""
    return Grid(title, header, rows, labels=2)


def _input_formats(board: Board) -> Grid:
    """The table of each parser's score on the Word files and on the PDFs. It is empty unless there are runs of both."""
    compared = board.report.get("input_formats", [])
    rows = [
        [row["arm"], rate(row["word_score"]), rate(row["pdf_score"]), change(row["difference"]), changes(row["ci95"])]
        for row in compared
    ]
    runs = f": runs {compared[0]['word_run_id']} and {compared[0]['pdf_run_id']}" if compared else ""
    header = ["Parser", "Word", "PDF", "Difference", "95% interval"]
    return Grid(f"{board.scores.headline.title} by input format{runs}", header, rows)


def _breakdown(board: Board, column: Column) -> Grid:
    """The table of each arm's figure in each of the suite's groups of cases."""
    ranking = list(filter(is_supported, board.report["ranking"]))
    groups = {name: group["cases"] for row in ranking for name, group in row[column.key].items()}
    rows = [
        [name, str(cases), *_figures([row[column.key].get(name, {}).get(column.figure) for row in ranking], column)]
        for name, cases in groups.items()
    ]
    header = [column.title, f"{board.scores.plain_case_noun.capitalize()}s", *(row["arm"] for row in ranking)]
    figure = board.scores.headline.title if column.figure == "score" else column.figure.capitalize()
    return Grid(f"{figure} by {column.title.lower()}", header, rows)


def _cases(board: Board, cases: list[Row]) -> Grid:
    by_id: dict[str, dict[str, float | None]] = {}
    for case in cases:
        by_id.setdefault(case["id"], {})[case["arm"]] = case["score"]
    arms, noun = list(board.rows), board.scores.plain_case_noun
    rows = [[id_, *(rate(scores.get(arm)) for arm in arms)] for id_, scores in by_id.items()]
    return Grid(f"{board.scores.headline.title} by {noun}", [noun.capitalize(), *arms], rows)


def _figures(values: list[float | None], column: Column) -> list[str]:
    """Writes figures of one kind alike."""

    def written(value: float) -> str:
        if column.kind == "count":
            return f"{value / 1e6:,.1f}M" if value >= 1e6 else f"{value:,.0f}"
        if column.kind == "rate":
            return rate(value)
        return dollars(value, decimals_for(values)) if column.kind == "usd" else seconds(value)

    return [UNKNOWN if value is None else written(value) for value in values]
