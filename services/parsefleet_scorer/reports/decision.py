"""Lays out the decision page of a tagged and a scanned run."""

from typing import Any

from parsefleet.text.phrases import count
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.ranking import Row
from parsefleet_scorer.compare.decision import blend, decide
from parsefleet_scorer.explorer.answer_view import answer_view
from parsefleet_scorer.explorer.view import view_frame
from parsefleet_scorer.render.page import Grid, Output, Page, View
from parsefleet_scorer.render.wording import UNKNOWN, cost_cells, cost_header, grading, rate, rates
from parsefleet_scorer.reports.notes import cost_notes, merged

_SLIDER_STEPS = 20
_METHOD = (
    "Each figure is the mean of the two runs', weighted by the share of scans, which --scan-share sets. Every parser "
    "of a tier is shown to beat all those below."
)


def decision_output(tagged: Board, scanned: Board, scan_share: float | None, margin: float) -> Output:
    data = decide(tagged, scanned, scan_share, margin)
    rows = [
        row
        | {f"{board.manifest.split}_score": board.rows.get(row["arm"], {}).get("score") for board in (tagged, scanned)}
        | {"scan_share": data["scan_share"]}
        for row in data["ranking"]
    ]
    page = Page(
        title=f"Which {tagged.noun} to use, for a mix of PDFs and scans",
        summary=data["summary"],
        facts=[f"The test on PDFs began on {_day(tagged)}, and that on scans on {_day(scanned)}."],
        grids=[_grid(rows, tagged.scores.headline.title, data)],
        notes=[
            " ".join([_about("PDFs", tagged), _about("Scans", scanned), grading(data)]),
            *data["notices"],
            *merged(cost_notes(rows, data["answer"]), [row["arm"] for row in rows]),
            _METHOD,
        ],
        warning=data["scoring_warning"],
    )

    def at_share(share: float) -> dict[str, Any]:
        is_assumed = scan_share is None and share == data["scan_share"]
        ranking, answer = blend(tagged, scanned, share, margin, is_assumed)
        return {"scan_share": share, "arms": ranking, "answer": answer_view(answer)}

    def view(room_bytes: int) -> View:
        shares = sorted({data["scan_share"], *(step / _SLIDER_STEPS for step in range(_SLIDER_STEPS + 1))})
        splits = [{"split": one["split"], "run_id": one["run_id"], "arms": one["ranking"]} for one in data["splits"]]
        return View(
            view_frame("decision", tagged, page)
            | {name: data[name] for name in ("scan_share", "scan_share_given")}
            | {"blends": list(map(at_share, shares)), "splits": splits}
        )

    return Output(data | {"ranking": rows}, rows, page, view)


def _day(board: Board) -> str:
    return str(board.report["created_at"][:10])


def _about(files: str, board: Board) -> str:
    report, scores = board.report, board.scores
    size = f"{count(report['dataset']['cases'], 'case')} on {count(report['dataset']['clusters'], scores.cluster_noun)}"
    return f"{files}: run {board.run_id}, {report['status']}, {size}."


def _grid(rows: list[Row], headline: str, data: dict[str, Any]) -> Grid:
    header = ["Tier", "Parser", headline, "95% interval", "PDFs", "Scans", "Completion", *cost_header(data)]
    cells = [
        [
            str(row["tier"] or UNKNOWN),
            row["arm"],
            rate(row["score"]),
            rates(row["ci95"]),
            *(rate(row[name]) for name in ("tagged_score", "scanned_score", "completion")),
            *costs,
        ]
        for row, costs in zip(rows, cost_cells(rows), strict=True)
    ]
    return Grid("", header, cells, labels=2)
