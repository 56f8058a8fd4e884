"""Stands before every route. It refuses other hosts, other origins and whoever is not signed in."""

import logging
import time
from collections.abc import Collection

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

from parsefleet import telemetry
from parsefleet.logs import log_problem
from parsefleet_web.access.sessions import Access, current_user
from parsefleet_web.rendering import message_page

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",  # A page brings its own.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard(BaseHTTPMiddleware):
    """Only `open_paths` need no session, so a new route is closed unless it is put there."""

    def __init__(self, app: ASGIApp, access: Access, open_paths: Collection[str]) -> None:
        super().__init__(app)
        self._access = access
        self._open_paths = open_paths

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        started = time.monotonic()
        request.state.user = current_user(request)
        try:
            response = self._refusal(request) or await call_next(request)
        except Exception as error:
            log_problem("page_failed", f"A page failed with {type(error).__name__}.", level=logging.ERROR, error=error)
            response = message_page(request, 500, "This page failed", "That is a bug. The web app's log has the trace.")
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        route = request.scope.get("route")
        telemetry.count_request(route.path if route else "", response.status_code, time.monotonic() - started)
        return response

    def _refusal(self, request: Request) -> Response | None:
        origin = self._access.origin(request)
        if origin is None:
            return PlainTextResponse("parsefleet does not serve this host. Open the link that it printed.", 403)
        if _comes_from_elsewhere(request, origin):
            return PlainTextResponse("parsefleet takes no requests from other sites.", 403)
        if request.state.user is None and request.scope["path"] not in self._open_paths:
            return self._access.challenge(request)
        return None


def _comes_from_elsewhere(request: Request, origin: str) -> bool:
    """Whether a page of another origin made the request. Such a page may only link to ours.

    A cookie's SameSite is not enough: to a browser, other ports and sibling subdomains are the same site.
    """
    headers = request.headers
    if request.method == "GET" and headers.get("sec-fetch-dest") == "document":
        return False
    return headers.get("origin", origin) != origin or headers.get("sec-fetch-site") in ("cross-site", "same-site")
