"""One run: its explorer and that page's parts, its downloads, its status and its gate."""

from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from parsefleet.errors import InputError, NotFoundError, UnavailableError
from parsefleet.money.cost import MAX_CORE_HOUR_USD
from parsefleet.records.runs import WITHOUT_BOARD
from parsefleet.text.volume import read_volume
from parsefleet.v1.run_pb2 import RUN_STATUS_PURGED, RUN_STATUS_RUNNING
from parsefleet.v1.scorer_pb2 import RunSummary
from parsefleet_web.rendering import message_page, page, report_page
from parsefleet_web.scorer import Scorer

_MEDIA_TYPES = {"html": "text/html", "json": "application/json", "csv": "text/csv", "md": "text/markdown"}


async def explorer(request: Request) -> Response:
    """Serves the explorer. Until the run has stopped, or if it has no board, this is its status instead."""
    scorer = Scorer(request)
    run = await scorer.find_run(request.path_params["run_id"])
    if not run or not has_board(run):
        return status_page(request, run)
    if run.state.status == RUN_STATUS_RUNNING and "so-far" not in request.query_params:
        return status_page(request, run)
    try:
        report = await scorer.explore(run.run_id)
    except InputError as error:
        return status_page(request, run, scorer.explain(error, "An analyst is shown the reason."))
    return report_page(request, report, "run-bar.html", {"run": run}, "downloads.js")


async def to_explorer(request: Request) -> Response:
    """Adds the slash, which the explorer needs to find its parts."""
    return RedirectResponse(f"/runs/{quote(request.path_params['run_id'], safe='')}/", 308)


async def part(request: Request) -> Response:
    """Serves one part to the explorer, which shows the plain text of an error to the user."""
    scorer, name = Scorer(request), request.path_params["part"]
    if scorer.private:
        await scorer.record_refusal(request.path_params["run_id"], "explorer")
        return PlainTextResponse("Your role may not see what is in the documents.", 403)
    try:
        return Response(await scorer.explore(request.path_params["run_id"], name), media_type="application/json")
    except InputError as error:
        return PlainTextResponse(str(error), 404 if isinstance(error, NotFoundError) else 422)
    except UnavailableError:
        return PlainTextResponse("The scorer is not available. Try again in a moment.", 503)


async def download(request: Request) -> Response:
    """Serves a report as a file. The HTML is the explorer that works offline, and the JSON has every case."""
    scorer, format_ = Scorer(request), request.path_params["format"]
    run = await scorer.find_run(request.path_params["run_id"])
    if not run or format_ not in _MEDIA_TYPES:
        raise HTTPException(404)
    try:
        pages, price = _assumptions(request)
    except InputError as error:
        back = ("See the run", f"/runs/{run.run_id}/")
        return message_page(request, 400, "The costs cannot be worked out", str(error), back)
    content = await scorer.report(
        [run.run_id], format_, cases=format_ == "json", monthly_pages=pages, core_hour_usd=price
    )
    name = f"{run.run_id}{'-private' if scorer.private else ''}.{format_}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[format_])


async def status(request: Request) -> Response:
    return status_page(request, await Scorer(request).find_run(request.path_params["run_id"]))


async def gate(request: Request) -> Response:
    """Shows what the gate said of each parser."""
    scorer = Scorer(request)
    run = await scorer.find_run(request.path_params["run_id"])
    if not run or run.state.status in (RUN_STATUS_RUNNING, RUN_STATUS_PURGED):
        return status_page(request, run)
    back = ("See the run", f"/runs/{run.run_id}/")
    if not (run.gated or run.HasField("gate")):
        return message_page(request, 404, f"{run.run_id} has no gate", "It had no baseline and no least score.", back)
    try:
        report = await scorer.gate(run)
    except InputError as error:
        text = scorer.explain(error, "It and its baseline were graded differently, share no case, or one is purged.")
        return message_page(request, 422, f"The gate cannot judge {run.run_id}", text, back)
    return report_page(request, report, "run-bar.html", {"run": run}, "theme.js")


def has_board(run: RunSummary) -> bool:
    return run.state.status != RUN_STATUS_PURGED and run.suite not in WITHOUT_BOARD


def _assumptions(request: Request) -> tuple[int, float | None]:
    """The query's volume and price of a core-hour, named as in the explorer's link. Without them, 0 and None."""
    pages, price = (request.query_params.get(name) for name in ("pages", "core_hour"))
    try:
        usd = float(price) if price else None
    except ValueError:
        usd = 0
    if usd is not None and not 0 < usd <= MAX_CORE_HOUR_USD:
        raise InputError(f"Give a core-hour a price above 0 and up to {MAX_CORE_HOUR_USD:,} dollars, such as 0.05.")
    return read_volume(pages) if pages else 0, usd


def status_page(request: Request, run: RunSummary | None, why_no_board: str = "") -> Response:
    """The page that follows a run, or waits for one that does not exist yet."""
    if run is None:
        return page(request, "no-run.html", {"run_id": request.path_params["run_id"]}, status=404)
    values = {"run": run, "has_board": has_board(run) and not why_no_board, "why_no_board": why_no_board}
    return page(request, "status.html", values)
