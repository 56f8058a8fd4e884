"""Lays out the trend over several runs."""

from collections.abc import Sequence
from dataclasses import asdict

from parsefleet.text.phrases import count
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.ranking import UNSUPPORTED, Row
from parsefleet_scorer.compare.trend import trend
from parsefleet_scorer.explorer.view import view_frame
from parsefleet_scorer.render.page import Grid, Output, Page, View
from parsefleet_scorer.render.wording import (
    UNKNOWN,
    change,
    changes,
    cost_cells,
    cost_header,
    points,
    rate,
    rates,
    seconds,
)


def trend_output(boards: Sequence[Board], margin: float) -> Output:
    data = trend(boards, margin) | asdict(boards[0].assumptions)
    rows = [
        {"arm": arm["arm"], **data["runs"][point["run"]], **point}
        | {f"change_{name}": (point["change"] or {}).get(name) for name in ("difference", "ci95", "verdict")}
        for arm in data["arms"]
        for point in arm["points"]
    ]
    header = [boards[0].noun.capitalize(), "Run", "Date", boards[0].scores.headline.title, "95% interval"]
    header += ["Completion", "Change", "Its interval", "Verdict", "Median time", *cost_header(data)]
    page = Page(
        title=f"{data['suite']} over {count(len(boards), 'run')}",
        summary=[],
        facts=[],
        grids=[
            Grid(label, header, _table([row for row in rows if row["series"] == number]), labels=3)
            for number, label in enumerate(data["series"])
        ],
        notes=[
            "A change is in points, from its first run of that series. Equivalent means shown to be within "
            f"{points(margin)} of it.",
            *dict.fromkeys(
                f"The settings of {row['arm']} changed in {row['run_id']}." for row in rows if row["settings_changed"]
            ),
            *dict.fromkeys(
                f"{run['run_id']} is {run['status']}." for run in data["runs"] if run["status"] != "complete"
            ),
            *data["notices"],
        ],
        warning=data["scoring_warning"],
    )
    shown = view_frame("trend", boards[0], page) | {name: data[name] for name in ("runs", "series", "arms")}
    return Output(data, rows, page, lambda room_bytes: View(shown))


def _table(rows: list[Row]) -> list[list[str]]:
    return [[*_cells(row), *costs] for row, costs in zip(rows, cost_cells(rows), strict=True)]


def _cells(row: Row) -> list[str]:
    supported = row["completion"] is not None
    return [
        row["arm"],
        row["run_id"],
        row["created_at"][:10],
        rate(row["score"]) if supported else UNSUPPORTED,
        rates(row["ci95"]),
        rate(row["completion"]),
        change(row["change_difference"]),
        changes(row["change_ci95"]),
        (row["change_verdict"] or UNKNOWN).replace("_", " "),
        seconds(row["median_seconds"]),
    ]
