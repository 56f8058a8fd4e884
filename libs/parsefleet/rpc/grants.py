"""Grants: short-lived tokens that say who a caller is. The scorer signs them with the shared token, so that every
service can check them without asking anyone.
"""

import base64
import dataclasses
import hmac
import json
import math

from parsefleet.rpc.callers import Caller, Credential, Role

_PREFIX = "grant1."


def sign(caller: Caller, expire_time: float, secret: str) -> str:
    """Makes a grant that is good until this Unix time."""
    claims = json.dumps(dataclasses.asdict(caller) | {"expire_time": math.floor(expire_time)})
    signed = _PREFIX + base64.urlsafe_b64encode(claims.encode()).decode()
    return f"{signed}.{_signature(signed, secret)}"


def read(grant: str, secret: str) -> tuple[Caller, float] | None:
    """Returns a grant's caller and the time at which it expires. None unless it was signed with this secret."""
    signed, _, signature = grant.rpartition(".")
    if not (
        signed.startswith(_PREFIX) and hmac.compare_digest(signature.encode(), _signature(signed, secret).encode())
    ):
        return None
    claims = json.loads(base64.urlsafe_b64decode(signed.removeprefix(_PREFIX)))
    # During an upgrade, a later scorer's grant may say more than this service knows.
    known = {field.name: claims[field.name] for field in dataclasses.fields(Caller) if field.name in claims}
    known.update(role=Role(known["role"]), credential=Credential(known["credential"]), teams=tuple(known["teams"]))
    return Caller(**known), claims["expire_time"]


def _signature(signed: str, secret: str) -> str:
    return hmac.digest(secret.encode(), signed.encode(), "sha256").hex()
