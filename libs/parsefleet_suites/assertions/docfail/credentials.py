"""Finds what looks like a credential, for which a hosted-safe submission is refused."""

import re
from collections.abc import Iterator

from parsefleet.extracted import Json

_KEY = re.compile(
    r"(.*[_-])?(authorization|api[_-]?key|token|secret|password|signature|credentials?|cookie)", re.IGNORECASE
)
_TEXT = re.compile(
    r"\bauthorization\s{0,9}[:=]|\bbearer\s+\w|\bhf_[a-z0-9]{8}"
    r"|[?&](x-(amz|goog)-(signature|credential|security-token)|signature|sig|(access_)?token|api_?key)=",
    re.IGNORECASE,
)


def credential_places(value: Json) -> Iterator[str]:
    """Where each one stands, and never what it is."""
    waiting = [("", value)]
    while waiting:
        path, one = waiting.pop()
        if isinstance(one, str) and _TEXT.search(one):
            yield path
        elif isinstance(one, list):
            waiting += reversed([(f"{path}[{index}]", item) for index, item in enumerate(one)])
        elif isinstance(one, dict):
            for key, item in reversed(one.items()):
                if _TEXT.search(key):
                    yield f"a key of {path or 'the file'}"
                elif _KEY.fullmatch(key):
                    yield f"{path}.{key}".lstrip(".")
                else:
                    waiting.append((f"{path}.{key}".lstrip("."), item))
