"""Sign-in for a team: OpenID Connect's code flow with PKCE, through Authlib. Groups give roles."""

import hmac
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import MismatchingStateError, OAuthError
from authlib.integrations.starlette_client import OAuth
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from parsefleet.logs import log_event, log_problem
from parsefleet_web.access.sessions import User, current_user, destination, start_session
from parsefleet_web.access.settings import SignInSettings
from parsefleet_web.rendering import message_page, page

_CALLBACK = "/sign-in/callback"
_PROVIDER_SECONDS = 10
_SIGN_IN_SECONDS = 3_600  # How long a person may take at the provider.
_PROVIDER_ERRORS = (AuthlibBaseError, httpx2.HTTPError, ValueError)  # The last is a reply that is not JSON.
_AGAIN = ("Sign in again", "/sign-in?again=1")


class OpenIdConnect:
    """Lets in those whom the provider vouches for, and who are in a group that has a role."""

    def __init__(self, settings: SignInSettings) -> None:
        self._settings = settings
        self._provider: Any = OAuth().register(
            "provider",
            client_id=settings.client_id,
            client_secret=settings.client_secret,
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": settings.scopes, "code_challenge_method": "S256", "timeout": _PROVIDER_SECONDS},
        )
        self.routes = [
            Route("/sign-in", self._sign_in),
            Route(_CALLBACK, self._callback),
            Route("/sign-in/return", self._return),
            Route("/sign-out", self._sign_out, methods=["GET", "POST"]),
        ]
        secure = settings.url.startswith("https:")
        self.sessions = Middleware(
            SessionMiddleware,
            _signing_key(settings),
            session_cookie="__Host-parsefleet" if secure else "parsefleet",  # No other subdomain can set the first.
            max_age=max(settings.session_seconds, _SIGN_IN_SECONDS),
            https_only=secure,
        )

    def origin(self, request: Request) -> str:
        """The configured address. No header is trusted for it, so a proxy in front needs no set-up."""
        return self._settings.url

    def challenge(self, request: Request) -> Response:
        """A page whose script goes on to the provider. A redirect would lose the link's `#`, which no server sees."""
        asked = request.scope["path"] + (f"?{request.url.query}" if request.url.query else "")
        link = f"{self._settings.url}/sign-in?{urlencode({'next': asked})}"
        return page(request, "sign-in.html", {"link": link}, status=401)

    async def _sign_in(self, request: Request) -> Response:
        callback = self._settings.url + _CALLBACK
        prompt = {"prompt": "login"} if "again" in request.query_params else {}
        try:
            flow = await self._provider.create_authorization_url(callback, **prompt)
        except _PROVIDER_ERRORS as error:
            return _failure(request, error)
        await self._provider.save_authorize_data(request, redirect_uri=callback, next=destination(request), **flow)
        return RedirectResponse(flow["url"], 303)

    async def _callback(self, request: Request) -> Response:
        flow = await self._provider.framework.get_state_data(request.session, request.query_params.get("state"))
        if flow is None and current_user(request):  # As after the Back button.
            return RedirectResponse("/", 303)
        try:
            if flow is None:
                raise MismatchingStateError
            claims = await self._claims(request)
        except _PROVIDER_ERRORS as error:
            return _failure(request, error)
        groups = _groups(claims, self._settings.groups_claim)
        roles = frozenset(role for role, names in self._settings.groups.items() if set(names) & set(groups or ()))
        if not roles:
            request.session.pop("user", None)
            why = f"has no claim {self._settings.groups_claim!r}" if groups is None else "is in no group with a role"
            log_problem("sign_in_refused", f"Refused the subject {claims['sub']!r}, who {why}.", caller=claims["sub"])
            text = f"You are known as {_name(claims)}, but none of your groups has a role here. Ask whoever runs it."
            return message_page(request, 403, "You have no access to parsefleet", text, _AGAIN)
        start_session(request, User(str(claims["sub"]), _name(claims), roles), self._settings.session_seconds)
        log_event("signed_in", caller=claims["sub"], roles=sorted(roles))
        return RedirectResponse(flow["next"], 303)

    async def _claims(self, request: Request) -> dict[str, Any]:
        """Trades the code for an ID token, and returns its claims. Authlib checks its signature, nonce and the rest."""
        token = await self._provider.authorize_access_token(request)
        if "id_token" not in token:
            raise OAuthError("no_id_token", "The provider sent no ID token.")
        claims = dict(token["userinfo"])
        has_groups = _groups(claims, self._settings.groups_claim) is not None
        if not has_groups and "userinfo_endpoint" in self._provider.server_metadata:  # Some give them only there.
            claims = dict(await self._provider.userinfo(token=token)) | claims
        return claims

    async def _return(self, request: Request) -> Response:
        """A page whose script goes back to the address that `challenge`'s page kept."""
        return page(request, "signed-in.html", {"destination": destination(request)})

    async def _sign_out(self, request: Request) -> Response:
        if request.method == "POST":
            request.session.clear()
            return RedirectResponse("/sign-out", 303)
        if current_user(request):
            return page(request, "sign-out.html", {})
        text = "You may still be signed in at your organisation's provider."
        return message_page(request, 200, "You are signed out", text, _AGAIN)


def _signing_key(settings: SignInSettings) -> str:
    """The key of the cookies. It follows from who may sign in, so that a change to that ends every session."""
    rules = json.dumps([settings.url, settings.issuer, settings.client_id, settings.groups_claim, settings.groups])
    return hmac.new(settings.session_key.encode(), rules.encode(), "sha256").hexdigest()


def _groups(claims: Mapping[str, Any], claim: str) -> list[str] | None:
    """The groups in a claim, which may be nested, as in `realm_access.roles`. None if there is no such claim."""
    value: Any = claims
    for name in [claim] if claim in claims else claim.split("."):
        value = value.get(name) if isinstance(value, Mapping) else None
    if isinstance(value, list):
        return [group for group in value if isinstance(group, str)]
    return [value] if isinstance(value, str) else None


def _name(claims: Mapping[str, Any]) -> str:
    return str(claims.get("name") or claims.get("email") or claims.get("preferred_username") or claims["sub"])


def _failure(request: Request, error: Exception) -> Response:
    """Says why sign-in failed. The provider's own words go to the log alone, since anyone can put some in a link."""
    if isinstance(error, MismatchingStateError):
        text = "It took too long, was begun in another browser, or this browser refuses cookies."
        return message_page(request, 400, "This sign-in has expired", text, ("Sign in again", "/sign-in"))
    log_problem("sign_in_failed", f"Sign-in failed with {type(error).__name__}: {str(error)!r:.300}")
    if isinstance(error, AuthlibBaseError):
        text = "The provider refused it, or its answer did not pass our checks. The web app's log has the cause."
        return message_page(request, 403, "Sign-in failed", text, _AGAIN)
    text = "Try again in a moment. The web app's log has the cause."
    return message_page(request, 502, "The sign-in provider does not answer", text, ("Try again", "/sign-in"))
