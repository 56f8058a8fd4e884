"""The app's routes, and the pages for what goes wrong."""

from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from parsefleet import runbook
from parsefleet.errors import InputError, NotFoundError, UnavailableError
from parsefleet.logs import log_problem
from parsefleet.rpc.client import Peer
from parsefleet_web.access.sessions import Access
from parsefleet_web.guard import Guard
from parsefleet_web.pages import compare, datasets, review, run, runs, spend
from parsefleet_web.rendering import message_page
from parsefleet_web.scorer import Scorer

_HEALTH = "/healthz"
_TO_RUNS = ("See all runs", "/")


def create_app(scorer: Peer, access: Access, place_flags: Sequence[str] = ()) -> Starlette:
    """`place_flags`, such as `--store DIR`, lead the commands that pages suggest to these runs."""
    routes = [
        Route("/", runs.run_list),
        Route("/runs/{run_id}/", run.explorer),
        Route("/runs/{run_id}", run.to_explorer),
        Route("/runs/{run_id}/parts/{part}", run.part),
        Route("/runs/{run_id}/report.{format}", run.download),
        Route("/runs/{run_id}/status", run.status),
        Route("/runs/{run_id}/gate", run.gate),
        Route("/runs/{run_id}/review", review.review_page),
        Route("/runs/{run_id}/review/status", review.status),
        Route("/runs/{run_id}/review/items", review.items, methods=["POST"]),
        Route("/runs/{run_id}/review/pictures/{item_id}", review.picture),
        Route("/runs/{run_id}/review/answers", review.answers, methods=["POST"]),
        Route("/datasets", datasets.dataset_list),
        Route("/datasets/{history_id}", datasets.history),
        Route("/compare", compare.comparison),
        Route("/spend", spend.month_spend),
        Route(runbook.PATH, _runbook),
        Route(_HEALTH, _health),
        *access.routes,
    ]
    open_paths = {_HEALTH, *(route.path for route in access.routes)}
    app = Starlette(
        routes=routes,
        middleware=[access.sessions, Middleware(Guard, access, open_paths)],
        exception_handlers={HTTPException: _no_such_page, InputError: _cannot_show, UnavailableError: _scorer_is_down},
    )
    app.router.redirect_slashes = False  # Its redirects take the scheme from the request, which a proxy has changed.
    app.state.scorer, app.state.place_flags = scorer, place_flags
    return app


async def _runbook(request: Request) -> Response:
    return Response(runbook.page(), headers=runbook.HEADERS)


async def _health(request: Request) -> Response:
    """Asks nothing of the scorer: while that is down, this app is what says so."""
    return PlainTextResponse("ok")


async def _no_such_page(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    title = "There is no such page" if error.status_code == 404 else error.detail
    response = message_page(request, error.status_code, title, "Check the address.", _TO_RUNS)
    response.headers.update(error.headers or {})
    return response


async def _cannot_show(request: Request, error: Exception) -> Response:
    text = Scorer(request).explain(error, "The scorer cannot make it. An analyst is shown the reason.")
    status = 404 if isinstance(error, NotFoundError) else 422
    return message_page(request, status, "This cannot be shown", text, _TO_RUNS)


async def _scorer_is_down(request: Request, error: Exception) -> Response:
    log_problem("scorer_unavailable", str(error))
    cause = Scorer(request).explain(error, "The web app's log has the cause.")
    text = f"Every page comes from it, and no run is lost meanwhile. {cause}"
    return message_page(request, 503, "The scorer is not available", text, ("Try again", ""))
