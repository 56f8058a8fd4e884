"""Sign-in on a laptop: a link that works once, for a server on loopback."""

import hmac
import secrets
from collections.abc import Callable
from urllib.parse import urlencode

from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from parsefleet_web.access.sessions import User, current_user, destination, start_session
from parsefleet_web.rendering import message_page

HOST = "127.0.0.1"

_SESSION_SECONDS = 30 * 86_400  # It also ends with the process, whose key signs it.


class OneTimeLink:
    """Lets in whoever brings the current token. That uses it up, and `announce` is given the next link."""

    def __init__(self, port: int, user: User, announce: Callable[[str], None], first_path: str = "/") -> None:
        self._user = user
        self._port = port
        self._first_path = first_path
        self._announce = announce
        self._token = secrets.token_urlsafe()
        self.routes = [Route("/sign-in", self._sign_in)]
        # A browser keeps one set of cookies for all ports of a host. With the port in its name, two apps can be open.
        self.sessions = Middleware(
            SessionMiddleware, secrets.token_hex(), session_cookie=f"parsefleet-{port}", max_age=_SESSION_SECONDS
        )

    def link(self) -> str:
        query = {"token": self._token} | ({} if self._first_path == "/" else {"next": self._first_path})
        return f"http://{HOST}:{self._port}/sign-in?{urlencode(query, safe='/')}"

    def origin(self, request: Request) -> str | None:
        """None for any other host's name, which a page elsewhere may have pointed at this machine."""
        host, port = request.headers.get("host", ""), "" if self._port == 80 else f":{self._port}"
        return f"http://{host}" if host in (f"{HOST}{port}", f"localhost{port}") else None

    def challenge(self, request: Request) -> Response:
        return message_page(
            request,
            401,
            "Open the link from your terminal",
            "This browser is not signed in. Each link works once: open the last one that parsefleet printed.",
        )

    async def _sign_in(self, request: Request) -> Response:
        given = request.query_params.get("token", "")
        if request.method == "GET" and hmac.compare_digest(given.encode(), self._token.encode()):
            self._token = secrets.token_urlsafe()
            start_session(request, self._user, _SESSION_SECONDS)
            self._announce(self.link())
        return RedirectResponse(destination(request), 303) if current_user(request) else self.challenge(request)
