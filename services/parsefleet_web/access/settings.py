"""The settings of sign-in by OpenID Connect. docs/reference/web-app.md explains each."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from parsefleet import settings
from parsefleet.errors import InputError
from parsefleet.network.hosts import is_http_url
from parsefleet.text.phrases import listed
from parsefleet_web.access.sessions import Role

_URL, _ISSUER, _SESSION_KEY = "PARSEFLEET_WEB_URL", "PARSEFLEET_OIDC_ISSUER", "PARSEFLEET_WEB_SESSION_KEY"
_CLIENT_ID, _CLIENT_SECRET = "PARSEFLEET_OIDC_CLIENT_ID", "PARSEFLEET_OIDC_CLIENT_SECRET"
_GROUPS = {role: f"PARSEFLEET_WEB_{role.upper()}_GROUPS" for role in Role}
_SHORTEST_SESSION_KEY = 32


@dataclass(frozen=True)
class SignInSettings:
    url: str
    """The app's origin, as browsers write it."""
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    session_key: str = field(repr=False)
    groups: Mapping[Role, tuple[str, ...]]
    groups_claim: str
    scopes: str
    session_seconds: int


def read_settings() -> SignInSettings:
    """Reads them from the environment. If any is missing, the error names them all."""
    given = {name: settings.key(name) or "" for name in (_URL, _ISSUER, _CLIENT_ID, _CLIENT_SECRET, _SESSION_KEY)}
    groups = {role: _groups(name) for role, name in _GROUPS.items()}
    missing = [name for name, value in given.items() if not value]
    if not any(groups.values()):
        missing.append(f"at least one of {listed(list(_GROUPS.values()))}")
    if missing:
        raise InputError(
            f"The web app does not start without sign-in. Set {listed(missing)}. "
            "For yourself alone, `parsefleet ui` needs none of these."
        )
    if not is_http_url(given[_ISSUER]):
        raise InputError(f"{_ISSUER} is not a URL. Set it to your provider's issuer, such as https://id.corp.example.")
    if len(given[_SESSION_KEY]) < _SHORTEST_SESSION_KEY:
        raise InputError(f"{_SESSION_KEY} is too short to be a secret. Make one with `openssl rand -hex 32`.")
    scopes = (settings.text("PARSEFLEET_OIDC_SCOPES") or "profile email").replace(",", " ").split()
    return SignInSettings(
        url=_origin(given[_URL]),
        issuer=given[_ISSUER],
        client_id=given[_CLIENT_ID],
        client_secret=given[_CLIENT_SECRET],
        session_key=given[_SESSION_KEY],
        groups=groups,
        groups_claim=settings.text("PARSEFLEET_OIDC_GROUPS_CLAIM") or "groups",
        scopes=" ".join(dict.fromkeys(["openid", *scopes])),
        session_seconds=settings.positive_integer("PARSEFLEET_WEB_SESSION_SECONDS", 8 * 3_600),
    )


def _origin(text: str) -> str:
    """A URL that has only a scheme and a host, as a browser would write it in `Origin`."""
    url = urlsplit(text) if is_http_url(text) else None
    if url is None or url.path.strip("/") or url.query or url.fragment or "@" in url.netloc:
        raise InputError(f"{_URL} must be the app's address without a path, such as https://parsefleet.corp.example.")
    return f"{url.scheme}://{url.netloc.lower().removesuffix(':443' if url.scheme == 'https' else ':80')}"


def _groups(variable: str) -> tuple[str, ...]:
    """Reads names that are joined by commas, or a JSON list, whose names may hold commas as LDAP's do."""
    text = settings.text(variable) or ""
    try:
        names = json.loads(text) if text.startswith("[") else text.split(",")
    except ValueError:
        names = None
    if names is None or not all(isinstance(name, str) for name in names):
        raise InputError(f'{variable} cannot be read. Write it as one,two or as ["one", "two"].')
    return tuple(name.strip() for name in names if name.strip())
