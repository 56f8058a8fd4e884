"""The datasets that have been run, and each one's history."""

from collections import defaultdict

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE
from parsefleet.v1.scorer_pb2 import RunSummary
from parsefleet_web import wording
from parsefleet_web.pages.run import has_board
from parsefleet_web.pages.runs import page_number
from parsefleet_web.rendering import message_page, page, report_page
from parsefleet_web.scorer import Scorer

_RUNS_IN_A_TREND = 12  # The scorer holds them all in memory at once.


async def dataset_list(request: Request) -> Response:
    histories: dict[str, list[RunSummary]] = defaultdict(list)
    for run in filter(has_board, await Scorer(request).runs()):
        histories[run.history_id].append(run)
    return page(request, "datasets.html", {"histories": list(histories.values())})


async def history(request: Request) -> Response:
    """Shows each parser's trend over the dataset's complete runs, a page of them at a time."""
    scorer = Scorer(request)
    runs = [run for run in await scorer.runs() if run.history_id == request.path_params["history_id"]]
    if not runs:
        raise HTTPException(404)
    # A quick trial's score is that of a few cases, so it would show as a rise or a fall that never happened.
    alike = [run for run in runs if not run.smoke] or runs
    complete = [run.run_id for run in alike if run.state.status == RUN_STATUS_COMPLETE and has_board(run)]
    if len(complete) < 2:
        name, so_far = wording.dataset_name(runs[0]), "one" if complete else "none"
        text = f"A history needs two complete runs on the same dataset and split, and it has {so_far}."
        text += " Quick trials do not count." if len(alike) < len(runs) else ""
        link = ("See its runs", f"/?dataset={runs[0].history_id}")
        return message_page(request, 200, f"{name} has no history yet", text, link)
    # Pages overlap by a run, so that every change from one run to the next is on some page.
    starts = range(0, len(complete) - 1, _RUNS_IN_A_TREND - 1)
    number = min(page_number(request), len(starts))
    shown = complete[starts[number - 1] :][:_RUNS_IN_A_TREND]
    values = {"run": runs[0], "number": number, "pages": len(starts), "shown": len(shown), "total": len(complete)}
    return report_page(request, await scorer.report(shown, "html"), "history-bar.html", values)
