"""The person who is signed in. A session is a signed cookie, so any replica can read it."""

import re
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_MAX_NAME_CHARS = 100  # A cookie holds 4 kB.
_OWN_PATH = re.compile(r"/(?!/)[\w\-.~/?&=%+:,@]{0,500}", re.ASCII)


class Role(StrEnum):
    VIEWER = "viewer"
    """Sees boards, and nothing from the documents."""
    REVIEWER = "reviewer"
    """Also sees and answers the items of a review, with their pages."""
    ANALYST = "analyst"
    """Sees everything, and may review."""


@dataclass(frozen=True)
class User:
    id: str
    """What the person's answers carry: the provider's id for them or, on a laptop, their login name."""
    name: str
    """Empty on a laptop, where there is one user."""
    roles: frozenset[Role]

    @property
    def sees_content(self) -> bool:
        return Role.ANALYST in self.roles

    @property
    def may_review(self) -> bool:
        return not self.roles.isdisjoint((Role.REVIEWER, Role.ANALYST))

    @property
    def role(self) -> Role:
        """The widest of the person's roles, which includes the others."""
        return max(self.roles, key=list(Role).index)


class Access(Protocol):
    """A way to sign in."""

    routes: list[Route]
    """Its own routes, which need no session."""
    sessions: Middleware

    def origin(self, request: Request) -> str | None:
        """The origin of the app's own pages. None if the request is for a host that the app does not serve."""

    def challenge(self, request: Request) -> Response:
        """The answer to a request without a session."""


def start_session(request: Request, user: User, seconds: int) -> None:
    """Signs a person in. The cookie has its own end, since its signature is renewed whenever it changes."""
    name, roles = user.name[:_MAX_NAME_CHARS], sorted(user.roles)
    request.session["user"] = {"id": user.id, "name": name, "roles": roles, "until": time.time() + seconds}


def current_user(request: Request) -> User | None:
    saved = request.session.get("user")
    if not saved or saved["until"] <= time.time():
        return None
    return User(saved["id"], saved["name"], frozenset(role for role in Role if role in saved["roles"]))


def destination(request: Request) -> str:
    """Where to go after signing in: the request's `next` if that is a path of this app, or else the first page."""
    path = request.query_params.get("next", "")
    return path if _OWN_PATH.fullmatch(path) else "/"
