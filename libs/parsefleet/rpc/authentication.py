"""Finds out who makes a call, from its metadata."""

import functools
import hmac
import math
import time
from collections.abc import Iterable
from typing import Any

from parsefleet.rpc import grants
from parsefleet.rpc.callers import Caller, Credential, Role, own_name, plain_name
from parsefleet.rpc.security import NAME_HEADER, ROLE_HEADER

_REMEMBERED_CALLERS = 1_024


class Authenticator:
    """Without a `token`, anyone is an admin."""

    def __init__(self, token: str | None, web_token: str | None) -> None:
        self._token = token
        self._web_token = web_token
        self._identify = functools.lru_cache(_REMEMBERED_CALLERS)(self._check)  # So a driver's calls check nothing.

    def caller_of(self, metadata: Iterable[Any] | None) -> Caller | None:
        """None if the call has no token that this service takes, or its grant has expired."""
        headers = {name: value for name, value in metadata or ()}  # noqa: C416 (Metadata is no mapping.)
        found = self._identify(
            str(headers.get("authorization", "")), headers.get(NAME_HEADER, b""), str(headers.get(ROLE_HEADER, ""))
        )
        return found[0] if found and time.time() < found[1] else None

    def _check(self, authorization: str, given_name: bytes, given_role: str) -> tuple[Caller, float] | None:
        name = plain_name(given_name.decode(errors="replace"))
        if self._token is None:
            return Caller(name if given_name else own_name()), math.inf
        if _is_bearer_of(authorization, self._token):
            return Caller(name, credential=Credential.SHARED_TOKEN), math.inf
        if self._web_token and _is_bearer_of(authorization, self._web_token):
            role = given_role if given_role in (Role.VIEWER, Role.REVIEWER, Role.ANALYST) else ""
            return Caller(name, Role.WEB, credential=Credential.WEB_TOKEN, person_role=role), math.inf
        return grants.read(authorization.removeprefix("Bearer "), self._token)


def _is_bearer_of(authorization: str, token: str) -> bool:
    return hmac.compare_digest(authorization.encode(), f"Bearer {token}".encode())
