"""Takes secrets out of what an arm said, before a report shows it."""

import os
import re

_MASK = "[redacted]"
_LONGEST_ERROR = 4_000
_SHORTEST_SECRET = 4

_URL = re.compile(r"(?<=\w)://[^\s\"<>]+")
_USER = re.compile(r"^://[^/?#]*@")
_PARAMETER = re.compile(r"([?&;][^=?&;]*)=[^&]*")
_SECRET_PARAMETER = re.compile(r"key|token|secret|passw|credential|signature|^.sig$", re.IGNORECASE)
_BEARER = re.compile(r"\b(bearer\s+)[^\s\"',]+", re.IGNORECASE)
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL)S?(_|$)", re.IGNORECASE)


def scrub_urls(text: str) -> str:
    """Each loses its user, its fragment and its secret parameters."""
    return _URL.sub(_scrub_url, text)


def scrub_error(text: str) -> str:
    """Also without bearer tokens, and the values of this process's secret settings."""
    secrets = (value for name, value in os.environ.items() if _SECRET_NAME.search(name))
    for secret in sorted((one for one in secrets if len(one) >= _SHORTEST_SECRET), key=len, reverse=True):
        text = text.replace(secret, _MASK)
    return _BEARER.sub(rf"\1{_MASK}", scrub_urls(text))[-_LONGEST_ERROR:]


def _scrub_url(url: re.Match[str]) -> str:
    bare = _USER.sub("://", url[0]).partition("#")[0]
    return _PARAMETER.sub(lambda one: f"{one[1]}={_MASK}" if _SECRET_PARAMETER.search(one[1]) else one[0], bare)
