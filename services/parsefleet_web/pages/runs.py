"""The list of runs."""

import asyncio
import math
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response

from parsefleet.v1.scorer_pb2 import RunSummary
from parsefleet_web import wording
from parsefleet_web.rendering import page
from parsefleet_web.scorer import Scorer

_RUNS_ON_A_PAGE = 50


async def run_list(request: Request) -> Response:
    """Lists the runs that match the query. With `only`, it reads those runs alone, so that the page can follow them."""
    scorer, query = Scorer(request), request.query_params
    if only := query.getlist("only")[:_RUNS_ON_A_PAGE]:
        runs = [run for run in await asyncio.gather(*map(scorer.find_run, only)) if run]
    else:
        runs = await scorer.runs()
    filters = {name: query.get(name, "").strip() for name in ("q", "status", "dataset", "team")}
    filters["team"] = filters["team"].lower()
    of_team = (run for run in runs if filters["team"] in ("", run.team))
    found = [run for run in of_team if _matches(run, filters["q"], filters["status"], filters["dataset"])]
    last_page = max(math.ceil(len(found) / _RUNS_ON_A_PAGE), 1)
    number = min(page_number(request), last_page)
    skipped = (number - 1) * _RUNS_ON_A_PAGE

    def link(to_page: int) -> str:
        return f"/?{urlencode({name: value for name, value in filters.items() if value} | {'page': to_page})}"

    values = {
        "runs": found[skipped : skipped + _RUNS_ON_A_PAGE],
        "skipped": skipped,
        "found": len(found),
        "total": len(runs),
        "filters": filters,
        "statuses": sorted({*map(wording.status, runs), filters["status"]} - {""}),
        "teams": sorted({*(run.team for run in runs), filters["team"]} - {""}),
        "newer": link(number - 1) if number > 1 else None,
        "older": link(number + 1) if number < last_page else None,
    }
    return page(request, "runs.html", values)


def page_number(request: Request) -> int:
    """The query's `page`. What is no such number means the first."""
    try:
        return max(int(request.query_params.get("page", "1")), 1)
    except ValueError:
        return 1


def _matches(run: RunSummary, words: str, status: str, history_id: str) -> bool:
    if status not in ("", wording.status(run)) or history_id not in ("", run.history_id):
        return False
    about = [run.run_id, run.dataset, wording.dataset_name(run), run.suite, run.split, *run.arms]
    about += [run.team, run.submitter]
    text = " ".join([*about, wording.moment(run.create_time), wording.gate_outcome(run)]).casefold()
    return all(word in text for word in words.casefold().split())
