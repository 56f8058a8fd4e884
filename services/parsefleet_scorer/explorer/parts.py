"""Parts: the JSON that the explorer loads only when it is needed, such as a case's evidence. web/parts.js loads them.

A file holds as many as fit, packed. A served page asks for one at a time. A part's name is its kind and then its keys,
with hyphens between them. A key follows from an id and never from a position, so a name always means the same thing.
"""

import base64
import gzip
import json
import re
from dataclasses import dataclass
from typing import Any, Protocol

from parsefleet import identity

_NAME = re.compile(r"[a-z]{1,20}(-[0-9a-z]{1,64}){1,4}")
_WRAPPING_BYTES = 60  # Of the element that holds a part, without its name.


class PartMaker(Protocol):
    """Makes one run's parts of some kinds. Several threads may call it at once."""

    def part(self, name: str) -> object | None:
        """Returns a part as a value for `as_json`, or None if it has none of this name."""


@dataclass
class Budget:
    """The room that is left in a file."""

    bytes_left: int

    def take(self, size: int) -> bool:
        """Spends this many bytes if they are left, and says whether they were."""
        if size > self.bytes_left:
            return False
        self.bytes_left -= size
        return True


def key_of(*ids: str) -> str:
    """A key for a part's name. Ids can say what a document is about, and names end up in the logs of proxies."""
    return identity.digest(*ids)[:16]


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def size_in_file(name: str, packed_part: str) -> int:
    return len(name) + len(packed_part) + _WRAPPING_BYTES


def packed(value: object) -> str:
    """Writes a part for a file: as JSON, in gzip, in base64."""
    return _base64(gzip.compress(as_json(value), 6, mtime=0))


def unpacked(packed_part: str) -> dict[str, Any]:
    part: dict[str, Any] = json.loads(gzip.decompress(base64.b64decode(packed_part)))
    return part


def as_json(value: object) -> bytes:
    """Writes a part as JSON. A dataclass becomes an object."""
    return json.dumps(value, default=vars, separators=(",", ":")).encode()


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{_base64(data)}"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
